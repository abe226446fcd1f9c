"""The loop: take a rule's steps, keep them, and notice when to end."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from em_tutor.engine.rules import Plain, Step, StepFailed
from em_tutor.engine.stops import Settled, still_moving
from em_tutor.frozen import Array
from em_tutor.models.matrices import TINY
from em_tutor.models.model import Expectation, Held, Model
from em_tutor.models.rows import Rows

SETTLED = Settled()


def emptied(expected: Expectation) -> Array:
    """Which components (… × K) received nothing, so that their M-step would be 0/0."""
    return expected.totals < TINY


@dataclass
class Climb:
    """A run in progress. Iterate over it to advance it, one snapshot at a time."""

    start: Model
    rows: Rows
    rule: Plain
    held: Held

    models: list[Model] = field(default_factory=list)
    log_likelihoods: list[float] = field(default_factory=list)
    objectives: list[float] = field(default_factory=list)
    last: Step = field(init=False)
    settled_at: float | None = None  # the objective when the default stop was met, if it holds
    fell_at: int | None = None  # the first step that lowered the objective
    wreck: Model | None = None  # the step after the last, if it could not be recorded
    failure: str = ""  # why the rule could take no further step

    def __iter__(self) -> Iterator[int]:
        """Yields t after each snapshot. Ends only if no further step is possible."""
        for t, step in enumerate(self._steps()):
            if t and (
                len(step.model.collapsed(self.rows, self.held)) or not math.isfinite(step.objective)
            ):
                self.wreck = step.model
                return
            self._record(step)
            yield t
            if np.count_nonzero(emptied(step.expected)):
                return

    def _steps(self) -> Iterator[Step]:
        try:
            yield from self.rule.steps(self.start, self.rows, self.held)
        except StepFailed as error:
            self.failure = str(error)

    def _record(self, step: Step) -> None:
        self.last = step
        self.models.append(step.model)
        self.log_likelihoods.append(float(step.expected.log_likelihood))
        self.objectives.append(step.objective)
        if len(self.models) < 2:
            return
        lost = self.objectives[-2] - step.objective
        if lost > 0 and lost > self.slack and self.fell_at is None:
            self.fell_at = len(self.models) - 1
        if self.settled_at is None or step.objective > self.settled_at + self.slack:
            met = SETTLED.met(self.models, self.objectives, self.rows.size)
            self.settled_at = step.objective if met else None

    @property
    def slack(self) -> float:
        """Objectives that differ by less than this are equal as far as a verdict goes."""
        tosses = 0 if self.rows.tosses is None else self.rows.total(self.rows.tosses)
        return 1e-8 * self.rows.size + 1e-11 * abs(self.objectives[-1]) + 1e-14 * float(tosses)

    def at_rest(self) -> bool:
        """Whether the default stop is met, or one more step would move nothing."""
        if self.settled_at is not None:
            return True
        following = self.last.model.maximise(self.last.expected, self.held)
        return (
            not len(following.collapsed(self.rows, self.held))
            and not still_moving(self.last.model, following).any()
        )
