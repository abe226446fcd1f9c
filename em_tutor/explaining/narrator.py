"""The notation and the arithmetic that every model shares. A subclass adds its two steps."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice, zip_longest
from typing import Any

import numpy as np

from em_tutor import families
from em_tutor.core import checks
from em_tutor.core.domains import PositiveDefinite, Probability
from em_tutor.core.frozen import largest_index
from em_tutor.core.memoising import memoised
from em_tutor.core.parameters import Slot
from em_tutor.engine.goals import Goal
from em_tutor.engine.stops import rounding
from em_tutor.engine.trace import Trace
from em_tutor.explaining.timeline import Moment
from em_tutor.explaining.working import Line, Section, Working, equals, outcome, vector
from em_tutor.language import N_, tr
from em_tutor.language.numerals import decimal, glossed, score, subscript, superscript
from em_tutor.models.kernels.matrices import TINY


def narrator_for(trace: Trace) -> Any:
    checks.instance(trace, Trace, "trace", "fit(model, data)")
    return families.find(type(trace.history), "narrator")(trace)


class Narrator(ABC):
    """Writes out any step of one trace. Observations and components count from 1 in its text."""

    digits = 4  # significant figures of an observation, or of a parameter that is no probability
    names: Sequence[str] = ()  # of the components, if it has any
    m_step_heading = N_("M-step: refit the parameters to those expectations")

    def __init__(self, trace: Trace) -> None:
        self.trace, self.model = trace, trace.model
        self.rows = self.model.rows_of(trace.data)
        self.cache: dict[Any, Any] = {}  # of what is `memoised`

    # The two steps.

    @abstractmethod
    def e_step(self, t: int, in_full: bool) -> list[Working]:
        """What stands beside the picture after the E-step from snapshot t."""

    @abstractmethod
    def e_step_section(self, t: int) -> Section:
        """The same for `explain`."""

    @abstractmethod
    def e_step_caption(self, t: int) -> str: ...

    @abstractmethod
    def update(self, t: int, slot: Slot) -> list[Line]:
        """From the E-step of snapshot t to this parameter of snapshot t + 1."""

    @abstractmethod
    def likelihood(self, t: int) -> Line: ...

    def e_step_rows(self, t: int) -> Sequence[int]:
        """The rows that the E-step from snapshot t works on."""
        return range(len(self.rows))

    def own_caption(self, moment: Moment) -> str:
        """In place of the usual one, for a run that has words of its own."""
        return ""

    def refitting(self, t: int) -> str:
        """What the M-step does, to begin its caption."""
        return tr("With the expectations fixed, the parameters are refitted")

    def fixed_point_caption(self, t: int) -> str:
        caption = N_("Refitting to these expectations moves nothing: θ{t} is a fixed point.")
        return tr(caption, t=superscript(t))

    def m_step(self, t: int) -> list[Working]:
        """In brief."""
        results = [self.parameter(t, slot).lines[-1] for slot in self.typical_slots]
        note = tr("In a replay, pick one to see its sums.")
        return [Working(tr("The new parameters"), results, note, len(results))]

    def parameter(self, t: int, slot: Slot) -> Working:
        symbol, note = self.symbol(slot), ""
        if self.is_held(slot):
            kept = equals(self.value(slot, t), self.digits)
            lines = [Line(symbol, "", kept, tr("{symbol} is held", symbol=symbol))]
        elif t == len(self.trace) - 1:
            lines, note = self.before_update(t, slot), tr("The run ends before this M-step.")
        else:
            lines = self.update(t, slot)
        lines = [replace(line, component=slot.component) for line in lines]
        return Working(glossed(symbol, self.meaning(slot)), lines, note)

    def before_update(self, t: int, slot: Slot) -> list[Line]:
        return [Line(self.symbol(slot), "", equals(self.value(slot, t), self.digits))]

    def new_line(self, t: int, slot: Slot, formula: str, numbers: str) -> Line:
        name = tr("new {symbol}", symbol=self.symbol(slot))
        result = outcome(self.value(slot, t + 1), self.digits_of(slot))
        return Line(name, numbers, result, f"{name} = {formula}")

    # Notation.

    def symbol(self, slot: Slot) -> str:
        """Its letter, its component's number, and any other indices."""
        own, columns = self.model.declared[slot.array], self.trace.data.columns
        if slot.component is None and not own.symbol:
            return slot.name
        first = slot.component is not None
        others = [
            columns[i] if axis == "column" else str(i + 1)
            for axis, i in list(zip_longest(own.axes, slot.index))[first : len(slot.index)]
            if axis != "column" or len(columns) > 1
        ]
        letter = (own.symbol or slot.array) + (subscript(slot.index[0] + 1) if first else "")
        return f"{letter}[{', '.join(others)}]" if others else letter

    def meaning(self, slot: Slot) -> str:
        meaning = self.model.declared[slot.array].meaning
        if slot.component is None:
            return tr(meaning or N_("a parameter"))
        return tr(meaning or N_("a parameter of {component}"), component=self.names[slot.component])

    def digits_of(self, slot: Slot) -> int:
        return 4 if isinstance(self.model.domain_of(slot), Probability) else self.digits

    def theta(self, t: int | None) -> str:
        """θᵗ with its values, or with None the names that they stand for; bare if they are many."""
        slots = list(islice(self.slots(), 9))
        name = "θ" if t is None else f"θ{superscript(t)}"
        if len(slots) > 8:
            return tr("θ stands for all the parameters") if t is None else name
        if t is None:
            return f"θ = ({', '.join(map(self.symbol, slots))})"
        return f"{name} = {vector([self.value(slot, t) for slot in slots], self.digits)}"

    # What is worth showing.

    def slots(self) -> Iterator[Slot]:
        """Only one half of a symmetric matrix."""
        for slot in self.model.slots():
            symmetric = isinstance(self.model.domain_of(slot), PositiveDefinite)
            if not symmetric or slot.index[-2] <= slot.index[-1]:
                yield slot

    @cached_property
    def typical_slots(self) -> list[Slot]:
        """All the parameters if they are few, and otherwise the first of each kind."""
        if len(slots := list(islice(self.slots(), 7))) < 7:
            return slots
        arrays = [name for name, array in self.model.arrays.items() if array.size]
        return [next(slot for slot in self.slots() if slot.array == name) for name in arrays]

    def is_penalised(self, slot: Slot) -> bool:
        """Whether the run's penalty alters this parameter's M-step."""
        return False

    def furthest_moved(self, t: int) -> Slot:
        """The parameter that the step from snapshot t changes most, for its scale."""
        old, new = self.trace[t].model, self.trace[t + 1].model
        scales, found = new.parameter_scales, []
        for name, array in new.arrays.items():
            scale = 1 if isinstance(new.declared[name].domain, Probability) else scales[name]
            change = np.abs(array - old.arrays[name])
            moved = (change / np.where(scale == 0, np.maximum(change, TINY), scale)).round(12)
            if moved.size:
                found.append((moved.max(), new.slot(name, largest_index(moved))))
        return max(found, key=lambda pair: pair[0])[1]

    @property
    def axis_choices(self) -> dict[str, Sequence[str]]:
        """For each axis of the picture that the learner can choose: its label, and its options."""
        return {}

    def axes(self, columns: Sequence[str | int]) -> tuple[int, int]:
        """The positions of the columns that the picture is to show."""
        return self.trace.data.pair(columns)

    # The engine's numbers.

    def value(self, slot: Slot, t: int) -> float:
        return float(self.trace.path(slot)[t])

    def is_held(self, slot: Slot) -> bool:
        held = self.trace.held
        return slot.array in held and bool(held[slot.array][slot.index])

    @memoised
    def scores(self, t: int) -> tuple[float, float]:
        """ℓ and the objective, which for an online run cost a pass over the data."""
        snapshot = self.trace[t]
        return snapshot.log_likelihood, snapshot.objective

    def change(self, t: int) -> float:
        """What the step from snapshot t adds to the objective; 0 if that is only rounding."""
        before, after = self.scores(t)[1], self.scores(t + 1)[1]
        return (after - before) * (abs(after - before) > rounding(after, self.rows.size))

    # The score.

    def height(self, moment: Moment, decimals: int) -> str:
        """What the run climbs, and its value."""
        return f"{self.trace.goal.symbol} = {score(self.scores(moment.t)[1], decimals)}"

    def score_lines(self, t: int) -> list[Line]:
        """ℓ, and then what is climbed if that is something else."""
        return [self.likelihood(t)]

    def score(self, t: int) -> Working:
        return Working(self._score_title, self.score_lines(t))

    def gain(self, t: int) -> Working:
        """The scores before and after the step from snapshot t."""
        if t == len(self.trace) - 1:
            return Working(self._score_title, self.score_lines(t))
        lines = []
        for before, after in zip(self.score_lines(t), self.score_lines(t + 1), strict=True):
            lines += [before, replace(after, formula="")]
        difference = f"{lines[-1].name} − {lines[-2].name}"
        lines.append(Line(tr("gain"), difference, f"≈ {decimal(self.change(t))}"))
        return Working(self._score_title, lines)

    @property
    def score_name(self) -> str:
        """In a list of what can be worked out."""
        plain = self.trace.goal is Goal.LIKELIHOOD
        return tr("ℓ, the log-likelihood") if plain else tr("ℓ and the objective")

    @property
    def _score_title(self) -> str:
        plain = self.trace.goal is Goal.LIKELIHOOD
        return tr("The log-likelihood") if plain else tr("ℓ, and what this run climbs")
