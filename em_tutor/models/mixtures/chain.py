"""The Markov switch: each position's hidden state depends on the one before."""

from bisect import bisect
from dataclasses import dataclass
from typing import Any

import numpy as np

from em_tutor.core.declarations import parameter
from em_tutor.core.frozen import Array
from em_tutor.data.rows import Rows
from em_tutor.language import N_, tr
from em_tutor.models.kernels.forward_backward import forward_backward, in_best_order
from em_tutor.models.kernels.matrices import fraction_of
from em_tutor.models.mixtures.parts import ALIKE, Counts, Emission, Switch, proportions

TOO_SHORT = N_("Sequences of {length} cannot settle {unknowns} numbers. Use longer ones.")


@dataclass
class ChainCounts(Counts):
    initial: Array  # … × S, expected starts in each state
    transitions: Array  # … × S × S, expected transitions from one state to another


@dataclass(frozen=True, eq=False)
class Chain(Switch):
    initial: Array = parameter("simplex", axes=["component"])
    transitions: Array = parameter("simplex", "A", ["component", "component"])  # from × to

    noun, independent = N_("state"), False

    def ordered(self, rows: Rows) -> Rows:
        return in_best_order(rows, self.transitions)

    def infer(self, log_density: Array, rows: Rows) -> tuple[Array, Array, Any]:
        """P(state | whole sequence), log P(position | those before), and Σξ."""
        return forward_backward(self.initial, self.transitions, log_density, rows)[:3]

    def statistics(
        self, rows: Rows, responsibilities: Array, totals: Array, pairs: Array
    ) -> ChainCounts:
        return ChainCounts(responsibilities[..., rows.starts].sum(axis=-1), pairs)

    def maximise(self, counts: ChainCounts) -> "Chain":
        """Baum–Welch: expected transitions from i to j, over expected transitions from i."""
        initial = proportions(counts.initial, self.initial)
        return Chain(initial, proportions(counts.transitions, self.transitions))

    def score(self, counts: ChainCounts) -> dict[str, Array]:
        return {name: fraction_of(vars(counts)[name], a) for name, a in self.arrays.items()}

    def log_weights(self, rows: Rows) -> Array:
        """With the other positions out of sight, only the start has a prior of its own."""
        return np.log(self.initial)[:, None]

    def draw(self, rows: Rows, random: np.random.Generator) -> Array:
        assert rows.lengths is not None
        only = np.zeros(len(rows.lengths), int)
        return walk(self.initial[None], self.transitions[None], only, rows.lengths, random)

    def tells_apart(self, pair: tuple[int, int], rows: Rows) -> bool:
        """Two states can be lumped into one only if they lead to the others alike."""
        first, second = np.delete(self.transitions[list(pair)], pair, axis=1)
        return bool((np.abs(first - second) > ALIKE).any())

    def why_unidentified(self, emission: Emission, rows: Rows, unknowns: int) -> str | None:
        assert rows.lengths is not None
        longest, outcomes = int(rows.lengths.max()), emission.outcomes(rows)
        if longest > 30 or outcomes > unknowns or outcomes**longest > unknowns:
            return None
        return tr(TOO_SHORT, length=longest, unknowns=unknowns)


def walk(
    initial: Array, transitions: Array, chains: Array, lengths: Array, random: np.random.Generator
) -> Array:
    """Sequences of states, laid end to end, each from the one of several chains that is named."""
    # The start is one more row of the matrix, which state −1 picks.
    rows = np.concatenate([transitions, initial[:, None]], axis=1)
    thresholds, states = rows.cumsum(axis=-1)[..., :-1].tolist(), []
    for chain, length in zip(chains.tolist(), lengths.tolist(), strict=True):
        state = -1
        for chance in random.uniform(size=length).tolist():
            states.append(state := bisect(thresholds[chain][state], chance))
    return np.array(states)
