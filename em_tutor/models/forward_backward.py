"""The E-step of a hidden Markov model.

The textbook's two recursions, with α and β rescaled to sum to 1 at each position:

    αₜ ∝ (αₜ₋₁ A) × P(xₜ | state)        βₜ₋₁ ∝ A (βₜ × P(xₜ | state))        γₜ ∝ αₜ × βₜ

A Python loop over positions would be slow. So all the sequences are laid end to end and cut into
chunks of one length, and each turn of the loop advances every chunk at once. A chunk must know
the α that enters it and the β that leaves it; those come from each chunk's own transfer matrix.
Arrays are laid out as positions in a chunk × states × chunks.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from em_tutor.frozen import Array
from em_tutor.models.rows import Rows

# If no transition is rarer than this, a path that underflows can never matter again. Otherwise
# it might be the only one left, and the recursions work on logarithms, several times as slowly.
RAREST_SAFE_TRANSITION = 1e-60
LONGEST_CHUNK = 64


class Plainly:
    """Arithmetic on probabilities. The states are along the last axis but one."""

    one, times, over = 1.0, np.multiply, np.divide

    def from_logs(self, logs: Array) -> Array:
        return np.exp(logs)

    def to_logs(self, values: Array) -> Array:
        return np.log(values)

    def plain(self, values: Array) -> Array:
        return values

    def total(self, values: Array, axis: int | tuple[int, ...] = -2) -> Array:
        return values.sum(axis=axis, keepdims=True)

    def through(self, matrix: Array, vectors: Array) -> Array:
        return matrix @ vectors

    def passages(self, before: Array, matrix: Array, after: Array, counts: Array) -> Array:
        """Σ over positions of count × before[i] × matrix[i, j] × after[j]."""
        return matrix * ((before * counts) @ after.T)

    def rescaled(self, values: Array, axis: int | tuple[int, ...] = -2) -> Array:
        return self.over(values, self.total(values, axis))


class InLogs(Plainly):
    """The same arithmetic on their logarithms."""

    one, times, over = 0.0, np.add, np.subtract  # type: ignore[assignment]

    def from_logs(self, logs: Array) -> Array:
        return logs

    def to_logs(self, values: Array) -> Array:
        return values

    def plain(self, values: Array) -> Array:
        return np.exp(values)

    def total(self, values: Array, axis: int | tuple[int, ...] = -2) -> Array:
        top = np.nan_to_num(values.max(axis=axis, keepdims=True), neginf=0)
        return top + np.log(np.exp(values - top).sum(axis=axis, keepdims=True))

    def through(self, matrix: Array, vectors: Array) -> Array:
        return self.total(matrix[:, :, None] + vectors[..., None, :, :])[..., 0, :]

    def passages(self, before: Array, matrix: Array, after: Array, counts: Array) -> Array:
        each = np.exp(before[:, None] + matrix[:, :, None] + after)
        return np.where(counts > 0, each, 0) @ counts


class Passes(NamedTuple):
    posteriors: Array  # γ: K × n
    log_evidence: Array  # log P(xₜ | the positions before): n
    passages: Array  # from × to, expected
    chunked: tuple[Array, Array]  # α and β, for `alpha_and_beta`

    def alpha_and_beta(self, position: int) -> tuple[Array, Array]:
        chunk, step = divmod(position, len(self.chunked[0]))
        alpha, beta = (values[step, :, chunk] for values in self.chunked)
        return alpha, beta


def forward_backward(initial: Array, transitions: Array, log_density: Array, rows: Rows) -> Passes:
    maths = Plainly() if transitions.min() >= RAREST_SAFE_TRANSITION else InLogs()
    ahead = maths.from_logs(np.log(transitions))
    k, n = log_density.shape
    size = _chunk_size(rows)

    log_density[:, rows.starts] += np.log(initial)[:, None]
    largest = log_density.max(axis=0)
    seen = _chunked(maths.from_logs(log_density - largest), size, maths.one)
    fresh, counts = _marks(rows, size)  # where a sequence starts, and how often a passage counts

    def move(matrix: Array, vectors: Array, step: int) -> Array:
        """Across one passage; or from one sequence to the next, which tells nothing."""
        moved = maths.through(matrix, vectors)
        if len(fresh[step]):
            moved[..., fresh[step]] = maths.total(vectors[..., fresh[step]])
        return moved

    entering = leaving = np.full(seen.shape[1:], maths.from_logs(-np.log(np.array(k))))
    if len(fresh[0]) < seen.shape[2]:  # some chunk begins in the middle of a sequence
        transfer = np.repeat(maths.from_logs(np.log(np.eye(k)))[:, :, None], seen.shape[2], axis=2)
        for step in range(size):
            transfer = maths.times(move(ahead.T, transfer, step), seen[step])
            transfer = maths.rescaled(transfer, (0, 1)) if step % 2 else transfer
        entering = _entering(maths, transfer)
        leaving = _entering(maths, transfer.swapaxes(0, 1)[..., ::-1])[:, ::-1]

    alpha, scale, before = np.empty_like(seen), np.empty_like(seen[:, :1]), entering
    for step in range(size):
        joint = maths.times(move(ahead.T, before, step), seen[step])
        scale[step] = maths.total(joint)
        before = maths.over(joint, scale[step], out=alpha[step])

    # β is scaled so that α × β sums to 1; dividing by the forward pass's scales keeps it so.
    beta, passages = np.empty_like(seen), np.zeros((k, k))
    beta[-1] = maths.over(leaving, maths.total(maths.times(alpha[-1], leaving)))
    for step in reversed(range(size)):
        after = maths.over(maths.times(beta[step], seen[step]), scale[step])
        passages += maths.passages(
            alpha[step - 1] if step else entering, ahead, after, counts[step]
        )
        if step:
            beta[step - 1] = move(ahead, after, step)

    posteriors = _unchunked(maths.plain(maths.times(alpha, beta)), n)
    log_evidence = _unchunked(maths.to_logs(scale), n)[0] + largest
    return Passes(posteriors, log_evidence, passages, (maths.plain(alpha), maths.plain(beta)))


def _entering(maths: Plainly, transfer: Array) -> Array:
    """The vector that enters each chunk (K × C), from transfer matrices (from × to × C).

    Chunks are merged in pairs, which halves the problem, until one is left.
    """
    k, _, chunks = transfer.shape
    if chunks == 1:
        return maths.rescaled(np.full((k, 1), maths.one))
    firsts, seconds = transfer[..., : chunks - 1 : 2], transfer[..., 1::2]
    merged = maths.total(maths.times(firsts[:, :, None], seconds[None]), 1)[:, 0]
    merged = np.concatenate([maths.rescaled(merged, (0, 1)), transfer[..., chunks // 2 * 2 :]], 2)
    entering = np.empty((k, chunks))
    entering[:, ::2] = _entering(maths, merged)
    passed = maths.total(maths.times(entering[:, None, : chunks - 1 : 2], firsts), 0)[0]
    entering[:, 1::2] = maths.rescaled(passed)
    return entering


def _chunk_size(rows: Rows) -> int:
    """Short sequences of one length are chunks already, and need no transfer matrices."""
    assert rows.lengths is not None
    if not np.ptp(rows.lengths) and rows.lengths[0] <= max(LONGEST_CHUNK, len(rows.lengths)):
        return int(rows.lengths[0])
    return int(np.clip(len(rows) ** 0.3, 4, LONGEST_CHUNK))


def _marks(rows: Rows, size: int) -> tuple[list[Array], Array]:
    if "marks" not in rows.notes:
        starts = np.zeros((1, len(rows)), bool)
        starts[0, rows.starts] = True
        fresh = _chunked(starts, size, True)[:, 0]
        counts = _chunked(rows.counts[None], size, 0)[:, 0] * ~fresh
        rows.notes["marks"] = list(map(np.flatnonzero, fresh)), counts
    return rows.notes["marks"]


def _chunked(values: Array, size: int, padding: float) -> Array:
    k, n = values.shape
    whole = n // size
    chunks = np.empty((size, k, -(-n // size)), values.dtype)
    chunks[..., :whole] = values[:, : whole * size].reshape(k, whole, size).transpose(2, 0, 1)
    chunks[..., whole:] = padding
    chunks[: n % size, :, whole:] = values[:, whole * size :].T[..., None]
    return chunks


def _unchunked(chunks: Array, n: int) -> Array:
    return chunks.transpose(1, 2, 0).reshape(chunks.shape[1], -1)[:, :n]
