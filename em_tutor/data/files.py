"""Writing a file all at once, and never over something that its owner would miss."""

import io
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from em_tutor.core import checks
from em_tutor.language import N_, refusal, tr

# The last header of a CSV that was written here ends in one of these, in any language.
LIKELIEST, RESULT_FOR = N_("most likely"), N_("E-step result for")
CREATOR = "em-tutor"  # as a PDF or an SVG that was written here says of itself
KINDS = {  # by how a file begins and ends
    ".json": rb'\{"format": "em-tutor trace"',
    ".ipynb": rb'\{\s*"(cells|metadata|nbformat)"',
    ".csv": rf'(?:[^"\n]|"[^"]*")*(?:"[^"]*/ )?({LIKELIEST}|{RESULT_FOR})"?\r?\n'.encode(),
    ".html": rb'(?s)<!doctype html>\s+<html lang=.{0,400}(<title>EM\b|content="em-tutor">)',
    ".svg": rf"(?s)<\?xml[^>]*>\s*<!DOCTYPE svg.*?<cc:Agent>\s*<dc:title>{CREATOR}<".encode(),
    ".pdf": rf"(?s)%PDF.*/Creator \({CREATOR}\)".encode(),
    "other.svg": rb"(<\?xml[^>]*>\s*)?<(svg|!DOCTYPE svg)",
    ".png": rb"\x89PNG",
    ".gif": rb"GIF8",
    "other.pdf": rb"%PDF",
}
PICTURED = ".html", ".gif", ".pdf", ".png", ".svg"  # what a replay can be exported as
ENDS = 1_000_000  # bytes, enough for the longest header, and for a PDF's closing tables
SYSTEM_SAYS = (
    N_("No such file or directory"), N_("Permission denied"), N_("Is a directory"),
    N_("Not a directory"), N_("File exists"), N_("No space left on device"),
    N_("Read-only file system"),
)  # fmt: skip
_inputs: set[tuple[int, int, int]] = set()


def as_path(path: str | Path) -> Path:
    checks.instance(path, str | os.PathLike, "path", tr("the name of a file, in quotes"))
    return Path(os.path.expanduser(path))  # noqa: PTH111 - which leaves Excel's ~$book.xlsx alone


def cause_of(error: OSError) -> str:
    return tr(cause) if (cause := str(error.strerror)) in SYSTEM_SAYS else cause


def protect(path: str | Path) -> None:
    """Remember that this file, under any of its names, was read as a table."""
    with suppress(OSError, TypeError):  # an upload has no file
        _inputs.add(_identity(path))


def _identity(path: str | Path) -> tuple[int, int, int]:
    status = os.stat(path)  # noqa: PTH116 - Path("") would be the folder
    return status.st_dev, status.st_ino, status.st_mtime_ns


def _kind(file: BinaryIO) -> str | None:
    ends = file.read(ENDS)
    if ends.startswith(b"%PDF"):
        file.seek(max(len(ends), file.seek(0, os.SEEK_END) - ENDS))
        ends += file.read()
    return next((kind for kind, sign in KINDS.items() if re.match(sign, ends)), None)


def is_read_only(path: Path) -> bool:
    return not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK))  # root may write anything


def check_replaceable(path: Path, kind: str | None) -> None:
    """An output replaces only an empty file, or an earlier output of its own kind."""
    if not path.exists():
        return
    if not path.is_file():
        raise refusal("{path} is a folder or a device. Give the name of a file.", path=path)
    if _identity(path) in _inputs:
        raise refusal(
            "{path} was read as input, and would be overwritten. Choose another name.", path=path
        )
    if is_read_only(path):
        raise refusal("{path} is read-only. Choose another name, or make it writable.", path=path)
    with path.open("rb") as file:
        if path.stat().st_size and _kind(file) != kind:
            raise refusal(
                "{path} holds something else, which would be overwritten. Choose another name, "
                "or delete that file.",
                path=path,
            )


def write(path: Path, content: bytes) -> None:
    """A failure leaves the old file whole."""
    check_replaceable(path := as_path(path), _kind(io.BytesIO(content)))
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
        raise type(error)(error.errno, cause_of(error), str(path)) from None  # not the draft's name
    finally:
        if os.path.lexists(draft):
            draft.unlink()
