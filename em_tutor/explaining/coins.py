"""The arithmetic of coins."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from em_tutor.core.parameters import Slot
from em_tutor.explaining.mixture import MixtureNarrator
from em_tutor.explaining.parts import EmissionArithmetic
from em_tutor.explaining.working import Line, bracketed, equals, factor, from_log, power, rows_shown
from em_tutor.language import N_, tr, tr_as
from em_tutor.language.numerals import clauses, count, subscript
from em_tutor.models.mixtures.coin_mixtures import CoinMixture
from em_tutor.models.mixtures.coins import log_binomial_coefficient, tails_of
from em_tutor.models.mixtures.mixture_model import ExpectedCounts, MixtureModel


class CoinArithmetic(EmissionArithmetic):
    gap_caption = N_("A missing item drops out.")

    def joint_lines(
        self, model: MixtureModel, i: int, k: int, log_density: float, log_joint: float
    ) -> list[Line]:
        narrator, row = self.narrator, self.rows[[i]]
        coin, weight = narrator.symbol(model.slot("probs", (k, 0))), narrator.weight_symbol(k)
        factors = [(bracketed(weight), narrator.weight(model, i, k))]
        formula = tr("each part = weight × the chance of x with that coin")
        if (log_ways := float(np.sum(log_binomial_coefficient(row)))) > 0.1:
            ways = f"{math.exp(log_ways):.0f}" if log_ways < 20 else from_log(log_ways)
            factors.append((ways if log_ways < 20 else tr("orders"), ways))
            formula = clauses(formula, tr("the heads can fall in {ways} orders", ways=ways))
        items = rows_shown(row.width)
        tossed = zip(model.arrays["probs"][k, :items], row.values, tails_of(row), strict=False)
        for p, heads, tails in tossed:
            for base, chance, times in ((coin, p, heads[0]), (f"(1−{coin})", 1 - p, tails[0])):
                if times:
                    factors.append((power(base, times), power(factor(chance), times)))
        symbols, numbers = zip(*factors, strict=True)
        name, product = "·".join(symbols), [*numbers, "…"] if items < row.width else numbers
        if self.has_items:
            name = f"{weight}·P(x{subscript(i + 1)} | {k + 1})"
            formula = tr("each part = weight × one chance for each item")
            if row.incomplete:
                formula = tr("each part = weight × one chance for each item that is seen")
        return [Line(name, " × ".join(product), from_log(log_joint, equals), formula)]

    def sum_lines(self, t: int, slot: Slot) -> tuple[Line, Line | None]:
        (k, item), (above, below), narrator = slot.index, self.sums(t, slot), self.narrator
        seen = ~self.rows.gaps[item] if self.rows.incomplete else None
        line = partial(narrator.sum_line, t, k, among=seen)
        heads = line("xᵢ", lambda i: f"{self.rows.x[item, i]:.0f}", above)
        tosses = line("", lambda i: "", below)
        if self.rows.tosses is not None:
            tosses = line("mᵢ", lambda i: f"{self._tosses(i):.0f}", below)
        heads, formula = replace(heads, formula=tr("expected heads")), tr("expected tosses")
        if seen is not None:
            formula = tr("expected tosses, in the rows that have this item")
        return heads, replace(tosses, formula=formula)

    def ratio(self, expected: ExpectedCounts, slot: Slot, t: int) -> tuple[float, float]:
        return expected.emission.heads[slot.index], expected.emission.tosses[slot.index]

    @property
    def has_items(self) -> bool:
        return self.rows.width > 1

    @property
    def of_coins(self) -> bool:
        """Not of a chain's states, nor of latent classes."""
        model = self.narrator.model
        return model.switch.independent and not (self.has_items and isinstance(model, CoinMixture))

    def meaning(self, slot: Slot) -> str:
        meaning = N_("the chance of heads with {component}")
        meaning = meaning if self.of_coins else N_("the chance of a 1 in {component}")
        return tr(meaning, component=self.narrator.names[slot.index[0]])

    def in_words(self, i: int) -> str:
        if self.has_items or self.rows.blank[i] or (not self.of_coins and self.rows.tosses is None):
            return ""
        heads, tosses = self.rows.x[0, i], self._tosses(i)
        if tosses == 1:
            return tr("heads") if heads else tr("tails")
        return tr("{heads} in {tosses}", heads=count(heads, "head"), tosses=count(tosses, "toss"))

    def brief(self, i: int) -> str:
        if self.rows.tosses is not None or self.has_items or self.rows.blank[i]:
            return super().brief(i)
        return tr("H") if self.rows.x[0, i] else tr("T")

    @property
    def quantity(self) -> str:
        return super().quantity if self.trace.data.names else tr_as("number of", "heads")

    @property
    def tosses_per_round(self) -> int | None:
        uneven = self.rows.tosses is not None and np.ptp(self.rows.tosses)
        return None if uneven or self.has_items else int(self._tosses(0))

    def _tosses(self, i: int) -> float:
        return 1 if self.rows.tosses is None else self.rows.tosses[i]


class ThreeCoinNarrator(MixtureNarrator):
    """The textbook's letters: π, p and q, with γ for coin B and 1 − γ for coin C."""

    def symbol(self, slot: Slot) -> str:
        return self.weight_symbol(slot.index[0]) if self.part(slot) is self.switch else slot.name

    def weight_symbol(self, k: int) -> str:
        return ("π", "1−π")[k]

    def gamma_symbol(self, row: str, k: int) -> str:
        return (f"γ{row}", f"1−γ{row}")[k]

    def components_shown(self) -> range:
        return range(1)
