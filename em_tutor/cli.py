"""The shell command."""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path
from typing import NoReturn
from urllib.parse import quote

from em_tutor import checks, lessons
from em_tutor.files.writing import write
from em_tutor.numerals import listing
from em_tutor.practice.worksheets import KINDS, SEEDS, pages, worksheet


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    command = COMMANDS.get(arguments[0]) if arguments else None
    try:
        command(arguments[1:]) if command else course(arguments)
    except (ValueError, OSError) as error:
        print(f"em-tutor: {' '.join(str(error).split())}", file=sys.stderr)
        return 1
    return 0


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}. See {self.prog} --help.")


def course(arguments: list[str]) -> None:
    parser = Parser(
        prog="em-tutor",
        description="Copy the lessons into a folder, keeping any work there, and open JupyterLab.",
        epilog="Any other option, such as --no-browser or --port 8890, goes to JupyterLab. "
        f"Other commands: {', '.join(f'em-tutor {name}' for name in COMMANDS)}.",
        allow_abbrev=False,
    )
    parser.add_argument("--folder", type=Path, default="em-lessons", help="default: %(default)s")
    options, for_jupyter = parser.parse_known_args(arguments)
    if for_jupyter and not for_jupyter[0].startswith("-"):
        parser.error(f"{for_jupyter[0]!r} is not a command; there are {listing(COMMANDS)}")
    try:
        for note in lessons.hand_out(options.folder):
            print(note, flush=True)
    except OSError as error:
        raise OSError(
            f"cannot put the lessons in {options.folder} ({error.strerror}). "
            "Choose another place with --folder."
        ) from error
    open_lab(options.folder, for_jupyter)


def worksheets(arguments: list[str]) -> None:
    parser = Parser(
        prog="em-tutor worksheet",
        description="Write a different problem sheet for each student, and a file of worked keys.",
    )
    parser.add_argument("--kind", choices=KINDS, default="coins", help="default: %(default)s")
    parser.add_argument("--count", type=int, default=30, help="sheets; default: %(default)s")
    parser.add_argument("--seed", type=int, default=1, help="of the first sheet; default: 1")
    parser.add_argument("--folder", type=Path, default="em-worksheets", help="default: %(default)s")
    options = parser.parse_args(arguments)
    first = options.seed
    seeds = range(first, first + checks.whole_number(options.count, "--count", 1, SEEDS))
    sheets = [worksheet(options.kind, seed) for seed in seeds]
    stem = f"{options.kind}-{first}-to-{seeds[-1]}"
    files = {
        options.folder / f"{stem}-{name}.html": pages(sheets, name == "keys").encode()
        for name in ("sheets", "keys")
    }
    for path, content in files.items():
        if path.exists() and path.read_bytes() != content:
            raise ValueError(f"{path} exists and differs. Move it, or choose another --folder.")
    options.folder.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        write(path, content)
        print(path)


COMMANDS = {"worksheet": worksheets}


def open_lab(folder: Path, extra: list[str]) -> None:
    from jupyterlab.labapp import LabApp

    # The kernel must be this Python, even if its environment was never activated.
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")
    LabApp.launch_instance(lab_arguments(folder, extra))


def lab_arguments(folder: Path, extra: list[str]) -> list[str]:
    """Our settings, less those that the user gives under any of their names, and then theirs."""
    first = f"/lab/tree/{quote(lessons.originals()[0].name)}"
    settings = {
        ("ip",): "--ServerApp.ip=127.0.0.1",
        ("root_dir", "notebook_dir"): f"--ServerApp.root_dir={folder.resolve()}",
        ("allow_root",): "--ServerApp.allow_root=True",
        ("default_url",): f"--LabApp.default_url={first}",
    }
    options = [word.split("=")[0].lstrip("-") for word in extra if word.startswith("-")]
    given = {option.split(".")[-1].replace("-", "_") for option in options}
    return [setting for names, setting in settings.items() if given.isdisjoint(names)] + extra
