"""What nbval does not check about the lessons, and how they are handed out."""

import re
import tomllib
from pathlib import Path

import nbformat
import pytest

from em_tutor import cli
from em_tutor.cli import lab, lessons

LESSONS = lessons.originals()
every_lesson = pytest.mark.parametrize("path", LESSONS, ids=lambda p: p.parent.name + p.stem)


@every_lesson
def test_a_lesson_is_stored_ready_for_nbval_and_for_github(path):
    notebook = nbformat.read(path, 4)
    assert path.stat().st_size < 1.5e6
    assert "widgets" not in notebook.metadata
    assert "widget-view" not in path.read_text("utf-8")
    for cell in notebook.cells:
        if cell.cell_type == "code":
            assert cell.execution_count and "NBVAL" not in cell.source
            assert all(output.get("name") != "stderr" for output in cell.outputs)
        for target in re.findall(r"\]\(([^)#:]+\.ipynb)", cell.source):
            assert (path.parent / target).exists()


@pytest.fixture
def course(tmp_path, monkeypatch):
    """A course of two lessons, which a test can upgrade."""
    home = tmp_path / "package"
    home.mkdir()
    for name in "ab":
        (home / f"{name}.ipynb").write_text(f"{name}, first edition")
    monkeypatch.setattr(lessons, "course", lambda: home)
    return home


def contents(folder):
    return {str(p.relative_to(folder).as_posix()): p.read_text() for p in folder.rglob("*.ipynb")}


def test_an_upgrade_says_which_language_it_kept(course, tmp_path):
    (course / "zh").mkdir()
    (course / "zh/a.ipynb").write_text("first")
    lessons.hand_out(folder := tmp_path / "em-lessons")
    (folder / "zh/a.ipynb").write_text("my work")
    (course / "zh/a.ipynb").write_text("[English](../a.ipynb)")
    (note,) = lessons.hand_out(folder)
    assert f"Kept your {Path('zh/a.ipynb')}" in note
    assert contents(folder)["zh/updated/a.ipynb"] == "[English](../../a.ipynb)"


def test_an_upgrade_brings_new_and_changed_lessons_and_keeps_edited_ones(course, tmp_path):
    folder = tmp_path / "em-lessons"
    lessons.hand_out(folder)
    (folder / "a.ipynb").write_text("my work")
    assert lessons.hand_out(folder) == []
    for name in "abc":
        (course / f"{name}.ipynb").write_text(f"{name}, second edition")
    (note,) = lessons.hand_out(folder)
    assert "Kept your a.ipynb" in note
    assert contents(folder) == {
        "a.ipynb": "my work",
        "updated/a.ipynb": "a, second edition",
        "b.ipynb": "b, second edition",
        "c.ipynb": "c, second edition",
    }
    (folder / "updated/a.ipynb").write_text("more work")
    (course / "a.ipynb").write_text("a, third edition")
    lessons.hand_out(folder)
    assert {"my work", "more work", "a, third edition"} <= set(contents(folder).values())


def test_a_file_that_was_there_first_is_never_overwritten(course, tmp_path):
    (tmp_path / "a.ipynb").write_text("mine")
    lessons.hand_out(tmp_path)
    assert (tmp_path / "a.ipynb").read_text() == "mine"


def test_the_lessons_can_be_copied_without_starting_a_server(tmp_path):
    assert cli.main(["--copy-only", "--folder", str(tmp_path)]) == 0
    copies = [*sorted(tmp_path.glob("*.ipynb")), *sorted(tmp_path.glob("zh/*.ipynb"))]
    assert [path.read_bytes() for path in copies] == [path.read_bytes() for path in LESSONS]


def test_a_folder_that_cannot_be_made_is_one_clear_line(tmp_path, capsys):
    (tmp_path / "file").write_text("")
    assert cli.main(["--folder", str(tmp_path / "file")]) == 1
    assert "Choose another place with --folder" in capsys.readouterr().err


def test_the_users_own_options_replace_ours():
    arguments = lab.lab_arguments(Path(), ["--ip", "::1", "--allow-root"])
    assert not [word for word in arguments if "127.0.0.1" in word or "allow_root" in word]
    assert arguments[-3:] == ["--ip", "::1", "--allow-root"]


def test_links_in_an_updated_lesson_lead_to_the_other_lessons(course, tmp_path):
    lessons.hand_out(folder := tmp_path / "em-lessons")
    (folder / "a.ipynb").chmod(0o444)
    (course / "a.ipynb").write_text("[next](b.ipynb#top), [web](https://example.org/b.ipynb)")
    assert len(lessons.hand_out(folder)) == 1 and lessons.hand_out(folder) == []
    assert contents(folder) == {
        "a.ipynb": "a, first edition",
        "updated/a.ipynb": "[next](../b.ipynb#top), [web](https://example.org/b.ipynb)",
        "b.ipynb": "b, first edition",
    }


@pytest.mark.parametrize("inside", [".", "updated"])
def test_inside_the_lessons_no_second_copy_is_made(course, tmp_path, monkeypatch, inside):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    assert cli.main(["--copy-only", "--folder", "~/mine"]) == 0
    (tmp_path / "mine/updated").mkdir()
    monkeypatch.chdir(tmp_path / "mine" / inside)
    assert cli.main(["--copy-only"]) == 0
    assert sorted(contents(tmp_path / "mine")) == ["a.ipynb", "b.ipynb"]


def test_the_version_is_our_own_and_copies_nothing(tmp_path, monkeypatch, capsys):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="0"):
        cli.main(["--version"])
    assert capsys.readouterr().out == f"em-tutor {project['project']['version']}\n"
    assert not list(tmp_path.iterdir())
