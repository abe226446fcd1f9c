"""Writing a file all at once, so that a failure leaves the old one whole."""

from __future__ import annotations

import os
from pathlib import Path

from em_tutor import checks


def as_path(path: str | Path) -> Path:
    checks.instance(path, str | os.PathLike, "path", "the name of a file, in quotes")
    return Path(path).expanduser()


def write(path: Path, content: bytes) -> None:
    path = Path(os.path.realpath(path))  # through a link, not over it
    draft = path.with_name(f".{os.urandom(6).hex()}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, str(path)) from None  # not the draft's name
    finally:
        if os.path.lexists(draft):
            draft.unlink()
