"""Which rows are totals, means and the like of the others? Arithmetic tells, in any language."""

from __future__ import annotations

import re
import warnings
from collections import Counter

import numpy as np

from em_tutor.files.grids import SAMPLE
from em_tutor.frozen import Array

TOTAL = re.compile(r"(\S+ )?((sub)?totals?|summe|[合总小]计)\b.{0,12}", re.I)
OTHER = re.compile(r"(\S+ )?(sum|average|mean|median|sd|std|count|min|平均.?)\b.{0,12}", re.I)
LAST_ROWS = 6  # where means and the like may be
SELDOM = 1e-4


def labelled(cells: Array) -> Array:
    """Where a word such as Total is. An "average" that is repeated is somebody's rating."""
    counts = Counter(cell for cell in cells if isinstance(cell, str))
    labels = {c for c, n in counts.items() if TOTAL.fullmatch(c) or (n == 1 and OTHER.fullmatch(c))}
    return np.array([cell in labels for cell in cells])


def summary_rows(values: Array, marked: Array) -> list[int]:
    """A row is `marked` if it has a label such as Total, or lacks the number or name of the rest.

    Any other must agree with the arithmetic too well for a coincidence.
    """
    n, subtotals = len(values), _subtotals(values, marked)
    foot: list[int] = []
    for cut in range(max(n - LAST_ROWS, 2), n):
        data = np.delete(values[:cut], [i for i in subtotals if i < cut], axis=0)
        if cut in subtotals or marked[cut] or _is_beyond_chance(values[cut], data):
            statistics = _statistics(data)
            if all(i in subtotals or _agrees(values[i], statistics) for i in range(cut, n)):
                foot = list(range(cut, n))
                break
    rest_of_it = values[1 : n - len(foot)]
    head = n > 3 and _agrees(values[0], np.nansum(rest_of_it, axis=0)[None])
    head = head and (marked[0] or _is_beyond_chance(values[0], rest_of_it))
    return sorted({*([0] if head else []), *(i for i in subtotals if foot or marked[i]), *foot})


def _subtotals(values: Array, marked: Array) -> list[int]:
    """The rows that sum those since the last such row."""
    above = np.nancumsum(values, axis=0) - np.nan_to_num(values)
    found, start = [], 0
    for i, is_marked in enumerate(marked.tolist()):
        if i > start and (is_marked or i < start + SAMPLE):
            sums = above[i] - above[start]
            near = (abs(sums - values[i]) <= abs(sums) / 20).any() and _agrees(
                values[i], sums[None]
            )
            if near and (is_marked or _is_beyond_chance(values[i], values[start:i])):
                found.append(i)
                start = i + 1
    return found


def _statistics(data: Array) -> Array:
    """Each column's sum and mean, and then whatever else a spreadsheet might work out."""
    with warnings.catch_warnings(action="ignore"):  # about a column with no number
        variances = [np.nanvar(data, axis=0, ddof=ddof) for ddof in (0, 1)]
        order = np.nanpercentile(data, [0, 25, 50, 75, 100], axis=0)
        sums = np.nansum(data, axis=0), np.nanmean(data, axis=0), np.isfinite(data).sum(axis=0)
    return np.array([*sums, *variances, *np.sqrt(variances), *order])


def _places(value: float) -> int:
    return len(np.format_float_positional(value, 9).partition(".")[2])


def _agrees(row: Array, statistics: Array) -> bool:
    """Whether half of its numbers or more are among the statistics, to the places written."""
    numbers, statistics = row[np.isfinite(row)], statistics[:, np.isfinite(row)]
    rounding = np.minimum([0.501 / 10 ** _places(v) for v in numbers], 0.05 * abs(numbers))
    equal = (abs(statistics - numbers) <= rounding + 1e-12 * abs(numbers)).any(axis=0)
    return bool(equal.any() and 2 * equal.sum() >= len(numbers))


def _is_beyond_chance(row: Array, data: Array) -> bool:
    """It has a sum of three digits that dwarfs the data, or a mean with more decimals than they
    have, or so many means that a real row would seldom come as near."""
    chance = 1.0
    for value, column in zip(row, data.T, strict=True):
        if len(column := column[np.isfinite(column)]) < 3 or not np.isfinite(value):
            continue
        own, unit = np.array([value]), 10.0 ** -_places(value)
        dwarfs = abs(value) > 1.5 * abs(column).max() and abs(value) >= 100 * unit
        if dwarfs and _agrees(own, np.array([[column.sum()]])):
            return True
        if _agrees(own, np.array([[column.mean()]])):
            finer = unit < 1 and (column.round(_places(value) - 1) == column).all()
            chance *= 0 if finer else unit / max(2.5 * column.std(), unit)
    return chance < SELDOM


def may_be_a_summary(row: Array, data: Array) -> bool:
    """Whether it has the sums or the means, in two digits or more, if only by chance."""
    telling = len(data) > 2 and any(abs(v) >= 10 or _places(v) for v in row[np.isfinite(row)])
    sums = np.nansum(data, axis=0)
    return telling and _agrees(row, np.array([sums, sums / np.isfinite(data).sum(axis=0)]))
