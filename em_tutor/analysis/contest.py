"""The search behind `choose_k`: each K's most promising starts go on only while they could win.

1. Every start takes a few steps, on a sample if the data are large, and a few of them are kept.
2. Those finalists go on, on all the data, for as long as their gains could make them the best.
3. A run that reaches its end is recorded as plain EM.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from em_tutor.analysis.finishing import Continuation, affordable, from_its_start
from em_tutor.analysis.rare_groups import can_be_searched, rare_group
from em_tutor.analysis.restarts import Restarts, guesses, split_options
from em_tutor.analysis.screening import (
    LAST_ROUND,
    ROUNDS,
    Trial,
    is_small,
    sample_of,
    screened,
)
from em_tutor.core.floats import no_float_warnings
from em_tutor.data import Data
from em_tutor.engine.fit import fit_or_stop
from em_tutor.engine.problem import Problem
from em_tutor.engine.rules import Plain
from em_tutor.engine.trace import Trace
from em_tutor.language import N_, tr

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
        self.price = self.start.free_parameters(problem.held) * math.log(problem.rows.size)
        self.gain, self.speeds, self.leads = math.inf, list[float](), False
        self.recorded: Trace | None = None
        self.advance(0)

    def go_on(self) -> None:
        before, passes = self.run.last.objective, sum(self.run.passes)
        self.advance(max(ROUND, passes / 2))
        self.gain = self.run.last.objective - before
        self.speeds.append(self.gain / max(sum(self.run.passes) - passes, 1))

    def could_reach(self, bic: float) -> bool:
        """A run that is gathering speed is leaving a plateau, and could reach anything."""
        gathering = len(self.speeds) > 1 and self.speeds[-1] > 2 * self.speeds[-2]
        return gathering or self.bic - 2 * HOPE * self.gain <= bic

    @property
    def is_cheap(self) -> bool:
        """Whether it has cost so little that it may as well go on, to show its K fairly."""
        return sum(self.run.passes) < affordable(LOSERS_WORK, self.start, self.run.rows)

    @property
    def failed(self) -> bool:
        if self.recorded is not None:
            return not self.recorded.verdict.usable
        broke = self.ended and self.run.settled_at is None and len(self.run.models) <= self.run.cap
        return broke or not math.isfinite(self.run.last.log_likelihood)

    @property
    def bic(self) -> float:
        return math.inf if self.failed else self.price - 2 * self.run.last.log_likelihood

    @property
    def is_to_be_judged(self) -> bool:
        """The verdict on a long crawl takes trial runs that are longer still."""
        return self.ended and (self.leads or sum(self.run.passes) < CRAWL)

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
        steps = affordable(WINNERS_WORK if self.leads else LOSERS_WORK, self.start, problem.rows)
        return from_its_start(self.start, last, self.data, steps, self.options)


class Contest:
    def __init__(
        self, family: Any, data: Data, ks: list[int], starts: int, seed: int, options: dict
    ) -> None:
        self.family, self.given, self.ks, self.starts, self.seed = family, data, ks, starts, seed
        self.for_fit, self.for_guess = split_options(options, family)
        self.rule = self.for_fit.get("rule") or Plain()
        self.finalists: list[Finalist] = []
        self.reserves: dict[int, Iterator[Finalist]] = {}
        # This sees all the data, so that an error names the user's own rows.
        start = next(guesses(family, data, ks[0], starts, seed, self.for_guess))
        self.first = fit_or_stop(start, data, **self.for_fit, iterations=0)
        self.data = self.first.data
        self.sample, self.larger = (sample_of(self.data, start, ks[-1], times) for times in (1, 10))
        self._guesses(ks[-1], 1)  # so that a K that is too large is refused at once

    def _problem(self, model: Any, data: Data) -> Problem:
        return Problem(model.arrange(data), model.holding(self.first.hold), self.first.penalty)

    def _guesses(self, k: int, starts: int) -> list[Any]:
        """From the sample, unless it lacks the variety, or some of the symbols."""
        options = {n: value for n, value in self.for_guess.items() if k in self.ks or n != "names"}
        facts, like, found = (k, starts, self.seed, options), self.first.model, []
        if self.sample is not self.data:
            with suppress(ValueError):
                found = list(guesses(self.family, self.sample, *facts))
        if not found or found[0].emission.layout != like.emission.layout:
            found, self.sample = list(guesses(self.family, self.given, *facts)), self.data
        return [start.altered(training=like.training) for start in found]

    @no_float_warnings
    def enter(self, k: int) -> None:
        starts = [self.first.model] if k == 1 else self._guesses(k, self.starts)
        leaders, self.reserves[k] = self._screened(starts)
        if k > 1 and self.sample is not self.data and can_be_searched(starts[0]):
            leaders += self._with_a_rare_group(starts[0])
        self.finalists += leaders

    def _screened(self, starts: list[Any]) -> tuple[list[Finalist], Iterator[Finalist]]:
        """The most promising, and those to fall back on."""
        k = starts[0].k
        whole, others = self._problem(starts[0], self.data), list[Trial]()
        leaders = [Trial(start, start) for start in starts]
        last_resort, sampled = Trial(starts[0], starts[0]), self.sample is not self.data and k > 1
        if len(starts) > 1:
            problem = self._problem(starts[0], self.sample)
            leaders, others = screened(leaders, problem, self.rule, ROUNDS)
        if sampled and self.larger is not self.data:
            problem = self._problem(starts[0], self.larger)
            leaders = [trial.for_more_rows(problem) for trial in leaders]
            leaders, _ = screened(leaders, problem, self.rule, [LAST_ROUND])

        def finalist(trial: Trial) -> Finalist:
            trial = trial.for_more_rows(whole) if sampled else trial
            return Finalist(trial, whole, self.data, self.for_fit)

        return [*map(finalist, leaders)], map(finalist, [*others, last_resort])

    def _with_a_rare_group(self, like: Any) -> Iterator[Finalist]:
        """It builds on the best with one component fewer, whether or not that K was asked for."""
        whole, smaller = self._problem(like, self.data), self._standing(k := like.k - 1)
        if k not in self.ks:
            with suppress(ValueError):  # the family, or the known labels, may need more components
                smaller, _ = self._screened(self._guesses(k, self.starts if k > 1 else 1))
        best = min(smaller, key=lambda each: each.bic, default=None)
        if best and not best.failed and (start := rare_group(best.run.last.model, like, whole)):
            yield Finalist(Trial(start, start), whole, self.data, self.for_fit)

    def results(self) -> dict[int, Restarts]:
        """Once none that is left could catch up."""
        while True:
            for k in self.ks:
                while not self._standing(k) and (reserve := next(self.reserves[k], None)):
                    self.finalists.append(reserve)
            standing = [each for k in self.ks for each in self._standing(k)]
            sound = (e for e in standing if not is_small(e.start, e.run.last.expected.totals))
            best = min((each.bic for each in sound), default=math.inf)
            firsts = [min(own, key=lambda e: e.bic) for k in self.ks if (own := self._standing(k))]
            going = (each for each in standing if not each.ended)
            hopeful = [e for e in going if e.could_reach(best) or (e in firsts and e.is_cheap)]
            if not hopeful:
                break
            min(hopeful, key=lambda each: sum(each.run.passes)).go_on()
        for each in standing:
            each.leads |= each.bic <= best
        return {k: self._restarts(k) for k in self.ks}

    def _standing(self, k: int) -> list[Finalist]:
        return [each for each in self.finalists if each.k == k and not each.failed]

    def _restarts(self, k: int) -> Restarts:
        shown = self._standing(k) or [each for each in self.finalists if each.k == k][-1:]
        runs = tuple(each.trace() for each in shown)
        return Restarts(runs, screened=self.starts if k > 1 else 0)

    def has_finished(self, best: Trace) -> bool:
        """Whether the chosen run is at its end. If not it is taken there, and may then lose."""
        (own,) = (each for each in self.finalists if each.recorded is best)
        if not (judged := own.is_to_be_judged):
            own.recorded, own.leads = None, True
            own.advance(math.inf)
        return judged
