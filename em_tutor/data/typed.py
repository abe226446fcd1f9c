"""Data as the text of a box, in which they can be edited."""

import re
from typing import Any

from em_tutor.core.frozen import Array
from em_tutor.data import Data
from em_tutor.language import N_, refusal
from em_tutor.language.numerals import as_ascii, count, exact
from em_tutor.language.wording import label

MOST_TYPED = 400  # numbers


def can_be_typed(data: Data) -> bool:
    """Few enough, and with no word that a box would split or change."""
    words = (symbol for symbol in data.symbols or () if isinstance(symbol, str))
    return data.x.size <= MOST_TYPED and all(from_text(word, 1) == [word] for word in words)


def _written(cell: Any) -> str:
    return cell if isinstance(cell, str) else exact(cell)


def as_text(values: Array) -> str:
    """'0, 1, 2' for one column, and '0 0; 1 2' for several. It reads back exactly."""
    if values.ndim == 1 or values.shape[1] == 1:
        return ", ".join(map(_written, values.ravel()))
    return "; ".join(" ".join(map(_written, row)) for row in values)


def from_text(text: str, width: int) -> list[Any]:
    """The entries, still as text: `Data` names the one that is not a number."""
    lines = re.split(r"[;\n]", as_ascii(text))
    rows = [row for line in lines if (row := re.findall(r"[^\s,()\[\]]+", line))]
    if width == 1:
        return [entry for row in rows for entry in row]
    for i, row in enumerate(rows, 1):
        if len(row) != width:
            message = N_(
                "Row {i} of {x} has {values}, but each needs {width}. Put spaces between a row's "
                "values, and semicolons between rows."
            )
            raise refusal(message, i=i, x=label("x"), values=count(len(row), "value"), width=width)
    return rows
