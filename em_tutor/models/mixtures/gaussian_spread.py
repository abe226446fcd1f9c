"""How wide Gaussians are, and so what can go wrong: no spread, overflow, rounding and collapse."""

from collections.abc import Container, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from em_tutor.core import checks
from em_tutor.core.domains import Scaling, along_axes
from em_tutor.core.frozen import Array
from em_tutor.data import Data
from em_tutor.data.rows import Rows
from em_tutor.language import N_, refusal, tr
from em_tutor.language.numerals import as_typed, decimal, elided, listing
from em_tutor.language.wording import label, worded
from em_tutor.models.kernels.expanded import FAR
from em_tutor.models.kernels.matrices import diagonal, inverse_roots, outer
from em_tutor.models.mixtures.parts import NONE, Emission

EPSILON = np.finfo(float).eps
# A component has collapsed once its width is no more than rounding error:
THINNEST = 1e-13  # its standard deviation, against its distance from 0 and the data's spread
FLATTEST = 3e-6  # its thickness in any direction, against its length
LARGEST = 1e100  # values are squared and summed, which must not overflow or underflow
WIDE = 8  # columns, from which kernels/expanded.py is the quicker way to the same sums
ONE_VALUE = N_(
    "Column {name!r} has no value but {value}, and a Gaussian needs some spread. Drop the column, "
    "or add rows that differ."
)


class GaussianSpread(Emission):
    means: Array  # … × K × d
    covariances: Array  # … × K × d × d

    @cached_property
    def whitener(self) -> Array:
        """The inverse of Σ's Cholesky factor, which does for d columns what 1/σ does for one."""
        return inverse_roots(self.covariances)

    @classmethod
    def constrained(cls, matrices: Array) -> Array:
        """The nearest that this type of covariance allows."""
        return cls._declared["covariances"].domain.nearest(matrices)  # type: ignore[attr-defined]

    @property
    def deviations(self) -> Array:
        """Each column's standard deviation: … × K × d."""
        return np.sqrt(diagonal(self.covariances))

    @property
    def precisions(self) -> Array:
        """1 over the variance that each column keeps once the others are known: … × K × d."""
        return np.einsum("...ij,...ij->...j", self.whitener, self.whitener)

    @property
    def width(self) -> int:
        return self.means.shape[-1]

    @property
    def by_products(self) -> bool:
        return self.width >= WIDE

    @property
    def minimum_rows(self) -> int:
        return 6 + 2 * (self.width + 1)  # d + 1 rows are the least that have a covariance at all

    @property
    def parameter_scales(self) -> dict[str, Array]:
        """A change in a mean is compared with σ, and not with the mean."""
        return {"means": self.deviations, "covariances": outer(self.deviations)}

    def parameter_scalings(self, rows: Rows) -> dict[str, Scaling]:
        whitener = self.whitener
        root = self.covariances @ whitener.swapaxes(-1, -2)
        of_means = Scaling(
            lambda change: (whitener @ change[..., None])[..., 0],
            lambda change: (root @ change[..., None])[..., 0],
        )
        standard, raw = along_axes(root, whitener)
        of_covariances = Scaling(standard, lambda change: self.constrained(raw(change)))
        return {"means": of_means, "covariances": of_covariances}

    @property
    def rounding_error(self) -> float:
        offset = np.abs(self.means) * np.sqrt(self.precisions)
        flatness = (
            diagonal(self.covariances) * self.precisions * (FAR / 16 if self.by_products else 1)
        )
        return float(16 * EPSILON * (offset + flatness).max())

    @classmethod
    def read(cls, data: Data, *layout: Any) -> Rows:
        if data.tosses is not None:
            message = N_(
                "The data have tosses, but Gaussians model measurements. Leave {tosses} out, or "
                "use {coins}."
            )
            raise refusal(message, tosses=label("tosses"), coins=worded("CoinMixture", tr("coins")))
        rows = super().read(data)
        if rows.reach > LARGEST:
            message = N_(
                "{place} is {value}, but values beyond {most:g} overflow when squared. "
                "Use larger units."
            )
            checks.refuse(np.abs(data.x) > LARGEST, data.x, data.place, message, most=LARGEST)
        return rows

    @classmethod
    def check_learnable(cls, data: Data, rows: Rows, held: Container[str]) -> None:
        super().check_learnable(data, rows, held)
        if "covariances" in held:
            return
        for j in (rows.limits[:, 1] - rows.limits[:, 0] < 1 / LARGEST).nonzero()[0]:
            name, (low, high) = data.columns[j], rows.limits[j]
            if low == high:
                message = N_(
                    "Column {name!r} is constant ({value} in every row), but a Gaussian needs "
                    "some spread. Drop the column, or add rows that differ."
                )
                message = ONE_VALUE if rows.incomplete else message
                raise refusal(message, name=name, value=as_typed(low))
            message = N_(
                "Column {name!r} spans only {span:.3g}, which underflows when squared. "
                "Use smaller units."
            )
            raise refusal(message, name=name, span=high - low)

    def why_unidentified(self, rows: Rows, unknowns: int) -> str | None:
        return tr("The gaps leave a covariance unsettled.") if self._unsettled(rows) else None

    def remark_on_gaps(self, rows: Rows, columns: Sequence[str]) -> str:
        if not (pair := self._unsettled(rows)):
            return ""
        return tr(
            "Columns {a!r} and {b!r} are never seen in the same row, so the data do not settle "
            "their covariance. Add rows that have both.",
            a=columns[pair[0]],
            b=columns[pair[1]],
        )

    def collapsed(self, rows: Rows, held: Container[str]) -> Array:
        """Those for which a step no longer than rounding error counts for a whole σ."""
        if "covariances" in held:  # which are then the user's own affair
            return NONE
        if np.vdot(self.whitener, self.whitener) ** 0.5 * rows.reach * 4 * FLATTEST < 1:
            return NONE  # the usual case, ruled out cheaply
        steepness = np.abs(self.whitener)
        rounding = THINNEST * np.hypot(self.means, rows.spread) + FLATTEST * self.deviations
        return np.flatnonzero(~(steepness * rounding[..., None, :] < 1).all(axis=(-1, -2)))

    def collapsed_onto(self, component: int, data: Data, rows: Rows) -> str:
        mean, deviations = self.means[component], self.deviations[component]
        mean = np.where(np.abs(mean) > THINNEST * rows.spread, mean, 0)
        values = [decimal(value, 7) for value in mean]
        if self.width == 1:
            return tr("the value {value}", value=values[0])
        point = f"({', '.join(elided(values[:6], len(values)))})"
        tied = deviations <= THINNEST * np.hypot(mean, rows.spread)
        if tied.all():
            return tr("the point {point}", point=point)
        flat = tr("a line") if self.width == 2 else tr("a flat slice of the space")
        if tied.any():
            j, place = int(tied.argmax()), N_("{flat}, the rows in which {column} is {value}")
            return tr(place, flat=flat, column=data.columns[j], value=values[j])
        thinnest = np.linalg.eigh(self.covariances[component] / outer(deviations))[1][:, 0]
        names = listing(np.array(data.columns)[np.abs(thinnest) > 1e-3][:6])
        place = N_("{flat} through {point}, on which {names} determine one another to five figures")
        return tr(place, flat=flat, point=point, names=names)

    def _unsettled(self, rows: Rows) -> list[int]:
        """The first two columns that have a covariance, but of which no row has both."""
        seen = (~rows.gaps).astype(np.float32)
        fitted = self.constrained(self.covariances * 0 + 1)[0]
        return np.argwhere((seen @ seen.T == 0) & (fitted > 0))[:1].ravel().tolist()
