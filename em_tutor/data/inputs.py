"""Making out what was passed as x: its names, its row labels, and whether it holds sequences."""

from contextlib import suppress
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from em_tutor.core import checks
from em_tutor.core.frozen import Array
from em_tutor.data.columns import Names, are_named, column_order
from em_tutor.language import N_, refusal, tr
from em_tutor.language.numerals import as_typed
from em_tutor.language.wording import label, worded

MEND = N_("Drop that row or fill the value in.")


def located(name: str, names: Names | None, labels: Array | None) -> checks.Place:
    """Says where an entry is, in the terms of whoever made the table."""

    def place(index: tuple[int, ...]) -> str:
        if not index or (names is None and labels is None):
            return checks.indexed(name)(index)
        row = worded(str(index[0]), str(index[0] + 1))
        row = row if labels is None else as_typed(labels[index[0]])
        if names is None or (len(index) == 1 and len(names) > 1):
            return tr("{name} at row {row}", name=name, row=row)
        column = names[index[1] if len(index) > 1 else 0]
        return tr("Column {column!r} at row {row}", column=column, row=row)

    return place


def pandas_names(x: Any) -> dict[str, Any]:
    """The column names and row labels of a Series or DataFrame, without importing pandas."""
    if not hasattr(x, "iloc"):
        return {"names": None, "labels": None}
    names = x.columns if x.ndim == 2 else [] if x.name is None or _nests(x) else [x.name]
    labels = np.asarray(x.index)
    if labels.dtype.kind not in "iu":
        labels = np.array([str(label) for label in x.index])
    counting = labels.dtype.kind != "U" and np.array_equal(labels, np.arange(len(x)))
    return {"names": tuple(map(str, names)) or None, "labels": None if counting else labels}


def check_alignment(x: Any, **others: Any) -> None:
    """Rows are paired by position, which is wrong if pandas labels say otherwise."""
    for name, other in others.items():
        labelled = hasattr(x, "iloc") and hasattr(other, "iloc")
        if labelled and not x.index.equals(other.index) and set(x.index) == set(other.index):
            raise refusal(
                "{name} has the row labels of x, but in another order. Pass {name}.loc[x.index].",
                name=name,
            )


def _nests(x: Any) -> bool:
    """Whether x is a list, or a column, of lists."""
    column = getattr(x, "dtype", None) == np.dtype(object) and x.ndim == 1
    first = next(iter(x), None) if column or isinstance(x, list | tuple) else None
    return checks.has_length(first) and not isinstance(first, str | bytes)


def unpacked(x: Any) -> Any:
    return list(x) if _nests(x) else x


def sequences_in(x: Any) -> list[Any]:
    """The sequences in x, if it is a list of them that could not be mistaken for a table."""
    if not (_nests(x) or getattr(x, "ndim", 0) == 3):
        return []
    parts = list(x)
    try:
        lengths = set(map(len, parts))
    except TypeError:  # some are single values
        return []
    if len(lengths) == 1 and not (_nests(parts[0]) or getattr(parts[0], "ndim", 1) > 1):
        return []
    return parts


def checked_sequences(parts: list[Any], missing: bool) -> list[Array]:
    if all(type(part) is np.ndarray and part.ndim == 1 and part.size for part in parts):
        with suppress(ValueError, TypeError):  # all at once; a fault is then looked for in each
            whole = checks.numbers(np.concatenate(parts, casting="safe", dtype=float), "x")
            ends = list(accumulate(map(len, parts)))
            return [whole[start:end] for start, end in pairwise([0, *ends])]
    parts = [checks.numbers(part, f"x[{i}]", None, MEND, missing) for i, part in enumerate(parts)]
    for i, part in enumerate(parts):
        if not len(part) or part.shape[1:] != parts[0].shape[1:]:
            message = N_(
                "x[{i}] has shape {shape}, but a sequence has at least one position, and the same "
                "columns as the others. Mend or drop it."
            )
            raise refusal(message, i=i, shape=part.shape)
    return parts


def matched(parts: list[Array], names: list[Names | None]) -> tuple[Names | None, list[Array]]:
    """The column names of a list of sequences, and each sequence with its columns in that order."""
    if parts[0].ndim == 1:  # Series with different names are named for their sequences
        return (names[0] if len(set(names)) == 1 else None), parts
    first, subject = next(filter(are_named, names), names[0]), N_("The columns of x[{i}]")
    orders = [column_order(first, own, tr(subject, i=i)) for i, own in enumerate(names)]
    pairs = zip(parts, orders, strict=True)
    return first, [part if order is None else part[:, order] for part, order in pairs]


def check_shape(shape: tuple[int, ...], values: Any) -> None:
    if 0 in shape:
        message = N_("{x} is empty, so there is nothing to fit. Give at least one observation.")
        raise refusal(message, x=label("x"))
    if len(shape) not in (1, 2):
        seen = tr("{n}-D", n=len(shape))
        seen = seen if shape else tr("the single value {x}", x=as_typed(values[()]))
        message = N_("x is {seen}. Pass a list of observations, or a table with one row for each.")
        raise refusal(message, seen=seen)
