"""The data as the E-step reads them: by column, without repeats, in blocks that stay in cache."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import gammaln

from em_tutor.data import Data
from em_tutor.frozen import Array

MOST_ROWS_IN_A_BLOCK = 8192
NUMBERS_IN_A_BLOCK = 50_000  # of K × d × n; two such arrays fit a core's cache
LEAST_ROWS_IN_A_BLOCK = 512  # fewer would starve the matrix products


@dataclass(frozen=True, eq=False)
class Rows:
    x: Array  # d × n
    tosses: Array | None = None  # n; absent means one toss
    frequencies: Array | None = None  # n; absent means once each

    @classmethod
    def of(cls, data: Data) -> Self:
        """Every row, as given."""
        return cls(data.by_column, data.tosses, data.frequencies)

    def __len__(self) -> int:
        return self.x.shape[1]

    def __getitem__(self, which: slice | Array | list[int]) -> Rows:
        return Rows(
            self.x[:, which],
            None if self.tosses is None else self.tosses[which],
            None if self.frequencies is None else self.frequencies[which],
        )

    @cached_property
    def size(self) -> float:
        return float(len(self) if self.frequencies is None else self.frequencies.sum())

    @property
    def counts(self) -> Array:
        """The frequencies, written out even when they are all 1."""
        return np.ones(len(self)) if self.frequencies is None else self.frequencies

    def weigh(self, values: Array) -> Array:
        """Count each row's values (… × n) as often as the row occurs."""
        return values if self.frequencies is None else values * self.frequencies

    def total(self, values: Array) -> Array:
        """The sum over observations of one value (… × n) for each row."""
        return self.weigh(values).sum(axis=-1)

    @cached_property
    def centre(self) -> Array:
        return self.total(self.x) / self.size

    @cached_property
    def spread(self) -> Array:
        """Each column's standard deviation."""
        squares = [self.total((x - mean) ** 2) for x, mean in zip(self.x, self.centre, strict=True)]
        return np.sqrt(np.array(squares) / self.size)

    @cached_property
    def reach(self) -> float:
        """How far from 0 the furthest value lies."""
        return float(max(self.x.max(), -self.x.min()))

    @cached_property
    def tails(self) -> Array:
        return (1.0 if self.tosses is None else self.tosses) - self.x

    @cached_property
    def log_orderings(self) -> Array | float:
        """The log of the binomial coefficient: the orders in which a row's heads can fall."""
        if self.tosses is None:
            return 0.0
        return (gammaln(self.tosses + 1) - gammaln(self.x + 1) - gammaln(self.tails + 1)).sum(0)

    def blocks(self, k: int) -> list[Rows]:
        """Consecutive runs of rows, sized for a model with k components."""
        if k not in self._blocks:
            step = NUMBERS_IN_A_BLOCK // (k * len(self.x))
            step = min(max(step, LEAST_ROWS_IN_A_BLOCK), MOST_ROWS_IN_A_BLOCK)
            self._blocks[k] = [self[i : i + step] for i in range(0, len(self), step)]
        return self._blocks[k]

    @cached_property
    def _blocks(self) -> dict[int, list[Rows]]:
        return {}

    def occurring(self) -> Rows:
        """Without the rows of frequency 0."""
        if self.frequencies is None or self.frequencies.all():
            return self
        return self[self.frequencies > 0]

    def tallied(self) -> Rows:
        """Rows of counts with their repeats merged into frequencies.

        Each row is read as the digits of one integer. Rows too long for that seldom repeat.
        """
        digits = self.x if self.tosses is None else np.vstack([self.x, self.tosses])
        bases = digits.max(axis=1) + 1
        if np.log2(bases).sum() > 52:
            return self
        codes = (np.cumprod(bases) / bases) @ digits
        _, first, kind = np.unique(codes, return_index=True, return_inverse=True)
        distinct = self[first]
        return Rows(distinct.x, distinct.tosses, np.bincount(kind, self.frequencies).astype(float))
