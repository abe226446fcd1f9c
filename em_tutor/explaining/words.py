"""The arithmetic of words and symbols, and of sequences counted by their transitions."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile

import numpy as np

from em_tutor.core.frozen import Array
from em_tutor.core.parameters import Slot
from em_tutor.explaining.chain import chain_ratio
from em_tutor.explaining.parts import EmissionArithmetic
from em_tutor.explaining.working import Line, equals, factor, from_log, power, rows_shown, series
from em_tutor.language import N_, tr, tr_as
from em_tutor.language.numerals import clauses, count, elided, subscript
from em_tutor.models.mixtures.categorical import symbol_names
from em_tutor.models.mixtures.mixture_model import ExpectedCounts, MixtureModel
from em_tutor.models.mixtures.words import log_multinomial_coefficient

TELLING = 12  # words of each topic that the picker offers


class CountsArithmetic(EmissionArithmetic, ABC):
    """A row counts events, and its probability is the product of theirs."""

    law: str
    sums_are: tuple[str, str]  # what cᵢ and Nᵢ are

    @abstractmethod
    def chances(self, model: MixtureModel, k: int) -> Array: ...

    @abstractmethod
    def event_name(self, j: int) -> str: ...

    @abstractmethod
    def uses(self, i: int, slot: Slot) -> tuple[float, float]:
        """How often row i has this parameter's event, and any of its rivals or it."""

    def coefficient(self, i: int) -> str:
        return ""

    @cached_property
    def words(self) -> tuple[str, ...]:
        return symbol_names(self.narrator.model.symbols)

    def events(self, i: int) -> tuple[Array, Array]:
        """Those in row i and how often each occurs, the commonest first."""
        column = self.rows.x[:, [i]]
        order = np.argsort(-column.data, kind="stable")
        return column.indices[order], column.data[order]

    def joint_lines(
        self, model: MixtureModel, i: int, k: int, log_density: float, log_joint: float
    ) -> list[Line]:
        events, times = self.events(i)
        shown = events[: rows_shown(len(events))]
        powers = [
            power(factor(p), n) for p, n in zip(self.chances(model, k)[shown], times, strict=False)
        ]
        numbers = self.coefficient(i) + (series(powers, len(events), " × ", "factor") or "1")
        order = tr("in turn for {events}", events=tr(", ").join(map(self.event_name, shown)))
        name, formula = f"P(x{subscript(i + 1)} | {k + 1})", clauses(tr(self.law), order)
        own = Line(name, numbers, from_log(log_density, equals), formula)
        return [own, *super().joint_lines(model, i, k, log_density, log_joint)]

    def sum_lines(self, t: int, slot: Slot) -> tuple[Line, Line | None]:
        def line(part: int, of: str) -> Line:
            total, formula = self.sums(t, slot)[part], tr(self.sums_are[part])
            return self.narrator.sum_line(
                t, slot.index[0], of, lambda i: f"{self.uses(i, slot)[part]:.0f}", total, formula
            )

        return line(0, "cᵢ"), line(1, "Nᵢ")


