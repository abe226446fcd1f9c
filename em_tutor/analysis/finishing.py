"""Taking a run to its end without paying for all of plain EM's crawl."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from em_tutor.core.floats import no_float_warnings
from em_tutor.core.model import Model
from em_tutor.data import Data
from em_tutor.data.rows import Rows
from em_tutor.engine.accelerated import Accelerated
from em_tutor.engine.fit import fit_or_stop
from em_tutor.engine.problem import Problem
from em_tutor.engine.rules import Plain
from em_tutor.engine.run import CAP, Run
from em_tutor.engine.stops import Settled
from em_tutor.engine.trace import Trace
from em_tutor.language import tr

OVERHEAD = 4000  # a step costs about as much as this many more densities, however few its rows
SETTLING = 7  # plain EM takes 5 to 15 times 1 / (1 − its rate) iterations to settle


@dataclass(frozen=True)
class Limit(Settled):
    """The default stop, or so many iterations."""

    iterations: int

    def met(self, models: Sequence[Model], objectives: Sequence[float], size: float) -> bool:
        return len(models) > self.iterations or super().met(models, objectives, size)

    def __repr__(self) -> str:
        return tr("The limit for a trial start")


class Deadline(Limit):
    """It gives a slow run up, whose verdict would cost as much again."""

    def met(self, models: Sequence[Model], objectives: Sequence[float], size: float) -> bool:
        if len(models) > self.iterations + 1:
            raise TimeoutError
        return Settled.met(self, models, objectives, size)


def affordable(work: float, model: Model, rows: Rows) -> int:
    """The passes over the data that take about as long as this many densities of one value."""
    return int(work // (OVERHEAD + getattr(model, "k", 1) * rows.x.size))


class Continuation:
    """A run that is taken on a little at a time: by leaps, unless the user chose a rule."""

    def __init__(self, model: Model, problem: Problem, data: Data, rule: Plain | None) -> None:
        self.run: Run = (rule or Accelerated()).run(model, problem, data, exact=False)
        self.steps, self.ended = iter(self.run), False

    @no_float_warnings
    def advance(self, passes: float) -> None:
        if self.ended:
            return
        run, goal = self.run, sum(self.run.passes) + passes
        for t in self.steps:
            if run.settled_at is not None or run.fell_at or t >= run.cap:
                break
            if sum(run.passes) >= goal:
                return
        self.ended = True


def from_its_start(
    start: Model, run: Run, data: Data, iterations: int, options: dict[str, Any]
) -> Trace:
    """The run from `start`, if that settles in so many iterations and no lower than `run` has
    reached. Otherwise the last of it: the run from there."""
    leaps = getattr(options.get("rule"), "leaps", False)  # which have their own way to settle
    reached, foreseen = run.last, 0 if leaps else SETTLING * getattr(run, "slowness", 1)
    if iterations >= max(10, foreseen):
        stop = None if leaps else Deadline(min(iterations, CAP - 2))
        with suppress(TimeoutError):
            trace = fit_or_stop(start, data, **options, stop=stop)
            room = trace.rule.precision * trace.problem.rows.size
            ended = trace.verdict.usable and trace.verdict.kind != "unfinished"
            if ended and trace[-1].objective > reached.objective - room:
                return trace
    return fit_or_stop(reached.model, data, **options)
