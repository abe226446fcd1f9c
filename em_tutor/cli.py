"""The shell command."""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path
from urllib.parse import quote

from em_tutor import lessons


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="em-tutor",
        description="Copy the lessons into a folder, keeping any work there, and open JupyterLab.",
        epilog="Any other option, such as --no-browser or --port 8890, goes to JupyterLab.",
        allow_abbrev=False,
    )
    parser.add_argument("--folder", type=Path, default="em-lessons", help="default: %(default)s")
    options, for_jupyter = parser.parse_known_args(arguments)
    try:
        for note in lessons.hand_out(options.folder):
            print(note, flush=True)
    except OSError as error:
        print(
            f"em-tutor: cannot put the lessons in {options.folder} ({error.strerror}). "
            "Choose another place with --folder.",
            file=sys.stderr,
        )
        return 1
    return open_lab(options.folder, for_jupyter)


def open_lab(folder: Path, extra: list[str]) -> int:
    from jupyterlab.labapp import LabApp

    # The kernel must be this Python, even if its environment was never activated.
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")
    LabApp.launch_instance(lab_arguments(folder, extra))
    return 0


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
