"""The record of a run."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from em_tutor.core.frozen import Array, Frozen, freeze
from em_tutor.core.parameters import Held, Slot
from em_tutor.data import Data
from em_tutor.engine.goals import Goal, goal_of
from em_tutor.engine.penalties import Penalty
from em_tutor.engine.problem import Problem
from em_tutor.engine.progress import progress
from em_tutor.engine.rules import Plain
from em_tutor.engine.verdicts.verdict import Verdict
from em_tutor.language import N_, refusal, tr
from em_tutor.language.markup import Table
from em_tutor.language.numerals import count, decimal, glossed, nested, score
from em_tutor.models.mixtures.mixture_model import MixtureModel

if TYPE_CHECKING:
    from pandas import DataFrame

SHOWN = 8  # rows and parameters in a table


@dataclass(frozen=True, eq=False, repr=False)
class Snapshot(Frozen):
    """θᵗ, what the E-step makes of θᵗ, and ℓ(θᵗ)."""

    iteration: int
    model: Any
    data: Data
    rule: Plain
    penalty: Penalty | None = None
    recorded: tuple[float, float] | None = None  # ℓ and the objective, unless the run was online
    hold: tuple[str, ...] = ()

    @cached_property
    def _scores(self) -> tuple[float, float]:
        if self.recorded:
            return self.recorded
        problem = Problem(
            self.model.arrange(self.data), self.model.holding(self.hold), self.penalty
        )
        step = self.rule.e_step(self.model, problem)
        return step.log_likelihood, step.objective

    @property
    def log_likelihood(self) -> float:
        return self._scores[0]

    @property
    def objective(self) -> float:
        """What the run climbs: ℓ, a penalised ℓ, or an ELBO."""
        return self._scores[1]

    @property
    def responsibilities(self) -> Array:
        """n × K, read-only. Worked out afresh each time, so that a trace stays small."""
        if not isinstance(self.model, MixtureModel):
            message = N_("{model} is no mixture, and has no responsibilities. Use .expected.")
            raise refusal(message, model=type(self.model).__name__)
        return freeze(self.rule.posterior(self.model, self.model.rows_of(self.data)).T)

    @property
    def expected(self) -> Mapping[str, Any]:
        """The E-step's results by name. A mixture has its responsibilities, and any gaps filled."""
        if isinstance(self.model, MixtureModel):
            return self.model.expectations(self.model.rows_of(self.data), self.responsibilities.T)
        return self.model.expect(self.model.arrange(self.data)).named

    def __repr__(self) -> str:
        return (
            f"Snapshot(iteration={self.iteration}, model={self.model!r}, "
            f"log_likelihood={self.log_likelihood:.6f})"
        )

    def _repr_html_(self) -> str:
        title = tr("Snapshot {t}: {model!r}", t=self.iteration, model=self.model)
        title = f"{title}, ℓ = {score(self.log_likelihood)}"
        if not isinstance(self.model, MixtureModel):
            rows = [[name, nested(value)] for name, value in self.expected.items()]
            return Table(title, [tr("expectation"), tr("value")], rows)._repr_html_()
        gamma, x = self.responsibilities, not self.model.rows_of(self.data).sparse
        names = [tr("γ for {name}", name=name) for name in self.model.component_names]
        seen = self.data.x
        rows = [
            [str(i + 1), *([nested(seen[i])] if x else []), *map(decimal, gamma[i])]
            for i in range(min(len(gamma), SHOWN))
        ]
        more = len(gamma) - SHOWN
        notes = [tr("… and {rows}.", rows=count(more, "more row"))] if more > 0 else []
        return Table(title, [tr("observation"), *["x"] * x, *names], rows, notes)._repr_html_()


