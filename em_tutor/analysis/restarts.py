"""Many starts, grouped by where they end."""

import inspect
import math
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np

from em_tutor.analysis.finishing import Continuation, Limit, affordable, from_its_start
from em_tutor.analysis.optima import Ending
from em_tutor.analysis.spurious import remark, suspect, widened_log_likelihood, widening
from em_tutor.core import checks
from em_tutor.core.model import Model
from em_tutor.data import Data
from em_tutor.engine.fit import fit_or_stop, fit_quietly, warn_about
from em_tutor.engine.progress import progress
from em_tutor.engine.trace import Trace
from em_tutor.engine.verdicts.verdict import FitWarning
from em_tutor.language import N_, refusal, tr
from em_tutor.language.markup import Table, Tabled
from em_tutor.language.numerals import clauses, count, labelled, listing, score, sentences
from em_tutor.models.mixtures.mixture_model import MixtureModel
from em_tutor.models.mixtures.starts import METHODS

MOST_STARTS = 10_000
MOST_LISTED = 10
SPURIOUS = N_("A spurious fit owes its lead to a few rows that happen to lie close.")
HASTENED = N_(
    "EM crawled from {starts}, and Accelerated took over. Such a run's trace may hold only its "
    "last steps, and one that is still unfinished might yet climb higher."
)
SCREENED = N_(
    "These were the most promising of {starts}, and a trace may hold only its last steps. "
    "restarts runs them all."
)
WORK = 8e6  # that plain EM may spend on one start, and then Accelerated as much again
FEWEST_PASSES = 100
FIT_OPTIONS = tuple(inspect.signature(fit_quietly).parameters)[2:]


@dataclass(frozen=True)
class Optimum:
    """Runs that ended in the same place, up to the names of the components. The best is first."""

    runs: tuple[Trace, ...]

    @property
    def trace(self) -> Trace:
        return self.runs[0]


