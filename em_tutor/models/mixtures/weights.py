"""The simplest switch: every observation picks its component with the same fixed weights."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from em_tutor.core import checks
from em_tutor.core.declarations import parameter
from em_tutor.core.frozen import Array
from em_tutor.data.rows import Rows
from em_tutor.language import N_, refusal, tr
from em_tutor.language.numerals import count
from em_tutor.models.kernels.matrices import fraction_of
from em_tutor.models.mixtures.parts import Emission, Switch
from em_tutor.models.mixtures.two_parts import TwoParts


@dataclass(frozen=True, eq=False)
class Weights(Switch):
    weights: Array = parameter("simplex", "w", ["component"], N_("the weight of {component}"))

    def log_weights(self, rows: Rows) -> Array:
        return np.log(self.weights)[..., None]

    def maximise(self, totals: Array) -> "Weights":
        """w = Σγ / n."""
        return Weights(totals / totals.sum(axis=-1, keepdims=True))

    def score(self, totals: Array) -> dict[str, Array]:
        return {"weights": fraction_of(totals, self.weights)}

    def draw(self, rows: Rows, random: np.random.Generator) -> Array:
        return random.choice(self.k, size=len(rows), p=self.weights)

    @property
    def k(self) -> int:
        return self.weights.shape[-1]

    def why_unidentified(self, emission: Emission, rows: Rows, unknowns: int) -> str | None:
        return emission.why_unidentified(rows, unknowns)

    @classmethod
    def of(cls, given: Any) -> Self:
        mend = tr("Give one weight for each component.")
        return cls(checks.distributions(given, "weights", (None,), mend))

    def check_one_each(self, name: str, values: Array, mend: str, most_axes: float = 2) -> None:
        """Refuses a parameter that does not have one entry or row for each component."""
        if not 1 <= values.ndim <= most_axes or len(values) != self.k or not values.size:
            message = N_("{name} has shape {shape}, but there are {components}. {mend}")
            components = count(self.k, "component")
            raise refusal(message, name=name, shape=values.shape, components=components, mend=mend)


def mixes_table_rows(model: TwoParts) -> bool:
    """Whether it has fixed weights, and its rows are a table's, not documents or sequences."""
    return isinstance(model.switch, Weights) and not model.emission.usual_length
