"""Starting JupyterLab in the folder of lessons."""

import os
from pathlib import Path

from em_tutor.cli.lessons import in_own_language

FIRST = "01_three_coins.ipynb"
UPLOAD_BYTES = 60_000_000  # Jupyter would drop the connection at 10 MB, below read_table's limit


def open_lab(folder: Path, extra: list[str]) -> None:
    from jupyterlab.labapp import LabApp

    # The kernel must be this Python, even if its environment was never activated.
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")
    LabApp.launch_instance(lab_arguments(folder, extra))


def lab_arguments(folder: Path, extra: list[str]) -> list[str]:
    """Our settings, less those that the user gives under any of their names, and then theirs."""
    first = (in_own_language(Path()) / FIRST).as_posix()
    limits = {"websocket_max_message_size": UPLOAD_BYTES}
    settings = {
        ("ip",): "--ServerApp.ip=127.0.0.1",
        ("root_dir", "notebook_dir"): f"--ServerApp.root_dir={folder.resolve()}",
        ("allow_root",): "--ServerApp.allow_root=True",
        ("default_url",): f"--LabApp.default_url=/lab/tree/{first}",
        ("tornado_settings",): f"--ServerApp.tornado_settings={limits}",
    }
    options = [word.split("=")[0].lstrip("-") for word in extra if word.startswith("-")]
    given = {option.split(".")[-1].replace("-", "_") for option in options}
    return [setting for names, setting in settings.items() if given.isdisjoint(names)] + extra
