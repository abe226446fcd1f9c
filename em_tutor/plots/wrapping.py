"""Breaking text into rows of a given width, in CSS pixels."""

import re
from collections.abc import Iterator, Sequence

from em_tutor.plots.lettering import width

# Where a row may end, from the best place to the worst. Chinese has no spaces between its words.
HANZI = r"(?<![（“])(?=[（“\u4e00-\u9fff])|(?<=[，。；：、])(?![）”])"
WORDS = rf"(?<![=≈])(?= [^=≈])|{HANZI}", r"(?= )", r"(?=.)"
TERMS = r"(?= [+=≈] )|(?<=\],)", r"(?= [×/−] )|(?<=,)(?= )", *WORDS


def _pieces(text: str, room: float, size: float, breaks: Sequence[str]) -> Iterator[str]:
    for piece in re.split(breaks[0], text):
        if len(breaks) > 1 and width(piece, size) > room:
            yield from _pieces(piece, room, size, breaks[1:])
        else:
            yield piece


def wrapped(text: str, room: float, size: float, breaks: Sequence[str] = WORDS) -> list[str]:
    rows = [""]
    for piece in _pieces(" ".join(text.split()), room, size, breaks):
        if width(rows[-1] + piece, size) > room:
            rows.append("")
        rows[-1] = (rows[-1] + piece).lstrip()
    return [row for row in rows if row]


def first_rows(rows: list[str], most: int | None, room: float, size: float) -> list[str]:
    """The first rows, ending on a whole word or number and an ellipsis."""
    if most is None or len(rows) <= most:
        return rows
    return [*rows[: most - 1], wrapped(rows[most - 1], room - width(" …", size), size)[0] + " …"]
