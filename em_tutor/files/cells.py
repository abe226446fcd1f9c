"""From a column of cells to numbers, however they are spelt."""

from __future__ import annotations

import re
from itertools import chain
from math import nan
from typing import Any

import numpy as np

from em_tutor.frozen import Array

SAMPLE = 200  # lines that a form is judged by
BLANKS = {"", "NA", "NaN", "N/A", "n/a", "#N/A", "?", ".", "-", "–", "—"}  # even among words
MISSING = {*map(str.lower, BLANKS), "n.a.", "null", "none", "missing"}
MISSING |= {"#div/0!", "#value!", "#ref!", "#num!", "#name?"}  # a formula that failed
TRUTHS = {"yes": "1", "y": "1", "true": "1", "no": "0", "n": "0", "false": "0"}
UNIT = re.compile(r"(.*\d)\s?([^\W\d_]{1,2}(?:/?[^\W\d_]{1,2})?|°[CF]?)")
SPACES = " '’\u00a0\u202f\u2009"
TIDY = str.maketrans("−–０１２３４５６７８９．，", "--0123456789.,", "$€£¥￥")
GROUPED = rf"[1-9]\d{{0,2}}([T{SPACES}]\d{{3}})+|[1-9]\d?(T\d\d)+T\d{{3}}"  # or lakhs and crores
# D is the decimal mark, and T the other. Over 15 whole digits are an id, which a float would spoil.
NUMBER = rf"(?a)[-+]? ?((\d{{1,15}}|{GROUPED})(D\d+|\.)?|\d*D\d+)([eE][-+]?\d+)?[{SPACES}]?%?"
POINT, COMMA = (
    re.compile(NUMBER.replace("D", d).replace("T", t)) for d, t in (("[.]", ","), (",", r"\."))
)
PLAIN = re.compile(r"(?a)-?\d{1,15}(?:([.,])(?:\d\d?|\d{4,}))?")
TICKS = re.compile(r"(\d(,\d)*)?")  # the boxes that somebody ticked, such as 1 and "1,3"
NO_COMMAS, TO_POINT = str.maketrans("", "", SPACES + ",%"), str.maketrans(",", ".", SPACES + ".%")


def readings(cell: Any) -> tuple[float, float]:
    """The cell's number if the decimal mark is a point, and if it is a comma. NaN is none."""
    if not isinstance(cell, str):
        return cell, cell
    if plain := PLAIN.fullmatch(cell):  # most cells are, and this is three times as quick
        number = float(cell.replace(",", "."))
        return nan if plain[1] == "," else number, nan if plain[1] == "." else number
    point, comma = POINT.fullmatch(cell), COMMA.fullmatch(cell)
    if not (point or comma):
        tidy = re.sub(r"^\((.*)\)$", r"-\1", cell.translate(TIDY).strip())  # an accountant's minus
        return (nan, nan) if tidy == cell else readings(tidy)
    scale = 100 if cell[-1] == "%" else 1
    return (
        float(cell.translate(NO_COMMAS)) / scale if point else nan,
        float(cell.translate(TO_POINT)) / scale if comma else nan,
    )


def is_number(cell: Any, unit: bool = False) -> bool:
    point, comma = readings(match[1] if unit and (match := UNIT.fullmatch(cell)) else cell)
    return point == point or comma == comma


def read_column(cells: Array, typical: Array) -> tuple[Array, Array]:
    """Which cells are missing, and both readings of each, n × 2. A column of text has none.

    The spelling is judged by the `typical` lines, which are no titles or remarks.
    """
    from pandas import factorize

    codes, distinct = factorize(cells)
    words = list(map(str.lower, map(as_text, distinct)))
    missing = np.fromiter(map(MISSING.__contains__, words), bool)[codes]
    present = codes[~missing & typical] if (~missing & typical).any() else codes[~missing]
    later = present[len(present) // 2 :: len(present) // 60 + 1]  # clear of the header
    units = sorted(m[2] for code in later if (m := UNIT.fullmatch(as_text(distinct[code]))))
    if 2 * len(units) > len(later):
        matches = map(UNIT.fullmatch, map(as_text, distinct))
        distinct = [m[1] if m and m[2] == units[len(units) // 2] else "" for m in matches]
    elif 2 * sum(TRUTHS.get(words[code], words[code]) in ("0", "1") for code in later) > len(later):
        short = {len(words[c]) == 1 for c in later if words[c] in TRUTHS}  # over "yes", y is a name
        spelt = {word: digit for word, digit in TRUTHS.items() if (len(word) == 1) in short}
        distinct = list(map(spelt.get, words, distinct))
    if 2 * sum(is_number(distinct[code]) for code in later) < max(len(later), 1):
        return missing, np.full((len(cells), 2), nan)
    return missing, np.fromiter(chain.from_iterable(map(readings, distinct)), float).reshape(-1, 2)[
        codes
    ]


def as_text(cell: Any) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def decided(cells: Array, both: Array, separator: str, lines: Array, decimal: str | None) -> Array:
    """Each column under the decimal mark that reads more of it. The file settles only a tie."""
    point, comma = both[..., 0], both[..., 1]
    if decimal:
        return point if decimal == "." else comma
    lead, differ = np.isfinite(point).sum(0) - np.isfinite(comma).sum(0), np.abs(point - comma) > 0
    values = np.where(lead < 0, comma, point)
    ties = {j: differ[:, j].argmax() for j in np.flatnonzero((lead == 0) & differ.any(0))}
    if separator != ";" and (max(lead) > 0 or any("." in cells[i, j] for j, i in ties.items())):
        for j in np.flatnonzero(lead < 0):
            if all(map(TICKS.fullmatch, map(as_text, cells[:, j]))) and 0 in comma[:, j] % 1:
                values[:, j], lead[j] = nan, 0
    shown = {"." if ahead > 0 else "," for ahead in lead if ahead}
    for j, i in ties.items():
        cell, marks = cells[i, j], set(shown)
        bare = any(as_text(other).isdigit() for other in cells[:, j])  # as 950 is, beside 1,200
        if separator == ";":
            marks |= {","} if shown and "," in cell else set()
        elif ("." in cell or bare) if separator == "," else "." in cell and not (bare or shown):
            marks.add(".")
        if len(marks) != 1:
            raise ValueError(
                f"The table has {cell!r} on line {lines[i]}, which could be {point[i, j]:g} or "
                f"{comma[i, j]:g}. Give the decimal mark, '.' or ','."
            )
        values[:, j] = (point if "." in marks else comma)[:, j]
    return values
