"""The Gaussian emission, with a full covariance for each component and no floor under it.

The E-step is `log_density`, then Bayes' rule (`Switch.infer` in parts.py), then `statistics`.
The M-step is `maximise`. x is d × n, and the responsibilities γ are K × n.
Rows with missing cells have their E-step in gaussian_gaps.py, and the diagonal, tied and spherical
covariances are in covariance_types.py.
"""

from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from em_tutor.core.declarations import parameter
from em_tutor.core.frozen import Array
from em_tutor.data.rows import Rows
from em_tutor.models.kernels import expanded
from em_tutor.models.kernels.matrices import diagonal
from em_tutor.models.kernels.moments import (
    LOG_TWO_PI,
    Moments,
    log_determinant,
    squared_mahalanobis,
    symmetric,
    weighted_mean,
    weighted_scatter,
)
from em_tutor.models.mixtures.gaussian_gaps import ConditionalGaussians
from em_tutor.models.mixtures.gaussian_spread import GaussianSpread


@dataclass(frozen=True, eq=False)
class Gaussians(GaussianSpread):
    means: Array = parameter("real", "μ", ["component", "column"])
    covariances: Array = parameter("positive_definite", "Σ", ["component", "column", "column"])

    covariance_type = "full"

    def log_density(self, rows: Rows) -> Array:
        """log N(x | μ, Σ) = −½ (d log 2π + log det Σ + (x − μ)ᵀ Σ⁻¹ (x − μ))."""
        if rows.incomplete:
            return self.conditional(rows).log_density(rows)
        distances = self.distances(rows)
        distances += rows.width * LOG_TWO_PI + log_determinant(self.whitener)
        return np.multiply(distances, -0.5, out=distances)

    def distances(self, rows: Rows) -> Array:
        if self.by_products:
            return expanded.full_distances(rows, self.means, self.whitener)
        return squared_mahalanobis(rows.x, self.means, self.whitener)

    def statistics(self, rows: Rows, responsibilities: Array, totals: Array) -> Moments:
        """N = Σγ, the mean x̄ = Σγx / N, and the scatter Σγ(x − x̄)(x − x̄)ᵀ."""
        if self.by_products:
            return expanded.full_moments(rows, responsibilities, totals)
        means = weighted_mean(rows.x, responsibilities, totals)
        return Moments(totals, means, weighted_scatter(rows.x, responsibilities, means))

    def maximise(self, moments: Moments, held: Container[str]) -> "Gaussians":
        """μ = Σγx / N, and Σ = Σγ(x − μ)(x − μ)ᵀ / N about that new μ."""
        means = self.means if "means" in held else moments.means
        return type(self)(means, self.divided(moments.scatter_about(means), moments.totals))

    def divided(self, scatter: Array, totals: Array) -> Array:
        return symmetric(self.constrained(scatter / totals[..., None, None]))

    def draw(self, choices: Array, rows: Rows, random: np.random.Generator) -> Array:
        x = random.standard_normal((len(choices), self.width))
        for component, root in enumerate(np.linalg.cholesky(self.covariances)):
            chosen = choices == component
            x[chosen] = self.means[component] + x[chosen] @ root.T
        return x

    def for_screening(self) -> "Gaussians":
        full = self.covariance_type == "full"
        return StackedGaussians(self.means, self.covariances) if full else self

    # For missing cells.

    takes_gaps = True

    def conditional(self, rows: Rows) -> ConditionalGaussians:
        return ConditionalGaussians(self.means, self.whitener, rows)

    def given(self, rows: Rows) -> "Gaussians | ConditionalGaussians":
        return self.conditional(rows) if rows.incomplete else self

    def filled(self, rows: Rows) -> Array:
        return self.conditional(rows).filled

    def expected_log_density(self, moments: Moments) -> float:
        """Σγ E[log N(x | μ, Σ)] over the complete rows that have these moments."""
        squares = (self.whitener @ moments.scatter_about(self.means) * self.whitener).sum()
        constants = self.width * LOG_TWO_PI + log_determinant(self.whitener)[:, 0]
        return -0.5 * float(moments.totals @ constants + squares)

    # For standard errors.

    def score(self, moments: Moments) -> dict[str, Array]:
        """Σ⁻¹ N (x̄ − μ) for a mean, and ½ Σ⁻¹ (S − NΣ) Σ⁻¹ for a covariance."""
        w, totals = self.whitener, moments.totals[:, None, None]
        across = w.swapaxes(1, 2)
        excess = w @ moments.scatter_about(self.means) @ across - totals * np.eye(self.width)
        means = totals * across @ (w @ (moments.means - self.means)[..., None])
        return {"means": means[..., 0], "covariances": across @ excess @ w / 2}

    # For Damped and Online.

    def expected_statistics(self, trials: Array, rows: Rows) -> Moments:
        return Moments(trials, self.means, trials[:, None, None] * self.covariances)

    def trials_per_row(self, rows: Rows) -> float:
        return 1.0

    # For Smoothing, and for telling a spurious fit.

    def smoothed(self, moments: Moments, alpha: float, rows: Rows, held: Container[str]) -> Moments:
        """α pseudo-observations about each component's own mean, with each column's variance."""
        centres = self.means if "means" in held else moments.means
        scatter = np.broadcast_to(alpha * np.diag(rows.spread**2), self.covariances.shape)
        return moments + Moments(np.full(len(centres), float(alpha)), centres, scatter)

    def log_prior(self, rows: Rows) -> float:
        """−½ Σₖ (log det(Σₖ S⁻¹) + trace(Σₖ⁻¹ S)), with S the columns' variances."""
        scaled = self.whitener * np.where(rows.spread > 0, rows.spread, 1)
        return -0.5 * float(
            log_determinant(scaled).sum() + (self.precisions * rows.spread**2).sum()
        )

    def can_be_spurious(self, held: Container[str]) -> bool:
        return self.covariance_type != "tied" and "covariances" not in held

    def widened(self, moments: Moments, more: float, held: Container[str]) -> Moments:
        """With so many more rows for each component, which have the pooled variances."""
        pooled = np.diag(diagonal(moments.scatter).sum(axis=0) / moments.totals.sum())
        return Moments(moments.totals + more, moments.means, moments.scatter + more * pooled)


class StackedGaussians(Gaussians):
    by_products = True

    def distances(self, rows: Rows) -> Array:
        return expanded.stacked_distances(rows, self.means, self.whitener)

    def statistics(self, rows: Rows, responsibilities: Array, totals: Array) -> Moments:
        return expanded.stacked_moments(rows, responsibilities, totals)
