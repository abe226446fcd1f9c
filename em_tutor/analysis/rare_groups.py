"""Starts for data with a group too rare to show in a sample."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from em_tutor.core.floats import no_float_warnings
from em_tutor.core.frozen import Array
from em_tutor.core.protocol import REFUSALS
from em_tutor.data.rows import Rows
from em_tutor.engine.problem import Problem
from em_tutor.models.kernels.matrices import fraction_of
from em_tutor.models.mixtures import starts
from em_tutor.models.mixtures.gaussians import Gaussians
from em_tutor.models.mixtures.mixture_model import MixtureModel
from em_tutor.models.mixtures.weights import Weights, mixes_table_rows

WORST = 200  # rows
RARE = 0.02  # a share of the rows
OTHERS = 300
STEPS = 6


def can_be_searched(model: MixtureModel) -> bool:
    return mixes_table_rows(model) or isinstance(model.emission, Gaussians)


@no_float_warnings
def with_a_rare_group(
    smaller: MixtureModel, like: MixtureModel, problem: Problem
) -> list[MixtureModel]:
    """Starts that are `smaller` with one more component, as `like` has.

    A gate or a chain stays as in `like`: the group is looked for as if the weights were fixed.
    """
    if not isinstance(like.switch, Weights):
        shares = problem.rows.total(smaller.responsibilities_of(problem.rows)) / problem.rows.size
        held = {name: value for name, value in problem.held.items() if name in like.emission.arrays}
        found = with_a_rare_group(
            smaller.with_parts(Weights(shares), smaller.emission),
            like.with_parts(Weights(np.full(like.k, 1 / like.k)), like.emission),
            Problem(problem.rows[:], held, None),
        )
        return [like.with_parts(like.switch, each.emission) for each in found]
    gamma, logs = smaller.infer(problem.rows)
    each = _on_the_worst(smaller, like, problem, logs), _by_a_split(smaller, like, problem, gamma)
    return [start for start in each if start]


def _on_the_worst(
    smaller: MixtureModel, like: MixtureModel, problem: Problem, logs: Array
) -> MixtureModel | None:
    """The new component takes the very worst rows, or one of a few clusters among the worst."""
    worst = np.argpartition(logs, WORST)[:WORST]
    some = _standing_for(problem.rows, worst[logs[worst].argsort()])
    members = [np.arange(len(some)) < size for size in (10, 30)]
    for size in 60, WORST:
        members += _clusters(some, np.arange(len(some)) < size, 4)
    old_gamma, old_logs = smaller.infer(some)
    if (models := _taking(members, old_gamma, like, replace(problem, rows=some))) is None:
        return None
    # What those rows gain, less the share of all the others' probability that pays for it.
    gamma, logs = models.infer(some)
    gains = (logs - old_logs)[:, :WORST] @ some.counts[:WORST]
    gains = np.nan_to_num(gains - some.total(gamma[:, -1]), nan=-np.inf)
    price = (like.free_parameters() - smaller.free_parameters()) * np.log(some.size) / 2
    if gains.max() > price / 2:
        return like.with_arrays(models.pick(int(gains.argmax())).arrays)
    return None


def _by_a_split(
    smaller: MixtureModel, like: MixtureModel, problem: Problem, gamma: Array
) -> MixtureModel | None:
    """If `smaller` has a rare group already, it may have merged two others to make room."""
    if not (rare := problem.rows.total(gamma) < min(WORST, RARE * problem.rows.size)).any():
        return None
    some = _standing_for(problem.rows, np.flatnonzero(gamma[rare].sum(axis=0) > 0.01))
    old_gamma = smaller.infer(some)[0]
    likeliest = old_gamma.argmax(axis=0)
    halves = [half for k in np.flatnonzero(~rare) for half in _halves(some, likeliest == k)]
    if (models := _taking(halves, old_gamma, like, replace(problem, rows=some))) is None:
        return None
    heights = np.nan_to_num(some.total(models.infer(some)[1]), nan=-np.inf)
    return like.with_arrays(models.pick(int(heights.argmax())).arrays)


def _standing_for(rows: Rows, first: Array) -> Rows:
    """These rows, and then a few others that are counted as often as all the rest."""
    others = np.setdiff1d(np.random.default_rng(0).choice(len(rows), OTHERS), first)
    own, counts = rows.counts[first], rows.counts[others]
    counts = counts * fraction_of(rows.size - own.sum(), counts.sum())
    return replace(rows[np.append(first, others)], frequencies=np.append(own, counts))


def _halves(rows: Rows, among: Array) -> list[Array]:
    """By all the columns, where noise can win; and by the one with the least kurtosis."""
    own = Rows(rows.points[:, among], frequencies=rows.counts[among])
    squares = own.where_seen(own.x - own.centre[:, None]) ** 2
    kurtosis = np.nan_to_num(own.total(squares**2) / own.total(squares) ** 2, nan=np.inf)
    alone = Rows(rows.points[[kurtosis.argmin()]], frequencies=rows.frequencies)
    return _clusters(rows, among, 2)[1:] + _clusters(alone, among, 2)[1:]


def _clusters(rows: Rows, among: Array, k: int) -> list[Array]:
    """The members of each, by k-means among some rows; unless they are too few."""
    nearest = np.full(len(rows), -1)
    with suppress(*REFUSALS):
        points, counts = rows.points[:, among], rows.counts[among]
        nearest[among] = starts.groups(points, counts, k, 0, "k-means++")[1]
    return [nearest == j for j in range(nearest.max() + 1)]


def _taking(
    members: list[Array], old_gamma: Array, like: MixtureModel, problem: Problem
) -> MixtureModel | None:
    """A stack of the sound fits that a few steps reach, once a new component has such members."""
    if not members:
        return None
    rows, new = problem.rows, np.array(members)[:, None]
    shares = np.concatenate([old_gamma * ~new, new], axis=1)
    models = like.stack([like] * len(new)).refit(rows, shares, problem.held)
    models = models.with_parts(models.switch, models.emission.for_screening())
    for _ in range(STEPS):
        models = models.maximise(expected := models.expect(rows), problem.held)
        sound = np.isfinite(expected.log_likelihood)
        for which in models.degenerate(expected, rows, problem.held).values():
            sound[which // like.k] = False
        if not sound.any():
            return None
        models = models if sound.all() else models.pick(sound)
    return models
