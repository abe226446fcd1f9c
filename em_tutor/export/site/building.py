"""From the lessons to a folder of pages."""

import re
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat

from em_tutor.export.site.folders import replacing
from em_tutor.export.site.generator import generate
from em_tutor.export.site.running import run_all
from em_tutor.language import N_, speaking, tr
from em_tutor.language.catalogues import LANGUAGES, folder_of

# Lessons write a path through Jupyter's menus with ▸. A web page has no such menus.
MENU_SENTENCE = re.compile(r"[^.?!。？！\n]*\*\*[^*\n]+▸[^*\n]+\*\*[^.?!。？！]*[.?!。？！]")
ACROSS = re.compile(r"\[([^]]+)\]\(([\w.]+/\w+)\.ipynb\)")  # a link to the other language
TITLES = {"formula_sheet": N_("Formula sheet"), "notation": N_("Notation")}


def build(
    lessons: Sequence[Path],
    folder: Path,
    preamble: Callable[[Path], str],
    report: Callable[[str], object],
) -> None:
    """`preamble(pages)` is code that has a kernel's widgets store their frames in that folder."""
    editions: dict[str, list[Path]] = {}
    for lesson in lessons:
        editions.setdefault(language_of(lesson), []).append(lesson)
    with replacing(folder) as site, TemporaryDirectory() as scratch:
        report(tr("Running the lessons and drawing their frames. This takes a few minutes."))
        for code, own in editions.items():
            (pages := folder_of(code, site)).mkdir(exist_ok=True)
            Path(scratch, code).mkdir()
            with closing(run_all(own, preamble(pages), code)) as finished:
                for done, (lesson, notebook) in enumerate(finished, 1):
                    adapt(notebook, lesson)
                    nbformat.write(notebook, Path(scratch, code, lesson.name))
                    report(f"[{code} {done}/{len(own)}] {lesson.stem}")
        report(tr("Writing the pages."))  # only now, since MyST-NB turns on the kernels' logging
        for code, own in editions.items():
            names = [lesson.stem for lesson in own]
            with speaking(code):
                warnings = generate(Path(scratch, code), names, folder_of(code, site))
            if warnings:
                report(warnings)


def language_of(lesson: Path) -> str:
    return lesson.parent.name if lesson.parent.name in LANGUAGES else "en"


def adapt(notebook: Any, lesson: Path) -> None:
    """Leaves out the sentences about menus, and gives a title to a sheet that has none."""
    prose = [cell for cell in notebook.cells if cell.cell_type == "markdown"]
    titled = any(cell.source.startswith("# ") for cell in prose)
    for cell in prose:
        cell.source = ACROSS.sub(r'<a href="\2.html">\1</a>', MENU_SENTENCE.sub("", cell.source))
        cell.source = cell.source if titled else re.sub(r"(?m)^#{3,} ", "## ", cell.source)
    if not titled:
        with speaking(language_of(lesson)):
            title = tr(TITLES.get(lesson.stem, lesson.stem))
        notebook.cells.insert(0, nbformat.v4.new_markdown_cell(f"# {title}"))
