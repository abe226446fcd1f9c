"""The public models of sequences: a mixture of Markov chains, and a hidden Markov model."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from em_tutor import checks
from em_tutor.data import Data
from em_tutor.models import markov_blocks, starts
from em_tutor.models.any_emission import emission_from, emission_guess, emission_kind, symbol_guess
from em_tutor.models.chain import Chain
from em_tutor.models.markov_blocks import MarkovBlocks
from em_tutor.models.model import Model, arranged
from em_tutor.models.weights import Weights
from em_tutor.models.words import Symbols, check_symbols
from em_tutor.numerals import listing


class Sequential(Model):
    """Takes a list of sequences. One flat list is one sequence."""

    def read(self, data: Any) -> Data:
        return Data.of(data).in_order(self.columns).as_sequences(self.emission.width or 1)


class MarkovMixture(Sequential):
    """Each whole sequence comes from one of K Markov chains over the symbols 0 to S − 1."""

    emission: MarkovBlocks

    def __init__(self, weights: Any, initial: Any, transitions: Any) -> None:
        switch = Weights.checked(weights)
        first = checks.distributions(initial, "initial", (switch.k, None), "a row for each chain")
        shape = (*first.shape, first.shape[1])
        passages = checks.distributions(
            transitions, "transitions", shape, "a matrix for each chain"
        )
        super().__init__(switch, MarkovBlocks(first, passages))

    @classmethod
    def guess(cls, data: Any, k: int = 2, seed: int = 0, method: str = "k-means++") -> Self:
        data = Data.of(data).as_sequences(1)
        check_symbols(data, markov_blocks.MOST_SYMBOLS)
        size = max(int(data.x.max()) + 1, 2)
        rows = arranged(MarkovBlocks, data, size)
        shares = starts.soft_groups(rows, k, seed, method)
        blank = MarkovBlocks(np.zeros((k, size)), np.zeros((k, size, size)))
        counts = blank.smoothed(blank.statistics(rows, rows.weigh(shares), np.ones(k)), 1, rows, ())
        return cls(np.full(k, 1 / k), **blank.maximise(counts, ()).arrays)


class HiddenMarkov(Sequential):
    """A hidden state that moves by `transitions`, and emits at each position.

    Give `probs` for 0/1 values, `word_probs` for symbols, or `means` and `covariances`.
    """

    def __init__(
        self,
        initial: Any,
        transitions: Any,
        probs: Any = None,
        word_probs: Any = None,
        means: Any = None,
        covariances: Any = None,
    ) -> None:
        first = checks.distributions(initial, "initial", (None,), "one chance for each state")
        shape = first.shape * 2
        passages = checks.distributions(transitions, "transitions", shape, "a row for each state")
        parts = emission_from(len(first), probs, word_probs, means, covariances, Symbols)
        super().__init__(Chain(first, passages), *parts)

    def _plan(self, n: int, lengths: Any) -> Data:
        """n sequences of `lengths`; or, without those, one sequence of n."""
        each = np.array([n]) if lengths is None else checks.lengths(lengths, n)
        return Data(np.zeros(each.sum())).altered(lengths=each)

    @classmethod
    def guess(
        cls, data: Any, k: int = 2, seed: int = 0, method: str = "k-means++", emission: Any = None
    ) -> Self:
        """`emission` is "coins", "words" or "gaussians". States start out inclined to last."""
        data = Data.of(data)
        emission = emission_kind(data, emission)
        worded = data.width > 1 and not all(name[-1:].isdigit() for name in data.names or ())
        if worded and emission != "gaussians" and data.lengths is None:
            raise ValueError(
                f"x is a table of {listing(data.columns[:4])}, which could be one sequence or one "
                "to a row. Pass [table] for the first, or table.to_numpy() for the second."
            )
        data = data.as_sequences(data.width if data.names and emission == "gaussians" else 1)
        positions = data.altered(lengths=None)
        if emission == "words":
            own = symbol_guess(positions, k, seed)
        else:
            own = emission_guess(positions, k, seed, method, emission)
        stay = 0.8 if method == "k-means++" else np.random.default_rng(seed).uniform(0.1, 0.9)
        return cls(np.full(k, 1 / k), stay * np.eye(k) + (1 - stay) / k, **own)
