"""The argument parser that the commands share."""

import argparse
from typing import Any, NoReturn

from em_tutor import language
from em_tutor.language import N_, refusal, tr

ARGPARSE_SAYS = (
    N_("usage: "),
    N_("options"),
    N_("positional arguments"),
    N_("show this help message and exit"),
    N_("argument %(argument_name)s: %(message)s"),
    N_("the following arguments are required: %s"),
    N_("unrecognized arguments: %s"),
    N_("ambiguous option: %(option)s could match %(matches)s"),
    N_("expected one argument"),
    N_("ignored explicit argument %r"),
    N_("not allowed with argument %s"),
    N_("invalid %(type)s value: %(value)r"),
    N_("invalid choice: %(value)r (choose from %(choices)s)"),
)
# It would look them up by the system's locale, and has no setting for that.
argparse._ = lambda message: language.catalogue.gettext(message)  # type: ignore[attr-defined]


class Parser(argparse.ArgumentParser):
    """Reports a bad option in one line, like any other bad input."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        about = tr("English or Chinese; default: {variable}, else en", variable=language.VARIABLE)
        self.add_argument("--language", metavar="en|zh", help=about)  # which `main` has taken out

    def error(self, message: str) -> NoReturn:
        raise refusal("{message}. See {command} --help.", message=message, command=self.prog)
