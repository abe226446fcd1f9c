"""Turning what users pass into numbers, or into an error that names value, place and mend."""

from collections.abc import Callable, Iterator, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from em_tutor.core.frozen import Array, largest_index
from em_tutor.language import N_, refusal, tr
from em_tutor.language.numerals import as_typed
from em_tutor.language.wording import label, worded

Place = Callable[[tuple[int, ...]], str]
KEEP_GAPS = N_("Drop that row, or if the value is missing at random, pass Data(x, missing=True).")
NOT_A_NUMBER = N_("{place} is {value}, but it must be a number. {mend}")
NOT_FINITE = N_("{place} is {value}, but it must be a finite number. {mend}")


def subscripted(name: str, index: tuple[int, ...]) -> str:
    """An entry as Python would write it: probs[1], x[3, 0]."""
    return f"{name}[{', '.join(map(str, index))}]" if index else name


def indexed(name: str) -> Place:
    """Names an entry as Python would, or else by the control that holds it."""

    def place(index: tuple[int, ...]) -> str:
        entry = subscripted(name, index)
        if label(entry) != entry or label(name) == name:
            return label(entry)
        words = {"column": index[-1] + 1, "row": index[0] + 1, "name": label(name)}
        if len(index) > 1:
            return tr("Value {column} in row {row} of {name}", **words)
        return tr("Value {column} of {name}", **words)

    return place


def matrix(name: str, index: tuple[int, ...]) -> str:
    """Names one component's covariance."""
    if not index:
        return name
    return worded(subscripted(name, index), tr("Component {k}'s covariance", k=index[0] + 1))


def refuse(wrong: Array, values: Array, place: Place, message: str, **fields: object) -> None:
    """Raise for the first wrong entry. The message has the fields {place} and {value}."""
    if wrong.any():
        index = largest_index(wrong)
        raise refusal(message, place=place(index), value=as_typed(values[index]), **fields)


def numbers(
    values: Any,
    name: str,
    place: Place | None = None,
    mend: str = N_("Replace it with one."),
    missing: bool | None = None,
) -> Array:
    """Finite floats in the shape given. The result may share memory with `values`.

    `missing` says whether a gap may stay, as NaN. None is for where there is no such option.
    """
    place, if_gap = place or indexed(name), worded(KEEP_GAPS, mend)
    if isinstance(values, Iterator):
        values = list(values)
    try:
        array = np.asarray(values)
        # NumPy drops the mask of a row. A single masked value it makes NaN, if it is among numbers.
        masked = _holds_masked(values, array.ndim + (array.dtype.kind not in "iuf"))
    except ValueError:
        raise _uneven(values, name) from None
    except (np.ma.MaskError, UserWarning):  # the warning about that NaN, if warnings are errors
        masked = True
    if masked:
        array = np.asarray(values := _masked_as_nan(values))
    if array.dtype.kind not in "biuf":
        array = array.astype(str) if array.dtype.kind in "mM" else np.asarray(values, dtype=object)
        if missing is not None:  # pandas is not imported for the sake of its own mark
            gaps = np.vectorize(lambda cell: cell is None or repr(cell) == "<NA>", [bool])(array)
            refuse(gaps & (not missing), array, place, NOT_FINITE, mend=tr(if_gap))
            array = np.where(gaps, np.nan, array.astype(object))
        fits = np.vectorize(_is_number, otypes=[bool])(array)
        refuse(~fits, array, place, NOT_A_NUMBER, mend=tr(mend))
    array = array.astype(float, copy=False)
    if not (finite := np.isfinite(array)).all():
        refuse(
            ~finite if missing is None else np.isinf(array), array, place, NOT_FINITE, mend=tr(mend)
        )
        refuse(np.isnan(array) & (not missing), array, place, NOT_FINITE, mend=tr(if_gap))
    return array


def _holds_masked(values: Any, levels: int) -> bool:
    """Whether `values`, or anything in its first levels of nested lists, is a masked array."""
    level = [values]
    for _ in range(levels - 1):
        if any(map(np.ma.isMaskedArray, level)):
            return True
        level = [item for part in level if _is_list(part) for item in part]
    return any(issubclass(kind, np.ma.MaskedArray) for kind in set(map(type, level)))


def _masked_as_nan(values: Any) -> Any:
    if isinstance(values, np.ma.MaskedArray):
        kind = float if values.dtype.kind in "biuf" else object
        return np.where(np.ma.getmaskarray(values), np.nan, values.data.astype(kind))
    return list(map(_masked_as_nan, values)) if _is_list(values) else values


