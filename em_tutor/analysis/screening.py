"""Short runs from many starts, to find the few that are worth going on with."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress, islice

import numpy as np

from em_tutor.core.floats import no_float_warnings
from em_tutor.core.frozen import Array
from em_tutor.core.protocol import REFUSALS
from em_tutor.data.rows import Rows
from em_tutor.engine.accelerated import Accelerated
from em_tutor.engine.problem import Problem
from em_tutor.engine.rules import Plain
from em_tutor.engine.verdicts.trials import off_the_boundary
from em_tutor.models.mixtures.chain import Chain
from em_tutor.models.mixtures.mixture_model import MixtureModel
from em_tutor.models.mixtures.weights import mixes_table_rows

FIRST_STEPS = 4
ROUNDS = (0, 10), (6, 5), (12, 2)  # the further steps in each, and how many runs then go on
LAST_ROUND = 12, 1  # on a larger sample
STACKED = 20  # starts that step as one model
MOST_CELLS = 30_000  # states × positions of chains in a stack, which is not cut into blocks
STILL = 1e-6  # a gain for each row, at which a run's rank is plain
ALIKE = 0.01  # the root mean square by which two fits of one optimum differ in log P(row)


@dataclass(eq=False)
class Trial:
    start: MixtureModel
    model: MixtureModel  # where it has got to
    objective: float = -np.inf  # a step before that; −∞ if the run collapses, empties or breaks
    small: bool = False  # it has a component on so few rows that its height may be spurious
    still: bool = False  # so it takes no more steps
    repeats: int = 1  # how many of the starts it stands for
    gain: float = np.inf  # in its last step
    size: float = 0  # of the data on which that was taken

    @property
    def failed(self) -> bool:
        return self.objective == -np.inf

    def record(
        self, arrays: dict[str, Array], objective: float, gain: float, totals: Array, rows: Rows
    ) -> None:
        self.model, self.gain, self.size = self.start.with_arrays(arrays), gain, rows.size
        self.still = not gain > STILL * rows.size
        self.objective = objective if np.isfinite(objective) else -np.inf
        self.small = is_small(self.model, totals)

    def for_more_rows(self, problem: Problem) -> "Trial":
        """A sample can take a chance to 0 that other rows need, and misjudge a small group."""
        model = self.model.with_arrays(off_the_boundary(self.model))
        model = model.keeping(self.start, problem.held)
        return Trial(self.start, model, gain=np.inf if self.small else self.gain, size=self.size)


def gain_over_sample(parameters: int, times: float) -> float:
    """By how much a fit to all the rows is expected to beat, there, a fit to 1 in so many."""
    return parameters / 2 * (times - 1)


def is_small(model: MixtureModel, totals: Array) -> bool:
    return bool(model.k > 1 and totals.min() < model.emission.minimum_rows)


def tried(starts: list[MixtureModel], problem: Problem, rule: Plain) -> list[Trial]:
    """Each after its first steps. k-means takes many starts to one place: those count once."""
    alike: dict[bytes, list[MixtureModel]] = {}
    for start in starts:
        alike.setdefault(_in_order(start), []).append(start)
    trials = [Trial(same[0], same[0], repeats=len(same)) for same in alike.values()]
    _advance(trials, problem, rule, FIRST_STEPS)
    return trials


def screened(
    trials: list[Trial], problem: Problem, rule: Plain, rounds: Sequence[tuple[int, int]]
) -> tuple[list[Trial], list[Trial]]:
    """The leaders, and the others that have not broken down, the most promising first.

    Runs with a small component are ranked apart, so that they cannot crowd out the sound ones.
    None stops for trailing another K: it may be on a plateau, as between lines that cross.
    """
    others: list[Trial] = []
    for place, (steps, kept) in enumerate(rounds, start=1):
        _advance(trials, problem, rule, steps)
        ranked = sorted((t for t in trials if not t.failed), key=lambda t: -t.objective)
        sides = (_distinct([t for t in ranked if t.small == small], problem) for small in (0, 1))
        sides = (_unlike(side, problem) if place == len(rounds) else side for side in sides)
        trials = [trial for side in sides for trial in islice(side, kept)]
        others = [trial for trial in ranked if trial not in trials] + others
    return trials, others


def _in_order(model: MixtureModel) -> bytes:
    """Its parameters with the components sorted, and their weights or transitions to match."""
    components = np.hstack([a.reshape(model.k, -1) for a in model.emission.arrays.values()])
    order = sorted(range(model.k), key=lambda k: components[k].tobytes())
    switch = [a for a in model.switch.arrays.values() if a.any()]  # a gate of zeros has no order
    if all(set(a.shape) == {model.k} for a in switch):
        components, switch = components[order], [a[np.ix_(*[order] * a.ndim)] for a in switch]
    return b"".join(a.tobytes() for a in (components, *switch))


def _distinct(ranked: list[Trial], problem: Problem) -> Iterator[Trial]:
    """Without those that have come to the same height."""
    heights = [trial.objective for trial in ranked]
    return compress(ranked, -np.diff(heights, prepend=np.inf) > 1e-9 * problem.rows.size)


def _unlike(ranked: Iterable[Trial], problem: Problem) -> Iterator[Trial]:
    """Without those that are on their way to the same fit as a higher one."""
    rows, seen = problem.rows, list[Array]()
    for trial in ranked:
        logs = trial.model.infer(rows)[1]
        if all(rows.total((logs - other) ** 2) > ALIKE**2 * rows.size for other in seen):
            seen.append(logs)
            yield trial


def can_stack(model: MixtureModel, rows: Rows) -> bool:
    """Whether many such models can take their plain steps as one."""
    if isinstance(model.switch, Chain):
        return model.k * len(rows) <= MOST_CELLS and not model.emission.usual_length
    return mixes_table_rows(model)


@no_float_warnings
def _advance(trials: list[Trial], problem: Problem, rule: Plain, steps: int) -> None:
    moving = [trial for trial in trials if steps and not trial.still]
    plain = type(rule) in (Plain, Accelerated) and problem.penalty is None
    if moving and plain and can_stack(moving[0].model, problem.rows):
        for first in range(0, len(moving), STACKED):
            _advance_together(moving[first : first + STACKED], problem, steps)
    else:
        _advance_in_turn(moving, problem, rule, steps)


def _advance_in_turn(trials: list[Trial], problem: Problem, rule: Plain, steps: int) -> None:
    for trial in trials:
        model, before, trial.objective = trial.model, trial.objective, -np.inf
        with suppress(*REFUSALS):
            for t in range(1, steps + 1):
                step = rule.e_step(model, problem)
                model = problem.maximise(model, rule.for_m_step(model, step.expected, problem.rows))
                if model.degenerate(step.expected, problem.rows, problem.held):
                    break
                gain, totals = step.objective - before, step.expected.totals
                if t == steps or not gain > STILL * problem.rows.size:
                    trial.record(model.arrays, step.objective, gain, totals, problem.rows)
                    break
                before = step.objective


def _advance_together(trials: list[Trial], problem: Problem, steps: int) -> None:
    rows, like = problem.rows, trials[0].model
    models = like.stack([trial.model for trial in trials])
    models = models.with_parts(models.switch, models.emission.for_screening())
    running, before = np.arange(len(trials)), np.array([trial.objective for trial in trials])
    for t in range(1, steps + 1):
        now = (expected := models.expect(rows)).log_likelihood
        models = models.maximise(expected, problem.held)
        for which in models.degenerate(expected, rows, problem.held).values():
            now[which // like.k] = np.nan
        gains, before = now - before, now
        still = ~(gains > STILL * rows.size)
        for i in np.flatnonzero(still | (t == steps)):
            arrays = {name: array[i] for name, array in models.arrays.items()}
            trials[running[i]].record(arrays, now[i], gains[i], expected.totals[i], rows)
        if still.all():
            break
        if still.any():
            models, running, before = models.pick(~still), running[~still], now[~still]
