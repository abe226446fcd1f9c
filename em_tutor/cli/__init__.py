"""Runs the shell command that is named, and reports its bad input in one line."""

import sys

from em_tutor import language
from em_tutor.cli import fit, mark, site, start, worksheet

COMMANDS = {"fit": fit.main, "site": site.main, "worksheet": worksheet.main, "mark": mark.main}


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in sys.stdout, sys.stderr:
        if reconfigure := getattr(stream, "reconfigure", None):
            # On Windows, a pipe or a file would get a code page that has no γ, ℓ or minus sign.
            reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        arguments = _in_their_language(arguments)
        if arguments and arguments[0] in COMMANDS:
            COMMANDS[arguments[0]](arguments[1:])
        else:
            start.main(arguments)
    except (ValueError, OSError) as error:
        print(f"em-tutor: {' '.join(str(error).split())}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _in_their_language(arguments: list[str]) -> list[str]:
    """Obeys --language, before or after the command, and returns the other arguments."""
    for i, word in enumerate(arguments):
        name, *value = word.split("=", 1)
        if name.startswith("--l") and "--language".startswith(name):  # argparse would take --lang
            code, *after = [*value, *arguments[i + 1 :]] or [""]
            language.set_language(language.code_of(code, "--language"))
            return _in_their_language([*arguments[:i], *after])
    return arguments
