"""Which rows are totals, means and the like of the others? Arithmetic tells, in any language."""

from __future__ import annotations

import re
from math import inf

import numpy as np

from em_tutor.files.cells import SAMPLE, as_text
from em_tutor.frozen import Array

WORDS = (
    "(sub)?totals?|summe|sum|average|avg|mean|median|sd|std|stdev|count|min|max|[合总小]计|平均.?"
)
LABEL = re.compile(rf"(\S+ )?({WORDS})\b.{{0,12}}", re.I)
LAST_ROWS, PROOF = 6, 3  # where means and the like may be; so many digits are no coincidence


def labelled(column: Array) -> Array:
    """Where a word such as Total is. A repeated "average" is a rating, and a lone Max a person."""
    found = [cell for cell in set(column) if LABEL.fullmatch(as_text(cell))]
    if len(people := [cell for cell in found if cell.lower() in ("min", "max")]) == 1:
        found.remove(*people)
    once = [
        c for c in found[:SAMPLE] if re.search("(?i)total|summe|计", c) or np.sum(column == c) == 1
    ]
    return np.isin(column, once)


def summary_rows(values: Array, named: Array, unnamed: Array) -> tuple[list[int], list[int]]:
    """The rows that summarise others, and those that only may.

    Less proof will do for a row `named` as a summary, or `unnamed` where the others have names.
    """
    found: dict[int, bool] = {}  # and whether each is sure, even with real rows under it
    n, doubtful, start = len(values), [], 0
    sums = np.nancumsum(values, axis=0) - np.nan_to_num(values)  # of the rows above each
    for i, label in enumerate(named.tolist()):
        last = i >= n - LAST_ROWS
        near = i < start + SAMPLE and np.any(
            abs(sums[i] - sums[start] - values[i]) < abs(values[i]) / 99
        )
        if not (last or label or near or i == 0):
            continue
        groups = [values[start:i] if i else values[1:]]
        if last and found:
            groups.append(np.delete(values[:i], list(found), axis=0))
            # Under one summary, rows that are all statistics of the data need no label.
            label |= start == i and all(_proof(row, groups[1], 11) >= 0 for row in values[i:])
        proof = max(
            _proof(values[i], g, 1 if not (last and i) else 11 if label else 4) for g in groups
        )
        if proof > -inf if label else proof >= (0 if unnamed[i] else PROOF):
            found[i], start = named[i] or unnamed[i] or proof > PROOF + 1 + (i > 0), i + 1
        elif label or (proof > 0 and i == n - 1):
            doubtful.append(i)
    return [i for i, sure in found.items() if sure or n - 1 in found], doubtful


def _proof(row: Array, data: Array, tried: int) -> float:
    """The digits in which the row equals one of the first statistics, and is unlike the data.

    Each number that equals none takes one off, and if most equal none, the proof is −∞.
    """
    digits: list[int] = []
    for value, column in zip(row[np.isfinite(row)], data.T[np.isfinite(row)], strict=True):
        if not (n := len(column := column[np.isfinite(column)])):
            continue
        mean = column.sum() / n
        variance = (column - mean) @ (column - mean) / max(n - 1, 1)
        statistics = [n * mean, mean, variance**0.5, (variance * (n - 1) / n) ** 0.5, variance, n]
        statistics += list(np.percentile(column, [0, 25, 50, 75, 100])) if tried > 6 else []
        whole, _, decimals = np.format_float_positional(abs(value), 9).partition(".")
        rounding = min(0.501 * 10.0 ** -len(decimals), 0.05 * abs(value))
        if min(abs(value - statistic) for statistic in statistics[:tried]) > rounding + 1e-12 * abs(
            value
        ):
            digits.append(-1)
            continue
        finer = decimals and (column.round(len(decimals) - 1) == column).all()  # as a mean is
        far = (abs(value) > 2.5 * abs(column).max()) * min(len(whole), 2)  # as a total is
        unlike = finer or not column.min() <= value <= column.max()
        own = len((whole + decimals).strip("0"))
        digits.append(0 if n < 3 else own + far if unlike else own > 1 and value not in column)
    return sum(digits) if 2 * digits.count(-1) <= len(digits) > 0 else -inf
