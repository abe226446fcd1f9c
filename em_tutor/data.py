"""The observations, checked once and then frozen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from em_tutor import checks
from em_tutor.frozen import Array, Frozen
from em_tutor.numerals import as_typed, count, listing

MOST_TOSSES = 10**9  # beyond this, rounding in the binomial coefficient shows in ℓ


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Data(Frozen):
    """Observations, one to a row.

    `x` is a list, array, Series or DataFrame. With `tosses` (one number, or one for each row)
    it counts heads. A row with frequency f stands for f copies of itself.
    """

    by_column: Array  # d × n, the layout that the engine reads
    flat: bool  # x came as one list, not as a table
    tosses: Array | None  # n
    frequencies: Array | None  # n
    names: tuple[str, ...] | None  # a Series' or DataFrame's column names
    labels: Array | None  # its index, unless that is 0, 1, 2 …

    def __init__(self, x: Any, tosses: Any = None, frequencies: Any = None) -> None:
        if isinstance(x, Data):
            tosses = x.tosses if tosses is None else tosses
            frequencies = x.frequencies if frequencies is None else frequencies
            self.__setstate__(x.__getstate__())
        else:
            self.__setstate__(_pandas_names(x))
            table = checks.numbers(x, "x", self.place, "Drop that row or fill the value in.")
            _check_shape(table)
            self.__setstate__({"by_column": np.atleast_2d(table.T), "flat": table.ndim == 1})
        self.__setstate__(
            {
                "tosses": None if tosses is None else self._checked_tosses(tosses),
                "frequencies": None if frequencies is None else self._checked_counts(frequencies),
            }
        )

    @classmethod
    def of(cls, data: Any) -> Data:
        """`data` itself, or a bare list, array, Series or DataFrame wrapped up."""
        return data if isinstance(data, Data) else cls(data)

    @property
    def x(self) -> Array:
        """The observations in the shape given: n, or n × d."""
        return self.by_column[0] if self.flat else self.by_column.T

    @property
    def width(self) -> int:
        return len(self.by_column)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns' names, or x, or x[0], x[1] … if they came without any."""
        if self.names:
            return self.names
        return ("x",) if self.width == 1 else tuple(f"x[{j}]" for j in range(self.width))

    @cached_property
    def size(self) -> float:
        """The number of observations: rows, each counted by its frequency."""
        return float(len(self) if self.frequencies is None else self.frequencies.sum())

    @cached_property
    def layouts(self) -> dict[Any, Any]:
        """Where models keep their arrangement of these rows, so that it is made once."""
        return {}

    def __len__(self) -> int:
        return self.by_column.shape[1]

    def __repr__(self) -> str:
        facts = [count(len(self), "row")]
        if self.names or self.width > 1:
            named = self.names and self.width <= 6
            facts.append(", ".join(self.columns) if named else count(self.width, "column"))
        if self.tosses is not None:
            low, high = self.tosses.min(), self.tosses.max()
            facts.append(("" if low == high else f"{low:,.0f} to ") + count(high, "toss", "tosses"))
        if self.frequencies is not None:
            facts.append(count(self.size, "observation"))
        return f"Data({'; '.join(facts)})"

    def place(self, index: tuple[int, ...]) -> str:
        """Where an entry of x is, in the terms of whoever made the table."""
        if not index or (self.names is None and self.labels is None):
            return checks.indexed("x")(index)
        row = f"row {as_typed(index[0] if self.labels is None else self.labels[index[0]])}"
        if self.names is None or (len(index) == 1 and len(self.names) > 1):
            return f"x at {row}"
        return f"Column {self.names[index[1] if len(index) > 1 else 0]!r} at {row}"

    def replacing(self, x: Any, tosses: Any, frequencies: Any) -> Data:
        """Other rows under the same column names."""
        other = Data(x, tosses, frequencies)
        if other.width == self.width:
            other.__setstate__({"names": self.names})
        return other

    def take(self, rows: Array) -> Data:
        """The rows with these indices."""
        taken = object.__new__(Data)
        whole = self.__getstate__() | {
            "labels": np.arange(len(self)) if self.labels is None else self.labels
        }
        taken.__setstate__(
            {name: v[..., rows] if isinstance(v, np.ndarray) else v for name, v in whole.items()}
        )
        return taken

    def pair(self, columns: Sequence[str | int]) -> tuple[int, int]:
        """The positions of two columns, given by name or by position."""
        known = {key: j for j, name in enumerate(self.columns) for key in (j, name)}
        found = [] if isinstance(columns, str) else [known.get(column) for column in columns]
        match found:
            case [int(first), int(second)]:
                return first, second
        raise ValueError(
            f"columns is {columns!r}, but it must be two of "
            f"{listing(map(repr, self.columns[:12]))}."
        )

    def _for_each_row(self, values: Array, name: str) -> Array:
        if values.shape not in ((), (len(self),), (len(self), 1)):
            raise ValueError(
                f"{name} has shape {values.shape}, but x has {count(len(self), 'row')}. "
                "Give one number, or one for each row."
            )
        return np.broadcast_to(values.ravel(), len(self))

    def _checked_tosses(self, given: Any) -> Array:
        tosses = checks.numbers(given, "tosses")
        wrong = (tosses < 1) | (tosses > MOST_TOSSES) | (tosses % 1 != 0)
        mend = f"a round has a whole number of tosses from 1 to {MOST_TOSSES:,}. Mend or drop it."
        checks.refuse(wrong, tosses, checks.indexed("tosses"), mend)
        return self._for_each_row(tosses, "tosses")

    def _checked_counts(self, given: Any) -> Array:
        frequencies = checks.numbers(given, "frequencies")
        mend = "a frequency says how often a row occurred. Make it 0 or more."
        checks.refuse(frequencies < 0, frequencies, checks.indexed("frequencies"), mend)
        frequencies = self._for_each_row(frequencies, "frequencies")
        if not frequencies.any():
            raise ValueError("Every frequency is 0, so there are no data. Make one positive.")
        return frequencies


def _pandas_names(x: Any) -> dict[str, Any]:
    """The column names and row labels of a Series or DataFrame, without importing pandas."""
    if not hasattr(x, "iloc"):
        return {"names": None, "labels": None}
    names = x.columns if x.ndim == 2 else [] if x.name is None else [x.name]
    labels = np.asarray(x.index)
    if labels.dtype.kind not in "iu":
        labels = np.array([str(label) for label in x.index])
    numbered = labels.dtype.kind != "U" and np.array_equal(labels, np.arange(len(x)))
    return {"names": tuple(map(str, names)) or None, "labels": None if numbered else labels}


def _check_shape(table: Array) -> None:
    if table.size == 0:
        raise ValueError("x is empty, so there is nothing to fit. Pass at least one observation.")
    if table.ndim not in (1, 2):
        seen = f"the single value {as_typed(table[()])}" if table.ndim == 0 else f"{table.ndim}-D"
        raise ValueError(
            f"x is {seen}. Pass a list of observations, or a table with one row for each."
        )
