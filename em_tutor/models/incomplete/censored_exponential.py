"""Exponential lifetimes, some of which were cut off before the event was seen."""

import re
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from em_tutor.core import checks
from em_tutor.core.declarations import parameter
from em_tutor.core.domains import Positive
from em_tutor.core.frozen import Array
from em_tutor.core.parameters import Held
from em_tutor.data import Data
from em_tutor.data.rows import Rows
from em_tutor.language import N_, refusal, tr
from em_tutor.language.numerals import count
from em_tutor.models.incomplete.sampling import Sampled, check_whole, randomness, with_gaps


class CensoredExponential(Sampled):
    """Each row is a time, and 1 if the event was seen then or 0 if it had yet to happen."""

    rate: float = parameter("positive", "λ", meaning=N_("the rate of events"))

    def log_probability(self, x: Array) -> Array:
        """An event has the density λ exp(−λt), and a censored time the chance exp(−λt)."""
        time, event = x.T
        return event * np.log(self.rate) - self.rate * time

    def e_step(self, x: Array) -> dict[str, Array]:
        """An exponential has no memory: whoever is still going has 1/λ more to come."""
        time, event = x.T
        return {"lifetimes": time + (1 - event) / self.rate}

    def m_step(self, x: Array, expected: Mapping[str, Array]) -> dict[str, float]:
        """With every lifetime known, λ is 1 over their mean."""
        return {"rate": len(x) / expected["lifetimes"].sum()}

    def expected_log_joint(self, x: Array, expected: Mapping[str, Array]) -> Array:
        return np.log(self.rate) - self.rate * expected["lifetimes"]

    def draw(self, n: int, random: np.random.Generator, cutoff: Any = None) -> tuple[Array, Array]:
        """Watching ends at `cutoff`: one time, or one for each row. By default it is 1/λ."""
        ends = Positive().checked(1 / self.rate if cutoff is None else cutoff, "cutoff")
        message = N_("{name} is {value}, but it must be one time, or one for each of the {n} rows.")
        checks.require(ends.shape in ((), (n,)), message, "cutoff", cutoff, n=n)
        lifetimes = random.exponential(1 / self.rate, n)
        return np.column_stack([np.minimum(lifetimes, ends), lifetimes <= ends]), lifetimes

    @classmethod
    def guess(cls, data: Any, k: int = 2, seed: int = 0, method: str = "k-means++") -> Self:
        """The rate that the times would have if none were censored. `k` is not used."""
        random, data = randomness(seed, method), with_gaps(data)
        cls(1).check_learnable(data, {})
        rate = data.size / data.rows.total(data.rows.x[0])
        return cls(rate * (random.lognormal() if random else 1)).fitted_to(data)

    def highest_log_likelihood(self, rows: Rows) -> float:
        """At λ = events / total time."""
        time, events = rows.x.sum(axis=1)
        return events * np.log(events / time) - events

    def remark(self, data: Data) -> str:
        if not (censored := data.rows.total(1 - data.rows.x[1])):
            return ""
        remark = N_(
            "Of {rows}, {censored:,.0f} ended with no event. The fit assumes that being cut off "
            "says nothing about the time still to come."
        )
        return tr(remark, rows=count(data.size, "row"), censored=censored)

    def rows_of(self, data: Data) -> Rows:
        check_whole(
            self, data, 2, tr("Give the time, and then 1 if the event was seen or 0 if not.")
        )
        if re.search("(?i)censor|删失|截尾", name := data.columns[1]):
            raise refusal(
                "The second column is 1 for an event, but its name, {name!r}, suggests the "
                "opposite. Pass a column called 'event': 1 minus this one, if 1 means censored.",
                name=name,
            )
        rows, is_time = super().rows_of(data), np.array([True, False])
        message = N_("{place} is {value}, but a time is 0 or more. Mend or drop that row.")
        checks.refuse(is_time & (data.x < 0), data.x, data.place, message)
        message = N_(
            "{place} is {value}, but the second column is 1 if the event was seen and 0 if the "
            "time is censored. Put the time first, and code the events so."
        )
        checks.refuse(~is_time & (data.x != 0) & (data.x != 1), data.x, data.place, message)
        return rows

    def check_learnable(self, data: Data, held: Held) -> None:
        time, event = self.rows_of(data).x
        if not held and not event.any():
            raise refusal(
                "Every time is censored, so the likeliest rate is 0, which EM would never reach. "
                "Check that 1 marks an event that was seen, or watch for longer."
            )
        if not held and not time.any():
            raise refusal("Every time is 0, so the rate would be infinite. Record finer times.")