class TopicArithmetic(CountsArithmetic):
    row_noun = N_("document")
    law = N_("P(x | topic) = the orders the words can come in × Π p(word)^count")
    sums_are = (
        N_("its expected uses: cᵢ is its count in row i"),
        N_("the expected uses of all: Nᵢ is row i's total"),
    )
    chance = N_("the word's chance in {component}")

    @cached_property
    def words(self) -> tuple[str, ...]:
        numbered = (tr("word {number}", number=j + 1) for j in range(self.rows.width))
        return self.trace.data.names or tuple(numbered)

    def slots(self, every: Iterator[Slot]) -> Iterator[Slot]:
        model = self.narrator.model
        yield from takewhile(lambda slot: self.narrator.part(slot) is not self, every)
        for k, words in enumerate(model.emission.telling(TELLING).tolist()):
            yield from (model.slot("word_probs", (k, word)) for word in words)

    def symbol(self, slot: Slot) -> str:
        return f"p{subscript(slot.index[0] + 1)}({self.words[slot.index[1]]})"

    def meaning(self, slot: Slot) -> str:
        return tr(self.chance, component=self.narrator.names[slot.index[0]])

    def in_words(self, i: int) -> str:
        events, times = self.events(i)
        common = [f"{self.words[j]} ×{n:.0f}" for j, n in zip(events[:3], times, strict=False)]
        return f"{count(times.sum(), 'word')} ({', '.join(elided(common, len(events)))})"

    def event_name(self, j: int) -> str:
        return self.words[j]

    def chances(self, model: MixtureModel, k: int) -> Array:
        return model.word_probs[k]

    def coefficient(self, i: int) -> str:
        return f"{from_log(log_multinomial_coefficient(self.rows[[i]])[0])} × "

    def uses(self, i: int, slot: Slot) -> tuple[float, float]:
        return self.rows.x[slot.index[1], i], self.events(i)[1].sum()

    def ratio(self, expected: ExpectedCounts, slot: Slot, t: int) -> tuple[float, float]:
        return expected.emission[slot.index], expected.emission[slot.index[0]].sum()


class SymbolArithmetic(TopicArithmetic):
    """A document of one word."""

    chance = N_("the symbol's chance in {component}")

    @cached_property
    def words(self) -> tuple[str, ...]:
        return symbol_names(self.narrator.model.symbols)

    def slots(self, every: Iterator[Slot]) -> Iterator[Slot]:
        return every

    def in_words(self, i: int) -> str:
        return ""

    def in_numbers(self, i: int) -> str:
        return self.words[int(self.rows.x[0, i])]

    brief = in_numbers

    def uses(self, i: int, slot: Slot) -> tuple[float, float]:
        return float(self.rows.x[0, i] == slot.index[1]), 1


class MarkovChainArithmetic(CountsArithmetic):
    """After its component, a slot has one symbol if it is of the start, and two if a transition."""

    row_noun = N_("sequence")
    law = N_("P(x | chain) = P(first symbol) × Π P(passage)^count")
    sums_are = N_("cᵢ is how often sequence i does that"), N_("Nᵢ is how often it had the chance")

    def symbol(self, slot: Slot) -> str:
        k, symbols = slot.index[0], [self.words[j] for j in slot.index[1:]]
        letter = "A" if len(symbols) == 2 else tr_as("of a chain", "start")
        return f"{letter}{subscript(k + 1)}({'→'.join(symbols)})"

    def meaning(self, slot: Slot) -> str:
        name, (a, *b) = self.narrator.names[slot.index[0]], (self.words[j] for j in slot.index[1:])
        if b:
            return tr("the chance that {chain} follows {a} with {b}", chain=name, a=a, b=b[0])
        return tr("the chance that {chain} starts on {a}", chain=name, a=a)

    def in_words(self, i: int) -> str:
        symbols = self.trace.data.take(np.array([i])).x.ravel()
        return " ".join(elided(symbol_names(symbols[:16]), len(symbols)))

    def event_name(self, j: int) -> str:
        before, after = divmod(j, len(self.words))
        if not before:
            return tr("starting on {symbol}", symbol=self.words[after])
        return f"{self.words[before - 1]}→{self.words[after]}"

    def chances(self, model: MixtureModel, k: int) -> Array:
        return np.append(model.initial[k], model.transitions[k])

    def uses(self, i: int, slot: Slot) -> tuple[float, float]:
        size = len(self.words)
        first = size + size * slot.index[1] if len(slot.index) == 3 else 0
        return self.rows.x[first + slot.index[-1], i], self.rows.x[first : first + size, [i]].sum()

    def ratio(self, expected: ExpectedCounts, slot: Slot, t: int) -> tuple[float, float]:
        return chain_ratio(expected.emission, slot)
