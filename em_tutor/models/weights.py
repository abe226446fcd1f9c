"""The simplest switch: every observation picks its component with the same fixed weights."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from em_tutor import checks
from em_tutor.frozen import Array
from em_tutor.models.emission import Part
from em_tutor.models.rows import Rows


@dataclass(frozen=True, eq=False)
class Weights(Part):
    weights: Array  # … × K

    def log_joint(self, log_density: Array) -> Array:
        """log P(component, row) = log weight + log P(row | component)."""
        return np.log(self.weights)[..., None] + log_density

    def infer(self, log_density: Array) -> tuple[Array, Array]:
        """Bayes' rule. Gives the responsibilities (… × K × n) and log P(row) (… × n)."""
        log_joint = self.log_joint(log_density)
        # Dividing a row by its largest term changes no ratio, and nothing then underflows to 0/0.
        largest = log_joint.max(axis=-2, keepdims=True)
        log_joint -= largest
        joint = np.exp(log_joint, out=log_joint)
        evidence = joint.sum(axis=-2, keepdims=True)
        joint /= evidence
        return joint, (np.log(evidence) + largest)[..., 0, :]

    def maximise(self, totals: Array) -> Weights:
        """Each new weight is the component's share of all the responsibility."""
        return Weights(totals / totals.sum(axis=-1, keepdims=True))

    def draw(self, n: int, random: np.random.Generator) -> Array:
        return random.choice(len(self.weights), size=n, p=self.weights)

    @property
    def free_parameters(self) -> dict[str, int]:
        return {"weights": len(self.weights) - 1}

    def put(self, array: Array, name: str, index: tuple[int, ...], value: Array | float) -> None:
        """The other weights share what is left, in their old proportions."""
        others = np.arange(len(self.weights)) != index[0]
        old = self.weights[others] if self.weights[others].any() else np.ones(others.sum())
        array[..., others] = (1 - np.asarray(value))[..., None] * (old / old.sum())
        super().put(array, name, index, value)

    def range_of(self, name: str, index: tuple[int, ...], rows: Rows) -> tuple[float, float]:
        return 0, 1

    @classmethod
    def checked(cls, given: Any) -> Weights:
        weights = checks.probabilities(given, "weights")
        if weights.ndim != 1 or not weights.size:
            raise ValueError(
                f"weights has shape {weights.shape}, but it must be a flat list with one weight "
                "for each component, such as [0.5, 0.5]."
            )
        total = weights.sum()
        if abs(total - 1) > 1e-6:
            raise ValueError(
                f"weights sum to {total:.10g}, but they must sum to 1. Divide each by their sum."
            )
        return cls(weights if abs(total - 1) < 1e-14 else weights / total)
