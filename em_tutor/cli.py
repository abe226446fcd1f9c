"""The shell commands. Each is a module in `shell/`."""

from __future__ import annotations

import sys

from em_tutor.shell import course, fit, worksheet

COMMANDS = {"fit": fit.main, "worksheet": worksheet.main}


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="replace")  # a Windows pipe has no γ or ℓ
    try:
        if arguments and arguments[0] in COMMANDS:
            COMMANDS[arguments[0]](arguments[1:])
        else:
            course.main(arguments)
    except (ValueError, OSError) as error:
        print(f"em-tutor: {' '.join(str(error).split())}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
