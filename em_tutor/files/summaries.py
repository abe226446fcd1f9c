"""Which rows are totals, means and the like of the others? Arithmetic tells, in any language."""

from __future__ import annotations

import re
from collections import Counter
from math import inf

import numpy as np

from em_tutor.files.cells import SAMPLE, as_text
from em_tutor.frozen import Array

TOTAL = re.compile(r"(\S+ )?((sub)?totals?|summe|[合总小]计)\b.{0,12}", re.I)
OTHER = re.compile(r"(\S+ )?(sum|average|mean|median|sd|std|count|min|max|平均.?)\b.{0,12}", re.I)
LAST_ROWS, PROOF = 6, 3  # where means and the like may be; so many digits are no coincidence
SUM, MOMENTS, ALL = 1, 4, 11  # how many of the statistics in `_proof` are tried


def labelled(column: Array) -> list[bool]:
    """Where a word such as Total is. A repeated "average" is a rating, and a lone Max a person."""
    counts = Counter(texts := list(map(as_text, column)))
    found = {text for text in filter(OTHER.fullmatch, counts) if counts[text] == 1}
    people = {text for text in found if text.lower() in ("min", "max")}
    found = (found - people if len(people) == 1 else found) | set(filter(TOTAL.fullmatch, counts))
    return list(map(found.__contains__, texts))


def summary_rows(values: Array, named: Array, unnamed: Array) -> tuple[list[int], list[int]]:
    """The rows that summarise others, and those that only may.

    Less proof will do for a row `named` as a summary, or `unnamed` where the others have names.
    """
    found: dict[int, bool] = {}  # and whether each is sure, even with real rows under it
    n, doubtful, start = len(values), [], 0
    sums = np.nancumsum(values, axis=0) - np.nan_to_num(values)  # of the rows above each
    for i, label in enumerate(named.tolist()):
        last, row = i >= n - LAST_ROWS, values[i]
        sought = label or i < start + SAMPLE
        near = sought and np.any(abs(sums[i] - sums[start] - row) < abs(row) / 99)
        if not (last or near or i == 0):
            doubtful += [i] if label else []
            continue
        groups = [values[start:i] if i else values[1:]]
        if last and found:
            groups.append(np.delete(values[:i], list(found), axis=0))
            # Under one summary, rows that are all statistics of the data need no label.
            label |= start == i and all(_proof(r, groups[1], ALL) >= 0 for r in values[i:])
        tried = SUM if not (last and i) else ALL if label else MOMENTS
        proof = max(_proof(row, group, tried) for group in groups)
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
        statistics += list(np.percentile(column, [0, 25, 50, 75, 100])) if tried == ALL else []
        whole, _, decimals = np.format_float_positional(abs(value), 9).partition(".")
        rounding = min(0.501 * 10.0 ** -len(decimals), 0.05 * abs(value)) + 1e-12 * abs(value)
        if min(abs(value - statistic) for statistic in statistics[:tried]) > rounding:
            digits.append(-1)
            continue
        finer = decimals and (column.round(len(decimals) - 1) == column).all()  # as a mean is
        far = (abs(value) > 2.5 * abs(column).max()) * min(len(whole), 2)  # as a total is
        unlike = finer or not column.min() <= value <= column.max()
        own = len((whole + decimals).strip("0"))
        digits.append(0 if n < 3 else own + far if unlike else own > 1 and value not in column)
    return sum(digits) if 2 * digits.count(-1) <= len(digits) > 0 else -inf
