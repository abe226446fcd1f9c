"""From cells to numbers. A cell is text, or a number that a workbook held as one."""

import re
from collections.abc import Iterator
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np

from em_tutor.core.frozen import Array

BLANKS = {"", "NA", "NaN", "N/A", "n/a", "#N/A", "?", ".", "-", "–", "—"}  # even among words
MISSING = {*map(str.lower, BLANKS), "n.a.", "null", "none", "missing", "缺失"}
MISSING |= {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}  # a formula that failed
TRUTHS = {"yes": 1, "y": 1, "true": 1, "1": 1, "no": 0, "n": 0, "false": 0, "0": 0}
UNIT = re.compile(r"(?<=\d)\s?(?!NA$)([^\W\d_]{1,2}(?:/?[^\W\d_]{1,2})?|°[CF]?)$")
SPACES, MONEY = " '’\u00a0\u202f\u2009", "$€£¥￥"


def _spelling(decimal: str, thousands: str) -> tuple[re.Pattern[str], dict[int, Any]]:
    """What a number looks like, and how to respell it for Python. In accounts, (5) is −5."""
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}{SPACES}]\d{{3}})+"
    lakhs = rf"[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    whole = rf"\d{{1,15}}+|{grouped}|{lakhs}"  # a longer number is an id, which a float would spoil
    number = rf"(?:(?:{whole})(?:[{decimal}]\d++|\.)?|\d*+[{decimal}]\d++)(?:[eE][-+]?\d+| ?%)?"
    pad = rf"[{MONEY} \u00a0\u202f]*+"
    digits = "0123456789-"  # listed, they translate twice as fast
    pattern = rf"{pad}(?:(\()|[-+−–])?{pad}{number}{pad}(?(1)\){pad})"
    signs = str.maketrans(f"{digits}−–({decimal}", f"{digits}---..", f"{thousands}{SPACES}{MONEY})")
    return re.compile(pattern), signs | {ord("%"): "e-2"}


SPELLINGS = _spelling(".．", ",，"), _spelling(",，", ".．")


class Cells(NamedTuple):
    """A grid, a line or a column, as arrays of one shape."""

    line: Array  # in the file, from 1
    width: Array  # how many cells that line has, empty or not
    text: Array
    missing: Array
    has_unit: Array
    point: Array  # the number if the decimal mark is a point, or NaN
    comma: Array

    def at(self, *index: Any) -> Self:
        return type(self)(*(array[index] for array in self))

    def numbers(self, mark: str = "") -> Array:
        """Under this decimal mark, or else under either."""
        if mark:
            return self.point if mark == "." else self.comma
        return np.where(np.isnan(self.point), self.comma, self.point)

    def mark(self) -> str:
        """The decimal mark under which more of the cells are numbers, if there is one."""
        lead = np.isnan(self.comma).sum() - np.isnan(self.point).sum()
        return "." if lead > 0 else "," if lead < 0 else ""

    def cited(self, i: int) -> dict[str, Any]:
        """The fields by which a message points to a line of this grid."""
        return {"line": self.line[i, 0], "text": " ".join(filter(None, self.text[i]))[:40]}


def cells_of(grid: Array, widths: Array) -> Cells:
    """The lines that are not empty. Each distinct cell is read once, under both decimal marks."""
    from pandas import Series, factorize

    codes, distinct = factorize(grid.ravel())
    held = np.array([np.nan if isinstance(cell, str) else cell for cell in distinct])
    text = Series([c.strip() if isinstance(c, str) else f"{c:.15g}" for c in distinct], dtype="O")
    words = text[[not cell[-1:].isdigit() for cell in text.to_numpy()]]
    (bare := text.copy())[words.index] = words.str.replace(UNIT, "", regex=True)
    missing = words.str.lower().isin(MISSING).reindex(text.index, fill_value=False)
    fields = [field.to_numpy() for field in (text, missing, bare != text)]
    for pattern, respelling in SPELLINGS:
        spelt = bare[np.fromiter(map(pattern.fullmatch, bare.to_numpy()), bool)]
        numbers = spelt.str.translate(respelling).astype(float)
        fields.append(np.where(np.isnan(held), numbers.reindex(text.index), held))
    lines = np.arange(len(grid))[:, None]
    places = np.broadcast_arrays(lines + 1, widths[lines], grid)[:2]
    cells = Cells(*places, *(field[codes].reshape(grid.shape) for field in fields))
    return cells.at((cells.text != "").any(axis=1))


def as_column(cells: Cells) -> Cells:
    """Yes and no are 1 and 0. A unit must be on every value. Among words, nothing is a number."""
    present = cells.text[~cells.missing]
    if all(text.lower() in TRUTHS for text in present):
        truths = np.array([TRUTHS.get(text.lower(), np.nan) for text in cells.text], float)
        return cells._replace(point=truths, comma=truths)
    mixed = cells.has_unit.sum() < len(present) or len({UNIT.findall(t)[0] for t in present}) > 1
    words = np.isnan(cells.numbers()) | (cells.has_unit & mixed)
    words |= 2 * (~words).sum() < len(present)
    point, comma = np.where(words, np.nan, [cells.point, cells.comma])
    return cells._replace(point=point, comma=comma)


def decimal_marks(columns: list[Cells], separator: str) -> Iterator[str | None]:
    """Each column's own mark. Only if it has none does the file decide, and None is doubt."""
    # Between commas, a few cells such as "1,3" are likelier to be lists than decimals.
    shares = [np.mean(c.numbers(c.mark())[~c.missing] % 1 > 0) for c in columns]
    sure = [x > (c.mark() == separator) / 2 for c, x in zip(columns, shares, strict=True)]
    shown = {column.mark() for column in compress(columns, sure)} - {""}
    for column, is_sure in zip(columns, sure, strict=True):
        doubtful = "".join(column.text[abs(column.point - column.comma) > 0][:1])
        if column.mark() == separator == "," and not is_sure:
            yield "." if any((other.point % 1 > 0).any() for other in columns) else ","
        elif column.mark() or not doubtful:
            yield column.mark() or "."
        elif shown in ({"." if "." in doubtful else ","}, {"," if separator == ";" else "."}):
            yield min(shown)
        else:  # 950 beside 1.200 or 1,200 speaks for thousands
            bare = abs(column.point[column.point == column.comma])
            point = (bare < 100).all() if "." in doubtful else separator == "," and len(bare)
            yield "." if point and not shown and separator != ";" else None
