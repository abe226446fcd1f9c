"""The site's parts that need no browser."""

import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import nbformat
import numpy as np
import pytest

import em_tutor as em
from em_tutor.cli import main, site
from em_tutor.cli.lessons import originals
from em_tutor.explaining.narrator import narrator_for
from em_tutor.export.site.building import adapt
from em_tutor.export.site.folders import replacing
from em_tutor.export.site.mathematics import typeset
from em_tutor.export.site.quizzes import choices
from em_tutor.practice.questions import questions
from tests.examples import FIVE


def asked(trace):
    return [q for q in questions(narrator_for(trace), 1) if not isinstance(q.answer, str)]


def value(choice):
    return float(choice.label.replace("−", "-"))


@pytest.fixture(scope="module")
def gamma():
    """Of a head: ¼ × 0.8 / (¼ × 0.8 + ¾ × 0.4) = 0.4."""
    return asked(em.fit(em.ThreeCoins(0.25, 0.8, 0.4), FIVE))[0]


def test_the_choices_are_the_answer_and_the_slips(gamma):
    offered = {choice.label: choice.feedback for choice in choices(gamma)}
    assert [label for label, said in offered.items() if said.kind == "right"] == ["0.4000"]
    assert "prior" in offered["0.6667"].text or "weight" in offered["0.6667"].text  # 0.8 / 1.2


def test_neither_place_nor_form_gives_the_answer_away():
    places, rng = Counter(), np.random.default_rng(0)
    for _ in range(8):
        for question in asked(em.fit(em.ThreeCoins(*rng.uniform(0.1, 0.9, 3).round(2)), FIVE)):
            offered = choices(question)
            (right,) = (choice for choice in offered if choice.feedback.kind == "right")
            assert value(right) == pytest.approx(question.answer, rel=0.005)
            assert len(set(map(value, offered))) == len(offered) >= 4
            assert len({len(choice.label.split(".")[1]) for choice in offered}) == 1
            places[offered.index(right)] += 1
    assert min(places[place] for place in range(4)) >= places.total() / 12


def test_with_no_slips_the_answer_is_neither_the_middle_one_nor_the_roundest(gamma):
    ranks = Counter()
    for n in range(40):
        values = sorted(map(value, choices(replace(gamma, slips=[], prompt=str(n)))))
        assert values[0] >= 0 and values[-1] <= 1
        assert sum(round(each, 1) == each for each in values) >= 3
        ranks[values.index(0.4)] += 1
    assert min(ranks[rank] for rank in range(4)) >= 4


@pytest.mark.parametrize("lesson", originals(), ids=lambda path: path.parent.name + path.stem)
def test_a_page_has_a_title_and_no_word_of_menus(lesson):
    notebook = nbformat.read(lesson, as_version=4)
    before = [cell.source for cell in notebook.cells]
    adapt(notebook, lesson)
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert prose.startswith("# ")
    assert not re.search("▸|Run All|Jupyter then|stored picture|运行所有|Jupyter 会", prose)
    assert sum(map(len, before)) - sum(len(cell.source) for cell in notebook.cells) < 350
    for formula in re.findall(r"\$+([^$]+)\$+", prose):
        assert typeset(formula, displayed=True).startswith("<math")


def test_formulas_are_parted_only_where_they_stand_side_by_side():
    assert typeset(r"a \qquad \frac{b \qquad c}{d}", displayed=True).count("<math") == 2
    with pytest.raises(ValueError, match=r"formula \\nonsense cannot be typeset"):
        typeset(r"\nonsense", displayed=False)


def test_a_prime_is_not_raised_twice():
    assert "<mi>θ</mi><mi>″</mi>" in typeset(r"\theta'' - 1", displayed=False)


def written(folder, text):
    with replacing(folder) as new:
        (new / f"{text}.html").write_text(text)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_site_replaces_an_earlier_one(tmp_path):
    for text in "old", "new":
        written(tmp_path / "a" / "site", text)
        (tmp_path / "a" / "site" / ".DS_Store").touch()
    assert [path.name for path in tmp_path.rglob("*.html")] == ["new.html"]


@pytest.mark.parametrize("own", ["notes.txt", "site/CNAME", "site/.git/HEAD"])
def test_it_deletes_nothing_that_it_did_not_write(tmp_path, capsys, own):
    written(tmp_path / "site", "old")
    (tmp_path / own).parent.mkdir(exist_ok=True)
    (tmp_path / own).write_text("mine")
    before = contents(tmp_path)
    for folder in tmp_path / Path(own).parts[0], tmp_path:
        assert main(["site", "--folder", str(folder)]) == 1
        assert "--folder" in capsys.readouterr().err
    assert contents(tmp_path) == before


@pytest.mark.parametrize("moment", ["building", "moving"])
def test_an_interrupt_leaves_the_old_site(tmp_path, monkeypatch, moment):
    written(tmp_path / "site", "old")
    before, rename = contents(tmp_path), Path.rename

    def interrupted(path, to):
        if path.name == "new":
            raise KeyboardInterrupt
        rename(path, to)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "site"):
        if moment == "building":
            raise KeyboardInterrupt
    assert contents(tmp_path) == before


def test_a_lesson_that_fails_is_named_and_leaves_the_old_site(tmp_path, monkeypatch, capsys):
    written(tmp_path / "site", "old")
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("1 / 0")])
    (lesson := tmp_path / "broken.ipynb").write_text(json.dumps(notebook))
    monkeypatch.setattr(site, "originals", lambda: [lesson])
    before = contents(tmp_path)
    assert main(["site", "--folder", str(tmp_path / "site")]) == 1
    assert "broken.ipynb did not run to its end (ZeroDivisionError" in capsys.readouterr().err
    assert contents(tmp_path) == before


def test_without_the_extra_it_says_how_to_install_it(monkeypatch, capsys):
    monkeypatch.setattr(site, "find_spec", lambda name: name != "furo")
    assert main(["site"]) == 1
    assert 'pip install ".[site]"' in capsys.readouterr().err
