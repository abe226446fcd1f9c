"""What a rule or a penalty does to the M-step's two sums, in its own arithmetic."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Lock
from typing import NamedTuple, cast

import numpy as np

from em_tutor.core.domains import Domain
from em_tutor.core.frozen import Array
from em_tutor.core.parameters import Slot
from em_tutor.engine.online import Online, blended, first_average
from em_tutor.engine.penalties import L2, Smoothing
from em_tutor.engine.trace import Trace
from em_tutor.explaining.working import Line, equals, factor, number
from em_tutor.language import N_, tr
from em_tutor.language.numerals import count, decimal, labelled
from em_tutor.models.mixtures.gaussians import Gaussians
from em_tutor.models.mixtures.lines import Lines
from em_tutor.models.mixtures.mixture_model import ExpectedCounts

CHECKPOINT = 100  # updates between the running averages that are kept


class Ratio(NamedTuple):
    """A parameter as one sum over another."""

    above: str
    below: str
    of: Callable[[ExpectedCounts], tuple[float, float]]


@dataclass(eq=False)
class Variant:
    """A rule that works on all the data at once, with or without a penalty."""

    trace: Trace
    _kept: tuple[int, ExpectedCounts] | None = None

    def expected(self, t: int) -> ExpectedCounts:
        """What the E-step from snapshot t finds."""
        if (kept := self._kept) is None or kept[0] != t:
            kept = self._kept = t, self._expect(t)
        return kept[1]

    def _expect(self, t: int) -> ExpectedCounts:
        return self.trace.rule.e_step(self.trace[t].model, self.trace.problem).expected

    def counts(self, t: int) -> ExpectedCounts:
        """What the rule hands to the M-step from snapshot t."""
        trace = self.trace
        return trace.rule.for_m_step(trace[t].model, self.expected(t), trace.problem.rows)

    def summed(self, t: int) -> tuple[Sequence[int], bool]:
        """The rows that it sums over, and whether each is counted by its frequency."""
        rows = self.trace.model.rows_of(self.trace.data)
        summed = np.flatnonzero(~rows.blank).tolist() if rows.incomplete else range(len(rows))
        return summed, rows.frequencies is not None

    def examples(self, t: int, usual: list[int]) -> list[int]:
        """Rows whose E-step is worth showing."""
        return usual

    def subject(self, t: int, noun: str) -> str:
        return tr("the {rows}", rows=count(self.trace.problem.rows.size, noun))

    def refitting(self, t: int) -> str:
        if self.trace.rule.shortens:
            return tr("With the shares fixed, the parameters move part of the way")
        return tr("With the shares fixed, the parameters are refitted")

    @property
    def objective(self) -> str:
        climbed = "ℓ" if self.trace.rule.soft else tr("ℓ + Σ ln(each row's largest γ)")
        if isinstance(self.trace.penalty, Smoothing):
            return tr("{climbed} + the log prior of the pseudo-counts", climbed=climbed)
        return f"{climbed} − λ Σp²" if self.trace.penalty else climbed

    @property
    def log_prior(self) -> str:
        """Its formula, under smoothing."""
        emission, penalty = self.trace.model.emission, cast(Smoothing, self.trace.penalty)
        facts = {"alpha": number(penalty.alpha), "weights": ""}
        if penalty.weights:
            facts["weights"] = f" + {number(penalty.weights)} Σ ln w"
        if emission.counts_outcomes:
            formula = N_("log prior = α Σ ln(each outcome's chance){weights}, with α = {alpha}")
        elif not isinstance(emission, Gaussians | Lines):
            formula = N_("log prior = α × the emission's log_prior{weights}, with α = {alpha}")
        elif emission.width == 1:
            facts["variance"] = number(self.trace.problem.rows.spread[0] ** 2)
            formula = N_(
                "log prior = −(α/2) Σ (ln(σ²/s²) + s²/σ²){weights}, with α = {alpha} and the "
                "data's variance s² = {variance}"
            )
        else:
            formula = N_(
                "log prior = −(α/2) Σₖ (ln det(ΣₖD⁻¹) + trace(Σₖ⁻¹D)){weights}, with α = {alpha} "
                "and the data's variances on D's diagonal"
            )
        return tr(formula, **facts)

    def penalises(self, slot: Slot) -> bool:
        penalty, model = self.trace.penalty, self.trace.model
        if not isinstance(penalty, Smoothing):
            return bool(penalty) and slot.array in model.emission.declared
        if type(model.domain_of(slot)) is Domain:  # pseudo-observations leave a mean alone
            return False
        of_weights = slot.array == next(iter(model.switch.declared), None)
        return bool(penalty.weights if of_weights else penalty.alpha)

    def conclude(
        self, t: int, slot: Slot, ratio: Ratio, digits: int
    ) -> tuple[list[Line], str, str]:
        """Any further lines, then the last line's formula and its numbers."""
        expected, counts = self.expected(t), self.counts(t)
        why = tr("damping counts the old value as λ more")
        lines, ratio = _added(ratio, expected, counts, why, digits)
        return self._penalised(t, slot, ratio, counts, lines, digits)

    def _penalised(
        self,
        t: int,
        slot: Slot,
        ratio: Ratio,
        counts: ExpectedCounts,
        lines: list[Line],
        digits: int,
    ) -> tuple[list[Line], str, str]:
        penalty, model = self.trace.penalty, self.trace[t].model
        if isinstance(penalty, L2) and self.penalises(slot):
            s, total = (factor(value, digits) for value in ratio.of(counts))
            twice, cubic = number(2 * penalty.strength), "{0}p³ − {0}p² − {1}p + {2}".format
            formula = tr(
                "the root in [0, 1] of {f}", f=cubic("2λ", f"({ratio.below})", ratio.above)
            )
            return lines, formula, tr("the root of {f}", f=cubic(twice, total, s))
        if self.penalises(slot):
            adjusted = self.trace.problem.penalised(model, counts)
            more, ratio = _added(
                ratio, counts, adjusted, tr("smoothing adds pseudo-counts"), digits
            )
            lines, counts = lines + more, adjusted
        above, below = ratio.of(counts)
        if not below:
            return lines, tr("the old value, since nothing was counted"), ""
        whole = 13 if ratio.below == "n" else digits
        return (
            lines,
            f"{ratio.above} / {ratio.below}",
            f"{factor(above, digits)} / {factor(below, whole)}",
        )