@dataclass(frozen=True, eq=False, repr=False)
class Trace(Frozen, Sequence[Snapshot]):
    """Every snapshot of a run, from the start at t = 0, and the verdict on how it ended."""

    history: Any  # every snapshot's parameters, stacked along a first axis
    scored_at: Array  # the snapshots whose scores were recorded: all, unless the run was online
    scores: Array  # their ℓ and their objective
    data: Data
    rule: Plain
    penalty: Penalty | None
    hold: tuple[str, ...]
    verdict: Verdict
    counted_passes: Array | None = None  # `passes`, if they differ from one iteration to the next

    def __len__(self) -> int:
        return int(self.scored_at[-1]) + 1

    @overload
    def __getitem__(self, t: int) -> Snapshot: ...
    @overload
    def __getitem__(self, t: slice) -> tuple[Snapshot, ...]: ...
    def __getitem__(self, t: int | slice) -> Snapshot | tuple[Snapshot, ...]:
        if isinstance(t, slice):
            return tuple(self[i] for i in range(len(self))[t])
        if not -len(self) <= t < len(self):
            raise IndexError(
                tr("There is no snapshot {t}: this trace has 0 to {n}.", t=t, n=len(self) - 1)
            )
        t = int(t) % len(self)
        place = int(np.searchsorted(self.scored_at, t))
        recorded = tuple(self.scores[:, place].tolist()) if self.scored_at[place] == t else None
        model = self.history.pick(t)
        return Snapshot(t, model, self.data, self.rule, self.penalty, recorded, self.hold)

    @cached_property
    def _every_score(self) -> Array:
        if len(self.scored_at) == len(self):
            return self.scores
        scores = np.empty((2, len(self)))
        with progress(len(self), N_("snapshot")) as report:
            for t, snapshot in enumerate(self):
                scores[:, t] = snapshot.log_likelihood, snapshot.objective
                report(t)
        return freeze(scores)

    @property
    def log_likelihoods(self) -> Array:
        """ℓ at every snapshot. For an online run this takes a pass over the data for each."""
        return self._every_score[0]

    @property
    def objectives(self) -> Array:
        return self._every_score[1]

    @cached_property
    def last_totals(self) -> Array:
        """Each component's total responsibility, at the end of a mixture's run."""
        return freeze(self.rule.e_step(self.model, self.problem).expected.totals)

    @cached_property
    def passes(self) -> Array:
        """The passes over the data that it took to get from the start to each snapshot."""
        if self.counted_passes is not None:
            return self.counted_passes
        return freeze(np.arange(len(self)) * self.rule.passes_in_a_step(self.model, self.data))

    @property
    def e_steps(self) -> float:
        """The passes over the data that the run took: for plain EM, one for each iteration.

        An online batch counts as its share of a pass. Those that only score the start or an
        online run, or test the ending for the verdict, are left out.
        """
        passes = float(self.passes[-1])
        return passes if self.rule.batched else int(passes)

    @property
    def goal(self) -> Goal:
        return goal_of(self.history, self.rule, self.penalty)

    @property
    def problem(self) -> Problem:
        return Problem(self.model.arrange(self.data), self.held, self.penalty)

    @property
    def model(self) -> Any:
        """The last model."""
        return self.history.pick(-1)

    @property
    def held(self) -> Held:
        return self.history.pick(0).holding(self.hold) if self.hold else {}

    @property
    def free_parameters(self) -> int:
        return self.model.free_parameters(self.held)

    @property
    def bic(self) -> float:
        """Free parameters × ln n − 2ℓ at the last snapshot. Lower is better."""
        rows, of_mixture = self.problem.rows, isinstance(self.model, MixtureModel)
        n = rows.size if of_mixture else self.model.sample_size(rows.as_given())
        return self.free_parameters * math.log(n) - 2 * self[-1].log_likelihood

    def path(self, slot: Slot) -> Array:
        """One parameter at every snapshot."""
        return self.history.arrays[slot.array][:, *slot.index]

    def to_frame(self) -> DataFrame:
        """One row for each snapshot: every parameter, ℓ and the objective."""
        from pandas import DataFrame

        columns = {slot.name: self.path(slot) for slot in self.model.slots()}
        scores = {"log_likelihood": self.log_likelihoods, "objective": self.objectives}
        return DataFrame(columns | scores).rename_axis("iteration")

    def __repr__(self) -> str:
        return (
            f"Trace({count(len(self) - 1, 'iteration')}, {tr(self.verdict.kind)}, {self.model!r}, "
            f"log_likelihood={self[-1].log_likelihood:.6f})"
        )

    def _repr_html_(self) -> str:
        slots = list(islice(self.model.slots(), SHOWN))
        steps = range(len(self))
        rows = [
            [
                str(t),
                *(decimal(self.path(slot)[t]) for slot in slots),
                score(self[t].objective),
            ]
            for t in (steps if len(self) <= SHOWN else [*steps[:4], *steps[-2:]])
        ]
        if len(self) > SHOWN:
            rows.insert(4, ["…"] * len(rows[0]))
        title = glossed(type(self.model).__name__, count(len(self) - 1, "iteration"))
        notes = [repr(self.verdict)]
        if next(islice(self.model.slots(), SHOWN, None), None):
            notes.append(tr("trace.to_frame() has the other parameters."))
        return Table(
            title, ["t", *(slot.name for slot in slots), self.goal.symbol], rows, notes
        )._repr_html_()
