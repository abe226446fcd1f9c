"""`export`: a run as a file for someone without Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from em_tutor.core import checks
from em_tutor.data.files import PICTURED, as_path, check_replaceable, write
from em_tutor.engine.trace import Trace
from em_tutor.explaining.arithmetic import Selection
from em_tutor.explaining.narrator import narrator_for
from em_tutor.export import pages, slides
from em_tutor.language import N_, refusal, tr
from em_tutor.player.films import RunFilm
from em_tutor.player.views import opening_film


def export(
    trace: Trace,
    path: str | Path,
    position: int | None = None,
    view: str = "run",
    columns: Sequence[str | int] | None = None,
) -> None:
    """By suffix: `.html` plays offline, `.gif` animates, `.pdf` has a slide for each half-step,
    `.png` and `.svg` are the last frame, and `.csv` has the last E-step's results beside the data.

    `position` picks another frame, or a single slide: 0 is the start, 1 the first E-step, 2 the
    first M-step, and -1 the last. `view` and `columns` are as in `replay`.
    """
    narrator, path = narrator_for(trace), as_path(path)
    given: Any = position
    listed, suffix = checks.has_length(given) and not isinstance(given, str), path.suffix.lower()
    # export(trace, path, columns) also works. With slides, a list is more likely meant as pages.
    if columns is None and listed and suffix != ".pdf":
        position, columns = None, given
    _check_kind(path, position, view)
    pair = (0, 1) if columns is None else narrator.axes(columns)
    film = opening_film(narrator, view, selection_for(suffix), pair)
    if position is not None:
        position = checks.whole_number(position, "position", -film.last - 1, film.last)
        position %= film.last + 1
    check_replaceable(path, suffix)  # before the work is done
    if suffix == ".pdf" and position is not None:
        write(path, slides.pdf(film, _title(film), position))
    else:
        write(path, exported(film, suffix, film.last if position is None else position))


def _check_kind(path: Path, position: int | None, view: str) -> None:
    if (suffix := path.suffix.lower()) not in (*PICTURED, ".csv"):
        message = N_(
            "{name!r} must end in .html, .gif, .pdf, .png, .svg or .csv. For the trace, use save."
        )
        raise refusal(message, name=path.name)
    if position is not None and suffix in (".html", ".gif"):
        message = N_(
            "{name!r} plays the whole run. Leave position out, or end the name in .png, .svg or "
            ".pdf for one frame."
        )
        raise refusal(message, name=path.name)
    if suffix == ".csv" and (position is not None or view != "run"):
        message = N_("{name!r} is a table of the last E-step. Leave position and view out.")
        raise refusal(message, name=path.name)


def selection_for(suffix: str) -> Selection:
    """A web page can scroll through all the arithmetic. A slide has room for the brief form."""
    return "step" if suffix == ".pdf" else "everything"


def exported(film: RunFilm, suffix: str, position: int) -> bytes:
    """`position` is the frame that a still shows."""
    if suffix == ".csv":
        from em_tutor.export.spreadsheets import run_csv  # pandas would delay a replay

        return run_csv(film.trace)
    if suffix == ".html":
        return pages.page(film, _title(film))
    if suffix == ".pdf":
        return slides.pdf(film, _title(film))
    if suffix == ".svg":
        return slides.svg(film, position)
    return pages.animation(film) if suffix == ".gif" else pages.still(film, position)


def _title(film: RunFilm) -> str:
    return tr("EM, step by step: {model}", model=type(film.trace.model).__name__)
