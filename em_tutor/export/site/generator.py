"""Sphinx and MyST-NB turn the notebooks into pages. This module is also their extension."""

import io
import re
import shutil
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.search.en import SearchEnglish
from sphinx.util.console import strip_escape_sequences
from sphinx.util.docutils import docutils_namespace, patch_docutils

from em_tutor.export.pages import player_assets
from em_tutor.export.site.mathematics import typeset, write_font
from em_tutor.language import current, tr
from em_tutor.language.markup import render

ASSETS = files("em_tutor.export.site")
SETTINGS = {
    "extensions": ["myst_nb", __name__],
    "exclude_patterns": ["_build"],
    "nb_execution_mode": "off",
    "nb_merge_streams": True,
    "myst_enable_extensions": ["dollarmath"],
    "myst_dmath_double_inline": True,
    "myst_heading_anchors": 3,
    "smartquotes": False,
    "html_theme": "furo",
    "html_math_renderer": "mathml",
    "html_copy_source": False,
    "html_show_copyright": False,
    "html_use_index": False,
    "html_show_search_summary": False,  # which would fetch pages, as file:// forbids
    "pygments_style": "a11y-high-contrast-light",
    "pygments_dark_style": "a11y-high-contrast-dark",
}


def generate(source: Path, lessons: list[str], site: Path) -> str:
    """Writes the pages of the notebooks in `source`, and returns any warnings."""
    (source / "index.md").write_text(render("site_index.html", lessons=lessons), "utf-8")
    settings = SETTINGS | {"project": "em-tutor", "html_title": str(tr("The EM algorithm"))}
    settings["language"] = {"zh": "zh_CN"}.get(current(), current())
    lines = (f"{name} = {value!r}\n" for name, value in settings.items())
    (source / "conf.py").write_text("".join(lines), "utf-8")
    warnings, built = io.StringIO(), source / "_build" / "html"
    with patch_docutils(), docutils_namespace():
        trees = built.with_name("trees")
        Sphinx(source, source, built, trees, "html", status=None, warning=warnings).build()
    pages = "".join(page.read_text("utf-8") for page in built.glob("*.html"))
    write_font(pages, built / "_static" / "math.woff")
    own = (ASSETS / "site.css").read_text("utf-8")
    styles = [player_assets()["player.css"], render("working.css"), own]
    (built / "_static" / "site.css").write_text("\n".join(styles), "utf-8")
    (built / ".nojekyll").touch()  # or GitHub Pages would leave out _static
    shutil.copytree(built, site, dirs_exist_ok=True)
    return strip_escape_sequences(warnings.getvalue()).strip()


def setup(app: Sphinx) -> None:
    app.add_html_math_renderer("mathml", (_visit_formula, None), (_visit_formula, None))
    app.add_search_language(ChineseSearch)
    app.add_css_file("site.css", priority=900)
    # In the page itself, since file:// forbids a module in a file of its own.
    player, own = player_assets(), (ASSETS / "site.js").read_text("utf-8")
    script = "\n".join([player["player.js"], player["offline.js"], own])
    app.add_js_file(None, body=script, type="module")
    app.connect("doctree-resolved", _adapt)
    app.connect("html-page-context", _frame_the_page, priority=900)


def _visit_formula(writer: Any, node: Any) -> None:
    displayed = isinstance(node, nodes.math_block)
    mathml = typeset(node.astext(), displayed)
    apart = f'<span class="em-formulas">{mathml}</span>'  # not shown
    writer.body.append(apart if displayed else mathml)
    raise nodes.SkipNode


def _adapt(app: Sphinx, page: Any, name: str) -> None:
    for image in page.findall(nodes.image):
        image["loading"] = "lazy"
        image.setdefault("alt", tr("The chart that the code above draws."))
    for block in page.findall(nodes.literal_block):
        if "stream" in block["classes"] and "  " not in block.astext():  # so it has no columns
            block["classes"].append("em-sentences")
    runs_code = any(box.get("nb_element") == "cell_code" for box in page.findall(nodes.container))
    if runs_code and (title := page.next_node(nodes.title)):
        title.parent.insert(1, nodes.raw("", render("site_edition.html"), format="html"))


def _frame_the_page(app: Sphinx, name: str, template: str, context: dict[str, Any], _: Any) -> None:
    context["furo_hide_toc"] = True  # the theme's right-hand column would squeeze the players
    context["theme_announcement"] = render("site_switch.html", page=name)


class ChineseSearch(SearchEnglish):
    """Chinese has no spaces, so a page is found if it has each pair of the query's characters.

    Sphinx's own class needs a dictionary, and asks the browser for a stemmer that it lacks.
    """

    lang = "zh"
    js_splitter_code = r"""
function splitQuery(query) {
  const pairs = (run) => [...run.slice(1)].map((second, i) => run[i] + second);
  const runs = query.normalize("NFKC").match(/\w+|[\u4e00-\u9fff]+/g) ?? [];
  return runs.flatMap((run) => (/^\W{2}/.test(run) ? pairs(run) : run));
}"""  # not shown

    def split(self, text: str) -> list[str]:
        return re.findall(r"\w+", text, re.ASCII) + [
            term
            for run in re.findall("[\u4e00-\u9fff]+", text)
            for term in (*run, *map("".join, pairwise(run)))
        ]
