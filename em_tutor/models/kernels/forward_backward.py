"""The E-step of a hidden Markov model.

The textbook's two recursions, scaled so that α and γ each sum to 1 at every position:

    αₜ = (αₜ₋₁ A) × P(xₜ | state) / cₜ      βₜ₋₁ = A (βₜ × P(xₜ | state) / cₜ)      γₜ = αₜ × βₜ

The bracket in β equals γₜ / (αₜ₋₁ A). Written so, the backward pass needs no emissions, and one
array can hold the emissions, then α, then γ.

A Python loop over positions would be slow. So the positions are put into chunks (see `chunks.py`),
and each turn of the loop advances every chunk at once. A chunk that is only part of a sequence must
know the α that enters it and the β that leaves it; those come from the chunks' transfer matrices.
"""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from em_tutor.core.frozen import Array
from em_tutor.data.rows import Rows
from em_tutor.models.kernels.chunks import (
    Chunks,
    Interleaved,
    chunks_of,
    interleaved,
    interleaving,
    places_of,
)
from em_tutor.models.kernels.logs import log_total
from em_tutor.models.kernels.matrices import row_products

# If no transition is rarer than this, a path that underflows can never matter again. Otherwise
# it might be the only one left, so the recursions must not underflow, or else work on logarithms.
RAREST_SAFE_TRANSITION = 1e-60
SMALLEST_FACTOR = 1e-100  # a product of three such does not underflow
# A chunk for each sequence pays if an average step then takes this many. With fewer, transfer
# matrices cost less than the longer loop; or, with fewer still, even logarithms do.
WIDE, WIDE_WITH_ZEROS = 400, 30


class LinearSpace:
    """Arithmetic on probabilities. The states are along the last axis but one."""

    zero, one, times, over = 0.0, 1.0, np.multiply, np.divide

    def from_logs(self, logs: Array) -> Array:
        return np.exp(logs, out=logs)

    def to_logs(self, values: Array) -> Array:
        return np.log(values, out=values)

    def plain(self, values: Array) -> Array:
        return values

    def total(self, values: Array, axis: int | tuple[int, ...] = -2) -> Array:
        return np.add.reduce(values, axis, keepdims=True)

    def through(self, matrix: Array, vectors: Array) -> Array:
        return matrix @ vectors

    def check(self, alphas: Array) -> None:
        """That they are small only where it does no harm."""

    def ratio(self, part: Array, whole: Array) -> Array:
        """Where `whole` may be 0, and `part` then is too. It may use `whole` up."""
        return np.divide(part, whole, out=whole)  # no transition is 0 here

    def transition_counts(
        self, before: Array, matrix: Array, after: Array, counts: Array | None
    ) -> Array:
        """Σ over positions of count × before[i] × matrix[i, j] × after[j]."""
        return matrix * row_products(before if counts is None else before * counts, after)

    def rescaled(self, values: Array, axis: int | tuple[int, ...] = -2) -> Array:
        return self.over(values, self.total(values, axis))


class LinearWithZeros(LinearSpace):
    """The same where some transitions are 0 or all but 0. It raises rather than lose a path."""

    def from_logs(self, logs: Array) -> Array:
        possible = np.count_nonzero(logs > -np.inf)
        if np.count_nonzero(np.exp(logs, out=logs) >= SMALLEST_FACTOR) < possible:
            raise FloatingPointError
        return logs

    def check(self, alphas: Array) -> None:
        if not ((alphas >= SMALLEST_FACTOR) | (alphas == 0)).all():
            raise FloatingPointError

    def ratio(self, part: Array, whole: Array) -> Array:
        return part / np.maximum(whole, SMALLEST_FACTOR**3)


