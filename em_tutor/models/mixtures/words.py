"""Emissions over a vocabulary: a whole document of words, or a single symbol."""

import math
from collections.abc import Container
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import gammaln, xlogy

from em_tutor.core import checks
from em_tutor.core.declarations import parameter
from em_tutor.core.frozen import Array
from em_tutor.core.memoising import memoised
from em_tutor.data import Data, refuse_words
from em_tutor.data.rows import Rows
from em_tutor.data.sparse import SparseTable
from em_tutor.data.symbols import Symbol
from em_tutor.language import N_, tr
from em_tutor.language.numerals import count
from em_tutor.models.kernels.matrices import fraction_of
from em_tutor.models.mixtures.categorical import Categorical, Symbolic, codes_of, symbol_rows
from em_tutor.models.mixtures.parts import proportions, refuse_tosses


@dataclass(frozen=True, eq=False)
class Words(Categorical):
    """A row counts the words of a document, each of which is drawn from the component's topic."""

    word_probs: Array = parameter("simplex", "p", ["component", "symbol"])

    noun, usual_length = N_("topic"), 50

    def log_density(self, rows: Rows) -> Array:
        """The multinomial: its coefficient × Π p^count, over the words that are present."""
        return log_multinomial_coefficient(rows) + (rows.x.T @ self.log_probs).T

    def statistics(self, rows: Rows, responsibilities: Array, totals: Array) -> Array:
        """Share out each document's words among the topics."""
        return (rows.x @ responsibilities.T).T

    def maximise(self, counts: Array, held: Container[str]) -> Self:
        """A word's new probability is its expected count over all the topic's expected words."""
        return replace(self, word_probs=proportions(counts, self.word_probs))

    @cached_property
    def log_probs(self) -> Array:
        return np.ascontiguousarray(np.log(self.word_probs).T)

    def draw(self, choices: Array, rows: Rows, random: np.random.Generator) -> Any:
        from scipy.sparse import coo_array

        documents = np.arange(len(choices)).repeat(rows.x[0].astype(int))
        words = self._pick(choices[documents], random)
        return coo_array((np.ones(len(words)), (documents, words)), (len(choices), self.size))

    def _pick(self, choices: Array, random: np.random.Generator) -> Array:
        words = np.zeros(len(choices), int)
        for component, probs in enumerate(self.word_probs):
            words[choices == component] = random.choice(
                self.size, (choices == component).sum(), p=probs
            )
        return words

    def telling(self, n: int) -> Array:
        """Each topic's n words with the largest p × log(p / the average topic's p)."""
        usual = self.word_probs.mean(axis=0) if len(self.word_probs) > 1 else 1 / self.size
        scores = xlogy(self.word_probs, fraction_of(self.word_probs, usual))
        return np.argsort(-scores.round(12), axis=1, kind="stable")[:, :n]

    def expected_statistics(self, trials: Array, rows: Rows) -> Array:
        return trials[:, None] * self.word_probs

    def trials_per_row(self, rows: Rows) -> float:
        return float(rows.total(rows.x.sum(axis=0))) / rows.size

    @property
    def width(self) -> int:
        return self.size

    def occurs(self, rows: Rows) -> Array:
        return rows.x.sum(axis=1) > 0

    @classmethod
    def read(cls, data: Data, *layout: Any) -> Rows:
        refuse_tosses(data)
        refuse_words(data)
        table = data.table if isinstance(data.table, SparseTable) else SparseTable.of(data.table.T)
        message = N_(
            "{place} is {value}, but words are counted 0, 1, 2 … Pass counts, not TF-IDF weights: "
            "see bag_of_words."
        )
        table.refuse((table.values < 0) | (table.values % 1 != 0), data.place, message)
        return replace(data.rows, x=table.matrix)

    def why_unidentified(self, rows: Rows, unknowns: int) -> str | None:
        longest, used = int(rows.x.sum(axis=0).max()), self.occurring(rows)
        knowns = math.comb(used + min(longest, 50) - 1, min(longest, 50)) - 1
        # Pairs of words leave the topics free to turn, however many words there are.
        k = len(self.word_probs)
        turning = longest < 3 and k > 1 and unknowns > k * used - 2
        if unknowns <= knowns and not turning:
            return None
        reason = N_("Documents of {words} cannot tell topics apart. Use more.")
        return tr(reason, words=count(longest, "word"))


@dataclass(frozen=True, eq=False)
class Symbols(Symbolic, Words):
    """A row is one symbol, held as its place among them."""

    symbols: tuple[Symbol, ...] = ()
    usual_length = None  # type: ignore[assignment]

    def log_density(self, rows: Rows) -> Array:
        return np.log(self.word_probs).take(codes_of(rows), axis=-1)

    def statistics(self, rows: Rows, responsibilities: Array, totals: Array) -> Array:
        order, seen, firsts = _by_symbol(rows, self.size)
        counts = np.zeros(self.word_probs.shape)
        for state in np.ndindex(counts.shape[:-1]):
            counts[state][seen] = np.add.reduceat(
                responsibilities[state].take(order, mode="clip"), firsts
            )
        return counts

    def draw(self, choices: Array, rows: Rows, random: np.random.Generator) -> Array:
        return np.take(self.symbols, self._pick(choices, random))

    def trials_per_row(self, rows: Rows) -> float:
        return 1.0

    def occurs(self, rows: Rows) -> Array:
        return np.bincount(codes_of(rows), minlength=self.size) > 0

    def outcomes(self, rows: Rows) -> float:
        return self.occurring(rows)

    @classmethod
    def read(cls, data: Data, *layout: Symbol) -> Rows:
        return symbol_rows(data, layout)


@memoised
def _by_symbol(rows: Rows, symbols: int) -> tuple[Array, Array, Array]:
    """The positions sorted by their symbols; those that occur; and where each of those begins."""
    codes, times = codes_of(rows), np.bincount(codes_of(rows))
    order = codes.astype(np.min_scalar_type(symbols)).argsort(kind="stable")  # a radix sort
    return order, np.flatnonzero(times), (times.cumsum() - times)[times > 0]


@memoised
def log_multinomial_coefficient(rows: Rows) -> Array:
    """Of the orders in which a document's words can come."""
    repeats = rows.x.copy()
    repeats.data = gammaln(repeats.data + 1)
    return gammaln(rows.x.sum(axis=0) + 1) - repeats.sum(axis=0)


def checked_word_probs(given: Any, k: int) -> Array:
    mend = tr("Give a row for each component.")
    return checks.distributions(given, "word_probs", (k, None), mend)
