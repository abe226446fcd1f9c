"""A hidden Markov model over one sequence, in the textbook's unscaled numbers; and Viterbi's path.

They are held as logarithms, positions × states, so that even the smallest can be written out.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from em_tutor.core.floats import no_float_warnings
from em_tutor.core.frozen import Array, freeze
from em_tutor.data.rows import Rows
from em_tutor.language import refusal
from em_tutor.models.kernels.viterbi import viterbi

log_sum = np.logaddexp.reduce
SMALLEST, LARGEST = np.log([np.finfo(float).tiny, np.finfo(float).max])


@dataclass(frozen=True, eq=False)
class Trellis:
    log_initial: Array  # K
    log_transitions: Array  # from × to
    log_emitted: Array  # T × K: log P(xₜ | state)

    @classmethod
    @no_float_warnings
    def of(cls, model: Any, rows: Rows) -> Self:
        log_density = model.emission.log_density_given_known(rows)
        return cls(np.log(model.initial), np.log(model.transitions), log_density.T)

    def forward(self, total: Any = log_sum) -> Iterator[Array]:
        """αₜ(j) = Σᵢ αₜ₋₁(i) A(i→j) × P(xₜ | j), from the first position."""
        yield (alpha := self.log_initial + self.log_emitted[0])
        for emitted in self.log_emitted[1:]:
            yield (alpha := total(alpha[:, None] + self.log_transitions, axis=0) + emitted)

    def backward(self) -> Iterator[Array]:
        """βₜ(i) = Σⱼ A(i→j) P(xₜ₊₁ | j) βₜ₊₁(j), from the last position."""
        yield (beta := np.zeros_like(self.log_initial))
        for emitted in self.log_emitted[:0:-1]:
            yield (beta := log_sum(self.log_transitions + emitted + beta, axis=1))

    @cached_property
    def log_alpha(self) -> Array:
        return np.array(list(self.forward()))

    @cached_property
    def log_beta(self) -> Array:
        return np.array(list(self.backward())[::-1])

    @cached_property
    def log_delta(self) -> Array:
        """As α, but of the likeliest path alone."""
        return np.array(list(self.forward(np.max)))

    @property
    def log_likelihood(self) -> float:
        return float(log_sum(self.log_alpha[-1]))

    @property
    def log_gamma(self) -> Array:
        return self.log_alpha + self.log_beta - self.log_likelihood

    @cached_property
    def log_xi(self) -> Array:
        """T − 1 × from × to."""
        later = (self.log_emitted + self.log_beta)[1:, None]
        return self.log_alpha[:-1, :, None] + self.log_transitions + later - self.log_likelihood

    @no_float_warnings
    def path(self, rows: Rows) -> Any:
        """The likeliest, through each of these rows' sequences; or None if one has none."""
        return viterbi(self.log_initial, self.log_transitions, self.log_emitted.T, rows)


def trellis_of(model: Any, x: Any) -> Trellis:
    rows = model.rows_of(model.read(x))
    if len(rows.lengths) > 1:
        raise refusal(
            "x has {n:,} sequences, but α and β are for one. Pass one of them, as a flat list or "
            "as [x] if it has several columns.",
            n=len(rows.lengths),
        )
    return Trellis.of(model, rows)


def unscaled(columns: Iterator[Array]) -> Array:
    """The numbers themselves, unless a position's largest is beyond what a float can hold."""
    kept: list[Array] = []
    for logs in columns:
        if -np.inf < logs.max() < SMALLEST or logs.max() > LARGEST:
            raise refusal(
                "x is too long or too unlikely for unscaled numbers: by {n:,} of its positions "
                "they reach about 1e{power:.0f}, which a float cannot hold. Pass a shorter piece; "
                "responsibilities, log_likelihood and viterbi take any length.",
                n=len(kept) + 1,
                power=logs.max() / np.log(10),
            )
        kept.append(logs)
    return freeze(np.exp(kept))


def likeliest_path(model: Any, x: Any) -> Array:
    rows = model.rows_of(data := model.read(x))
    path = Trellis.of(model, rows).path(rows)
    if path is None:
        model.check_possible(data.altered(frequencies=None))
    return freeze(path)
