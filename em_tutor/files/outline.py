"""Finding the table among the lines: under any title and header, and above any remark."""

from __future__ import annotations

import re
from itertools import islice

import numpy as np

from em_tutor.files.cells import SAMPLE, as_text, read_column
from em_tutor.files.grids import Lines
from em_tutor.frozen import Array
from em_tutor.numerals import count

SLIP = re.compile(r"(about |[-+<>~])?\d.*|[-+]?inf(inity)?|absent", re.I)  # a value, not a name
UNITS = re.compile(r"[(\[].*[)\]]|[cmkµn]?[mgsl]|min|h|%|°[CF]?|units?|years?|[-–—]", re.I)
PROSE = re.compile(r"[^,]*(, [^,]*)+|[^,;\t]*:([,;\t].*)?")  # "by week, in euros"; "Course:,Maths"
YEARS = np.arange(1900, 2101)
REMARK = re.compile(r"[#*]|[^:]*\D[:：]")


class Outline:
    """Judges the first and the last lines by the columns as they are between them."""

    def __init__(self, lines: Lines, separator: str, text: str) -> None:
        if not lines:
            raise ValueError("The table is empty. Save the sheet that has the data, and try again.")
        self.separator, self.opening, self.notes = (
            separator,
            text[:100_000].split("\n"),
            list[str](),
        )
        self.lines, self.widths = np.array(list(lines)), np.array(list(map(len, lines.values())))
        self.cells = np.full((len(lines), self.widths.max()), "", object)
        self.cells[np.arange(self.widths.max()) < self.widths[:, None]] = [
            cell for line in lines.values() for cell in line
        ]
        self.filled = self.cells != ""
        self.sizes = self.filled.sum(axis=1)
        # The typical lines have the commonest width. Lone cells and prose have little say in it.
        ends = [as_text(line[-1])[-1:] for line in islice(lines.values(), SAMPLE)]
        say = np.where(self.sizes[:SAMPLE] > 1, 1, 0.01 if separator else 0.3)
        say *= [1 if end.isdigit() or separator != " " else 0.1 for end in ends]
        typical = self.widths == np.bincount(self.widths[:SAMPLE], say).argmax()
        typical &= (self.sizes > 1) | (np.mean(self.sizes[typical] > 1) < 0.3)
        missing, readings = zip(*(read_column(c, typical) for c in self.cells.T), strict=True)
        self.missing, self.readings = np.stack(missing, 1), np.stack(readings, 1)  # n × d (× 2)
        self.number = ~np.isnan(self.readings).all(axis=2)
        self.numeric = self.number.any(axis=0)
        self.word = self.numeric & ~self.number & ~self.missing  # where a number is due
        self.used = max(1, np.sum(2 * self.filled[typical].sum(axis=0) > typical.sum()))

    def text(self, i: int) -> str:
        return " ".join(map(as_text, self.cells[i, self.filled[i]]))[:40]

    def split(self, header: bool | None) -> tuple[list[str], Array]:
        """The columns' names, and the positions of the lines of data."""
        (top, named), note = self._top(header), self.notes.append
        if top:
            note(f"Skipped {count(top, 'line')} above the table: “{self.text(0)}”.")
        if not named and header is None:
            note(f"Found no header, so line {self.lines[top]} is a row of data.")
        names = [as_text(cell) if named else "" for cell in self.cells[top]]
        body, width = np.arange(top + named, len(self.cells)), self.widths[top]
        if named and not self.number[top].any():  # files joined end to end repeat their header
            body = body[(self.cells != self.cells[top]).any(axis=1)[body]]
        if named and len(body) > 1 and self._is_units(body[0]):
            note(f"Skipped line {self.lines[body[0]]}, which gives units.")
            body = body[1:]
        while len(body) > 1 and self._is_remark(last := body[-1], body[:-1][:SAMPLE]):
            note(f"Skipped line {self.lines[last]}, under the table: “{self.text(last)}”.")
            body = body[:-1]
        if not len(body):
            raise ValueError("The table has a header but no rows. Add the data under it.")
        if self.separator and named and self._has_row_names(body, width):
            note("The header is one name short, so the first column names the rows.")
            names, width = ["", *names[:-1]], width + 1
        short = (self.widths[body] < width) & (self.separator == " ")
        for i in body[short | self.filled[body, width:].any(axis=1)] if self.separator else ():
            raise ValueError(
                f"Line {self.lines[i]} has {self.widths[i]} cells, but the table has {width} "
                f"columns. Look for a doubled {self.separator!r}, a value that contains one and "
                "has no quotes, or a name or value that is left out."
            )
        if self.used == 1 and (gaps := np.ptp(self.lines[body]) + 1 - len(body)):
            note(f"Skipped {count(gaps, 'empty line')}. Write NA for a value that is missing.")
        return names, body

    def _top(self, header: bool | None) -> tuple[int, bool]:
        """Where the table begins, and whether that line is a header."""
        words, numbers = self.word[:SAMPLE].any(axis=1), self.number[:SAMPLE].any(axis=1)
        corner = self.filled[:SAMPLE, self.filled.any(axis=0).argmax()]  # a header may leave it out
        sizes = np.minimum(self.sizes[:SAMPLE] + (~corner & (self.sizes[:SAMPLE] > 1)), self.used)
        gap = np.diff(self.lines[:SAMPLE], append=0) > 1  # under the line
        data = numbers & ~words & ~(gap & np.roll(words & ~numbers, -1))
        if not data.any():  # among words, names are those that do not recur
            same = self.cells[(top := int(sizes.argmax())) + 1 :][:SAMPLE] == self.cells[top]
            recur = same[~same.all(axis=1) | (self.used == 1)].any(axis=0)
            return top, bool(recur.mean() <= 0.5) if header is None else header
        first = int((sizes * data).argmax())

        def likeness(i: int) -> tuple[object, ...]:
            names = self.cells[i, self.word[i]]
            under = self.lines[i] - 1 in self.lines[:i] and all(map(UNITS.fullmatch, names))
            plain = not (under or all(map(SLIP.fullmatch, names)) or numbers[i])
            prose = any(map(PROSE.fullmatch, self.opening[self.lines[i] - 1 :][:1]))
            nearest = self.used == 1 or self.separator == " "  # there, titles look like headers
            title = prose or gap[i] or len(set(names)) < len(names)
            return plain, sizes[i], not title, i if nearest else -i

        wide = sizes >= max(self.used - 1, min(self.used, 2))
        wide &= (self.widths[:SAMPLE] <= self.widths[first]) | (self.separator != " ")
        top = max(np.flatnonzero((words & wide)[:first]).tolist(), key=likeness, default=first)
        if sizes[top] < self.used and self._numbers_are_names(first) is not False:
            top = first
        named = self._numbers_are_names(top)
        if top < first and not named:
            names = self.cells[top, self.word[top]]
            numeral = any(not as_text(c).isalpha() for c in self.cells[top, self.number[top]])
            named = None if numeral or (len(names) == 1 and SLIP.fullmatch(names[0])) else True
        if header is None and named is None:
            raise ValueError(
                f"Line {self.lines[top]} could be data, or names that look like numbers. Say "
                "whether there is a header, or give the columns words for names."
            )
        if header or (named and header is None):
            return top, True
        return (top + 1 if named and top < first else min(top, int(data.argmax()))), False

    def _numbers_are_names(self, i: int) -> bool | None:
        """Years over other numbers are. Rising numbers unlike those below may be, which is None."""
        values = np.fmin.reduce(self.readings[i : i + SAMPLE, self.number[i]], axis=2)
        own, below = values[0], values[1:]
        if not below.size or len(set(own)) < len(own):
            return False
        low, high = np.fmin.reduce(below), np.fmax.reduce(below)
        whole, steps = (own % 1 == 0) & ~(below % 1 == 0).any(axis=0), np.diff(own)
        labelled = not self.number[i, self.filled[i + 1]].all()
        if np.isin(own, YEARS).all() and not ((low > 1800) & (high < 2200)).any():
            unlike = whole | (((own < low) | (own > high)) & (len(own) > 1))
            return bool(self.word[i].any() or (labelled and unlike.all())) or None
        signs = int(labelled) + int(own[0] == 0)
        even = signs and len(own) + signs > 3 and not np.ptp(steps)
        unlike = len(values) > 5 and (whole | (own < 2 * low - high) | (own > 2 * high - low)).all()
        return None if (steps > 0).all() and (even or unlike) else False

    def _is_units(self, i: int) -> bool:
        """Units by name, or several words over columns of numbers with no row's name beside."""
        entries = list(map(as_text, self.cells[i, self.numeric & self.filled[i]]))
        unnamed = self.missing[i, ~self.numeric].all()
        said = self.word[i].any() or (unnamed and entries and self.used > 1)
        known = all(map(UNITS.fullmatch, entries)) or (unnamed and self.word[i].sum() > 1)
        return bool(said and known and not self.number[i].any())

    def _is_remark(self, i: int, above: Array) -> bool:
        """A line that is a phrase unlike the cells above it, with no numbers but years."""
        j = self.filled[i].argmax()
        phrase = self.text(i) if self.separator == " " else as_text(self.cells[i, j])
        column = list(map(as_text, self.cells[above, j]))
        apart = self.lines[i] - self.lines[i - 1] > np.diff(self.lines[above]).min(initial=9)
        signed = REMARK.match(phrase) and 2 * len(list(filter(REMARK.match, column))) < len(column)
        wordy = phrase.count(" ") > 1 + max(cell.count(" ") for cell in column)
        alone = self.used > 1 and self.sizes[i] == 1 and (self.numeric[j] or apart)
        bare = apart or np.isin(self.readings[i, self.number[i], 0], YEARS).all()
        is_value = self.number[i, j] or self.missing[i, j]
        return bool((signed or wordy or alone) and bare and not is_value)

    def _has_row_names(self, body: Array, width: int) -> bool:
        """As R writes a table. But under two names, Ann,1,5 may be Ann and 1,5."""
        if (self.widths[body] != width + 1).any() or not self.filled[body, width].any():
            return False
        digits = np.char.isdigit(self.cells[body[:SAMPLE], 1:].astype(str)).all(axis=0)
        distinct = len(set(self.cells[body, 0])) == len(body)
        return distinct and not (self.separator == "," and digits.any())