class LogSpace(LinearSpace):
    """The same arithmetic on their logarithms."""

    zero, one, times, over = -np.inf, 0.0, np.add, np.subtract  # type: ignore[assignment]

    def from_logs(self, logs: Array) -> Array:
        return logs

    def to_logs(self, values: Array) -> Array:
        return values

    def plain(self, values: Array) -> Array:
        return np.exp(values)

    def total(self, values: Array, axis: int | tuple[int, ...] = -2) -> Array:
        return log_total(values, axis)

    def through(self, matrix: Array, vectors: Array) -> Array:
        return self.total(matrix[..., None] + vectors[..., None, :, :])[..., 0, :]

    def ratio(self, part: Array, whole: Array) -> Array:
        return np.where(np.isneginf(whole), whole, part - whole)

    def transition_counts(
        self, before: Array, matrix: Array, after: Array, counts: Array | None
    ) -> Array:
        each = np.exp(before[..., None, :] + matrix[..., None] + after[..., None, :, :])
        return each.sum(axis=-1) if counts is None else each @ counts


class Passes(NamedTuple):
    responsibilities: Array  # γ: K × n
    log_evidence: Array  # log cₜ, which is log P(xₜ | the positions before): n
    transition_counts: Array  # from × to, expected
    kept: list[Array]  # α and β, each K × n, if they were asked for

    def alpha_and_beta(self, position: int) -> tuple[Array, Array]:
        return self.kept[0][:, position], self.kept[1][:, position]


def forward_backward(
    initial: Array, transitions: Array, log_density: Array, rows: Rows, keep: bool = False
) -> Passes:
    """`log_density` (… × K × n) is used up: its memory may come back holding the posteriors."""
    if (ordered := in_best_order(rows, transitions)) is not rows:
        log_density, places = log_density.take(interleaving(rows), -1), places_of(rows)
        gamma, logs, counts, kept = forward_backward(
            initial, transitions, log_density, ordered, keep
        )
        return Passes(
            gamma.take(places, -1),
            logs.take(places, -1),
            counts,
            [a.take(places, -1) for a in kept],
        )
    log_density[..., rows.starts] += np.log(initial)[..., None]
    log_evidence = log_density.max(axis=-2)
    log_density -= log_evidence[..., None, :]
    chunks, given = chunks_of(rows), (transitions, log_evidence, rows.cache, keep)
    if transitions.min() >= RAREST_SAFE_TRANSITION:
        return _passes(LinearSpace(), chunks, log_density, *given)
    # An underflow in a transfer matrix would go unnoticed.
    if not chunks.joined:
        with suppress(FloatingPointError):
            return _passes(LinearWithZeros(), chunks, log_density.copy(), *given)
    return _passes(LogSpace(), chunks, log_density, *given)


def in_best_order(rows: Rows, transitions: Array) -> Rows:
    """Many sequences are interleaved, and so have a chunk each."""
    assert rows.lengths is not None
    wide = WIDE if transitions.min() >= RAREST_SAFE_TRANSITION else WIDE_WITH_ZEROS
    many = not isinstance(rows, Interleaved) and len(rows) >= wide * rows.lengths.max()
    return interleaved(rows) if many else rows


