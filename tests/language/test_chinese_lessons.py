"""Each Chinese lesson keeps up with the English one, and says the same numbers."""

import ast
import io
import re
import tokenize
from collections import Counter
from pathlib import Path

import nbformat
import pytest
from markdown_it import MarkdownIt

from translations.lessons import BLOCK, SETTINGS, fingerprint, read, translated

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
NAMES = sorted(path.stem for path in NOTEBOOKS.glob("*.ipynb"))
FORMULA = re.compile(r"\$\$.*?\$\$|\$.*?\$", re.S)
HAN = re.compile("[\u4e00-\u9fff]")
each_lesson = pytest.mark.parametrize("name", NAMES)


def notebook(name, folder="."):
    return nbformat.read(NOTEBOOKS / folder / f"{name}.ipynb", 4)


def pairs(name, kind):
    english = notebook(name)
    both = zip(english.cells, translated(english, name).cells, strict=True)
    return [(en.source, zh.source) for en, zh in both if en.cell_type == kind]


def code_pairs(name):
    blocks = (zip(*map(BLOCK.findall, pair), strict=True) for pair in pairs(name, "markdown"))
    return pairs(name, "code") + [pair for cell in blocks for pair in cell]


def decimals(text):
    return set(re.findall(r"\d+\.\d+|\d+/\d+|\d+%|\d{1,3}(?:,\d{3})+|\d{3,}", text))


@each_lesson
def test_the_stored_lesson_is_the_current_translation(name):
    stored, current = notebook(name, "zh"), translated(notebook(name), name)
    assert [cell.source for cell in stored.cells] == [cell.source for cell in current.cells]


def test_a_changed_paragraph_or_phrase_is_noticed_and_changed_code_is_carried_over():
    english = notebook(name := "01_three_coins")
    english.cells[2].source += "\nanswer = 42"
    assert translated(english, name).cells[2].source.endswith("answer = 42")
    english.cells[1].source += " Or not."
    with pytest.raises(ValueError, match=f"has changed.*{fingerprint(english.cells[1])}"):
        translated(english, name)
    english = notebook(name)
    for cell in english.cells:
        cell.source = cell.source.replace("the best possible ℓ", "the highest ℓ")
    with pytest.raises(ValueError, match="no longer has"):
        translated(english, name)


@each_lesson
def test_the_prose_keeps_every_figure_formula_and_link(name):
    def formulas(text):
        bare = (re.sub(r"\\text(bf)?\{[^}]*\}|\s", "", each) for each in FORMULA.findall(text))
        return Counter(bare)

    def links(text):
        return {link for link in re.findall(r"\]\(([^\s)]+)\)", text) if "/" not in link}

    for english, chinese in pairs(name, "markdown"):
        english, chinese = BLOCK.sub("", english), BLOCK.sub("", chinese)
        assert HAN.search(chinese)
        assert decimals(english) - decimals(chinese) == set(), english[:50]
        assert formulas(english) == formulas(chinese)
        assert links(english) == links(chinese)
        assert english.count("<details>") == chinese.count("<details>")


@each_lesson
def test_the_markdown_reads_as_it_was_meant(name):
    """Stars beside Chinese punctuation stay stars, and a broken line leaves a gap."""
    for _, text in read(name)[0]:
        shown = MarkdownIt("gfm-like", {"linkify": False}).render(FORMULA.sub("x", text))
        shown = re.sub(r"(?s)<code.*?</code>", "", shown)
        assert not re.findall(r".{0,12}\*.{0,12}", shown)
        assert not re.findall(r".{0,12}[\u3000-\u9fff，：；？！）]\n[^<]", shown)


def without_words(code):
    class Silenced(ast.NodeTransformer):
        def visit_Constant(self, node):
            return ast.Constant("") if isinstance(node.value, str) else node

        def visit_JoinedStr(self, node):
            fields = (part.value for part in node.values if isinstance(part, ast.FormattedValue))
            return ast.List(sorted(map(self.visit, fields), key=ast.dump))

    lines = (line for line in code.split("\n") if line not in SETTINGS.values())
    return ast.dump(Silenced().visit(ast.parse("\n".join(lines))))


@each_lesson
def test_the_code_differs_only_in_its_comments_and_strings(name):
    for english, chinese in code_pairs(name):
        assert without_words(english) == without_words(chinese), english


@each_lesson
def test_the_code_has_no_english_comment_or_sentence_left(name):
    """Unless the translation says to keep it, by replacing it with itself."""
    kept = [old for old, new in read(name)[1].items() if old == new]
    left = []
    for _, code in code_pairs(name):
        tokens = tokenize.generate_tokens(io.StringIO(code).readline)
        comments = [token.string for token in tokens if token.type == tokenize.COMMENT]
        texts = [n.value for n in ast.walk(ast.parse(code)) if isinstance(n, ast.Constant)]
        for text in map(str, comments + texts):
            if re.search(r"[a-z]{2,} [a-z]{2,}", text) and not HAN.search(text):
                left += [text] * (not any(text.strip() in k or k in text for k in kept))
    assert left == []


@each_lesson
def test_both_languages_print_the_same_figures(name):
    def printed(cell):
        shown = (o.get("text") or o.data.get("text/plain", "") for o in cell.get("outputs", []))
        return set(re.findall(r"\d+\.\d+", " ".join(shown)))

    for english, chinese in zip(notebook(name).cells, notebook(name, "zh").cells, strict=True):
        assert printed(english) == printed(chinese), english.source
