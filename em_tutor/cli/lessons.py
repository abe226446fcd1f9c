"""Handing the lessons to a learner, without ever overwriting their work."""

import hashlib
import re
from pathlib import Path

from em_tutor.data.files import is_read_only, write
from em_tutor.language import current, tr
from em_tutor.language.catalogues import LANGUAGES, folder_of

LEDGER = ".em-tutor"  # in the learner's folder: a fingerprint of each copy, one to a line
LINK = re.compile(rb"\]\((?=[\w./-]+\.ipynb)")  # to another lesson


def course() -> Path:
    """The folder of lessons: inside the package once installed, beside it in a checkout."""
    inside, beside = (folder / "notebooks" for folder in Path(__file__).parents[1:3])
    return inside if inside.is_dir() else beside


def originals() -> list[Path]:
    """The English lessons, and then the translations, each language in a folder of its own."""
    folders = (folder_of(code, course()) for code in LANGUAGES)
    return [lesson for folder in folders for lesson in sorted(folder.glob("*.ipynb"))]


def in_own_language(folder: Path) -> Path:
    return folder_of(current(), folder)


def usual_folder() -> Path:
    """`em-lessons`, unless the learner is in their folder of lessons already."""
    here = Path.cwd()
    while here.name in ("updated", *LANGUAGES) and not (here / LEDGER).exists():
        here = here.parent
    return here if (here / LEDGER).exists() else Path("em-lessons")


def hand_out(folder: Path) -> list[str]:
    """Copy in what is missing, and update copies that are untouched. Returns notes for the user.

    A new version of a lesson that the learner has changed, or merely run and saved, goes into
    `updated/` instead.
    """
    folder.mkdir(parents=True, exist_ok=True)
    ledger = folder / LEDGER
    given = set(ledger.read_text("ascii", "replace").split()) if ledger.exists() else set()
    notes = []
    for original in originals():
        name = original.relative_to(course())
        content, copy = original.read_bytes(), folder / name
        edition = _fingerprint(content)
        if not _may_replace(copy, given):
            if edition in given or copy.read_bytes() == content:
                continue
            copy = _free_name(copy.parent / "updated" / original.name, given)
            content = LINK.sub(b"](../", content)
            notes.append(tr("Kept your {old}. Its new version is {new}.", old=name, new=copy))
        _update(copy, content)
        given |= {edition, _fingerprint(content)}
    _update(ledger, "\n".join(sorted(given)).encode())
    return notes


def _update(path: Path, content: bytes) -> None:
    if not path.exists() or path.read_bytes() != content:
        path.parent.mkdir(exist_ok=True)
        write(path, content)


def _may_replace(copy: Path, given: set[str]) -> bool:
    return not copy.exists() or (
        _fingerprint(copy.read_bytes()) in given and not is_read_only(copy)
    )


def _fingerprint(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _free_name(path: Path, given: set[str]) -> Path:
    """`path`, or a numbered neighbour if the learner has worked in that one too."""
    free, number = path, 1
    while not _may_replace(free, given):
        number += 1
        free = path.with_stem(f"{path.stem}_{number}")
    return free
