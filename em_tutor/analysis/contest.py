"""The search behind `choose_k`: each K's most promising starts go on only while they could win.

1. The starts take a few steps, on a sample if the data are large, and a few of them are kept.
2. Those finalists go on, on all the data, for as long as their gains could make them the best.
3. A run that reaches its end is recorded as plain EM.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations
from typing import Any

from em_tutor.analysis.finalist import LOSERS_WORK, Finalist
from em_tutor.analysis.finishing import affordable
from em_tutor.analysis.first_round import FAR, FirstRound
from em_tutor.analysis.pruning import without_one
from em_tutor.analysis.rare_groups import can_be_searched, with_a_rare_group
from em_tutor.analysis.restarts import Restarts, guesses, split_options
from em_tutor.analysis.samples import sample_of
from em_tutor.analysis.screening import LAST_ROUND, Trial, screened
from em_tutor.core.floats import no_float_warnings
from em_tutor.data import Data
from em_tutor.engine.fit import fit_or_stop
from em_tutor.engine.problem import Problem
from em_tutor.engine.rules import Plain
from em_tutor.engine.trace import Trace


class Contest:
    def __init__(
        self, family: Any, data: Data, ks: list[int], starts: int, seed: int, options: dict
    ) -> None:
        self.family, self.given, self.ks, self.starts, self.seed = family, data, ks, starts, seed
        self.for_fit, self.for_guess = split_options(options, family)
        self.rule = self.for_fit.get("rule") or Plain()
        self.rounds: dict[int, FirstRound] = {}
        self.finalists: list[Finalist] = []
        self.pruned: list[Finalist] = []
        self.reserves: dict[int, Iterator[Finalist]] = {}
        # This sees all the data, so that an error names the user's own rows.
        start = next(guesses(family, data, ks[0], starts, seed, self.for_guess))
        self.first = fit_or_stop(start, data, **self.for_fit, iterations=0)
        self.data = self.first.data
        self.sample, self.larger = (sample_of(self.data, start, ks[-1], times) for times in (1, 10))
        self._guesses(ks[-1], slice(1))  # so that a K that is too large is refused at once

    def _problem(self, model: Any, data: Data) -> Problem:
        return Problem(model.arrange(data), model.holding(self.first.hold), self.first.penalty)

    def _guesses(self, k: int, which: slice) -> list[Any]:
        """From the sample, unless it lacks the variety, or some of the symbols."""
        options = {n: value for n, value in self.for_guess.items() if k in self.ks or n != "names"}
        facts, like, found = (k, self.starts, self.seed, options, which), self.first.model, []
        if self.sample is not self.data:
            with suppress(ValueError):
                found = list(guesses(self.family, self.sample, *facts))
        if not found or found[0].emission.layout != like.emission.layout:
            found = list(guesses(self.family, self.given, *facts))
            self.sample = self.larger = self.data
        return [start.altered(training=like.training) for start in found]

    @no_float_warnings
    def begin(self, k: int) -> None:
        """Every K does, before any is entered: how far it trails the others decides its search."""
        if k > 1:
            starts = self._guesses(k, slice(0, None, 2))  # the methods take turns, k-means first
            problem, larger = self._problem(starts[0], self.sample), starts[0].arrange(self.larger)
            self.rounds[k] = FirstRound(starts, problem, self.rule, larger, self.data.size)

    @no_float_warnings
    def enter(self, k: int) -> None:
        leaders, self.reserves[k] = self._screened(k)
        if self._may_lack_a_rare_group(k):
            leaders += self._with_a_rare_group(self.rounds[k].start)
        self.finalists += leaders

    def _screened(self, k: int) -> tuple[list[Finalist], Iterator[Finalist]]:
        """The most promising, and those to fall back on."""
        if first := self.rounds.get(k):
            best = min(self.first.bic, *(self.rounds[j].bic for j in self.ks if j > 1))
            more = first.further_starts(self.starts // 2, best)
            starts = self._guesses(k, slice(1, 2 * more, 2)) if more else []
            start, (leaders, others) = first.start, first.completed(starts, best)
        else:
            start = self.first.model if k in self.ks else self._guesses(k, slice(1))[0]
            leaders, others = [Trial(start, start)], []
        whole, sampled = self._problem(start, self.data), self.sample is not self.data and k > 1
        if sampled and self.larger is not self.data:
            problem = self._problem(start, self.larger)
            leaders = [trial.for_more_rows(problem) for trial in leaders]
            leaders, _ = screened(leaders, problem, self.rule, [LAST_ROUND])

        def finalist(trial: Trial) -> Finalist:
            trial = trial.for_more_rows(whole) if sampled else trial
            return Finalist(trial, whole, self.data, self.for_fit)

        return [*map(finalist, leaders)], map(finalist, [*others, Trial(start, start)])

    def _may_lack_a_rare_group(self, k: int) -> bool:
        """A K that is far too small leaves it to the larger, if every K's sample had some of it."""
        share = self.sample.size / self.data.size
        if k == 1 or share > 1 / 2 or not can_be_searched(self.rounds[k].start):
            return False
        too_small = any(self.rounds[k].far_behind(self.rounds[j].bic) for j in self.ks if j > k)
        return not (too_small and share >= 1 / 4)

    def _with_a_rare_group(self, like: Any) -> Iterator[Finalist]:
        """It builds on the best with one component fewer, whether or not that K was asked for."""
        whole, smaller = self._problem(like, self.data), self._standing(k := like.k - 1)
        if self.data.known is not None and k == self.data.known.max():
            start = self.first.model  # the labels allow no fewer, and this saw all the rows
            yield Finalist(Trial(start, start), whole, self.data, self.for_fit)
        elif k not in self.ks:
            with suppress(ValueError):  # the family may need more components
                self.begin(k)
                smaller, _ = self._screened(k)
        if (best := min(smaller, key=lambda each: each.bic, default=None)) and not best.failed:
            for start in with_a_rare_group(best.run.last.model, like, whole):
                yield Finalist(Trial(start, start), whole, self.data, self.for_fit)

    def results(self) -> dict[int, Restarts]:
        """Once none that is left could catch up."""
        while True:
            for k in self.ks:
                while not self._standing(k) and (reserve := next(self.reserves[k], None)):
                    self.finalists.append(reserve)
            standing = [each for k in self.ks for each in self._standing(k)]
            best = min((each.bic for each in standing if not each.small), default=math.inf)
            lowest = min((each.bic for each in standing), default=math.inf)
            firsts = [min(own, key=lambda e: e.bic) for k in self.ks if (own := self._standing(k))]
            going = (each for each in standing if not each.ended)
            hopeful = [
                each
                for each in going
                if each.could_reach(lowest if each.small else best)  # a small one may be spurious
                or (each in firsts and self._is_cheap(each))
            ]
            if hopeful:
                min(hopeful, key=lambda each: each.passes).go_on()
            elif reserve := self._for_one_astray(firsts):
                self.finalists.append(reserve)
            elif not any(self._prune(each) for each in standing if each.bic in (best, lowest)):
                break
        for each in standing:
            each.first, each.leads = each in firsts, each.leads or each.bic <= best
        return {k: self._restarts(k) for k in self.ks}

    def _for_one_astray(self, firsts: list[Finalist]) -> Finalist | None:
        """A reserve for a K whose ℓ is far below a smaller K's, as when its best runs collapse."""
        for smaller, first in combinations(firsts, 2):
            gap = smaller.run.last.log_likelihood - first.run.last.log_likelihood
            if 2 * gap > FAR * self.data.size and (reserve := next(self.reserves[first.k], None)):
                return reserve
        return None

    def _prune(self, leader: Finalist) -> bool:
        """Whether K − 1 gains a better finalist: this, without the component that it needs least.

        Or a K could win with a needless component, only because no start at K − 1 was as lucky.
        """
        if leader in self.pruned or (k := leader.k - 1) not in self.ks or k == 1:
            return False
        self.pruned.append(leader)
        whole = self._problem(like := self.rounds[k].start, self.data)
        if not (start := without_one(leader.run.last.model, like, whole)):
            return False
        found = Finalist(Trial(start, start, gain=0), whole, self.data, self.for_fit)
        if better := found.bic < min((each.bic for each in self._standing(k)), default=math.inf):
            self.finalists.append(found)
        return better

    def _is_cheap(self, first: Finalist) -> bool:
        """Whether it may as well go on, to show its K fairly. What failed before it counts too."""
        spent = sum(e.passes for e in self.finalists if e is first or (e.k == first.k and e.failed))
        return not first.passes or spent < affordable(LOSERS_WORK, first.start, first.run.rows)

    def _standing(self, k: int) -> list[Finalist]:
        return [each for each in self.finalists if each.k == k and not each.failed]

    def _restarts(self, k: int) -> Restarts:
        shown = self._standing(k) or [each for each in self.finalists if each.k == k][-1:]
        runs = tuple(each.trace() for each in shown if not any(map(each.repeats, shown)))
        return Restarts(runs, screened=self.rounds[k].starts if k > 1 else 0)

    def has_finished(self, best: Trace) -> bool:
        """Whether the chosen run is at its end. If not it is taken there, and may then lose."""
        (own,) = (each for each in self.finalists if each.recorded is best)
        if not (finished := own.ended and (own.leads or best[0].model == own.start)):
            own.recorded, own.leads = None, True
            own.advance(math.inf)
        return finished
