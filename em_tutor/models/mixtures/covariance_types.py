"""Gaussians with fewer numbers in their covariances. Only the M-step's last division differs.

With Sₖ = Σγ(x − μₖ)(x − μₖ)ᵀ and Nₖ = Σγ, as for a full covariance:

    diag        Σₖ = the diagonal of Sₖ / Nₖ
    spherical   Σₖ = I × trace(Sₖ) / (d Nₖ)
    tied        Σₖ = (S₁ + S₂ + …) / n

Each also has a quicker way to the same densities and sums, in kernels/expanded.py.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from em_tutor.core import checks
from em_tutor.core.covariance_domains import Diagonal, Spherical, Tied
from em_tutor.core.domains import Domain
from em_tutor.core.frozen import Array
from em_tutor.data.rows import Rows
from em_tutor.language import N_
from em_tutor.language.numerals import listing
from em_tutor.models.kernels import expanded
from em_tutor.models.kernels.matrices import inverse_roots
from em_tutor.models.kernels.moments import Moments
from em_tutor.models.mixtures.gaussians import Gaussians


def covariances_in(domain: Domain) -> Any:
    return replace(Gaussians._declared["covariances"], domain=domain)


@dataclass(frozen=True, eq=False)
class DiagonalGaussians(Gaussians):
    covariances: Array = covariances_in(Diagonal())  # noqa: RUF009

    covariance_type, by_products, spherical = "diag", True, False

    def distances(self, rows: Rows) -> Array:
        return expanded.diagonal_distances(rows, self.means, self.whitener, self.spherical)

    def statistics(self, rows: Rows, responsibilities: Array, totals: Array) -> Moments:
        return expanded.diagonal_moments(rows, responsibilities, totals, self.spherical)

    @cached_property
    def whitener(self) -> Array:
        return (
            np.eye(self.width) / np.where(self.deviations > 0, self.deviations, np.nan)[..., None]
        )

    @property
    def minimum_rows(self) -> int:
        return 6 + 2 * 2  # as for one column


@dataclass(frozen=True, eq=False)
class SphericalGaussians(DiagonalGaussians):
    covariances: Array = covariances_in(Spherical())  # noqa: RUF009

    covariance_type, spherical = "spherical", True


@dataclass(frozen=True, eq=False)
class TiedGaussians(Gaussians):
    covariances: Array = covariances_in(Tied())  # noqa: RUF009

    covariance_type, by_products = "tied", True

    def distances(self, rows: Rows) -> Array:
        return expanded.tied_distances(rows, self.means, self.whitener)

    def statistics(self, rows: Rows, responsibilities: Array, totals: Array) -> Moments:
        return expanded.pooled_moments(rows, responsibilities, totals)

    def divided(self, scatter: Array, totals: Array) -> Array:
        """The mean scatter over the mean total, which is Σ Sₖ / n."""
        return super().divided(scatter, totals.mean(axis=-1, keepdims=True))

    @cached_property
    def whitener(self) -> Array:
        return inverse_roots(self.covariances[..., :1, :, :]).repeat(self.means.shape[-2], axis=-3)

    @property
    def minimum_rows(self) -> int:
        return 6  # the others' rows keep a component from shrinking


KINDS = Gaussians, DiagonalGaussians, TiedGaussians, SphericalGaussians
COVARIANCE_TYPES = {kind.covariance_type: kind for kind in KINDS}


def gaussians_of(covariance_type: Any) -> type[Gaussians]:
    message = N_("{name} is {value}, but it must be {choices}.")
    known = isinstance(covariance_type, str) and covariance_type in COVARIANCE_TYPES
    choices = listing(map(repr, COVARIANCE_TYPES), "or")
    checks.require(known, message, "covariance_type", covariance_type, choices=choices)
    return COVARIANCE_TYPES[covariance_type]
