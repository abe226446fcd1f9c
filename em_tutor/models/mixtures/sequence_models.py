"""The public models of sequences: a mixture of Markov chains, and a hidden Markov model."""

from typing import Any, Self

import numpy as np

from em_tutor.core import checks
from em_tutor.core.frozen import Array
from em_tutor.data import Data, dense
from em_tutor.data.columns import are_named, folded
from em_tutor.data.symbols import Symbol
from em_tutor.language import N_, refusal, tr
from em_tutor.language.numerals import as_typed, listing
from em_tutor.models.mixtures import markov_chains, starts
from em_tutor.models.mixtures.any_emission import emission_from, emission_guess, emission_kind
from em_tutor.models.mixtures.categorical import Symbolic, checked_symbols, recoded
from em_tutor.models.mixtures.chain import Chain
from em_tutor.models.mixtures.coins import Coins
from em_tutor.models.mixtures.markov_chains import MarkovChains
from em_tutor.models.mixtures.mixture_model import MixtureModel
from em_tutor.models.mixtures.starts import staggered
from em_tutor.models.mixtures.trellis import likeliest_path, trellis_of, unscaled
from em_tutor.models.mixtures.two_parts import arranged
from em_tutor.models.mixtures.weights import Weights
from em_tutor.models.mixtures.words import Symbols, Words


class Sequential(MixtureModel):
    """Takes a list of sequences. One flat list is one sequence."""

    @property
    def symbols(self) -> tuple[Symbol, ...] | None:
        """What the columns of its probabilities stand for. Gaussians have none."""
        if isinstance(self.emission, Symbolic):
            return self.emission.symbols
        return (0, 1) if isinstance(self.emission, Coins) else None

    def _arguments_given(self) -> dict[str, Any]:
        if not self.symbols or self.symbols == tuple(range(len(self.symbols))):
            return super()._arguments_given()
        return super()._arguments_given() | {"symbols": self.symbols}

    def read(self, data: Any) -> Data:
        data, width = Data.of(data), self.emission.width or 1
        if width == 1 and not self._takes_names_for_columns(data):
            data = data.as_sequences(1)
        return self._with_own_columns(data).as_sequences(width)

    def _takes_names_for_columns(self, data: Data) -> bool:
        """A model that knows its column's name takes only t1, t2 … for the names of positions."""
        if not self.columns or not are_named(self.columns):
            return False
        return _worded(data) or folded(self.columns[0]) in map(folded, data.names or ())


class MarkovMixture(Sequential):
    """Each whole sequence comes from one of K Markov chains over S `symbols`: 0, 1, 2 … if none."""

    emission: MarkovChains

    def __init__(
        self, weights: Any, initial: Any, transitions: Any, symbols: Any = None, names: Any = None
    ) -> None:
        switch = Weights.of(weights)
        mend = tr("Give a row for each chain.")
        first = checks.distributions(initial, "initial", (switch.k, None), mend)
        shape, mend = (*first.shape, first.shape[1]), tr("Give a matrix for each chain.")
        matrices = checks.distributions(transitions, "transitions", shape, mend)
        chains = MarkovChains(first, matrices, checked_symbols(symbols, shape[1]))
        super().__init__(switch, chains, names=names)

    @classmethod
    def guess(
        cls, data: Any, k: int = 2, seed: int = 0, method: str = "k-means++", names: Any = None
    ) -> Self:
        data = Data.of(data).as_sequences(1)
        coded, symbols, codes = recoded(data, markov_chains.MOST_SYMBOLS)
        size = len(symbols)
        fractions = [symbol for symbol in symbols if isinstance(symbol, float)]
        if fractions and size > len(data) / 2:
            raise refusal(
                "x has values such as {value} that seldom repeat, but a Markov chain moves among "
                "a few symbols. For measurements, use HiddenMarkov.",
                value=as_typed(fractions[0]),
            )
        rows = arranged(MarkovChains, coded, *range(size))
        groups = starts.soft_groups(rows, k, seed, method)
        blank = MarkovChains(np.zeros((k, size)), np.zeros((k, size, size)), tuple(range(size)))
        chains = blank.maximise(blank.statistics(rows, rows.weigh(groups), np.ones(k)) + 1, ())
        initial, transitions = chains.initial[:, codes], chains.transitions[:, codes][:, :, codes]
        return cls(np.full(k, 1 / k), initial, transitions, symbols).start_for(data, names)


