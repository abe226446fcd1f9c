"""A film in vectors: a PDF of slides, or one frame as SVG.

The words are written around the player's own figure, and the page is cut wide enough to take them.
Lengths run across and down from the picture's top left corner, and the picture is `TALL` of them
high. So they are CSS pixels, except that a taller picture has a larger page and larger words.
"""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.collections import PathCollection
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D, Bbox

from em_tutor.data.files import CREATOR
from em_tutor.engine.progress import progress
from em_tutor.explaining.timeline import Moment
from em_tutor.export.typesetting import Row, fitted_arithmetic, fitted_prose, height, prose
from em_tutor.language import N_, tr
from em_tutor.language.numerals import sentences
from em_tutor.language.palette import colour
from em_tutor.player.canvas import drawing
from em_tutor.player.films import RunFilm
from em_tutor.plots import ink, lettering
from em_tutor.plots.dashboard import SIZE, Board

MOST_SLIDES = 61
# The page is hardly taller than the picture, so that a projector makes the lettering large.
PAGE, MARGIN, HEAD, TALL = (928, 522), 14, 104, SIZE[1]
CAPTION_SIZES, ARITHMETIC_SIZES = (15, 14, 13, 12, 11), (13, 12, 11, 10)  # points
ON_TOP = 100  # added to the zorder of what moves, which the player draws over all that is fixed
# These have no argument of their own, and are set only while a file is being written.
SETTINGS: Any = {
    "pdf.fonttype": 3 if matplotlib.__version_info__ >= (3, 11) else 42,  # so text can be selected
    "pdf.use14corefonts": False,
    "svg.fonttype": "none",
    "svg.image_inline": True,
    "svg.hashsalt": CREATOR,  # the same run gives the same file
    "savefig.transparent": False,
}
FONT_FAMILIES = rf"""<text [^>]*?'{lettering.OWN_FONT}'[^;"]*""".encode()
NOT_IN_XML = rb"[\x00-\x08\x0b\x0c\x0e-\x1f]"


def pdf(film: RunFilm, title: str, position: int | None = None) -> bytes:
    """A slide for each half-step, or for the one at this position."""
    from matplotlib.backends.backend_pdf import PdfPages  # which would delay a replay

    positions = film.stops(MOST_SLIDES) if position is None else [position]
    file = io.BytesIO()
    about = {"Title": title, "Creator": CREATOR, "CreationDate": None}  # not shown
    with drawing:
        board = film.board()
    page = _area(board, -MARGIN, -HEAD, *PAGE)
    with (
        matplotlib.rc_context(SETTINGS),
        progress(len(positions), N_("slide")) as report,
        PdfPages(file, metadata=about) as slides,
    ):
        for done, moment in enumerate(map(Moment, positions)):
            report(done)
            foot = _footer(film, done + 1, len(positions)) if position is None else ""
            with _showing(board, moment) as added:
                added += _slide(board, film, moment, foot)
                slides.savefig(board.figure, bbox_inches=page, facecolor=ink.PAPER)
    return file.getvalue()


def svg(film: RunFilm, position: int) -> bytes:
    """The picture under its caption."""
    moment, file = Moment(position), io.BytesIO()
    title, caption = film.badge(moment).title, film.caption(moment)
    with drawing, matplotlib.rc_context(SETTINGS), _showing(board := film.board(), moment):
        wide = _wide(board)
        rows = prose(title, wide - 16, 11, bold=True) + prose(caption, wide - 16, 10)
        head = height(rows) + 12
        _write(board, rows, 8, 6 - head)
        about: dict[str, Any] = {"Title": title, "Description": film.alt(moment)}  # not shown
        about |= {"Creator": CREATOR, "Date": None}  # not shown
        page = _area(board, 0, -head, wide, head + TALL)
        board.figure.savefig(
            file, format="svg", bbox_inches=page, facecolor=ink.PAPER, metadata=about
        )
    # Verdana is as wide as DejaVu Sans, which not every reader has.
    content = re.sub(FONT_FAMILIES, rb"\g<0>, Verdana, sans-serif", file.getvalue())
    return re.sub(NOT_IN_XML, b"", content)


