"""One of `choose_k`'s runs on all the data: how far it is taken, and how it is recorded."""

import math
from dataclasses import replace
from typing import Any

from em_tutor.analysis.finishing import Continuation, affordable, from_its_start
from em_tutor.analysis.screening import Trial, gain_over_sample, is_small
from em_tutor.data import Data
from em_tutor.engine.fit import fit_or_stop
from em_tutor.engine.problem import Problem
from em_tutor.engine.trace import Trace
from em_tutor.language import N_, tr

SAME = 1e-7  # in BIC, for each row
CRAWL = 100  # passes
ROUND = 6  # passes over the data, at least
HOPE = 8  # a run goes on if this many more rounds like its last would make it the best
WINNERS_WORK, LOSERS_WORK = 4e6, 2e5  # for running plain EM again, from the very start
CUT_SHORT = N_(
    "choose_k did not take this run to its end, since it was gaining too slowly to catch up. The "
    "trace holds only where it had got to. To go on, fit again from trace.model."
)


class Finalist(Continuation):
    def __init__(self, trial: Trial, problem: Problem, data: Data, options: dict[str, Any]) -> None:
        super().__init__(trial.model, problem, data, options.get("rule"))
        self.start, self.k, self.data, self.options = trial.start, trial.start.k, data, options
        parameters, n = self.start.free_parameters(problem.held), problem.rows.size
        self.price, times = parameters * math.log(n), n / (trial.size or n)
        # What a round gains, which until the first is foreseen from the trial.
        self.gain = ROUND * trial.gain * times + gain_over_sample(parameters, times)
        self.speeds = list[float]()
        self.first = self.leads = False  # at its own K, and at every K
        self.recorded: Trace | None = None
        self.advance(0)

    @property
    def passes(self) -> int:
        return sum(self.run.passes)

    @property
    def small(self) -> bool:
        return is_small(self.start, self.run.last.expected.totals)

    def go_on(self) -> None:
        before, passes = self.run.last.objective, self.passes
        self.advance(max(ROUND, passes / 2))
        self.gain = self.run.last.objective - before
        self.speeds.append(self.gain / max(self.passes - passes, 1))

    def could_reach(self, bic: float) -> bool:
        """A run that is gathering speed is leaving a plateau, and could reach anything."""
        gathering = len(self.speeds) > 1 and self.speeds[-1] > 2 * self.speeds[-2]
        return gathering or self.bic - 2 * HOPE * self.gain <= bic

    @property
    def failed(self) -> bool:
        if self.recorded is not None:
            return not self.recorded.verdict.usable
        broke = self.ended and self.run.settled_at is None and len(self.run.models) <= self.run.cap
        return broke or not math.isfinite(self.run.last.log_likelihood)

    @property
    def bic(self) -> float:
        return math.inf if self.failed else self.price - 2 * self.run.last.log_likelihood

    def repeats(self, other: "Finalist") -> bool:
        """Whether it has ended just where the first at its K has, and so adds nothing."""
        same = abs(self.bic - other.bic) < SAME * self.run.rows.size
        return other.first and other.ended and self.ended and same and not self.first

    @property
    def is_to_be_judged(self) -> bool:
        """The verdict on a long crawl takes trial runs that are longer still."""
        return self.ended and (self.leads or self.passes < CRAWL)

    def trace(self) -> Trace:
        if self.recorded is None:
            self.recorded = self._record()
        return self.recorded

    def _record(self) -> Trace:
        last, problem = self.run.last, self.run.problem
        if self.failed:
            return fit_or_stop(self.run.start, self.data, **self.options)
        if not self.is_to_be_judged:  # its last E-step has paid for one more M-step
            following = problem.maximise(last.model, last.expected)
            sound = not self.run.degenerate(last._replace(model=following))
            model = following if sound else last.model
            trace = fit_or_stop(model, self.data, **self.options, iterations=0)
            if trace.verdict.kind != "unfinished":
                return trace
            return replace(trace, verdict=replace(trace.verdict, text=tr(CUT_SHORT)))
        work = WINNERS_WORK if self.leads else LOSERS_WORK * self.first
        steps = affordable(work, self.start, problem.rows)
        return from_its_start(self.start, self.run, self.data, steps, self.options)
