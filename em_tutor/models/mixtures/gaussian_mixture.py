"""The public Gaussian model: fixed weights over Gaussians."""

from typing import Any, Self

import numpy as np

from em_tutor.core import checks
from em_tutor.core.covariance_domains import Constrained, Diagonal
from em_tutor.core.domains import VARIANCE
from em_tutor.core.frozen import Array
from em_tutor.data import Data
from em_tutor.language import N_, refusal, tr
from em_tutor.models.kernels.matrices import is_positive_definite, outer
from em_tutor.models.kernels.moments import symmetric
from em_tutor.models.mixtures import starts
from em_tutor.models.mixtures.covariance_types import gaussians_of
from em_tutor.models.mixtures.gaussians import Gaussians
from em_tutor.models.mixtures.mixture_model import MixtureModel
from em_tutor.models.mixtures.two_parts import arranged
from em_tutor.models.mixtures.weights import Weights


class GaussianMixture(MixtureModel):
    """Each observation picks one of K Gaussians by `weights`.

    For one column, `means` and `covariances` are plain lists, and the latter holds variances.
    For d columns they are K × d and K × d × d. `covariance_type` is "full", "diag", "tied" or
    "spherical", as in scikit-learn, in whose shapes the covariances may also be given.
    """

    emission: Gaussians

    def __init__(
        self,
        weights: Any,
        means: Any,
        covariances: Any,
        covariance_type: str = "full",
        names: Any = None,
    ) -> None:
        switch, centres = Weights.of(weights), checks.numbers(means, "means")
        mend = tr(
            "Give one mean for each component: a number, or a row with a value for each column."
        )
        switch.check_one_each("means", centres, mend)
        kind = gaussians_of(covariance_type)
        spreads = _checked_covariances(covariances, centres, kind._declared["covariances"].domain)
        emission = kind(centres.reshape(switch.k, -1), spreads)
        super().__init__(switch, emission, centres.ndim == 1, names)

    @property
    def covariance_type(self) -> str:
        return self.emission.covariance_type

    def _arguments_given(self) -> dict[str, Any]:
        kind = {} if self.covariance_type == "full" else {"covariance_type": self.covariance_type}
        return super()._arguments_given() | kind

    @classmethod
    def guess(
        cls,
        data: Any,
        k: int = 2,
        seed: int = 0,
        method: str = "k-means++",
        covariance_type: str = "full",
        names: Any = None,
    ) -> Self:
        """Equal weights and a common covariance, about k-means++ centres or "random" rows."""
        kind = gaussians_of(covariance_type)
        data = Data.of(data)
        rows = arranged(kind, data)
        kind.check_learnable(data, rows, held=())
        means, nearest = starts.groups(rows, rows.counts, k, seed, method)
        # After k-means, the spread within the groups; otherwise the spread of all the data.
        deviations = rows.x - (means[nearest].T if method == "k-means++" else rows.centre[:, None])
        deviations = rows.where_seen(deviations)
        covariance = rows.weigh(deviations) @ deviations.T / np.sqrt(outer(rows.column_sizes))
        less_a_little = covariance / outer(rows.spread) - 1e-9 * np.eye(rows.width)
        if not is_positive_definite(less_a_little):
            covariance = np.diag(rows.spread**2)
        if method == "random" and rows.incomplete and data.width > 1:
            # With gaps, even one Gaussian can have a maximum at each of several correlations.
            axes = np.random.default_rng(seed).normal(size=(data.width, 2 * data.width))
            covariance = np.corrcoef(axes) * outer(rows.spread)
        covariances = kind.constrained(symmetric(np.array([covariance] * k)))
        parts = {"switch": Weights(np.full(k, 1 / k)), "emission": kind(means, covariances)}
        # The constructor's checks would take as long as all the rest.
        return cls.assembled(**parts, flat=data.width == 1).with_arrays({}).start_for(data, names)


def _checked_covariances(given: Any, means: Array, domain: Any) -> Array:
    covariances, shape = checks.numbers(given, "covariances"), means.shape + means.shape[1:]
    whole = len(means), *[means[0].size] * 2
    compact = isinstance(domain, Constrained) and domain.compact(whole)
    if covariances.shape not in (shape, compact) and not (
        covariances.size == 1 and compact == (1, 1)
    ):
        each = tr("variance") if means.ndim == 1 else tr("{d} × {d} matrix", d=shape[1])
        message = N_(
            "covariances has shape {shape}, but means of shape {means} need {due}. "
            "Give one {each} for each component."
        )
        due = tr("{a} or {b}", a=shape, b=compact) if compact and means.ndim > 1 else shape
        raise refusal(message, shape=covariances.shape, means=means.shape, due=due, each=each)
    if covariances.ndim < 2 or (isinstance(domain, Diagonal) and covariances.ndim < 3):
        checks.refuse(covariances <= 0, covariances, checks.indexed("covariances"), VARIANCE)
    if covariances.shape != shape:
        return domain.checked(domain.expanded(covariances, whole), "covariances")
    return domain.checked(covariances.reshape(whole), "covariances")
