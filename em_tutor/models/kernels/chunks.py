"""Two ways to lay out sequences so that each turn of a loop advances many chunks at once.

In either, `table[step]` is states × chunks, for each step in `steps`.
"""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from em_tutor.core.frozen import Array
from em_tutor.core.memoising import memoised
from em_tutor.data.rows import Rows

LONGEST_CHUNK = 64


class Chunks:
    steps: list[Any]
    fresh: list[Array]  # at each step, the chunks in which a new sequence starts
    counts: Array | None  # the positions' frequencies, as a table of one row
    joined: bool  # whether some chunk begins in the middle of a sequence

    def shape(self, *k: int) -> tuple[int, ...]:
        """Of a table for k states, or for a stack of models with so many."""
        raise NotImplementedError

    def pack(self, values: Array, table: Array, padding: float) -> Array:
        """Fill the table from K × n values."""
        raise NotImplementedError

    def unpack(self, table: Array, values: Array) -> Array:
        """Fill K × n values from the table."""
        raise NotImplementedError

    def packed(self, values: Array, padding: float) -> Array:
        return self.pack(values, np.empty(self.shape(len(values)), values.dtype), padding)

    def _mark(self, rows: Rows) -> None:
        starts = np.zeros((1, len(rows)), bool)
        starts[0, rows.starts] = True
        marks = self.packed(starts, True)
        self.fresh = [marks[step][0].nonzero()[0] for step in self.steps]
        self.counts = None if rows.frequencies is None else self.packed(rows.counts[None], 1)
        self.joined = not marks[self.steps[0]].all()


class EndToEnd(Chunks):
    """All the sequences in a row, cut into chunks of one size: steps × states × chunks."""

    def __init__(self, rows: Rows, size: int) -> None:
        self.steps, self.count = list(range(size)), -(-len(rows) // size)
        self._mark(rows)

    def shape(self, *k: int) -> tuple[int, ...]:
        return len(self.steps), *k, self.count

    def pack(self, values: Array, table: Array, padding: float) -> Array:
        table[..., -1] = padding
        for chunked, flat in _matching(table, values):
            chunked[...] = flat
        return table

    def unpack(self, table: Array, values: Array) -> Array:
        for chunked, flat in _matching(table, values):
            flat[...] = chunked
        return values


class SideBySide(Chunks):
    """A chunk for each sequence, the longest first, so that those still going are the first few.

    A table is states × positions: every sequence's first, then every second, and so on.
    """

    def __init__(self, rows: Rows) -> None:
        assert rows.lengths is not None
        firsts = rows.starts[np.argsort(-rows.lengths, kind="stable")]
        going = (len(firsts) - np.bincount(rows.lengths).cumsum()[:-1]).tolist()  # at each step
        self.steps = [np.s_[..., start:end] for start, end in pairwise([0, *accumulate(going)])]
        self.positions = np.concatenate([firsts[:n] + step for step, n in enumerate(going)])
        self.places = np.empty_like(self.positions)
        self.places[self.positions] = np.arange(len(rows))
        self._mark(rows)

    def shape(self, *k: int) -> tuple[int, ...]:
        return *k, len(self.positions)

    def pack(self, values: Array, table: Array, padding: float) -> Array:
        return values.take(self.positions, axis=-1, out=table, mode="clip")  # which needs no buffer

    def unpack(self, table: Array, values: Array) -> Array:
        return table.take(self.places, axis=-1, out=values, mode="clip")


@memoised
def chunks_of(rows: Rows, wide: int) -> Chunks:
    """Sequences of differing lengths go side by side, if an average step is then this `wide`."""
    assert rows.lengths is not None
    ragged = np.ptp(rows.lengths) and len(rows) >= wide * rows.lengths.max()
    return SideBySide(rows) if ragged else cut(rows)


@memoised
def cut(rows: Rows, size: int = 0) -> EndToEnd:
    assert rows.lengths is not None
    size = size or int(np.clip(len(rows) ** 0.3, 4, LONGEST_CHUNK))
    if not np.ptp(rows.lengths) and rows.lengths[0] <= max(LONGEST_CHUNK, len(rows.lengths)):
        size = int(rows.lengths[0])  # the sequences are chunks already, and need no transfers
    return EndToEnd(rows, size)


def _matching(chunks: Array, flat: Array) -> Iterator[tuple[Array, Array]]:
    """Views of the same positions in the chunked layout and in the flat one (K × n)."""
    size, (*k, n) = len(chunks), flat.shape
    whole = n // size
    yield (
        chunks[..., :whole],
        np.moveaxis(flat[..., : whole * size].reshape(*k, whole, size), -1, 0),
    )
    if n % size:
        yield chunks[: n % size, ..., whole], np.moveaxis(flat[..., whole * size :], -1, 0)
