"""`em-tutor site`: the whole course as static pages."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path

from em_tutor.cli.lessons import in_own_language, originals
from em_tutor.cli.parser import Parser
from em_tutor.data.files import as_path
from em_tutor.language import refusal, tr

EXTRA = "sphinx", "myst_nb", "furo", "math_core", "ziamath"


def main(arguments: list[str]) -> None:
    about = tr("Build the course as a website that needs neither Python nor a network.")
    parser = Parser(prog="em-tutor site", description=about)  # not shown
    parser.add_argument(
        "--folder", type=as_path, default="em-site", help=tr("default: %(default)s")
    )
    folder = parser.parse_args(arguments).folder
    if missing := [name for name in EXTRA if not find_spec(name)]:
        raise refusal(
            "the site needs {package}, which is not installed. In em-tutor's own folder, run: "
            'pip install ".[site]"',
            package=missing[0],
        )
    from em_tutor.export.site.building import build

    build(originals(), folder, _preamble, partial(print, flush=True))
    print(tr("The site is built. Open {page}", page=in_own_language(folder) / "index.html"))


def _preamble(site: Path) -> str:
    """It imports this very copy of em_tutor, and leaves no name in the lesson's namespace."""
    home = str(Path(__file__).parents[2])
    code = f"""
import sys
if {home!r} not in sys.path:
    sys.path.insert(0, {home!r})
from em_tutor.widgets.recording import record_into
record_into({str(site)!r})
"""  # not shown
    return f"exec({code!r}, {{}})"
