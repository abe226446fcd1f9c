"""The arithmetic of censored lifetimes: finish each one that was cut off, and average."""

from dataclasses import replace

import numpy as np

from em_tutor.core.checks import subscripted
from em_tutor.core.parameters import Slot
from em_tutor.engine.trace import Trace
from em_tutor.explaining.expectations import ModelNarrator
from em_tutor.explaining.working import (
    Line,
    Section,
    Working,
    equals,
    factor,
    likewise,
    number,
    outcome,
)
from em_tutor.language import N_, plural, tr
from em_tutor.language.numerals import decimal, labelled, score, superscript


class CensoredExponentialNarrator(ModelNarrator):
    """t is the time that was recorded, and z the whole lifetime."""

    row_noun = N_("observation")
    m_step_heading = N_("M-step: the rate is 1 over the mean of the expected lifetimes")

    def __init__(self, trace: Trace) -> None:
        super().__init__(trace)
        self.time, self.event = self.rows.x
        self.censored, self.events = np.flatnonzero(self.event == 0), np.flatnonzero(self.event)
        self.examples = [*self.censored[:2].tolist(), *self.events[:1].tolist()]

    def describe(self, i: int) -> str:
        text = N_("an event at {time}") if self.event[i] else N_("censored at {time}")
        return tr(text, time=decimal(self.time[i], 6))

    def given_row(self, i: int) -> str:
        return labelled(f"x[{i}]", self.describe(i))

    # The E-step.

    def _lifetime(self, t: int, i: int, name: str) -> Line:
        result = outcome(self.expected(t)["lifetimes"][i])
        if self.event[i]:
            return Line(
                name, "", result, tr("{name} = t, as the whole lifetime was seen", name=name)
            )
        numbers = f"{number(self.time[i])} + 1 / {factor(self.trace[t].model.rate)}"
        formula = tr(
            "{name} = t + 1/λ: the time so far, and the mean time still to come", name=name
        )
        return Line(name, numbers, result, formula)

    def observation(self, t: int, i: int) -> Working:
        title = tr("Observation {number:,}: {seen}", number=i + 1, seen=self.describe(i))
        return Working(title, [self._lifetime(t, i, tr("expected lifetime"))])

    def expectation(self, t: int, name: str) -> Working:
        """The first two of each kind, under the names that they have in Python."""
        rows = [*self.censored[:2].tolist(), *self.events[:2].tolist()]
        lines = [replace(self._lifetime(t, i, subscripted(name, (i,))), formula="") for i in rows]
        formula = tr("expected lifetime = t + 1/λ if the time t is censored, and otherwise t")
        lines[0] = replace(lines[0], formula=formula)
        return Working(tr("The expected lifetimes"), lines, results=len(lines))

    def e_step(self, t: int, in_full: bool) -> list[Working]:
        workings = [self.observation(t, i) for i in self.examples]
        if self.censored.size > 1:
            workings[1] = workings[1].without_formulas()
        return workings

    def e_step_section(self, t: int) -> Section:
        left = len(self.rows) - len(self.examples)
        return Section(
            tr("E-step: an exponential has no memory, so every censored time has 1/λ to come"),
            self.e_step(t, in_full=True),
            likewise(left),
        )

    def e_step_caption(self, t: int) -> str:
        if not self.censored.size:
            return tr("No time is censored, so the E-step has nothing to add.")
        i = self.censored[0]
        return plural(
            "With λ fixed, the censored time gets 1/λ = {more} more: {time} becomes {lifetime}.",
            "With λ fixed, each of the {n:,} censored times gets 1/λ = {more} more: {time} becomes "
            "{lifetime}, and so on.",
            self.censored.size,
            n=self.censored.size,
            more=decimal(1 / self.trace[t].model.rate),
            time=decimal(self.time[i]),
            lifetime=decimal(self.expected(t)["lifetimes"][i]),
        )

    # The M-step, and ℓ.

    def refitting(self, t: int) -> str:
        return tr("With the lifetimes fixed, 1/λ becomes their mean")

    def update(self, t: int, slot: Slot) -> list[Line]:
        name, total = tr("total lifetime"), self.expected(t)["lifetimes"].sum()
        numbers = (
            f"{number(self.time.sum())} + {self.censored.size} / {factor(self.value(slot, t))}"
        )
        formula = tr("total lifetime = Σt + (number censored) / λ")
        return [
            Line(name, numbers, equals(total), formula),
            self.new_line(t, slot, f"n / {name}", f"{len(self.rows)} / {factor(total)}"),
        ]

    def likelihood(self, t: int) -> Line:
        rate = factor(self.trace[t].model.rate, 6)
        numbers = f"{self.events.size} ln {rate} − {rate} × {factor(self.time.sum(), 6)}"
        formula = tr("ℓ = (number of events) × ln λ − λ Σt")
        return Line(f"ℓ(θ{superscript(t)})", numbers, f"≈ {score(self.scores(t)[0])}", formula)