@dataclass(frozen=True, repr=False)
class Restarts(Tabled):
    runs: tuple[Trace, ...]  # in the order of their starts
    interrupted: bool = False  # so that some of the starts asked for were never finished
    screened: int = 0  # the starts of which these were the most promising, if they are not all
    hastened: int = 0  # how many of the runs crawled, and were taken on by leaps
    abridged: frozenset[int] = frozenset()  # the places of those that have only their last steps

    @cached_property
    def optima(self) -> tuple[Optimum, ...]:
        """Highest first, and then the runs that are no fit at all."""
        groups: list[tuple[Ending, list[Trace]]] = []
        for run in sorted(self.runs, key=lambda run: (not run.verdict.usable, -run[-1].objective)):
            ending, rows = Ending.of(run), run.problem.rows
            for known, group in groups:
                if known.is_also(ending, rows, run.rule.precision, relabel=True):
                    group.append(run)
                    break
            else:
                groups.append((ending, [run]))
        abridged = {id(self.runs[i]) for i in self.abridged}  # a whole run stands for its optimum
        return tuple(Optimum(tuple(sorted(g, key=lambda r: id(r) in abridged))) for _, g in groups)

    @property
    def usable(self) -> bool:
        return any(run.verdict.usable for run in self.runs)

    @cached_property
    def best(self) -> Trace:
        """The highest run that did not collapse, empty or fall, and is not spurious."""
        if not self.usable:
            message = N_("No run gave a fit, in {starts}. The first ended as {verdict!r}")
            starts = count(self.screened or len(self.runs), "start")
            raise refusal(message, starts=starts, verdict=self.runs[0].verdict)
        highest = max((r for r in self.runs if r.verdict.usable), key=lambda r: r[-1].objective)
        if not (self.abridged or suspect(highest)):
            return highest
        rivals = []
        for optimum in (each for each in self.optima if each.trace.verdict.usable):
            rivals.append(optimum.trace)
            if not suspect(optimum.trace):
                break
        return max(rivals, key=widened_log_likelihood) if len(rivals) > 1 else rivals[0]

    @cached_property
    def spurious(self) -> tuple[Optimum, ...]:
        """Those that are higher than the best, but lower once both are widened."""
        if not (self.usable and suspect(self.optima[0].trace)):
            return ()
        return tuple(takewhile(lambda optimum: optimum.trace is not self.best, self.optima))

    @property
    def shortfall(self) -> str:
        """Says so if these are not all the runs that were asked for."""
        if self.screened:
            return tr(SCREENED, starts=count(self.screened, "start"))
        if not self.interrupted:
            return ""
        finished = count(sum(run.verdict.kind != "interrupted" for run in self.runs), "start")
        message = N_("You stopped it after {starts}, so the rest might have found a better fit.")
        return tr(message, starts=finished)

    @property
    def summary(self) -> str:
        reached, starts = len(self.optima[len(self.spurious)].runs), count(len(self.runs), "start")
        parts = [tr("{n} of {starts} reached this fit", n=reached, starts=starts)]
        others = self.optima[len(self.spurious) + 1 :]
        if going := sum(len(o.runs) for o in others if o.trace.verdict.kind == "unfinished"):
            parts.append(tr("{n} more had not settled", n=going))
        if failed := sum(not run.verdict.usable for run in self.runs):
            parts.append(tr("{n} gave no fit", n=failed))
        if spurious := sum(len(optimum.runs) for optimum in self.spurious):
            parts.append(tr("{n} ended higher, on a spurious maximum", n=spurious))
        return sentences(tr("{facts}.", facts=clauses(*parts, remark(self.best))), self.shortfall)

    def table(self) -> Table:
        first, rows, passed_over = self.runs[0], [], len(self.spurious)
        listed = max(MOST_LISTED, passed_over + 1)
        for place, optimum in enumerate(self.optima[:listed]):
            trace, note = optimum.trace, remark(optimum.trace)
            height = score(trace[-1].objective, 3) if trace.verdict.usable else tr("none")
            if passed_over and place <= passed_over:
                role = tr("best") if place == passed_over else tr("spurious")
                value = score(widened_log_likelihood(trace), 3)
                note = clauses(tr("{role}: ℓ = {value} once widened", role=role, value=value), note)
            rows.append([height, str(len(optimum.runs)), tr(trace.verdict.kind), note])
        notes = [self.shortfall] if self.shortfall else []
        if hidden := self.optima[listed:]:
            runs = count(sum(len(optimum.runs) for optimum in hidden), "run")
            endings = count(len(hidden), "lower ending")
            notes.append(tr("… and {endings}, reached by {runs}.", endings=endings, runs=runs))
        if self.hastened:
            notes.append(tr(HASTENED, starts=count(self.hastened, "start")))
        if passed_over:
            notes.append(sentences(tr(SPURIOUS), widening(first.model)))
        if not self.usable:
            notes.append(tr("No run gave a fit. The first ended as {end!r}", end=first.verdict))
        k = f", K = {first.model.k}" if isinstance(first.model, MixtureModel) else ""
        title = labelled(type(first.model).__name__ + k, count(len(self.runs), "start"))
        header = [first.goal.symbol, tr("runs"), tr("verdict"), tr("note")]
        return Table(title, header, rows, notes).without_empty_notes()


def restarts(
    model: type[Model], data: Any, k: int = 2, starts: int = 20, seed: int = 0, **options: Any
) -> Restarts:
    """Fit from many starts: k-means++ and random in turn, as each finds optima the other misses.

    `options` go to `fit` or to `guess`. An interrupt returns the runs so far, with a warning.
    """
    found = restart_quietly(model, data, k, starts, seed, options)
    if found.interrupted:
        warnings.warn(tr("interrupted: {why}", why=found.shortfall), FitWarning, stacklevel=2)
    elif found.usable:
        warn_about(found.best)
    return found


def check_family(model: Any) -> None:
    if not (isinstance(model, type) and issubclass(model, Model)):
        raise refusal(
            "The first argument is {model!r}, but it must be a class such as GaussianMixture, "
            "without brackets: the starts are chosen for you.",
            model=model,
        )


