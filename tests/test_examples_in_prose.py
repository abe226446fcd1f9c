"""The code in the docs, and in each lesson's folded answers, is run."""

import re
import warnings
from pathlib import Path

import matplotlib
import nbformat
import pytest

from em_tutor.language import VARIABLE, speaking

ROOT = Path(__file__).parents[1]
PAGES = [
    *sorted(ROOT.glob("README*.md")),
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("notebooks/*.ipynb")),
]


def fenced(markdown):
    return re.findall(r"^```python\n(.*?)^```", markdown, re.S | re.M)


def code_of(page):
    """Every block, in reading order; nothing if none of them is in the prose."""
    if page.suffix == ".md":
        return fenced(page.read_text("utf-8"))
    cells = nbformat.read(page, 4).cells
    if not any(fenced(cell.source) for cell in cells):
        return []
    return [b for c in cells for b in ([c.source] if c.cell_type == "code" else fenced(c.source))]


@pytest.mark.parametrize("page", list(filter(code_of, PAGES)), ids=lambda page: page.name)
def test_the_examples_run_and_their_assertions_hold(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(VARIABLE, "")
    matplotlib.use("agg")
    names = {"__name__": "__main__"}
    with warnings.catch_warnings(), speaking("en"):
        warnings.simplefilter("ignore")
        for block in code_of(page):
            exec(compile(block, page.name, "exec"), names)
    assert "em" in names