def _footer(film: RunFilm, number: int, slides: int) -> str:
    place = tr("Slide {number} of {slides}.", number=number, slides=slides)
    thinned = N_("This long run is thinned: the slides have {n} of its {total:,} half-steps.")
    if not film.judged:
        thinned = N_("This long trellis is thinned: the slides have {n} of its {total:,} steps.")
    return sentences(
        place, tr(thinned, n=slides, total=film.last + 1) if slides <= film.last else ""
    )


def _slide(board: Board, film: RunFilm, moment: Moment, footer: str) -> list[Artist]:
    """The caption along the top, the arithmetic and any verdict at the right, and a footer."""
    left, right = _wide(board) + MARGIN, PAGE[0] - 2 * MARGIN - 4
    title = Row("", film.badge(moment).title, 17)
    indent = max(lettering.width(title.bold, title.size) * lettering.BOLD + 24, 150)
    caption = fitted_prose(film.caption(moment), right - indent, HEAD - 30, CAPTION_SIZES)
    verdict: list[Row] = []
    if film.judged and moment.position == film.last:
        ending = film.trace.verdict
        verdict = prose(tr(ending.kind), right - left, 11, bold=True)
        verdict += fitted_prose(ending.message, right - left, TALL / 3, (11, 10))
    room = TALL - height(verdict) - (8 if verdict else 0)
    arithmetic = fitted_arithmetic(film.workings(moment), right - left, room, ARITHMETIC_SIZES)
    return [
        *_write(board, [title], 6, (-HEAD - title.height) / 2),
        *_write(board, caption, indent, (-HEAD - height(caption)) / 2),
        _rule(board, (6, right), (-7, -7), ink.FAINT, 0.8),
        *_write(board, arithmetic, left, 0),
        *_write(board, verdict, left, TALL - height(verdict)),
        *_write(board, [Row(footer, "", 9, muted=True)], 6, TALL + 4),
    ]


@contextmanager
def _showing(board: Board, moment: Moment) -> Iterator[list[Artist]]:
    """Gives this moment's artists, and afterwards removes them with any that were added."""
    with drawing:
        added = board.draw(moment)
        for artist in added:
            artist.set_zorder(artist.get_zorder() + ON_TOP)
            if isinstance(artist, PathCollection):
                _round_points(artist, board.figure.dpi)
        yield added
        for artist in added:
            artist.remove()


def _round_points(scatter: Any, dpi: float) -> None:
    """To an eighth of a point and a hundredth of a colour: more digits only fill the file."""
    to_points = scatter.get_offset_transform() + Affine2D().scale(72 / dpi)
    places = (8 * to_points.transform(scatter.get_offsets())).round() / 8
    scatter.set_offsets(to_points.inverted().transform(places))
    scatter.set_facecolor(scatter.get_facecolor().round(2))


def _write(board: Board, rows: Sequence[Row], left: float, top: float) -> list[Artist]:
    artists: list[Artist] = []
    for row in rows:
        top += row.gap
        if row.component is not None:
            down = top, top + row.height
            artists.append(_rule(board, (left + 1, left + 1), down, colour(row.component), 2.5))
        x, y = left + row.indent, 1 - (top + 0.76 * row.height) / TALL
        for text, weight in ((row.plain, "normal"), (row.bold, "bold")):
            if text:
                look = ink.font(
                    row.size * _zoom(board),
                    ink.MUTED if row.muted else ink.INK,
                    text,
                    weight=weight,
                )
                artists.append(board.figure.text(x / _wide(board), y, text.rstrip(), **look))
                x += lettering.width(text, row.size)
        top += row.height
    return artists


def _rule(
    board: Board, across: Sequence[float], down: Sequence[float], shade: str, width: float
) -> Artist:
    x, y = [x / _wide(board) for x in across], [1 - y / TALL for y in down]
    look: ink.Style = {"linestyle": "-", "marker": "", "solid_capstyle": "butt"}
    return board.figure.add_artist(Line2D(x, y, color=shade, linewidth=width, **look))


def _area(board: Board, left: float, top: float, wide: float, tall: float) -> Bbox:
    """In inches up from the figure's foot, as `savefig` takes it."""
    lengths = left, TALL - top - tall, wide, tall
    return Bbox.from_bounds(*(length * _zoom(board) / 96 for length in lengths))


def _zoom(board: Board) -> float:
    return board.size[1] / TALL


def _wide(board: Board) -> float:
    return board.size[0] / _zoom(board)