class HiddenMarkov(Sequential):
    """A hidden state that moves by `transitions`, and emits at each position.

    Give `probs` for 0/1 values, `word_probs` for `symbols` (0, 1, 2 … if none are listed), or
    `means` and `covariances`.
    """

    def __init__(
        self,
        initial: Any,
        transitions: Any,
        probs: Any = None,
        word_probs: Any = None,
        means: Any = None,
        covariances: Any = None,
        symbols: Any = None,
        names: Any = None,
    ) -> None:
        mend = tr("Give one chance for each state.")
        first = checks.distributions(initial, "initial", (None,), mend)
        mend = tr("Give a row for each state.")
        matrix = checks.distributions(transitions, "transitions", first.shape * 2, mend)
        emission, flat = emission_from(len(first), probs, word_probs, means, covariances)
        if isinstance(emission, Words):
            emission = Symbols(emission.word_probs, checked_symbols(symbols, emission.size))
        super().__init__(Chain(first, matrix), emission, flat, names)
        if symbols is not None and word_probs is None:
            message = N_(
                "{name} is {value}, but there are no word_probs whose columns they could stand "
                "for. Give word_probs=, or leave symbols out."
            )
            checks.require(np.array_equal(symbols, self.symbols or ()), message, "symbols", symbols)

    def forward(self, x: Any) -> Array:
        """α[t, k] = P(x up to t, and state k at t), unscaled, for one short sequence: T × K."""
        return unscaled(trellis_of(self, x).forward())

    def backward(self, x: Any) -> Array:
        """β[t, k] = P(x after t | state k at t), unscaled, for one short sequence: T × K."""
        return unscaled(trellis_of(self, x).backward())[::-1]

    def viterbi(self, x: Any) -> Array:
        """The likeliest path, as states from 0. Those of several sequences are laid end to end."""
        return likeliest_path(self, x)

    def _plan(self, n: int, lengths: Any) -> Data:
        """n sequences of `lengths`; or, without those, one sequence of n."""
        each = np.array([n]) if lengths is None else checks.lengths(lengths, n)
        return Data(np.zeros(each.sum())).altered(lengths=each)

    @classmethod
    def guess(
        cls,
        data: Any,
        k: int = 2,
        seed: int = 0,
        method: str = "k-means++",
        emission: Any = None,
        names: Any = None,
    ) -> Self:
        """`emission` is "coins", "words" or "gaussians". States start out inclined to last."""
        data = Data.of(data)
        emission = _emission_of_chain(data, emission)
        data = data.as_sequences(_width_of_a_position(data, emission))
        if emission == "words":
            own = _symbol_guess(data, k, seed)
        else:
            own = emission_guess(data.altered(lengths=None), k, seed, method, emission)
        if emission == "coins" and data.width == 1 and data.tosses is None and data.x.flat[0]:
            own["probs"] = 1 - own["probs"]  # so that it does not matter which face is called 1
        stay = 0.8 if method == "k-means++" else np.random.default_rng(seed).uniform(0.1, 0.9)
        return cls(np.full(k, 1 / k), stay * np.eye(k) + (1 - stay) / k, **own).start_for(
            data, names
        )


def _emission_of_chain(data: Data, emission: Any) -> str:
    """Two values other than 0 and 1 are symbols, since Gaussians would collapse onto them."""
    if emission is None and data.symbols:
        return "words"
    if emission is None and data.tosses is None:
        ends = dense(data).min(), dense(data).max()
        if np.isin(dense(data), ends).all() and not set(ends) <= {0, 1}:
            return "words"
    return emission_kind(data, emission)


def _width_of_a_position(data: Data, emission: str) -> int:
    """Whether a table is one sequence of all its columns, or has a sequence to a row."""
    if data.lengths is not None or data.width == 1:
        return data.width
    if emission != "gaussians":
        if _worded(data):
            raise refusal(
                "x is a table of {columns}, which could be one sequence or one to a row. Pass "
                "[table] for the first, or table.to_numpy() for the second.",
                columns=listing(data.columns[:4]),
            )
        return 1
    if are_named(data.names):
        return data.width
    if _could_be_one_sequence(dense(data)):
        message = N_(
            "x is {n:,} × {d:,} with no column names, so it could be one sequence of {d:,} "
            "measurements at each position, or {n:,} sequences of length {d:,}. Pass [x] for the "
            "first, or np.array(x)[:, :, None] for the second."
        )
        raise refusal(message, n=len(data), d=data.width)
    return 1


def _worded(data: Data) -> bool:
    """Whether its columns have names that do not end in a number, as those of positions do."""
    return not all(name[-1:].isdigit() for name in data.names or ())


def _could_be_one_sequence(columns: Array) -> bool:
    """Not if there are too few rows for a d × d covariance, unless the columns are unlike."""
    d, n = columns.shape
    unlike = columns.min(axis=1).max() > columns.max(axis=1).min()  # some two do not overlap
    return n > d * d or (n > d and unlike)


def _symbol_guess(data: Data, k: int, seed: int) -> dict[str, Any]:
    """Each state's chances are the symbols' overall rates, tilted at random."""
    coded, symbols, codes = recoded(data)
    k, random = checks.whole_number(k, "k", 1, starts.MOST_COMPONENTS), np.random.default_rng(seed)
    if len(symbols) == 2:  # as for the two faces of a coin
        heads = staggered((k, 1), random)
        chances = np.hstack([1 - heads, heads])
    else:
        rates = np.bincount(coded.x.astype(int), data.frequencies) + 0.1
        chances = rates * staggered((k, len(rates)), random) ** 2
    return {
        "word_probs": chances[:, codes] / chances.sum(axis=1, keepdims=True),
        "symbols": symbols,
    }
