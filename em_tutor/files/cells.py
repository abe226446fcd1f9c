"""From a column of cells to numbers, however they are spelt."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from em_tutor.frozen import Array

MISSING = {
    "",
    "na",
    "n/a",
    "n.a.",
    "nan",
    "null",
    "none",
    "missing",
    "#n/a",
    "?",
    ".",
    "-",
    "–",
    "—",
}
MISSING |= {"#div/0!", "#value!", "#ref!", "#num!", "#name?"}  # a formula that failed
UNIT = re.compile(r"(.*\d) ?([^\W\d_][^\W\d_]?(?:/?[^\W\d_]{1,2})?|°[CF]?)")
TRUTHS = dict.fromkeys(["yes", "y", "true"], 1.0) | dict.fromkeys(["no", "n", "false"], 0.0)
SPACES = " '’\u00a0\u202f\u2009"
TIDY = str.maketrans("−–０１２３４５６７８９．，", "--0123456789.,", "$€£¥")
LONGEST_WHOLE = 15  # digits; a longer whole number is an identifier, which a float would spoil


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}{SPACES}]\d{{3}})+"
    grouped += r"|[1-9]\d?(?:,\d\d)+,\d{3}" * (decimal == ".")  # lakhs and crores
    whole = rf"(?:\d{{1,{LONGEST_WHOLE}}}|{grouped})"
    fraction = rf"(?:{whole}(?:[{decimal}]\d*)?|\d*[{decimal}]\d+)"
    return re.compile(rf"[-+]? ?{fraction}(?:e[-+]?\d+)?\s?%?", re.IGNORECASE | re.ASCII)


PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
TO_PYTHON = {".": str.maketrans("", "", SPACES + ",%"), ",": str.maketrans(",", ".", SPACES + ".%")}


def is_missing(cell: Any) -> bool:
    return isinstance(cell, str) and cell.lower() in MISSING


def value(cell: Any, decimal: str) -> float | None:
    """The number in a cell under this decimal mark: NaN if it is missing, None if it is text."""
    if not isinstance(cell, str):
        return cell
    if not PATTERNS[decimal].fullmatch(text := cell):
        if (word := cell.lower()) in MISSING or word in TRUTHS:
            return TRUTHS.get(word, np.nan)
        text = re.sub(r"^\((.*)\)$", r"-\1", cell.translate(TIDY).strip())  # an accountant's minus
        if not PATTERNS[decimal].fullmatch(text):
            return None
    number = float(text.translate(TO_PYTHON[decimal]))
    return number / 100 if text[-1] == "%" else number


def is_number(cell: Any) -> bool:
    return not is_missing(cell) and any(value(cell, mark) is not None for mark in PATTERNS)


def mostly_numbers(cells: list[Any]) -> bool:
    present = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(map(is_number, present)) > len(present)


class Column:
    def __init__(self, name: str, cells: Iterable[Any]) -> None:
        self.name, self.cells = name, list(cells)
        self.distinct = list(dict.fromkeys(self.cells))

    @cached_property
    def readings(self) -> dict[str, dict[Any, float]]:
        """For each decimal mark under which every cell is a number, what each cell is."""
        found, bare = {}, self._without_unit()
        for mark in PATTERNS:
            reading = {}
            for cell in self.distinct:
                if (number := value(bare.get(cell, cell), mark)) is None:
                    break
                reading[cell] = number
            else:
                found[mark] = reading
        return found

    def _without_unit(self) -> dict[str, str]:
        """If every value ends in the same unit, such as "172 cm", the values without it."""
        parts = {}
        for cell in self.distinct:
            if not is_missing(cell):
                if not (isinstance(cell, str) and (match := UNIT.fullmatch(cell))):
                    return {}
                parts[cell] = match.groups()
        one_unit = len({unit for _, unit in parts.values()}) == 1
        return {cell: number for cell, (number, _) in parts.items() if one_unit}

    @cached_property
    def doubtful(self) -> Any:
        """A cell such as 1,234 that the two marks read differently, if both fit the column."""
        if len(self.readings) < 2:
            return None
        dot, comma = self.readings.values()
        return next((cell for cell in self.distinct if abs(dot[cell] - comma[cell]) > 0), None)

    @property
    def has_bare_integers(self) -> bool:
        return any(str(cell).isdigit() for cell in self.distinct)

    def numbers(self, mark: str) -> Array:
        numbers = np.fromiter(map(self.readings[mark].get, self.cells), float, len(self.cells))
        whole = (np.abs(numbers) < 2**53).all() and not (numbers % 1).any()
        return numbers.astype(np.int64) if whole else numbers

    def texts(self) -> list[str | None]:
        return [
            None if cell == "" or cell in ("NA", "NaN") else as_text(cell) for cell in self.cells
        ]


def as_text(cell: Any) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"
