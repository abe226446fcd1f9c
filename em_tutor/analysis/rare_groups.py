"""A start for a group too rare to show in a sample: on the rows that fit worst without it."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from em_tutor.core.floats import no_float_warnings
from em_tutor.core.protocol import REFUSALS
from em_tutor.engine.problem import Problem
from em_tutor.models.mixtures import starts
from em_tutor.models.mixtures.gaussians import Gaussians
from em_tutor.models.mixtures.mixture_model import MixtureModel
from em_tutor.models.mixtures.weights import Weights, mixes_table_rows

WORST = 200  # rows
OTHERS = 300
STEPS = 6


def can_be_searched(model: MixtureModel) -> bool:
    return mixes_table_rows(model) or isinstance(model.emission, Gaussians)


@no_float_warnings
def rare_group(smaller: MixtureModel, like: MixtureModel, problem: Problem) -> MixtureModel | None:
    """`smaller` with one more component, as `like` has; unless its worst rows hold no group.

    A gate or a chain stays as in `like`: the group is looked for as if the weights were fixed.
    """
    if isinstance(like.switch, Weights):
        return _with_fixed_weights(smaller, like, problem)
    shares = problem.rows.total(smaller.responsibilities_of(problem.rows)) / problem.rows.size
    held = {name: value for name, value in problem.held.items() if name in like.emission.arrays}
    found = _with_fixed_weights(
        smaller.with_parts(Weights(shares), smaller.emission),
        like.with_parts(Weights(np.full(like.k, 1 / like.k)), like.emission),
        Problem(problem.rows[:], held, None),
    )
    return found and like.with_parts(like.switch, found.emission)


def _with_fixed_weights(
    smaller: MixtureModel, like: MixtureModel, problem: Problem
) -> MixtureModel | None:
    """It is tried on the worst rows and on a few others that stand for the rest."""
    rows, random = problem.rows, np.random.default_rng(0)
    logs = smaller.infer(rows)[1]
    worst = np.argpartition(logs, WORST)[:WORST]
    worst = worst[logs[worst].argsort()]
    others = np.setdiff1d(random.choice(len(rows), OTHERS), worst)
    some, counts = rows[np.append(worst, others)], rows.counts
    share = (rows.size - counts[worst].sum()) / counts[others].sum()
    some = replace(some, frequencies=np.append(counts[worst], share * counts[others]))
    old, logs = smaller.infer(some)

    # The new component takes the very worst rows, or one of a few clusters among the worst.
    members = [np.arange(WORST) < size for size in (10, 30)]
    for size in 60, WORST:
        with suppress(*REFUSALS):
            nearest = starts.groups(some.points[:, :size], counts[worst[:size]], 4, 0, "k-means++")[
                1
            ]
            members += [np.append(nearest == k, np.zeros(WORST - size, bool)) for k in range(4)]
    new = np.pad(members, [(0, 0), (0, len(others))])[:, None]
    shares = np.concatenate([old * ~new, new], axis=1)
    models = like.stack([like] * len(new)).refit(some, shares, problem.held)
    models = models.with_parts(models.switch, models.emission.for_screening())
    for _ in range(STEPS):
        models = models.maximise(expected := models.expect(some), problem.held)
        sound = np.isfinite(expected.log_likelihood)
        for which in models.degenerate(expected, some, problem.held).values():
            sound[which // like.k] = False
        if not sound.any():
            return None
        models, taken = models if sound.all() else models.pick(sound), expected.totals[sound, -1]

    # What those rows gain, less the share of all the others' probability that pays for it.
    gains = (models.infer(some)[1] - logs)[:, :WORST] @ counts[worst] - taken
    gains = np.nan_to_num(gains, nan=-np.inf)
    price = (like.free_parameters() - smaller.free_parameters()) * np.log(rows.size) / 2
    return (
        like.with_arrays(models.pick(int(gains.argmax())).arrays)
        if gains.max() > price / 2
        else None
    )
