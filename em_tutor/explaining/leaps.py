"""An accelerated iteration in words and numbers: two EM steps, the leap and the check."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from em_tutor.core.memoising import memoised
from em_tutor.core.parameters import Slot
from em_tutor.engine.cycle import Cycle, Leap, Outcome
from em_tutor.engine.rules import Plain
from em_tutor.explaining.narrator import Narrator, narrator_for
from em_tutor.explaining.timeline import Moment
from em_tutor.explaining.working import Line, Working
from em_tutor.language import N_, tr
from em_tutor.language.numerals import count, decimal, score, sentences, superscript

OUTCOMES = {
    Outcome.TOO_FAR: N_("At α = {alpha} a parameter would go too far to be safe."),
    Outcome.UNSOUND: N_("From α = {alpha} EM breaks down, or loses a component."),
    Outcome.LOWER: N_("From α = {alpha}, {goal} is still lower than at θ′ after {steps}."),
    Outcome.KEPT: N_("From α = {alpha}, {goal} is no lower than at θ′ after {steps}."),
}


@memoised
def leaps_of(narrator: Narrator) -> "Leaps":
    """One for each narrator, so that the words and the picture share their passes over the data."""
    return Leaps(narrator)


class Leaps:
    """The trace keeps no leaps, so the rule itself takes an iteration again when it is shown."""

    def __init__(self, narrator: Narrator) -> None:
        self.narrator, self.trace = narrator, narrator.trace
        self.cycle = lru_cache(maxsize=2)(self._cycle)

    def _cycle(self, t: int) -> Cycle:
        rule: Any = self.trace.rule
        step = rule.e_step(self.trace[t].model, problem := self.trace.problem)
        return rule.iterate(step, problem, self.trace[0].model).cycle

    def first_step(self, t: int) -> Narrator:
        """Of a plain run in which θ′ follows snapshot t, for the sums of that M-step."""
        trace, first = self.trace, self.cycle(t).first
        new = first.model.arrays
        arrays = {n: np.append(a[: t + 1], [new[n]], 0) for n, a in trace.history.arrays.items()}
        scores = np.column_stack(
            [trace.scores[:, : t + 1], (first.log_likelihood, first.objective)]
        )
        run = {"history": trace.history.with_arrays(arrays), "scored_at": np.arange(t + 2)}
        return narrator_for(replace(trace, **run, scores=scores, rule=Plain(), counted_passes=None))

    # Captions.

    def caption(self, moment: Moment) -> str:
        t, slot = moment.source, self.narrator.furthest_moved(moment.source)
        cycle, digits = self.cycle(t), self._digits(t, [slot])
        path = (
            cycle.start,
            cycle.first.model,
            cycle.second or cycle.first.model,
            self.trace[t + 1].model,
        )
        values = (decimal(model[slot], digits) for model in path)
        facts: dict[str, Any] = dict(zip(("start", "first", "second", "end"), values, strict=True))
        facts |= {"symbol": self.narrator.symbol(slot), "goal": self.trace.goal.in_a_sentence}
        facts |= {"gain": decimal(self.narrator.change(t), 3)}
        if cycle.leaps:
            facts |= {"full": _alpha(cycle.leaps[0]), "alpha": _alpha(cycle.leaps[-1])}
        return tr(_caption(cycle, moment.half), **facts)

    # Arithmetic.

    def workings(self, moment: Moment, slot: Slot | None, in_full: bool) -> list[Working]:
        """For the parameter that was picked, or else for the step as a whole."""
        t = moment.source
        if moment.half == "M":
            slots = [slot] if slot else self.narrator.typical_slots if in_full else None
            return [*self.leap(t, slots), self.check(t)]
        if slot:
            sums = self.first_step(t).parameter(t, slot)
            title = tr("The first EM step: {title}", title=sums.title)
            return [replace(sums, title=title), self.two_steps(t, [slot])]
        return [self.two_steps(t, self.narrator.typical_slots)]

    def two_steps(self, t: int, slots: list[Slot]) -> Working:
        cycle, digits, theta = self.cycle(t), self._digits(t, slots), f"θ{superscript(t)}"

        def line(name: str, arrays: Any, digits: int, formula: str = "") -> Line:
            return Line(name, "", _values(arrays, slots, digits), formula)

        lines = [
            line(theta, cycle.start.arrays, digits),
            line("θ′", cycle.first.model.arrays, digits, tr("an E-step and an M-step give θ′")),
        ]
        if cycle.second:
            lines += [
                line("θ″", cycle.second.arrays, digits, tr("the same again gives θ″")),
                line("r", cycle.r, 4, tr("the first move: r = θ′ − {theta}", theta=theta)),
                line("v", cycle.v, 4, tr("how the second differs from it: v = (θ″ − θ′) − r")),
            ]
        title = (
            N_("Two EM steps, for {symbols}") if cycle.second else N_("One EM step, for {symbols}")
        )
        return Working(tr(title, symbols=self._symbols(slots)), lines, results=2 if cycle.r else 1)

    def leap(self, t: int, slots: list[Slot] | None = None) -> list[Working]:
        """The step length, and where the last leap that was tried takes these parameters."""
        cycle, slots = self.cycle(t), slots or [self.narrator.furthest_moved(t)]
        if not cycle.second:
            return []
        sizes = " / ".join(map(decimal, cycle.sizes)) if all(cycle.sizes) else ""
        formula = tr("α = ‖r‖ / ‖v‖, with each parameter in units of its own")
        if cycle.alpha != cycle.sizes[0] / (cycle.sizes[1] or math.nan):
            sizes, formula = "", tr("r or v is next to 0, so α takes its limit")
        lines = [Line("α", sizes, f"≈ {decimal(cycle.alpha)}", formula)]
        if not cycle.leaps:
            note = tr("A leap this short would get no further than θ″, so none is tried.")
            return [Working(tr("The leap"), lines, note)]
        last, theta = cycle.leaps[-1], f"θ{superscript(t)}"
        if cuts := len(cycle.leaps) - 1:
            formula = tr("cut back {times}: α ← (α + 1) / 2", times=count(cuts, "time"))
            lines.append(
                Line(
                    "α",
                    f"({decimal(cycle.leaps[-2].alpha)} + 1) / 2",
                    f"≈ {decimal(last.alpha)}",
                    formula,
                )
            )
        for slot in slots:
            digits, alpha = self._digits(t, [slot]), decimal(last.alpha)
            r, v = (_bracketed(change[slot.array][slot.index]) for change in (cycle.r, cycle.v))
            numbers = f"{decimal(cycle.start[slot], digits)} + 2 × {alpha} × {r} + {alpha}² × {v}"
            formula = tr("the leap = {theta} + 2αr + α²v", theta=theta) if slot is slots[0] else ""
            result = f"≈ {decimal(last.model[slot], digits)}"
            lines.append(Line(self.narrator.symbol(slot), numbers, result, formula, slot.component))
        return [Working(tr("The leap"), lines, results=len(slots))]

    def check(self, t: int) -> Working:
        cycle, symbol, slots = self.cycle(t), self.trace.goal.symbol, self.narrator.typical_slots
        lines, new = [], f"θ{superscript(t + 1)}"
        if cycle.leaps and (heights := cycle.leaps[-1].objectives):
            gap = abs(heights[-1] - cycle.first.objective)
            decimals = int(np.clip(2 - math.log10(gap or 1), 4, 10))
            steps = count(len(heights) - 1, "EM step")
            named = {
                f"{symbol}(θ′)": cycle.first.objective,
                tr("{symbol} at the leap", symbol=symbol): heights[0],
                tr("{symbol}, {steps} on", symbol=symbol, steps=steps): heights[-1],
            }
            lines = [Line(name, "", f"≈ {score(value, decimals)}") for name, value in named.items()]
        if cycle.kept:
            formula = N_("the leap is kept: {new} is where those EM steps end")
        else:
            formula = N_("no leap is kept: {new} = θ″") if cycle.second else N_("{new} = θ′")
        end = _values(self.trace[t + 1].model.arrays, slots, self._digits(t, slots))
        lines.append(Line(new, "", end, tr(formula, new=new)))
        too_far = [leap for leap in cycle.leaps if leap.outcome is Outcome.TOO_FAR]
        told = [leap for leap in cycle.leaps if not any(leap is other for other in too_far[:-1])]
        passes = count(self.trace.passes[t + 1] - self.trace.passes[t], "pass")
        took = tr("This iteration took {passes} over the data.", passes=passes)
        title = N_("The check, and the new {symbols}") if cycle.leaps else N_("The new {symbols}")
        note = sentences(*map(self._outcome, told), took)
        return Working(tr(title, symbols=self._symbols(slots)), lines, note)

    def _outcome(self, leap: Leap) -> str:
        steps, goal = count(len(leap.objectives) - 1, "EM step"), self.trace.goal.in_a_sentence
        return tr(OUTCOMES[leap.outcome], alpha=_alpha(leap), goal=goal, steps=steps)

    def _symbols(self, slots: list[Slot]) -> str:
        symbols = ", ".join(map(self.narrator.symbol, slots))
        return f"({symbols})" if len(slots) > 1 else symbols

    def _digits(self, t: int, slots: list[Slot]) -> int:
        """Enough to see the first EM step, in the parameter that it moves most."""
        old, new = self.cycle(t).start, self.cycle(t).first.model
        moved = max(abs(new[slot] - old[slot]) / (abs(new[slot]) or 1) for slot in slots)
        return int(np.clip(3 - math.log10(moved or 1), 4, 12))


def _caption(cycle: Cycle, half: str) -> str:
    if not cycle.second:
        return N_(
            "EM itself fails within two steps, so this iteration is one plain step: {symbol} moves "
            "from {start} to {first}."
        )
    if half == "E":
        return N_("Two plain EM steps move {symbol} from {start} to {first}, and then to {second}.")
    if not cycle.sizes[0]:
        return N_("EM's steps move nothing, so there is nowhere to leap.")
    if not cycle.leaps:
        return N_(
            "EM's steps are changing too fast for a leap to help, so the two of them stand: "
            "{symbol} ends at {end}, and {goal} rises by {gain}."
        )
    if not cycle.kept:
        return N_(
            "The leap of length α = {full} is refused, so the two EM steps stand: {symbol} ends "
            "at {end}, and {goal} rises by {gain}."
        )
    if len(cycle.leaps) > 1:
        return N_(
            "The leap is cut back from α = {full} to {alpha}, and then passes its check: {symbol} "
            "ends at {end}, and {goal} rises by {gain}."
        )
    return N_(
        "A leap of length α = {alpha} passes its check: {symbol} ends at {end}, and {goal} rises "
        "by {gain}."
    )


def _alpha(leap: Leap) -> str:
    return decimal(leap.alpha)


def _values(arrays: Any, slots: list[Slot], digits: int) -> str:
    values = ", ".join(decimal(arrays[slot.array][slot.index], digits) for slot in slots)
    return f"≈ ({values})" if len(slots) > 1 else f"≈ {values}"


def _bracketed(value: float) -> str:
    return f"({decimal(value)})" if value < 0 else decimal(value)