def _added(
    ratio: Ratio, before: ExpectedCounts, after: ExpectedCounts, why: str, digits: int
) -> tuple[list[Line], Ratio]:
    """Lines for what was added to each sum, if anything was, and the sums' new names."""
    old, new = ratio.of(before), ratio.of(after)
    if old == new:
        return [], ratio
    names = ("S′", "T′") if ratio.above == "S" else ("S", "T")
    lines = []
    for name, was, a, b in zip(names, ratio[:2], old, new, strict=True):
        extra = float(f"{b - a:.9g}")  # the subtraction loses the last digits of a round number
        numbers = f"{number(a, digits)} + {factor(extra, digits)}"
        lines.append(
            Line(name, numbers, equals(b, digits), f"{name} = {was} + {factor(extra, digits)}")
        )
    lines[0] = replace(lines[0], formula=labelled(why, lines[0].formula))
    return lines, Ratio(*names, ratio.of)


class OnlineVariant(Variant):
    """The trace keeps no averages, so they are worked out again from its parameters."""

    @cached_property
    def rule(self) -> Online:
        return cast(Online, self.trace.rule)

    def __init__(self, trace: Trace) -> None:
        super().__init__(trace)
        self.rows = trace.model.rows_of(trace.data)
        self._dealer: Iterator[Array] = self.rule.batches(self.rows)
        self._batches: list[Array] = []
        self._averages = {0: first_average(trace[0].model, self.rows)}
        self._dealing = Lock()

    def batch(self, t: int) -> Array:
        with self._dealing:
            while len(self._batches) <= t:
                self._batches.append(next(self._dealer))
        return self._batches[t]

    def average(self, t: int) -> ExpectedCounts:
        """The running average from which θᵗ was fitted."""
        known = max(step for step in list(self._averages) if step <= t)
        average = self._averages[known]
        for step in range(known, t):
            batch, rate = self.rows.once(self.batch(step)), self.rule.rate(step + 1)
            average = blended(average, self.trace.history.pick(step), batch, rate)
            if (step + 1) % CHECKPOINT == 0:
                self._averages[step + 1] = average
        return average

    def _expect(self, t: int) -> ExpectedCounts:
        return self.trace[t].model.expect(self.rows.once(self.batch(t)))

    def counts(self, t: int) -> ExpectedCounts:
        return self.average(t + 1)

    def summed(self, t: int) -> tuple[Sequence[int], bool]:
        return self.batch(t).tolist(), False

    def examples(self, t: int, usual: list[int]) -> list[int]:
        return self.batch(t)[:2].tolist()

    def subject(self, t: int, noun: str) -> str:
        return tr("this batch of {rows}", rows=count(len(self.batch(t)), noun))

    def refitting(self, t: int) -> str:
        rate = decimal(self.rule.rate(t + 1), 3)
        return tr("The batch joins the running averages at rate η = {rate}", rate=rate)

    def conclude(
        self, t: int, slot: Slot, ratio: Ratio, digits: int
    ) -> tuple[list[Line], str, str]:
        rate, size, before = self.rule.rate(t + 1), len(self.batch(t)), self.average(t)
        after = blended(before, self.trace[t].model, self.rows.once(self.batch(t)), rate)
        schedule = f"({t + 1} + {number(self.rule.offset)})^−{number(self.rule.power)}"
        lines = [Line("η", schedule, equals(rate), tr("the rate: η = (t + offset)^−power"))]
        sums = zip("ST", ratio[:2], *map(ratio.of, (before, self.expected(t), after)), strict=True)
        for name, summed, old, new, average in sums:
            kept = f"{factor(1 - rate)} × {factor(old, digits)}"
            numbers = f"{kept} + {factor(rate)} × {factor(new, digits)} / {size}"
            formula = tr("{S} = (1 − η) × old {S} + η × {sum} / batch size", S=name, sum=summed)
            lines.append(Line(name, numbers, equals(average, digits), formula))
        if self.trace.penalty:
            after *= self.rows.size
            scaled = ", ".join(number(value, digits) for value in ratio.of(after))
            lines.append(
                Line("(S, T)", "", f"≈ ({scaled})", tr("a penalty is set against all n rows: × n"))
            )
        return self._penalised(t, slot, Ratio("S", "T", ratio.of), after, lines, digits)