def _is_list(value: Any) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)


def has_length(value: Any) -> bool:
    """A single NumPy value, such as `np.ma.masked`, has `__len__` but no length."""
    return hasattr(value, "__len__") and getattr(value, "ndim", 1) > 0


def _is_number(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError, OverflowError):
        return False
    return True


def _uneven(rows: Any, name: str) -> ValueError:
    lengths = [len(row) if has_length(row) else 1 for row in rows]
    for odd, length in enumerate(lengths):
        if length != lengths[0]:
            message = N_(
                "{name}[{odd}] has length {length}, but {name}[0] has length {first}. "
                "Give every row the same length."
            )
            return refusal(message, name=name, odd=odd, length=length, first=lengths[0])
    return refusal(
        "The entries of {name} differ in shape. Give them all the same shape.", name=name
    )


def probabilities(values: Any, name: str) -> Array:
    array = numbers(values, name)
    message = N_("{place} is {value}, but a probability lies between 0 and 1. Write 60% as 0.6.")
    refuse((array < 0) | (array > 1), array, indexed(name), message)
    return array


def distributions(values: Any, name: str, shape: tuple[int | None, ...], mend: str) -> Array:
    """Probabilities of this shape (None is any size) that sum to 1 along the last axis."""
    array = probabilities(values, name)
    sizes = zip(array.shape, shape, strict=False)
    if array.ndim != len(shape) or not array.size or any(b not in (a, None) for a, b in sizes):
        due = " × ".join(str(size or tr("any number")) for size in shape)
        message = N_("{name} has shape {shape}, but {due} are due. {mend}")
        raise refusal(message, name=name, shape=array.shape, due=due, mend=mend)
    return summing_to_one(array, name)


def summing_to_one(array: Array, name: str) -> Array:
    totals = array.sum(axis=-1, keepdims=True)
    for *index, _ in np.argwhere(np.abs(totals - 1) > 1e-6)[:1].tolist():
        raise refusal(
            "The {name} sum to {total:.10g}, but they must sum to 1. Divide each by their sum.",
            name=indexed(name)(tuple(index)),
            total=totals[*index, 0],
        )
    return np.where(np.abs(totals - 1) < 1e-13, array, array / totals)


def lengths(values: Any, n: int) -> Array:
    """One length for each of n sequences or documents."""
    array, message = numbers(values, "lengths"), N_("{place} is {value}, but it must be 1, 2, 3 …")
    refuse((array < 1) | (array % 1 != 0), array, indexed("lengths"), message)
    if array.shape not in ((), (n,)) or array.mean() * n > 10**8:
        message = N_(
            "lengths has shape {shape} and makes {total:,.0f} in all. Give one number, or {n}, "
            "that make at most 100,000,000."
        )
        raise refusal(message, shape=array.shape, total=array.mean() * n, n=n)
    return np.broadcast_to(array, n).astype(int)


def require(holds: object, message: str, name: str, value: object, **fields: object) -> None:
    """Refuse an argument. The message has the fields {name} and {value}."""
    if not holds:
        raise refusal(message, name=name, value=as_typed(value), **fields)


def _is_real(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def positive_or_zero(value: Any, name: str) -> float:
    message = N_("{name} is {value}, but it must be a number of 0 or more.")
    require(_is_real(value) and 0 <= value < np.inf, message, name, value)
    return float(value)


def positive_number(value: Any, name: str) -> float:
    message = N_("{name} is {value}, but it must be a number above 0.")
    require(_is_real(value) and 0 < value < np.inf, message, name, value)
    return float(value)


def whole_number(value: Any, name: str, least: int = 0, most: float = np.inf) -> int:
    message = N_("{name} is {value}, but it must be a whole number from {least:,} to {most:,.0f}.")
    if most == np.inf:
        message = N_("{name} is {value}, but it must be a whole number of {least} or more.")
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    require(whole and least <= value <= most, message, name, value, least=least, most=most)
    return int(value)


def instance(value: Any, kind: Any, name: str, example: str) -> None:
    """Refuse an argument of the wrong kind, showing one of the right kind."""
    if not isinstance(value, kind):
        seen = as_typed(value).partition("\n")[0]  # of a table, just its title
        if isinstance(value, type):
            seen = tr("the class {name}", name=value.__name__)
        message = N_("{name} is {value}, but it must be something like {example}.")
        raise refusal(message, name=name, value=seen, example=example)
