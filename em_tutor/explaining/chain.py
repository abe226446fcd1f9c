"""The arithmetic of a hidden Markov chain."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from em_tutor.core.floats import no_float_warnings
from em_tutor.core.frozen import Array
from em_tutor.core.parameters import Slot
from em_tutor.explaining.mixture import MixtureNarrator
from em_tutor.explaining.parts import PartArithmetic
from em_tutor.explaining.working import (
    FIRST_TERMS,
    Line,
    equals,
    factor,
    from_log,
    number,
    rows_shown,
    series,
)
from em_tutor.language import N_, tr, tr_as
from em_tutor.language.numerals import subscript
from em_tutor.models.kernels.forward_backward import Passes, forward_backward
from em_tutor.models.mixtures.chain import ChainCounts
from em_tutor.models.mixtures.mixture_model import ExpectedCounts

MOST_TERMS = 5
LONGEST_NAME = 12  # of a state, in a formula


def chain_ratio(counts: ChainCounts, slot: Slot) -> tuple[float, float]:
    table = getattr(counts, slot.array)
    return table[slot.index], table[slot.index[:-1]].sum()


class ChainArithmetic(PartArithmetic):
    """A slot has one index if it is of the start, and two if it is of a transition."""

    narrator: "ChainNarrator"

    def symbol(self, slot: Slot) -> str:
        states = self.narrator.passage(*slot.index)
        return ("A" if len(slot.index) == 2 else tr_as("of a chain", "start")) + f"({states})"

    def meaning(self, slot: Slot) -> str:
        first, *second = (self.narrator.names[k] for k in slot.index)
        if second:
            return tr("the chance that {a} is followed by {b}", a=first, b=second[0])
        return tr("the chance of starting in {state}", state=first)

    def update(self, t: int, slot: Slot) -> list[Line]:
        worked = self._departures[:FIRST_TERMS].tolist() if len(slot.index) == 2 else []
        lines = [self._xi_line(t, i, *slot.index).of_component(n) for n, i in enumerate(worked)]
        return [*lines, *super().update(t, slot)]

    def sum_lines(self, t: int, slot: Slot) -> tuple[Line, Line | None]:
        above, below = map(equals, self.sums(t, slot))
        k, j, narrator = slot.index[0], slot.index[-1], self.narrator
        if len(slot.index) == 1:
            terms = self._terms(self.rows.starts, lambda i: narrator.posterior_at(t, i)[k])
            formula = tr("γ at the first position, summed over the sequences")
            starts = Line(tr("Σγ first({k})", k=narrator.states[k]), terms, above, formula)
            return starts, Line(tr("sequences"), "", below)
        terms = self._terms(self._departures, lambda i: self._xi(t, i, k, j))
        passages = Line(f"Σξ({narrator.passage(k, j)})", terms, above, tr("expected passages"))
        each = narrator.expected(t).switch.transitions[k]
        terms = series([number(total) for total in each[: rows_shown(len(each))]], len(each))
        return passages, Line(tr("Σξ({k}→any)", k=narrator.states[k]), terms, below)

    @cached_property
    def _departures(self) -> Array:
        """The positions that have another after them in their sequence."""
        return np.delete(np.arange(len(self.rows) - 1), self.rows.starts[1:] - 1)

    def _terms(self, positions: Array, value: Callable[[Any], float]) -> str:
        """A sum over them, each counted as often as its sequence was seen. One term is no sum."""
        shown, times = positions[: rows_shown(len(positions))].tolist(), self.rows.frequencies
        if times is not None:
            written = [f"{number(times[i], 13)} × {factor(value(i))}" for i in shown]
        else:
            written = [number(value(i)) for i in shown if len(positions) > 1]
        return series(written, len(positions)) if written else ""

    @no_float_warnings
    def _xi(self, t: int, i: int, k: int, j: int) -> float:
        """P(state k at position i, and j next): the next γ, shared among the ways to reach j."""
        passes = self.narrator.passes(t)
        ways = passes.alpha_and_beta(i)[0] * self.trace[t].model.transitions[:, j]
        return float(np.nan_to_num(passes.responsibilities[j, i + 1] * ways[k] / ways.sum()))

    @no_float_warnings
    def _xi_line(self, t: int, i: int, k: int, j: int) -> Line:
        model, passes = self.trace[t].model, self.narrator.passes(t)
        alpha, beta = passes.alpha_and_beta(i)[0][k], passes.alpha_and_beta(i + 1)[1][j]
        emitted = from_log(self.narrator.emitted(t, i)[j, 1], factor)
        factors = [factor(alpha), factor(model.transitions[k, j]), emitted, factor(beta)]
        numbers = f"{' × '.join(factors)} / {from_log(passes.log_evidence[i + 1], factor)}"
        return Line(
            f"ξ{subscript(i + 1)}({self.narrator.passage(k, j)})",
            numbers if np.isfinite(alpha + beta) else "",
            equals(self._xi(t, i, k, j)),
            tr("the chance of that passage: ξ = α × A × P(next x | state) × next β / next c"),
        )

    def ratio(self, expected: ExpectedCounts, slot: Slot, t: int) -> tuple[float, float]:
        return chain_ratio(expected.switch, slot)


class ChainNarrator(MixtureNarrator):
    switch_arithmetic = ChainArithmetic
    row_noun = N_("position")
    sharing = N_("the forward and backward passes share out {rows}")
    scored_term = N_("P(xᵢ | what came before)")
    _kept: tuple[int, Passes] | None = None

    @property
    def axis_choices(self) -> dict[str, Sequence[str]]:
        return {}

    @property
    def states(self) -> Sequence[str]:
        """As formulas have them: by name, if they have short ones, and else by number."""
        named = self.model.names and max(map(len, self.names)) <= LONGEST_NAME
        return self.names if named else [str(k + 1) for k in range(self.model.k)]

    def passage(self, *states: int) -> str:
        return "→".join(self.states[k] for k in states)

    @no_float_warnings
    def passes(self, t: int) -> Passes:
        if (kept := self._kept) is None or kept[0] != t:
            model = self.trace[t].model
            log_density = model.emission.log_density_given_known(self.rows)
            found = forward_backward(model.initial, model.transitions, log_density, self.rows, True)
            kept = self._kept = t, found
        return kept[1]

    def emitted(self, t: int, i: int) -> Array:
        """log P(x | state) at position i and the next; −∞ for a state that is known not to be."""
        rows = self.rows[i : i + 2]
        return self.trace[t].model.emission.log_density_given_known(rows)

    def posterior_at(self, t: int, which: Array) -> Array:
        return np.nan_to_num(self.passes(t).responsibilities[:, which])

    def log_evidence(self, t: int, which: Array) -> Array:
        return self.passes(t).log_evidence[which]

    @property
    def examples(self) -> list[int]:
        """The second position has both a past and a future."""
        return [1, 0] if len(self.rows) > 1 else [0]

    @no_float_warnings
    def responsibility_lines(self, t: int, i: int) -> tuple[list[Line], str]:
        model, passes, tag = self.trace[t].model, self.passes(t), subscript(i + 1)
        first, last = i in self.rows.starts, i + 1 in self.rows.starts or i + 1 == len(self.rows)
        emitted = self.emitted(t, i)
        alpha, beta = passes.alpha_and_beta(i)
        evidence = [from_log(log, factor) for log in passes.log_evidence[i : i + 2]]

        def total(factors: list[list[str]]) -> str:
            terms = [" × ".join(term) for term in factors[:MOST_TERMS]]
            return f"({series(terms, len(factors))})"

        def forward(k: int) -> str:
            past = factor(model.initial[k])
            if not first:
                pairs = zip(passes.alpha_and_beta(i - 1)[0], model.transitions[:, k], strict=True)
                past = total([list(map(factor, pair)) for pair in pairs])
            return f"{past} × {from_log(emitted[k, 0], factor)} / {evidence[0]}"

        def backward(k: int) -> str:
            if last:
                return ""
            following = passes.alpha_and_beta(i + 1)[1]
            ways = zip(model.transitions[k], emitted[:, 1], following, strict=True)
            terms = [[factor(a), from_log(b, factor), factor(c)] for a, b, c in ways]
            return f"{total(terms)} / {evidence[1]}"

        def both(k: int) -> str:
            return f"{factor(alpha[k])} × {factor(beta[k])}"

        past = tr_as("of a chain", "start") if first else tr("(Σ α before × A)")
        past = tr("forward: α = {past} × P(x | state) / c, where c makes them sum to 1", past=past)
        future = tr("backward: β = (Σ A × P(next x | state) × next β) / next c")
        groups = [
            ("α", past, forward, alpha),
            ("β", tr("backward: β = 1, as nothing follows") if last else future, backward, beta),
            ("γ", "γ = α × β", both, passes.responsibilities[:, i]),
        ]
        lines = [
            Line(f"{letter}{tag}({state})", write(k), equals(values[k]), formula).of_component(k)
            for letter, formula, write, values in groups
            for k, state in enumerate(self.states)
        ]
        known = tr("Where the state is known, P(x | state) is taken as 0 for every other state.")
        return lines, known if self.rows.is_known[i : i + 2].any() else ""
