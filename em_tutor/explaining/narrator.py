"""The arithmetic that every mixture shares. A subclass adds what its emission does."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np

from em_tutor.engine.stops import rounding
from em_tutor.engine.trace import Trace
from em_tutor.explaining.working import (
    Line,
    Working,
    equals,
    factor,
    from_log,
    number,
    outcome,
    rows_shown,
    series,
    vector,
)
from em_tutor.frozen import Array
from em_tutor.models.matrices import limits_allowed, share
from em_tutor.models.model import Expectation, Model, Slot
from em_tutor.models.rows import Rows
from em_tutor.numerals import count, decimal, score, subscript, superscript

PROBABILITIES = ("weights", "probs")
ROWS_SEARCHED = 2000  # for rows that differ from one another


class Narrator:
    """Writes out any step of one trace. Observations and components count from 1 in its text."""

    digits = 4  # significant figures of an observation or an emission's parameter
    plotted_in_pairs = False  # the picture shows two columns at a time

    def __init__(self, trace: Trace) -> None:
        self.trace, self.rows = trace, Rows.of(trace.data)
        self.names = trace.model.component_names
        self._expected: tuple[int, Expectation] | None = None

    # Notation.

    def symbol(self, slot: Slot) -> str:
        return self.weight_symbol(slot.index[0]) if slot.array == "weights" else slot.name

    def weight_symbol(self, k: int) -> str:
        return f"w{subscript(k + 1)}"

    def gamma_symbol(self, row: str, k: int) -> str:
        return f"γ{row}({k + 1})"

    def describe(self, i: int) -> str:
        """What row i shows."""
        x = self.rows.x[:, i].tolist()
        return f"x = {number(x[0], self.digits) if len(x) == 1 else vector(x, self.digits)}"

    def brief(self, i: int) -> str:
        """Row i in a few characters, if that can be done."""
        return decimal(self.rows.x[0, i]) if len(self.rows.x) == 1 else ""

    @property
    def quantity(self) -> str:
        """What the first column measures."""
        return self.trace.data.columns[0]

    @property
    def tosses_per_round(self) -> int | None:
        """For one column of coins with the same number in every round."""
        return None

    def slots(self) -> Iterator[Slot]:
        """The parameters worth showing."""
        return self.trace.model.slots()

    @cached_property
    def typical_slots(self) -> list[Slot]:
        """All the parameters if they are few, and otherwise the first of each kind."""
        slots = list(islice(self.slots(), 7))
        if len(slots) < 7:
            return slots
        arrays = self.trace.model.arrays
        return [self.trace.model.slot(name, (0,) * array.ndim) for name, array in arrays.items()]

    def furthest_moved(self, t: int) -> Slot:
        """The parameter that the step from snapshot t changes most, for its scale."""
        old, new = self.trace[t].model, self.trace[t + 1].model
        scales = new.switch.scales | new.emission.scales
        found = []
        for name, array in new.arrays.items():
            scale = 1 if name in PROBABILITIES else scales[name]
            moved = share(np.abs(array - old.arrays[name]), scale).round(12)
            index = tuple(map(int, np.unravel_index(moved.argmax(), moved.shape)))
            found.append((moved[index], new.slot(name, index)))
        return max(found, key=lambda pair: pair[0])[1]

    def value(self, slot: Slot, t: int) -> float:
        return float(self.trace.path(slot)[t])

    def theta(self, t: int | None) -> str:
        """θᵗ with its values, or with None the names that they stand for; bare if they are many."""
        slots = list(islice(self.slots(), 9))
        name = "θ" if t is None else f"θ{superscript(t)}"
        if len(slots) > 8:
            return "θ stands for all the parameters" if t is None else name
        if t is None:
            return f"θ = ({', '.join(map(self.symbol, slots))})"
        return f"{name} = {vector([self.value(slot, t) for slot in slots], self.digits)}"

    @cached_property
    def examples(self) -> list[int]:
        """The first row of each kind, in order of appearance."""
        some = self.rows[:ROWS_SEARCHED]
        kinds = some.x if some.tosses is None else np.vstack([some.x, some.tosses])
        return sorted(np.unique(kinds, axis=1, return_index=True)[1].tolist())

    # The engine's numbers.

    def expected(self, t: int) -> Expectation:
        if (kept := self._expected) is None or kept[0] != t:
            model = self.trace[t].model
            step = self.trace.rule.e_step(model, model.arrange(self.trace.data))
            kept = self._expected = t, step.expected
        return kept[1]

    def shares(self, t: int, rows: Rows) -> Array:
        """The responsibilities (K × n) of some rows at snapshot t."""
        return self.trace.rule.shares(self.trace[t].model, rows)

    # The E-step.

    @limits_allowed
    def observation(self, t: int, i: int) -> Working:
        model, row, tag = self.trace[t].model, self.rows[[i]], subscript(i + 1)
        title = f"Observation {i + 1:,}: {self.describe(i)}"
        if row.frequencies is not None:
            title += f", seen {count(row.frequencies[0], 'time')}"
        log_density = model.emission.log_density(row)
        log_joint = model.switch.log_joint(log_density)[:, 0]
        responsibilities, (log_evidence,) = model.infer(row)
        if not np.isfinite(log_evidence):
            return Working(title, [Line(f"P(x{tag})", "", "= 0")], "This row never occurred.")

        lines = []
        for k in range(model.k):
            own = self.joint_lines(model, i, k, log_density[k, 0], log_joint[k])
            lines += [replace(line, component=k, formula=line.formula * (k == 0)) for line in own]
        total = " + ".join(map(from_log, log_joint))
        lines.append(Line(f"P(x{tag})", total, from_log(log_evidence, equals)))
        for k in self.components_shown():
            name = self.gamma_symbol(tag, k)
            numbers = f"{from_log(log_joint[k], factor)} / {from_log(log_evidence, factor)}"
            formula = f"{name} = {self.names[k]}'s part / P(x{tag})" * (k == 0)
            lines.append(Line(name, numbers, outcome(responsibilities[k, 0]), formula, k))
        if self.trace.rule.soft:
            return Working(title, lines)
        winner = self.names[int(self.shares(t, row).argmax())]
        return Working(title, lines, f"Hard EM gives all of it to {winner}.")

    def components_shown(self) -> range:
        return range(self.trace.model.k)

    def joint_lines(
        self, model: Model, i: int, k: int, log_density: float, log_joint: float
    ) -> list[Line]:
        """From component k's parameters to weight × P(row i | k)."""
        name = f"{self.weight_symbol(k)}·P(x{subscript(i + 1)} | {k + 1})"
        numbers = f"{factor(model.weights[k])} × {from_log(log_density, factor)}"
        formula = "each part = weight × how likely the component makes x"
        return [Line(name, numbers, from_log(log_joint, equals), formula)]

    # The M-step.

    def parameter(self, t: int, slot: Slot) -> Working:
        """From the responsibilities of snapshot t to this parameter of snapshot t + 1."""
        symbol, k = self.symbol(slot), slot.index[0]
        title = f"{symbol}, {self.meaning(slot)}"
        if self.is_held(slot):
            kept = Line(
                symbol, "", equals(self.value(slot, t), self.digits), f"{symbol} is held", k
            )
            return Working(title, [kept])
        if t == len(self.trace) - 1:
            return Working(title, [self.total_line(t, k)], "The run ends before this M-step.")
        write = self.weight_lines if slot.array == "weights" else self.emission_lines
        return Working(title, [replace(line, component=k) for line in write(t, slot)])

    def is_held(self, slot: Slot) -> bool:
        held = self.trace.held
        return slot.array in held and bool(held[slot.array][slot.index])

    def meaning(self, slot: Slot) -> str:
        owner = self.names[slot.index[0]]
        return f"the weight of {owner}" if slot.array == "weights" else f"a parameter of {owner}"

    def weight_lines(self, t: int, slot: Slot) -> list[Line]:
        k = slot.index[0]
        total, n = self.expected(t).totals[k], self.trace.data.size
        numbers = f"{factor(total)} / {factor(n, 13)}"
        return [self.total_line(t, k), self.new_line(t, slot, f"{self.sum_symbol(k)} / n", numbers)]

    def emission_lines(self, t: int, slot: Slot) -> list[Line]:
        formula = "what the model's M-step makes of the responsibilities"
        return [self.total_line(t, slot.index[0]), self.new_line(t, slot, formula, "")]

    def new_line(self, t: int, slot: Slot, formula: str, numbers: str) -> Line:
        name = f"new {self.symbol(slot)}"
        result = outcome(self.value(slot, t + 1), 4 if slot.array == "weights" else self.digits)
        return Line(name, numbers, result, f"{name} = {formula}")

    def total_line(self, t: int, k: int) -> Line:
        return self.sum_line(t, k, "", lambda i: "", self.expected(t).totals[k])

    def sum_symbol(self, k: int, of: str = "") -> str:
        gamma = self.gamma_symbol("ᵢ", k)
        counted = "fᵢ" * (self.rows.frequencies is not None)
        return f"Σ{counted}{f'({gamma})' if '−' in gamma else gamma}{of}"

    def sum_line(self, t: int, k: int, of: str, term: Callable[[int], str], total: float) -> Line:
        """Σγᵢ × something, with its first terms written out."""
        some = self.rows[: rows_shown(len(self.rows))]
        terms = []
        for i, gamma in enumerate(self.shares(t, some)[k]):
            before, after = self._frequency(i), term(i)
            middle = factor(gamma) if before or after else number(gamma)
            terms.append(" × ".join(filter(None, [before, middle, after])))
        formula = "fᵢ is how often row i was seen" * (some.frequencies is not None and not of)
        result = equals(total, self.digits if of else 4)
        return Line(self.sum_symbol(k, of), series(terms, len(self.rows)), result, formula)

    def _frequency(self, i: int) -> str:
        return "" if self.rows.frequencies is None else number(self.rows.frequencies[i], 13)

    # The score.

    def likelihood(self, t: int) -> Line:
        some = self.rows[: rows_shown(len(self.rows))]
        logs = self.trace[t].model.infer(some)[1]
        terms = [
            f"{self._frequency(i)} ln {from_log(log, factor) if np.isfinite(log) else 0}".strip()
            for i, log in enumerate(logs)
        ]
        formula = f"ℓ = Σ {'fᵢ ' * (some.frequencies is not None)}ln P(xᵢ)"
        result = f"≈ {score(self.trace.log_likelihoods[t])}"
        return Line(f"ℓ(θ{superscript(t)})", series(terms, len(self.rows)), result, formula)

    def gain(self, t: int) -> Working:
        """ℓ before and after the step from snapshot t."""
        if t == len(self.trace) - 1:
            return Working("The log-likelihood", [self.likelihood(t)])
        before, after = self.likelihood(t), replace(self.likelihood(t + 1), formula="")
        change = self.change(self.trace.log_likelihoods, t)
        gain = Line("gain", f"{after.name} − {before.name}", f"≈ {decimal(change)}")
        note = ""
        if not self.trace.rule.soft:
            old, new = map(score, self.trace.objectives[t : t + 2])
            note = f"What this run climbs is the {self.trace.rule.objective_name}: {old} to {new}."
        return Working("The log-likelihood", [before, after, gain], note)

    def change(self, scores: Array, t: int) -> float:
        """What step t adds to a score; 0 if that is only rounding."""
        gain = float(scores[t + 1] - scores[t])
        return gain if abs(gain) > rounding(scores[t], self.trace.data.size) else 0.0
