"""The emission in which a component is a Markov chain, and a row is a whole sequence from it."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass
from typing import Any

import numpy as np

from em_tutor.data import Data
from em_tutor.frozen import Array
from em_tutor.models.chain import ChainCounts, proportions, walk
from em_tutor.models.parts import PINNED, Emission
from em_tutor.models.rows import Rows
from em_tutor.models.words import UNSEEN, check_symbols

MOST_SYMBOLS = 1000


@dataclass(frozen=True, eq=False)
class MarkovBlocks(Emission):
    """A sequence matters only through its first symbol and its passages, so a row counts those."""

    initial: Array  # K × S
    transitions: Array  # K × from × to
    noun = "chain"
    usual_length = 20
    if_impossible = UNSEEN

    def log_density(self, rows: Rows) -> Array:
        """P(first symbol) × Π P(next symbol | this one)."""
        probs = np.hstack([self.initial, self.transitions.reshape(len(self.initial), -1)])
        return (rows.x.T @ np.log(probs).T).T

    def statistics(self, rows: Rows, counted: Array, totals: Array) -> ChainCounts:
        first, passages = np.hsplit((rows.x @ counted.T).T, [self.size])
        return ChainCounts(first, passages.reshape(self.transitions.shape))

    def maximise(self, statistics: ChainCounts, held: Container[str]) -> MarkovBlocks:
        initial = proportions(statistics.first, self.initial)
        return MarkovBlocks(initial, proportions(statistics.passages, self.transitions))

    def draw(self, choices: Array, rows: Rows, random: np.random.Generator) -> Any:
        lengths = rows.x[0].astype(int)
        symbols = walk(self.initial, self.transitions, choices, lengths, random)
        return Data(symbols).altered(lengths=lengths)

    def own_statistics(self, amounts: Array) -> ChainCounts:
        return ChainCounts(
            amounts[:, None] * self.initial, amounts[:, None, None] * self.transitions
        )

    def smoothed(
        self, statistics: ChainCounts, alpha: float, rows: Rows, held: Container[str]
    ) -> ChainCounts:
        return ChainCounts(statistics.first + alpha, statistics.passages + alpha)

    def smoothness(self, rows: Rows) -> float:
        return float(np.log(self.initial).sum() + np.log(self.transitions).sum())

    @property
    def size(self) -> int:
        return self.initial.shape[-1]

    @property
    def width(self) -> int:
        return 1

    @property
    def layout(self) -> tuple[int, ...]:
        return (self.size,)

    @property
    def free_parameters(self) -> dict[str, int]:
        free = len(self.initial) * (self.size - 1)
        return {"initial": free, "transitions": free * self.size}

    @classmethod
    def read(cls, data: Data, *layout: int) -> Rows:
        from scipy.sparse import csc_array

        check_symbols(data, *layout)
        (size,), positions = layout, Rows.of(data)
        assert data.lengths is not None
        events = size + size * np.roll(positions.codes, 1) + positions.codes
        events[positions.starts] = positions.codes[positions.starts]
        sequences = np.arange(len(data.lengths)).repeat(data.lengths)
        shape = size + size * size, len(data.lengths)
        counts = csc_array((np.ones(len(data)), (events, sequences)), shape)
        return Rows(counts, frequencies=positions[positions.starts].frequencies)

    def pinned(self) -> dict[str, Array]:
        return {name: array < PINNED for name, array in self.arrays.items()}

    def too_little_to_tell(self, rows: Rows, free_parameters: int) -> str | None:
        longest = int(rows.x.sum(axis=0).max())
        if free_parameters < self.size ** min(longest, 64):
            return None
        return f"Sequences of {longest} cannot settle {free_parameters} numbers. Use longer ones."
