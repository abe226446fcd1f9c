"""Handing the lessons to a learner, without ever overwriting their work."""

from __future__ import annotations

import hashlib
from pathlib import Path

from em_tutor.files.writing import write

LEDGER = ".em-tutor"  # in the learner's folder: a fingerprint of each copy, one to a line


def originals() -> list[Path]:
    """The lessons: inside the package once installed, beside it in a checkout."""
    package = Path(__file__).parent
    home = (
        package / "notebooks" if (package / "notebooks").is_dir() else package.parent / "notebooks"
    )
    return sorted(home.glob("*.ipynb"))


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
        content, copy = original.read_bytes(), folder / original.name
        if copy.exists() and _fingerprint(copy.read_bytes()) not in given:
            if _fingerprint(content) in given or copy.read_bytes() == content:
                continue
            copy = _free_name(folder / "updated" / original.name, given)
            notes.append(f"Kept your {original.name}. Its new version is {copy}.")
        if not copy.exists() or copy.read_bytes() != content:
            copy.parent.mkdir(exist_ok=True)
            write(copy, content)
        given.add(_fingerprint(content))
    write(ledger, "\n".join(sorted(given)).encode())
    return notes


def _fingerprint(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _free_name(path: Path, given: set[str]) -> Path:
    """`path`, or a numbered neighbour if the learner has worked in that one too."""
    free, number = path, 1
    while free.exists() and _fingerprint(free.read_bytes()) not in given:
        number += 1
        free = path.with_stem(f"{path.stem}_{number}")
    return free
