"""Finding the table in a grid: under any title, with or without a header, above any footer."""

from __future__ import annotations

import math
import re
from typing import Any

from em_tutor.files.cells import as_text, is_missing, is_number, mostly_numbers, value
from em_tutor.files.grids import Grid, Line
from em_tutor.numerals import count

LINES_SAMPLED = 300
SLIP = re.compile(
    r"^[-+<>~]?\d|\s\d+[.,]?\d*$|^[-+]?inf(inity)?$", re.IGNORECASE
)  # a value, not a name
UNITS = re.compile(r"[(\[].*[)\]]|[cmkµn]?[mgsl]|min|h|%|°[CF]?|units?|years?", re.IGNORECASE)
TOTALS = ("total", "totals", "sum", "grand total")


def _filled(line: Line) -> list[Any]:
    return [cell for cell in line.cells if cell != ""]


class Outline:
    """Judges the first lines by the columns as they are further down."""

    def __init__(self, grid: Grid) -> None:
        self.grid, self.sample = grid, grid.lines[:LINES_SAMPLED]
        later = self.sample[len(self.sample) // 2 :]
        width = max(len(line.cells) for line in later)
        columns = [
            [c for line in later for c in line.cells[j : j + 1] if c != ""] for j in range(width)
        ]
        self.used = sum(2 * len(column) > len(later) for column in columns) or 1
        self.numeric = [j for j, column in enumerate(columns) if mostly_numbers(column)]
        self.spelt = {str(cell).lower() for j in self.numeric for cell in columns[j]}

    def split(self, header: bool | None) -> tuple[list[str], list[Line]]:
        """The columns' names, and the lines of data, all of one width."""
        lines, notes = self.grid.lines, self.grid.notes
        top, named = self._top(header)
        if top:
            title = as_text(_filled(lines[0])[0])[:40]
            notes.append(f"Skipped {count(top, 'line')} above the table: “{title}”.")
        names = list(map(as_text, lines[top].cells)) if named else []
        body = lines[top + named :]
        if named and self._words(lines[top]):  # files joined end to end repeat their header
            body = [line for line in body if line.cells != lines[top].cells]
        if named and len(body) > 1 and self._is_units(body[0]):
            notes.append(f"Skipped line {body.pop(0).number}, which gives units.")
        while len(body) > 1 and self._is_footer(body):
            last = body.pop()
            notes.append(f"Skipped line {last.number}, under the table: “{last.cells[0][:40]}”.")
        if not body:
            raise ValueError("The table has a header but no rows. Add the data under it.")
        self._check_widths(body, len(names) or len(body[0].cells))
        if self.used == 1 and (gaps := body[-1].number - body[0].number + 1 - len(body)):
            notes.append(
                f"Skipped {count(gaps, 'empty line')}. Write NA for a value that is missing."
            )
        width = max(len(names), *(len(line.cells) for line in body))
        for line in body:
            line.cells.extend([""] * (width - len(line.cells)))
        return names + [""] * (width - len(names)), body

    def _check_widths(self, body: list[Line], expected: int) -> None:
        for line in body if self.grid.separator else ():
            if any(line.cells[expected:]):
                raise ValueError(
                    f"Line {line.number} has {len(line.cells)} cells, but the table has {expected} "
                    f"columns. Put quotes round any value that contains {self.grid.separator!r}."
                )

    def _entries(self, line: Line) -> list[Any]:
        """What the line has in the columns of numbers."""
        return [c for j in self.numeric for c in line.cells[j : j + 1] if not is_missing(c)]

    def _words(self, line: Line) -> list[str]:
        """Those entries that are no values. "y" is a name, unless the columns are of y and n."""
        yes_or_no = not self.spelt.isdisjoint({"y", "n"})
        return [
            c
            for c in self._entries(line)
            if not is_number(c) or (c in ("y", "n", "Y", "N") and not yes_or_no)
        ]

    def _is_units(self, line: Line) -> bool:
        entries = self._entries(line)
        return bool(entries) and all(UNITS.fullmatch(as_text(cell)) for cell in entries)

    def _is_full(self, line: Line) -> bool:
        unnamed_index = line.cells[0] == "" and len(line.cells) > 1
        return len(_filled(line)) + unnamed_index >= max(self.used - 1, min(self.used, 2))

    def _top(self, header: bool | None) -> tuple[int, bool]:
        """Where the table begins, and whether that line is a header."""
        lines = self.sample
        full = [i for i, line in enumerate(lines) if self._is_full(line)] or [0]
        data = [i for i in full if self._entries(lines[i]) and not self._words(lines[i])]
        if not data:
            return full[0], header is not False
        if above := [i for i in full if i < data[0] and self._words(lines[i])]:
            above = [
                i
                for i in above
                if i - 1 not in above or not self._is_units(lines[i]) or self.used == 1
            ]
            # A title seldom fills three columns, so of two wide lines the second is data.
            top = max(
                above, key=lambda i: (self._header_likeness(lines[i]), -i if self.used > 2 else i)
            )
            if header is None and all(SLIP.search(as_text(c)) for c in _filled(lines[top])):
                raise _data_or_names(lines[top])
            return (top + 1, False) if header is False else (top, True)
        if header is None and _could_be_names(self._entries(lines[data[0]])):
            raise _data_or_names(lines[data[0]])
        return next(
            i for i, line in enumerate(lines) if any(map(is_number, self._entries(line)))
        ), bool(header)

    def _header_likeness(self, line: Line) -> tuple[bool, ...]:
        """A row of data with a slip in it, such as 12a, must not displace the header above it."""
        words = self._words(line)
        all_words = len(words) == len(self._entries(line))
        slipped, distinct = any(map(SLIP.search, words)), len(set(words)) == len(words)
        prose = (
            self.used > 2 and line.cells[0].count(" ") > 3
            if isinstance(line.cells[0], str)
            else False
        )
        return all_words, not slipped, len(_filled(line)) >= self.used, distinct, not prose

    def _is_footer(self, body: list[Line]) -> bool:
        """A lone remark, or a row of totals that really are the totals."""
        last = body[-1].cells
        if not isinstance(label := last[0], str) or is_number(label) or is_missing(label):
            return False
        if len(_filled(body[-1])) == 1:
            remark = len(label.split()) > 2 or ":" in label
            return bool(self.numeric) and (remark or (self.used > 1 and 0 in self.numeric))

        def adds_up(j: int, mark: str) -> bool:
            *parts, total = (value(c, mark) or 0 for line in body for c in line.cells[j : j + 1])
            return math.isclose(
                math.fsum(p for p in parts if not math.isnan(p)), total, rel_tol=1e-3
            )

        columns = [j for j in self.numeric if 0 < j < len(last)]
        return label.lower().rstrip(":") in TOTALS and any(
            adds_up(j, m) for j in columns for m in ".,"
        )


def _data_or_names(line: Line) -> ValueError:
    return ValueError(
        f"Line {line.number} could be data, or names that look like numbers. Say whether there is "
        "a header, or give the columns words for names."
    )


def _could_be_names(cells: list[Any]) -> bool:
    """Years in a run, or 0, 1, 2 …"""
    numbers = [value(cell, ".") or 0 for cell in cells]
    in_a_run = numbers == [numbers[0] + j for j in range(len(numbers))]
    years = len(numbers) > 1 and 1900 <= numbers[0] <= 2100
    return in_a_run and (years or (len(numbers) > 2 and numbers[0] == 0))