def restart_quietly(
    model: type[Model], data: Any, k: int, starts: int, seed: int, options: dict[str, Any]
) -> Restarts:
    check_family(model)
    data = data if isinstance(data, Mapping) else Data.of(data)  # only a model can read those
    for_fit, for_guess = split_options(options, model)
    runs: list[Trace] = []
    crawls: dict[int, Crawl] = {}  # by their places among the runs
    as_asked = bool(for_fit.keys() & {"rule", "stop", "iterations"})
    with progress(checks.whole_number(starts, "starts", 1, MOST_STARTS), N_("start")) as report:
        try:
            for place, start in enumerate(guesses(model, data, k, starts, seed, for_guess)):
                limit = {} if as_asked else _limited(start, data)
                runs.append(run := fit_quietly(start, data, **for_fit | limit))
                if run.verdict.kind == "interrupted":
                    raise KeyboardInterrupt
                if run.verdict.kind == "unfinished" and limit:
                    crawls[place] = Crawl(run, for_fit)
                    runs[place] = crawls[place].hastened()
                report(len(runs))
            return _with_the_best_finished(runs, crawls)
        except KeyboardInterrupt:
            if not runs:
                raise
            return Restarts(tuple(runs), interrupted=True, hastened=len(crawls))


def _with_the_best_finished(runs: list[Trace], crawls: dict[int, "Crawl"]) -> Restarts:
    """If the best run is a crawl it is taken to its end, after which another may be the best."""
    left = set(crawls)
    while True:
        found = Restarts(tuple(runs), hastened=len(crawls), abridged=frozenset(left))
        best = next((i for i in left if found.usable and runs[i] is found.best), None)
        if best is None:
            return found
        runs[best] = crawls[best].finished()
        left.remove(best)


def _limited(start: Model, data: Any) -> dict[str, Any]:
    passes = affordable(WORK, start, start.arrange(start.read(data)))
    return {"stop": Limit(max(passes, FEWEST_PASSES))}


class Crawl(Continuation):
    """A plain run that reached its limit."""

    def __init__(self, trace: Trace, options: dict[str, Any]) -> None:
        super().__init__(trace.model, trace.problem, trace.data, None)
        self.start, self.data, self.passes = trace[0].model, trace.data, len(trace)
        self.options = options

    def hastened(self) -> Trace:
        self.advance(self.passes)
        return fit_or_stop(self.run.last.model, self.data, **self.options, stop=Limit(20))

    def finished(self) -> Trace:
        """The best is run again from its start if that is not too slow, to be worth replaying."""
        self.advance(math.inf)
        return from_its_start(self.start, self.run, self.data, 5 * self.passes, self.options)


def guesses(
    model: type[Model],
    data: Any,
    k: int,
    starts: int,
    seed: int,
    options: dict[str, Any],
    which: slice = slice(None),
) -> Iterator[Any]:
    starts = checks.whole_number(starts, "starts", 1, MOST_STARTS)
    seeds = np.random.default_rng(checks.whole_number(seed, "seed")).integers(2**32, size=starts)
    for number, own_seed in list(enumerate(seeds))[which]:
        yield model.guess(data, k, own_seed, **{"method": METHODS[number % len(METHODS)]} | options)


def split_options(
    options: dict[str, Any], model: type[Model] | None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those for `fit`, and those for the model's `guess`, if there is to be one."""
    of_guess = list(inspect.signature(model.guess).parameters)[1:] if model else []
    for name in options.keys() - {*FIT_OPTIONS, *of_guess}:
        known = listing(map(repr, [*FIT_OPTIONS, *of_guess]))
        message = N_("{name!r} is no option of fit or guess. Choose from {known}.")
        message = message if model else N_("{name!r} is no option of fit. Choose from {known}.")
        raise refusal(message, name=name, known=known)
    for_fit = {n: value for n, value in options.items() if n in FIT_OPTIONS and value is not None}
    return for_fit, {name: value for name, value in options.items() if name not in FIT_OPTIONS}
