"""Captions and arithmetic broken into rows that fit a box. Lengths are in CSS pixels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from em_tutor.explaining.working import Line, Working
from em_tutor.language import tr
from em_tutor.plots.lettering import BOLD, PIXELS_IN_A_POINT, width
from em_tutor.plots.wrapping import TERMS, first_rows, wrapped

LEADING = 1.3  # a row's height, in ems
INDENT, HANG = 8, 12  # of a line of arithmetic, and of the rows that it runs on to
LONGEST_SUM = 3  # rows, when there is not room for everything
SMALL_PRINT = 0.9  # the size of formulas and notes, beside that of the numbers


@dataclass(frozen=True)
class Row:
    """Plain text, and then bold."""

    plain: str
    bold: str
    size: float  # in points
    indent: float = 0
    gap: float = 0  # above it
    muted: bool = False
    component: int | None = None  # whose colour stands beside it

    @property
    def height(self) -> float:
        return self.size * PIXELS_IN_A_POINT * LEADING


def height(rows: Sequence[Row]) -> float:
    return sum(row.gap + row.height for row in rows)


def prose(
    text: str, room: float, size: float, most: int | None = None, bold: bool = False
) -> list[Row]:
    room /= BOLD if bold else 1
    rows = first_rows(wrapped(text, room, size), most, room, size)
    return [Row("", row, size) if bold else Row(row, "", size) for row in rows]


def fitted_prose(text: str, room: float, tall: float, sizes: Sequence[float]) -> list[Row]:
    """In the largest of the sizes that fits, or else cut short in the smallest."""
    for size in sizes:
        if height(rows := prose(text, room, size)) <= tall:
            return rows
    return prose(text, room, size, int(tall // rows[0].height))


def _spaced(rows: list[Row], gap: float) -> list[Row]:
    return [replace(row, gap=gap * (i == 0)) for i, row in enumerate(rows)]


def small_print(text: str, room: float, size: float) -> list[Row]:
    return _spaced([replace(row, muted=True) for row in prose(text, room, size * SMALL_PRINT)], 3)


def _equation(line: Line, room: float, size: float, most: int | None) -> list[Row]:
    """The numbers may be cut to the `most` rows. The result is always whole."""
    room -= INDENT + HANG
    leads = first_rows(wrapped(line.lead, room, size, TERMS), most, room, size)
    parts = [(lead, "") for lead in leads]
    last = f"{leads[-1]} " if leads else ""
    results = wrapped(line.result, room / BOLD, size, TERMS)
    if width(last, size) < 3 * HANG:  # a symbol is not left alone on its row
        results = wrapped(line.result, (room - width(last, size)) / BOLD, size, TERMS)
    if results and width(last, size) + BOLD * width(results[0], size) <= room:
        parts[-1:] = [(last, results.pop(0))]
    parts += [("", result) for result in results]
    rows = [
        Row(*part, size, INDENT + HANG * (i > 0), component=line.component)
        for i, part in enumerate(parts)
    ]
    return _spaced(rows, 3)


def _blocks(
    workings: Sequence[Working], room: float, size: float, most: int | None = None
) -> Iterator[list[Row]]:
    """The rows of each line, with the title, formula or note that must stay with it."""
    for number, working in enumerate(workings):
        block = _spaced(prose(working.title, room, size, 3, bold=True), 9 * (number > 0))
        for i, line in enumerate(working.lines):
            if i:
                yield block
                block = []
            block += small_print(line.formula, room, size) + _equation(line, room, size, most)
        yield block + small_print(working.note, room, size)


def _shorter(workings: Sequence[Working]) -> Iterator[Sequence[Working]]:
    """Ever briefer forms, down to the results. The first component stays longest, as an example."""
    yield workings
    yield (shorter := [replace(working, note="") for working in workings])
    for number, working in reversed(list(enumerate(shorter))):
        steps, results = working.lines[: -working.results], working.lines[-working.results :]
        while steps:
            last = max(line.component or 0 for line in steps)
            steps = [line for line in steps if line.component != last] if last else steps[1:]
            shorter[number] = replace(working, lines=[*steps, *results])
            yield shorter


def fitted_arithmetic(
    workings: Sequence[Working], room: float, tall: float, sizes: Sequence[float]
) -> list[Row]:
    """In the largest of the sizes that fits. What is too long in the smallest loses, in turn, the
    ends of long sums, the notes, the lines before each result, and the later results.
    """
    for size in sizes:
        if height(rows := [*chain(*_blocks(workings, room, size))]) <= tall:
            return rows
    notice = small_print(tr("Shortened to fit. The replay has the rest."), room, size)
    for shorter in _shorter(workings):
        rows = []
        for block in _blocks(shorter, room, size, LONGEST_SUM):
            if height(rows + block + notice) > tall:
                break
            rows += block
        else:
            break
    return rows + notice
