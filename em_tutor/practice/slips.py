"""The usual mistakes, each defined once by what it would produce.

The quiz, the code checker and the worksheets all compare a wrong result with these.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from em_tutor.engine.bound import bound
from em_tutor.engine.rules import winners
from em_tutor.frozen import Array
from em_tutor.models.matrices import limits_allowed
from em_tutor.models.model import Model
from em_tutor.models.parameters import NOTHING_HELD, Held
from em_tutor.models.rows import Rows


@dataclass(frozen=True)
class Case:
    """What a step is worked from. `shares` (K × n) are given to an M-step, and to Q."""

    model: Model
    rows: Rows
    shares: Array
    held: Held | None = None

    def refit(self, shares: Array | None = None) -> dict[str, Array]:
        shares = self.shares if shares is None else shares
        return self.model.refit(self.rows, shares, self.held or NOTHING_HELD).arrays

    @property
    def totals(self) -> Array:
        return self.rows.total(self.shares)


@dataclass(frozen=True)
class Slip:
    step: str  # "E" gives responsibilities (K × n), "M" arrays by name, "ℓ" a number
    name: str
    mend: str
    results: Callable[[Case], Iterator[Any]]  # one for each way of making it
    needs: str = "weights"  # an array that the model must have


SLIPS: list[Slip] = []


def slip(step: str, name: str, mend: str, needs: str = "weights") -> Callable[[Any], None]:
    return lambda results: SLIPS.append(Slip(step, name, mend, results, needs))


@limits_allowed
def slipped(step: str, case: Case) -> list[tuple[Slip, Any]]:
    """Every slip that can be made at this step, with what it gives."""
    able = [s for s in SLIPS if s.step == step and s.needs in case.model.arrays]
    return [(s, result) for s in able for result in s.results(case)]


@slip("E", "left out the prior", "Start each part with the component's weight, then normalise.")
def _(case: Case) -> Iterator[Array]:
    even = np.full(case.model.k, 1 / case.model.k)
    yield case.model.with_arrays({"weights": even}).infer(case.rows)[0]


@slip("E", "did not normalise", "Divide each part by the sum of all the parts, P(x).")
def _(case: Case) -> Iterator[Array]:
    yield case.model.joint(case.rows)


@slip("E", "gave the other component's γ", "Put the part of the one asked for on top.")
def _(case: Case) -> Iterator[Array]:
    for shift in range(1, case.model.k):
        yield np.roll(case.model.infer(case.rows)[0], shift, axis=0)


@slip("E", "used p for a tail", "A tail has probability 1 − p, not p.", needs="probs")
def _(case: Case) -> Iterator[Array]:
    rows = case.rows
    yield case.model.infer(Rows(rows.x + rows.tails, rows.tosses))[0]


@slip(
    "E",
    "normalised over observations, not components",
    "The shares of one observation must sum to 1: divide by the sum over the components.",
)
def _(case: Case) -> Iterator[Array]:
    joint = case.model.joint(case.rows)
    yield joint / case.rows.total(joint)[:, None]


@slip("E", "took the variance for σ", "σ is the square root of the variance.", "covariances")
def _(case: Case) -> Iterator[Array]:
    variances = case.model.arrays["covariances"]
    if variances.shape[-1] == 1:
        squared = case.model.with_arrays({"covariances": variances**2})
        root = np.sqrt(variances[:, 0])
        yield squared.infer(case.rows)[0]
        # Only in the exponent, or only in the height of the bell.
        for joint in (squared.joint(case.rows) * root, case.model.joint(case.rows) / root):
            yield joint / joint.sum(axis=0)


@slip("E", "left out part of the density", "It is exp(−(x − μ)² / 2σ²) / √(2πσ²).", "covariances")
def _(case: Case) -> Iterator[Array]:
    variances = case.model.arrays["covariances"]
    if variances.shape[-1] == 1:
        no_height = case.model.joint(case.rows) * np.sqrt(variances[:, 0])
        yield no_height / no_height.sum(axis=0)
        yield case.model.with_arrays({"covariances": variances / 2}).infer(case.rows)[0]


@slip("E", "normalised over the whole table", "Divide each observation's parts by their own sum.")
def _(case: Case) -> Iterator[Array]:
    joint = case.model.joint(case.rows)
    yield joint / case.rows.total(joint).sum()


@slip("E", "gave log γ", "Take exp at the end.")
def _(case: Case) -> Iterator[Array]:
    yield np.log(case.model.infer(case.rows)[0])


@slip("M", "did not divide the weights by n", "A weight is a share of the data: Σγ / n.")
def _(case: Case) -> Iterator[dict[str, Array]]:
    yield case.refit() | {"weights": case.totals}


@slip("M", "swapped the components", "Weight each one's sums by its own γ.")
def _(case: Case) -> Iterator[dict[str, Array]]:
    swapped = case.refit(case.shares[::-1])
    yield swapped
    yield swapped | {"weights": case.refit()["weights"]}


def _over(case: Case, denominators: Array) -> Iterator[dict[str, Array]]:
    """Weighted sums divided by something other than Σγ: in every parameter, or in just one."""
    right, ratio = case.refit(), case.totals / denominators
    wrong = {name: (array.T * ratio).T for name, array in right.items() if name != "weights"}
    for name, array in wrong.items():
        yield right | {name: array}
        for one in (0, -1):  # or in just one component
            partly = right[name].copy()
            partly[one] = array[one]
            yield right | {name: partly}
    if "means" in wrong:  # the variance is then taken about the wrong mean as well
        about = case.model.with_arrays({"means": wrong["means"]})
        scatter = about.refit(case.rows, case.shares, about.holding(["means"])).arrays[
            "covariances"
        ]
        yield right | {"means": wrong["means"], "covariances": scatter}
        yield right | {"means": wrong["means"], "covariances": (scatter.T * ratio).T}


@slip("M", "divided by n, not Σγ", "A component's average is over its own share of the data, Σγ.")
def _(case: Case) -> Iterator[dict[str, Array]]:
    yield from _over(case, np.array(case.rows.size))


@slip("M", "divided by Σγ − 1", "Maximum likelihood divides by Σγ itself.", "covariances")
def _(case: Case) -> Iterator[dict[str, Array]]:
    yield from _over(case, case.totals - 1)


@slip("M", "rounded γ to hard labels", "Keep γ as a fraction: each row counts partly for each.")
def _(case: Case) -> Iterator[dict[str, Array]]:
    hard = case.refit(winners(case.shares))
    yield hard
    yield hard | {"weights": case.refit()["weights"]}


@slip("M", "used γ, not 1 − γ, for the second coin", "Its share of a row is 1 − γ.", "probs")
def _(case: Case) -> Iterator[dict[str, Array]]:
    if case.model.k == 2:
        right, rows = case.refit(), case.rows
        heads, tosses = (rows.weigh(case.shares) @ part.T for part in (rows.x, rows.x + rows.tails))
        for above, below in (0, 0), (0, 1), (1, 0):
            yield right | {"probs": np.array([right["probs"][0], heads[above] / tosses[below]])}


@slip("M", "forgot the tosses per round", "Divide by the expected tosses, Σγm.", "probs")
def _(case: Case) -> Iterator[dict[str, Array]]:
    heads = case.rows.weigh(case.shares) @ case.rows.x.T
    yield case.refit() | {"probs": heads / case.totals[:, None]}


@slip("M", "used the old mean in the variance", "Measure from the new mean.", "covariances")
def _(case: Case) -> Iterator[dict[str, Array]]:
    about_old = case.model.refit(case.rows, case.shares, case.model.holding(["means"]))
    yield case.refit() | {"covariances": about_old.arrays["covariances"]}


@slip("M", "gave σ for the variance", "The variance is σ²: take no square root.", "covariances")
def _(case: Case) -> Iterator[dict[str, Array]]:
    right = case.refit()
    yield right | {"covariances": np.sqrt(right["covariances"])}


@slip("ℓ", "gave Q for ℓ", "ℓ needs no responsibilities: add the parts, then take the log.")
def _(case: Case) -> Iterator[float]:
    for shares in (case.shares, case.model.shares(case.rows)):
        yield bound(case.model, case.rows, shares).expected_log_joint


@slip("ℓ", "used log₁₀", "ℓ is a natural logarithm: use ln.")
def _(case: Case) -> Iterator[float]:
    yield float(case.model.expect(case.rows).log_likelihood / np.log(10))


@slip("ℓ", "lost the sign", "The log of a number below 1 is negative.")
def _(case: Case) -> Iterator[float]:
    yield -float(case.model.expect(case.rows).log_likelihood)


@slip("ℓ", "took no log", "That is the likelihood; ℓ is its natural logarithm.")
def _(case: Case) -> Iterator[float]:
    yield float(np.exp(case.model.expect(case.rows).log_likelihood))


@slip("ℓ", "summed the logs inside the mixture", "Add the parts first, and then take the log.")
def _(case: Case) -> Iterator[float]:
    log_density = case.model.emission.log_density(case.rows)
    yield float(case.rows.total(case.model.log_joint(case.rows)).sum())
    yield float(case.rows.total(case.model.weights @ log_density))
