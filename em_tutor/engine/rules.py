"""Rules: how to climb. Each is a generator of steps that never ends of its own accord."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from em_tutor.frozen import Array
from em_tutor.models.model import Expectation, Held, Model
from em_tutor.models.rows import Rows


class Step(NamedTuple):
    """θᵗ, and what the E-step makes of it."""

    model: Model
    expected: Expectation
    objective: float


class StepFailed(ValueError):
    """A rule could not take its next step. The run ends there, and is judged to have fallen."""


@dataclass(frozen=True)
class Plain:
    """EM as in the textbook."""

    objective_name = "log-likelihood"
    objective_title = "Log-likelihood"
    objective_symbol = "ℓ"
    soft = True  # it climbs a smooth surface, which can have ridges and saddles

    def steps(self, model: Model, rows: Rows, held: Held) -> Iterator[Step]:
        while True:
            step = self.e_step(model, rows)
            yield step
            model = model.maximise(step.expected, held)

    def e_step(self, model: Model, rows: Rows) -> Step:
        expected = model.expect(rows)
        return Step(model, expected, float(expected.log_likelihood))

    def shares(self, model: Model, rows: Rows) -> Array:
        """The responsibilities (K × n) that the M-step is given."""
        return model.shares(rows)


@dataclass(frozen=True)
class Hard(Plain):
    """Give each row wholly to its most probable component, the first of them in a tie.

    It climbs Σ log P(row, its component), which is never above ℓ.
    """

    objective_name = "log-likelihood of the rows with their labels"
    objective_title = "Objective"
    objective_symbol = "ℓ(hard)"
    soft = False

    def e_step(self, model: Model, rows: Rows) -> Step:
        costs = []  # log P(row, its component) = log P(row) + log of its largest responsibility

        def harden(responsibilities: Array, block: Rows) -> Array:
            costs.append(block.total(np.log(responsibilities.max(axis=0))))
            return winners(responsibilities)

        expected = model.expect(rows, harden)
        return Step(model, expected, float(expected.log_likelihood + sum(costs)))

    def shares(self, model: Model, rows: Rows) -> Array:
        return winners(model.shares(rows))


def winners(responsibilities: Array) -> Array:
    components = np.arange(len(responsibilities))[:, None]
    return (responsibilities.argmax(axis=0) == components).astype(float)
