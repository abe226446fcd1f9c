"""The gate: weights that depend on each row's covariates, by logistic regression."""

from dataclasses import dataclass

import numpy as np

from em_tutor.core.declarations import parameter
from em_tutor.core.domains import Scaling
from em_tutor.core.frozen import Array
from em_tutor.data import Data
from em_tutor.data.rows import Rows
from em_tutor.language import N_, refusal, tr
from em_tutor.language.numerals import count
from em_tutor.models.kernels.logistic import log_softmax, logistic_regression
from em_tutor.models.kernels.matrices import fraction_of
from em_tutor.models.mixtures.covariates import FREE_SLOPE, covariates_of, standardised
from em_tutor.models.mixtures.parts import ALIKE, Emission, Switch

Labels = list[tuple[Array, Array]]  # blocks of covariates (c × n) and responsibilities (K × n)


@dataclass(frozen=True, eq=False)
class Gate(Switch):
    # (K − 1) × (1 + c): log-odds against the last component
    coefficients: Array = parameter("real", "β", ["component", "covariate"])

    def log_weights(self, rows: Rows) -> Array:
        intercepts, slopes = self.coefficients[..., :1], self.coefficients[..., 1:]
        return log_softmax(intercepts + slopes @ covariates_of(rows))

    def statistics(self, rows: Rows, responsibilities: Array, totals: Array, pairs: None) -> Labels:
        return [(covariates_of(rows), responsibilities)]

    def maximise(self, blocks: Labels) -> "Gate":
        """Logistic regression with the responsibilities as soft labels."""
        covariates, labels = (np.hstack(part) for part in zip(*blocks, strict=True))
        return Gate(logistic_regression(self.coefficients, covariates, labels))

    def draw(self, rows: Rows, random: np.random.Generator) -> Array:
        thresholds = np.exp(self.log_weights(rows)).cumsum(axis=0)[:-1]
        return (random.uniform(size=len(rows)) > thresholds).sum(axis=0)

    @property
    def k(self) -> int:
        return self.coefficients.shape[-2] + 1

    def parameter_scalings(self, rows: Rows) -> dict[str, Scaling]:
        return {"coefficients": standardised(rows)}

    def check(self, data: Data) -> None:
        wanted = self.coefficients.shape[-1] - 1
        given = 0 if data.covariates is None else data.covariates.shape[1]
        if given != wanted:
            message = N_(
                "The gate has slopes for {wanted}, but the data have {given}. Pass covariates= "
                "with one column for each slope, and no column of ones."
            )
            raise refusal(message, wanted=count(wanted, "covariate"), given=given)

    def tells_apart(self, pair: tuple[int, int], rows: Rows) -> bool:
        """If their odds vary from row to row, their total weight is no single softmax term."""
        first, second = self.log_weights(rows)[list(pair)]
        return self.k > 2 and bool((first - second).std() > ALIKE)

    def why_unidentified(self, emission: Emission, rows: Rows, unknowns: int) -> str | None:
        covariates, outcomes = covariates_of(rows), emission.outcomes(rows)
        if outcomes <= unknowns:
            knowns = np.unique(covariates, axis=1).shape[1] * (outcomes - 1)
            if knowns < unknowns:
                reason = N_(
                    "Such data settle {knowns}, and {unknowns} are being fitted. Add tosses, or "
                    "a covariate with more values."
                )
                return tr(reason, knowns=count(knowns, "number"), unknowns=unknowns)
        if self.k == 1 or _rank(covariates) == len(covariates):
            return None
        return tr(FREE_SLOPE)

    def remark(self, rows: Rows) -> str:
        weights = np.exp(self.log_weights(rows))
        sharp = rows.total(weights.max(axis=0) > 0.999) >= 0.95 * rows.size
        # Quasi-complete separation: the rows that leave a component in doubt settle too few slopes.
        doubts, covariates = weights * (1 - weights) * rows.size > 0.01, covariates_of(rows)
        quasi = any(
            _rank(covariates[:, own]) < _rank(covariates) for own in doubts if not own.all()
        )
        if self.k == 1 or not (sharp or quasi):
            return ""
        return tr(
            "The covariates all but separate the components, so the gate's boundary is meaningful "
            "but the size of its coefficients is not."
        )


def _rank(covariates: Array) -> int:
    """How many slopes these rows (c × n) settle, whatever their units."""
    centred = covariates - covariates[:, :1]
    scaled = fraction_of(centred, np.abs(centred).max(axis=1, keepdims=True, initial=0))
    return int(np.linalg.matrix_rank(scaled)) if scaled.size else 0