def _passes(
    maths: LinearSpace,
    chunks: Chunks,
    log_density: Array,
    transitions: Array,
    log_evidence: Array,
    cache: dict[Any, Any],
    keep: bool,
) -> Passes:
    """It uses `log_density` up, but adds to `log_evidence` only once nothing can fail."""
    *stack, k, _ = transitions.shape
    ahead = maths.from_logs(np.log(transitions))
    # Fresh memory costs more than the arithmetic, so the last call's is used again.
    work, shape = cache.pop("work", None), chunks.shape(*stack, k + 1)
    work = work if np.shape(work) == shape else np.empty(shape)
    table, scales = maths.from_logs(chunks.pack(log_density, work[..., :k, :], 0)), work[..., k:, :]

    entering = leaving = maths.rescaled(np.full(table[chunks.steps[0]].shape, maths.one))
    if chunks.joined:
        transfer = transfers(maths, ahead, table, chunks.fresh)
        both_ways = np.stack([transfer, transfer.swapaxes(-3, -2)[..., ::-1]])
        entering, leaving = entering_each(maths, both_ways)
        leaving = leaving[..., ::-1]

    alpha, turns, back = entering, [], ahead.swapaxes(-1, -2)
    for step, fresh in zip(chunks.steps, chunks.fresh, strict=True):
        emitted = table[step]
        before = alpha[..., : emitted.shape[-1]]  # of the chunks that are still going
        alpha = maths.times(move(maths, back, before, fresh), emitted, out=emitted)
        scales[step] = total = maths.total(alpha)
        maths.over(alpha, total, out=alpha)
        turns.append((step, before, alpha, fresh))
    maths.check(table)

    expected = np.zeros(transitions.shape)
    kept = [table.copy(), np.full(table.shape, maths.one)] if keep else []
    leaving = leaving[..., : alpha.shape[-1]]
    beta = maths.over(leaving, maths.total(maths.times(alpha, leaving)))
    for step, before, alpha, fresh in reversed(turns):
        going = alpha[..., : beta.shape[-1]]  # where a chunk ends, β is 1
        if keep:
            kept[1][step][..., : beta.shape[-1]] = beta
        maths.times(going, beta, out=going)  # which makes α into γ
        after = maths.ratio(alpha, maths.through(back, before))
        beta = maths.through(ahead, after)
        if len(fresh):  # no transition leads into the start of a sequence
            after[..., fresh], beta[..., fresh] = maths.zero, maths.one
        counts = None if chunks.counts is None else chunks.counts[step][0]
        expected += maths.transition_counts(before, ahead, after, counts)

    log_evidence += chunks.unpack(maths.to_logs(scales), log_density[..., :1, :])[..., 0, :]
    responsibilities = chunks.unpack(maths.plain(table), log_density)
    cache["work"] = work
    kept = [chunks.unpack(maths.plain(each), np.empty(log_density.shape)) for each in kept]
    return Passes(responsibilities, log_evidence, expected, kept)


def move(maths: LinearSpace, matrix: Array, vectors: Array, fresh: Array) -> Array:
    """Across one transition; or, in the `fresh` chunks, to a new sequence, which tells nothing."""
    moved = maths.through(matrix, vectors)
    if len(fresh):
        moved[..., fresh] = maths.total(vectors[..., fresh])
    return moved


def transfers(maths: LinearSpace, ahead: Array, table: Array, fresh: list[Array]) -> Array:
    """What each chunk does to the vector that enters it, up to a factor: … × from × to × C."""
    size, *_, k, chunks = table.shape
    back = ahead.swapaxes(-1, -2)[..., None, :, :]
    transfer = np.where(np.eye(k), maths.one, maths.zero)[..., None].repeat(chunks, 2)
    for step in range(size):
        transfer = move(maths, back, transfer, fresh[step])
        maths.times(transfer, table[step, ..., None, :, :], out=transfer)
        transfer = maths.rescaled(transfer, (-3, -2)) if step % 3 == 2 else transfer
    return maths.rescaled(transfer, (-3, -2))


def entering_each(maths: LinearSpace, transfer: Array) -> Array:
    """The vector that enters each chunk (… × K × C), from transfer matrices (… × from × to × C).

    Chunks are merged in pairs, which halves the problem, until one is left.
    """
    *shape, _, chunks = transfer.shape
    if chunks == 1:
        return maths.rescaled(np.full((*shape, 1), maths.one))
    firsts, seconds = transfer[..., : chunks - 1 : 2], transfer[..., 1::2]
    merged = maths.total(maths.times(firsts[..., None, :], seconds[..., None, :, :, :]), -3)
    merged = maths.rescaled(merged[..., 0, :, :], (-3, -2))
    if chunks % 2:
        merged = np.concatenate([merged, transfer[..., -1:]], -1)
    entering = np.empty((*shape, chunks))
    entering[..., ::2] = entering_each(maths, merged)
    passed = maths.total(maths.times(entering[..., None, : chunks - 1 : 2], firsts), -3)
    entering[..., 1::2] = maths.rescaled(passed[..., 0, :, :])
    return entering
