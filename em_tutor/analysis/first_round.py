"""The first half of the starts at one K, and how much they leave for the other half to find.

Where the groups are plain, k-means finds them at once, and more starts only cost time. A run that
will win late is on a plateau, as between lines that cross, and there the components overlap.
"""

import math

from em_tutor.analysis.screening import ROUNDS, Trial, gain_over_sample, screened, tried
from em_tutor.data.rows import Rows
from em_tutor.engine.problem import Problem
from em_tutor.engine.rules import Plain
from em_tutor.models.kernels.matrices import fraction_of
from em_tutor.models.mixtures.mixture_model import MixtureModel

OVERLAP = 0.08  # the share of a component's rows that go to others; between two 4σ away, 0.07
SAME_HEIGHT = 1e-3  # in the objective, for each row
HOPE = 10  # steps
FAR = 0.5  # in BIC, for each row
SPARE_WORK = 7e5  # rows × parameters × further starts; the K that leads has four times as much
OVERHEAD = 1e5  # that a start costs, however few its rows


class FirstRound:
    def __init__(
        self, starts: list[MixtureModel], problem: Problem, rule: Plain, larger: Rows, n: float
    ) -> None:
        """`problem` may hold a sample of the n rows. The leader is judged on a `larger` one."""
        self.problem, self.rule, self.n, size = problem, rule, n, problem.rows.size
        self.start, self.starts, self.trials = starts[0], len(starts), tried(starts, problem, rule)
        self.parameters = self.start.free_parameters(problem.held)
        self.leader = max(self.trials, key=lambda t: (not t.failed, not t.small, t.objective))
        self.bic, self.overlap = math.inf, 1.0
        if not self.leader.failed:
            gamma, logs = self.leader.model.infer(larger)
            self.overlap = 1 - fraction_of(larger.total(gamma**2), larger.total(gamma)).min()
            height = float(larger.total(logs)) * n / larger.size
            height += gain_over_sample(self.parameters, n / size)
            self.bic = self.parameters * math.log(n) - 2 * height
        elif size < self.start.k * self.start.emission.minimum_rows:
            self.overlap = 0  # the rows are too few for other starts to fare better

    def far_behind(self, bic: float) -> bool:
        """And so it would stay, though each run went on gaining as much for some steps more."""
        hopes = (t.objective + HOPE * t.gain for t in self.trials if not t.failed)
        rise = 0 if self.leader.failed else max(hopes) - self.leader.objective
        return self.bic > bic + (FAR + 2 * rise / self.problem.rows.size) * self.n

    def is_enough(self, best: float) -> bool:
        """Its groups are plain; and a second start found them too, or this K cannot be the best."""
        height, room = self.leader.objective, SAME_HEIGHT * self.problem.rows.size
        replicated = sum(t.repeats for t in self.trials if abs(t.objective - height) < room) > 1
        return self.overlap < OVERLAP and (replicated or self.far_behind(best))

    def further_starts(self, left: int, best: float) -> int:
        """Even if it is enough, those that cost little: plain groups may hide lines that cross."""
        spare = SPARE_WORK * (1 if self.bic > best else 4)
        cheap = spare // (OVERHEAD + len(self.problem.rows) * self.parameters)
        return min(left, int(cheap)) if self.is_enough(best) else left

    def completed(self, starts: list[MixtureModel], best: float) -> tuple[list[Trial], list[Trial]]:
        """The leaders and the others, once these further starts have had their turn."""
        trials, others, rounds = self.trials, list[Trial](), [*ROUNDS]
        self.starts += len(starts)
        if self.is_enough(best):
            kept = 1 if self.far_behind(best) else 2
            trials, others = screened(trials, self.problem, self.rule, [(0, kept)])
            rounds = [*ROUNDS, (0, kept)] if starts else []
        trials = trials + tried(starts, self.problem, self.rule)
        leaders, rest = screened(trials, self.problem, self.rule, rounds)
        return leaders, rest + others
