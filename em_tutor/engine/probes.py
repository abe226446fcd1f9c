"""Trial runs that tell a maximum from a ridge or a saddle."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from em_tutor.engine.climb import Climb
from em_tutor.engine.rules import Plain
from em_tutor.frozen import Array
from em_tutor.models.matrices import limits_allowed
from em_tutor.models.model import Assign, Model
from em_tutor.models.rows import Rows

TWINS = 0.02  # the most that the log of the ratio of their densities may vary, as a deviation
MOST_ROWS_COMPARED = 20_000
TRIAL_STEPS = 1000


def trial(climb: Climb, assign: Assign, steps: int = TRIAL_STEPS) -> Climb:
    """EM from where the altered responsibilities lead, until it does better or gives up."""
    model = climb.last.model
    loosened = model.switch.loosened().arrays
    model = model.with_arrays({n: a for n, a in loosened.items() if n not in climb.problem.held})
    start = climb.problem.maximise(model, model.expect(climb.rows, assign))
    attempt = Climb(start, climb.problem, Plain())
    for t in attempt:
        if t == steps or attempt.settled_at is not None or beats(attempt, climb):
            break
    return attempt


def beats(attempt: Climb, climb: Climb) -> bool:
    return attempt.objectives[-1] > climb.objectives[-1] + climb.slack


@limits_allowed
def twins(model: Model, rows: Rows) -> list[tuple[int, int]]:
    """Pairs of components whose densities keep one ratio on all the rows that they share."""
    rows = comparable(rows)
    counted, log_density = rows.weigh(model.shares(rows)), model.emission.log_density(rows)
    pairs = []
    for j, k in combinations(range(model.k), 2):
        both = counted[j] + counted[k]
        ratios = Rows((log_density[j] - log_density[k])[None], frequencies=both).occurring()
        if len(ratios) and ratios.spread[0] < TWINS:
            pairs.append((j, k))
    return pairs


def partings(model: Model, rows: Rows, pair: tuple[int, int]) -> Iterator[Assign]:
    """Ways to pull twins apart: one end of their rows from the other, or middle from outskirts."""
    rows = comparable(rows)
    counts = rows.weigh(model.shares(rows)[list(pair)].sum(axis=0))
    theirs = Rows(rows.points, frequencies=counts)
    centre, unit = theirs.centre[:, None], np.where(theirs.spread > 0, theirs.spread, 1)[:, None]
    scores = (theirs.x - centre) / unit
    axes = np.linalg.eigh(theirs.weigh(scores) @ scores.T)[1].T

    def parting(axis: Array, strength: float, outskirts: bool = False) -> Assign:
        def assign(responsibilities: Array, block: Rows) -> Array:
            along = axis @ ((block.points - centre) / unit)
            side = np.abs(along) > 1 if outskirts else along > 0
            first = 0.5 + strength * (side - 0.5)
            both = responsibilities[list(pair)].sum(axis=0)
            responsibilities[list(pair)] = first * both, (1 - first) * both
            return responsibilities

        return assign

    yield parting(axes[-1], 0.9)
    yield parting(axes[-1], 0.9, outskirts=True)
    yield parting(axes[-1], 0.2)
    for axis in axes[-3:-1]:
        yield parting(axis, 0.9)


def nudge(unpin: bool) -> Assign:
    """A small random change to every responsibility; with `unpin`, also to those that are 0."""
    random = np.random.default_rng(0)

    def assign(responsibilities: Array, block: Rows) -> Array:
        noise = random.uniform(size=responsibilities.shape)
        nudged = responsibilities * (1 + 0.05 * noise) + unpin * 1e-3 * noise
        return nudged / nudged.sum(axis=0)

    return assign


def comparable(rows: Rows) -> Rows:
    """Enough of the rows to compare responsibilities on."""
    if len(rows) <= MOST_ROWS_COMPARED or rows.lengths is not None:
        return rows
    return rows[np.random.default_rng(0).choice(len(rows), MOST_ROWS_COMPARED, replace=False)]
