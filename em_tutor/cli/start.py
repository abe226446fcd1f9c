"""`em-tutor`, with no command: hand out the lessons and open them."""

from importlib.metadata import version

from em_tutor.cli.lab import open_lab
from em_tutor.cli.lessons import hand_out, in_own_language, usual_folder
from em_tutor.cli.parser import Parser
from em_tutor.data.files import as_path, cause_of
from em_tutor.language import refusal, tr


def main(arguments: list[str]) -> None:
    about = tr("Copy the lessons into a folder, keeping any work there, and open JupyterLab.")
    others = tr(
        "Any other option, such as --no-browser or --port 8890, goes to JupyterLab. "
        "Other commands: em-tutor fit, em-tutor worksheet, em-tutor mark, em-tutor site."
    )
    parser = Parser(prog="em-tutor", description=about, epilog=others, allow_abbrev=False)
    add = parser.add_argument
    release = f"em-tutor {version('em-tutor')}"
    add("--version", action="version", version=release, help=tr("show the version and exit"))
    add("--folder", type=as_path, default=usual_folder(), help=tr("default: %(default)s"))
    add("--copy-only", action="store_true", help=tr("start no server, as on a hub"))
    options, extra = parser.parse_known_args(arguments)
    if extra and not extra[0].startswith("-"):
        parser.error(
            tr("{word!r} is not a command; there are fit, worksheet, mark and site", word=extra[0])
        )
    try:
        for note in hand_out(options.folder):
            print(note, flush=True)
    except OSError as error:
        raise refusal(
            "cannot put the lessons in {folder} ({reason}). Choose another place with --folder.",
            folder=options.folder,
            reason=cause_of(error),
        ) from error
    if options.copy_only:
        print(tr("The lessons are in {folder}.", folder=in_own_language(options.folder)))
    else:
        open_lab(options.folder, extra)
