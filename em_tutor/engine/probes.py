"""Trial runs that tell a maximum from a ridge or a saddle."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from em_tutor.engine.climb import Climb
from em_tutor.frozen import Array
from em_tutor.models.matrices import share
from em_tutor.models.model import Assign, Model
from em_tutor.models.rows import Rows

TWINS = 1e-4  # components are twins if the data explain less than this of how they share rows
MOST_ROWS_COMPARED = 20_000
TRIAL_STEPS = 1000


def trial(climb: Climb, assign: Assign, steps: int = TRIAL_STEPS) -> Climb:
    """EM from where the altered responsibilities lead, until it does better or gives up."""
    model = climb.last.model
    start = model.maximise(model.expect(climb.rows, assign), climb.held)
    attempt = Climb(start, climb.rows, climb.rule, climb.held)
    for t in attempt:
        if t == steps or attempt.settled_at is not None or beats(attempt, climb):
            break
    return attempt


def beats(attempt: Climb, climb: Climb) -> bool:
    return attempt.objectives[-1] > climb.objectives[-1] + climb.slack


def twins(model: Model, rows: Rows) -> Iterator[tuple[int, int]]:
    """Pairs of components that split every row in the same proportion."""
    rows = comparable(rows)
    responsibilities = rows.weigh(model.infer(rows)[0])
    for j, k in combinations(range(model.k), 2):
        both = responsibilities[j] + responsibilities[k]
        usual = share(responsibilities[j].sum(), both.sum())
        varying = share((responsibilities[j] - usual * both) ** 2, both).sum()
        if varying < TWINS * usual * (1 - usual) * both.sum():
            yield j, k


def partings(model: Model, rows: Rows, pair: tuple[int, int]) -> Iterator[Assign]:
    """Ways to pull twins apart: one end of their rows from the other, or middle from outskirts."""
    rows = comparable(rows)
    counts = rows.weigh(model.infer(rows)[0][list(pair)].sum(axis=0))
    theirs = Rows(_points(rows), frequencies=counts)
    centre, unit = theirs.centre[:, None], np.where(theirs.spread > 0, theirs.spread, 1)[:, None]
    scores = (theirs.x - centre) / unit
    axes = np.linalg.eigh(theirs.weigh(scores) @ scores.T)[1].T

    def parting(axis: Array, strength: float, outskirts: bool = False) -> Assign:
        def assign(responsibilities: Array, block: Rows) -> Array:
            along = axis @ ((_points(block) - centre) / unit)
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


def _points(rows: Rows) -> Array:
    return rows.x if rows.tosses is None else rows.x / rows.tosses


def comparable(rows: Rows) -> Rows:
    """Enough of the rows to compare responsibilities on."""
    if len(rows) <= MOST_ROWS_COMPARED:
        return rows
    return rows[np.random.default_rng(0).choice(len(rows), MOST_ROWS_COMPARED, replace=False)]
