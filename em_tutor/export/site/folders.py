"""Putting a new site in the place of an old one, and of nothing else."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from em_tutor.data.files import cause_of
from em_tutor.language import refusal

LEDGER = ".em-tutor-site"  # in the site: every file that the build wrote, one to a line
LITTER = {".DS_Store", "Thumbs.db"}  # which a file manager leaves wherever it looks  # not shown


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Gives an empty folder to build in, which takes this one's place only if all goes well."""
    folder = folder.resolve()
    _check(folder)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        beside = TemporaryDirectory(prefix=".em-site-", dir=folder.parent)
    except OSError as error:
        raise refusal(
            "cannot build beside {folder} ({reason}). Choose another place with --folder.",
            folder=folder,
            reason=cause_of(error),
        ) from error
    with beside as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        new.mkdir()
        yield new
        (new / LEDGER).write_text("\n".join(sorted(_files(new))), "utf-8")
        _check(folder)  # again, since a build takes minutes
        try:
            if folder.exists():
                folder.rename(old)
            new.rename(folder)
        finally:
            if old.exists() and not folder.exists():
                old.rename(folder)


def _check(folder: Path) -> None:
    if not folder.exists():
        return
    if not (folder / LEDGER).is_file():
        raise refusal(
            "{folder} exists, and em-tutor site did not make it. Give --folder a new name.",
            folder=folder,
        )
    if Path.cwd().is_relative_to(folder):
        raise refusal("{folder} cannot be replaced from inside. Leave it first.", folder=folder)
    written = (folder / LEDGER).read_text("utf-8", "replace").splitlines()
    if added := _files(folder) - {LEDGER, *written}:
        raise refusal(
            "{folder} holds {name}, which em-tutor site did not write and would delete. "
            "Move that out, or choose another --folder.",
            folder=folder,
            name=min(added),
        )


def _files(folder: Path) -> set[str]:
    found = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return {path.relative_to(folder).as_posix() for path in found if path.name not in LITTER}
