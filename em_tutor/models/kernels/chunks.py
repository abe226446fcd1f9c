"""Two ways to lay out sequences so that each turn of a loop advances many chunks at once.

In either, `table[step]` is states × chunks, for each step in `steps`.
"""

from collections.abc import Iterator
from dataclasses import fields
from functools import cached_property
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
        """The table of K × n values, for which `table` has room."""
        raise NotImplementedError

    def unpack(self, table: Array, values: Array) -> Array:
        """The K × n values of a table, for which `values` has room."""
        raise NotImplementedError


class EndToEnd(Chunks):
    """All the sequences in a row, cut into chunks of one size: steps × states × chunks."""

    def __init__(self, rows: Rows, size: int) -> None:
        self.steps, self.count = list(range(size)), -(-len(rows) // size)
        starts = np.zeros((1, len(rows)), bool)
        starts[0, rows.starts] = True
        marks = self.packed(starts, True)
        self.fresh = [marks[step][0].nonzero()[0] for step in self.steps]
        self.counts = None if rows.frequencies is None else self.packed(rows.counts[None], 1)
        self.joined = not marks[self.steps[0]].all()

    def packed(self, values: Array, padding: float) -> Array:
        return self.pack(values, np.empty(self.shape(len(values)), values.dtype), padding)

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

    A table is states × positions: every sequence's first, then every second, and so on. The rows
    are in that order already, so that nothing has to be moved.
    """

    def __init__(self, rows: Rows) -> None:
        ends = [0, *accumulate(_going(rows))]
        self.steps, self.size = [np.s_[..., start:end] for start, end in pairwise(ends)], len(rows)
        self.fresh, self.joined = [rows.starts, *[rows.starts[:0]] * len(ends[2:])], False
        self.counts = None if rows.frequencies is None else rows.frequencies[None]

    def shape(self, *k: int) -> tuple[int, ...]:
        return *k, self.size

    def pack(self, values: Array, table: Array, padding: float) -> Array:
        return values

    def unpack(self, table: Array, values: Array) -> Array:
        return table


class Interleaved(Rows):
    """Every sequence's first position, then every second, and so on; the longest sequence first."""

    @cached_property
    def starts(self) -> Array:
        assert self.lengths is not None
        return np.arange(len(self.lengths))


@memoised
def _going(rows: Rows) -> list[int]:
    """How many sequences have a position at each step."""
    assert rows.lengths is not None
    return (len(rows.lengths) - np.bincount(rows.lengths).cumsum()[:-1]).tolist()


@memoised
def interleaving(rows: Rows) -> Array:
    """The positions, in the order of `Interleaved`."""
    assert rows.lengths is not None
    firsts = rows.starts[np.argsort(-rows.lengths, kind="stable")]
    return np.concatenate([firsts[:n] + step for step, n in enumerate(_going(rows))])


@memoised
def places_of(rows: Rows) -> Array:
    """Where that order puts each position."""
    places = np.empty(len(rows), int)
    places[interleaving(rows)] = np.arange(len(rows))
    return places


@memoised
def interleaved(rows: Rows) -> Interleaved:
    assert rows.lengths is not None
    each = {f.name: getattr(rows, f.name) for f in fields(rows) if f.name != "lengths"}
    each = {name: v.take(interleaving(rows), -1) for name, v in each.items() if v is not None}
    return Interleaved(**each, lengths=np.sort(rows.lengths)[::-1])


@memoised
def chunks_of(rows: Rows) -> Chunks:
    return SideBySide(rows) if isinstance(rows, Interleaved) else cut(rows)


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
