"""A mixture is a `Model` whose two steps are written for it, in terms of its two parts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np

from em_tutor.core import checks
from em_tutor.core.floats import no_float_warnings
from em_tutor.core.frozen import Array, freeze
from em_tutor.core.parameters import NOTHING_HELD, Held
from em_tutor.data import Data
from em_tutor.data.rows import Rows
from em_tutor.language import N_, refusal, tr
from em_tutor.language.numerals import nested
from em_tutor.language.wording import worded
from em_tutor.models.kernels.logs import normalise
from em_tutor.models.kernels.matrices import TINY
from em_tutor.models.mixtures.parts import Counts
from em_tutor.models.mixtures.two_parts import TwoParts, checked_names

Assign = Callable[[Array, Rows], Array]  # from Bayes' responsibilities to the ones to be used


@dataclass
class ExpectedCounts(Counts):
    """What one pass over the data finds."""

    log_likelihood: Array  # …
    totals: Array  # … × K, each component's total responsibility
    switch: Any  # each part's sufficient statistics
    emission: Any


class MixtureModel(TwoParts):
    @no_float_warnings
    def expect(self, rows: Rows, assign: Assign | None = None) -> ExpectedCounts:
        """The E-step: share each row among the components, and total up what each receives."""
        expected = None
        for block in self._blocks(self.switch.ordered(rows)):
            emission = self.emission.given(block)
            log_density = block.given_known(emission.log_density(block))
            responsibilities, log_evidence, pairs = self.switch.infer(log_density, block)
            if assign:
                responsibilities = assign(responsibilities, block)
            counts = self._count(
                emission, block, responsibilities, block.total(log_evidence), pairs
            )
            expected = counts if expected is None else expected + counts
        return cast(ExpectedCounts, expected)

    def _blocks(self, rows: Rows) -> list[Rows]:
        return rows.blocks(self.k, self.emission.by_products)

    def _count(
        self, emission: Any, rows: Rows, responsibilities: Array, score: Array, pairs: Any
    ) -> ExpectedCounts:
        responsibilities = rows.weigh(responsibilities)
        totals = responsibilities.sum(axis=-1)
        switch = self.switch.statistics(rows, responsibilities, totals, pairs)
        emitted = emission.statistics(rows, responsibilities, totals)
        return ExpectedCounts(score, totals, switch, emitted)

    @no_float_warnings
    def maximise(self, expected: ExpectedCounts, held: Held = NOTHING_HELD) -> Self:
        """The M-step: fit each part as if the expected counts had been seen."""
        switch = self.switch.maximise(expected.switch)
        emission = self.emission.maximise(expected.emission, held)
        return self.with_parts(switch, emission).keeping(self, held)

    def degenerate(self, expected: ExpectedCounts, rows: Rows, held: Held) -> dict[str, Array]:
        """An empty component has received nothing, so that its M-step would be 0/0."""
        collapsed = self.emission.collapsed(rows, held)
        if not len(collapsed) and min(expected.totals.ravel().tolist()) >= TINY:
            return {}
        empty = np.flatnonzero(expected.totals < TINY)
        return {kind: k for kind, k in (("empty", empty), ("collapsed", collapsed)) if len(k)}

    # The same two steps, a piece at a time. Responsibilities are K × n.

    @no_float_warnings
    def infer(self, rows: Rows) -> tuple[Array, Array]:
        """The E-step's view of every row: the responsibilities, and log P(row)."""
        log_density = self.emission.log_density_given_known
        views = (self.switch.infer(log_density(block), block) for block in self._blocks(rows))
        responsibilities, log_evidence, _ = zip(*views, strict=True)
        return np.concatenate(responsibilities, axis=-1), np.concatenate(log_evidence, axis=-1)

    @no_float_warnings
    def responsibilities_of(self, rows: Rows) -> Array:
        """The responsibilities alone. An impossible row (of frequency 0) is no evidence."""
        responsibilities = self.infer(rows)[0]
        return np.where(np.isnan(responsibilities), self.prior(rows), responsibilities)

    @no_float_warnings
    def prior(self, rows: Rows) -> Array:
        """Each component's weight before the row is seen: K × n, or K × 1 if all are alike."""
        return np.exp(self.switch.log_weights(rows))

    @no_float_warnings
    def log_joint(self, rows: Rows) -> Array:
        """log weight + log P(row | component)."""
        return self.switch.log_weights(rows) + self.emission.log_density_given_known(rows)

    def joint(self, rows: Rows) -> Array:
        return np.exp(self.log_joint(rows))

    def refit(self, rows: Rows, responsibilities: Array, held: Held = NOTHING_HELD) -> Self:
        """The M-step from any responsibilities, right or wrong."""
        emission, unscored = self.emission.given(rows), np.array(np.nan)
        return self.maximise(self._count(emission, rows, responsibilities, unscored, None), held)

    @no_float_warnings
    def expectations(self, rows: Rows, responsibilities: Array) -> dict[str, Array]:
        """These by name (n × K); and "filled", x with each missing cell's expected value."""
        found, done, blocks = {"responsibilities": freeze(responsibilities.T)}, 0, []
        for block in rows.blocks(self.k) if rows.incomplete else ():
            if (filled := self.emission.filled(block)) is None:
                return found
            own, done = responsibilities[:, None, done : done + len(block)], done + len(block)
            blocks.append(np.where(block.gaps, (own * filled).sum(axis=0), block.x))
        return found | {"filled": freeze(np.hstack(blocks).T)} if blocks else found

    # What users ask of a mixture.

    def log_probability(self, x: Any) -> Array:
        rows = self.rows_of(self.read(x))
        return rows.weigh(np.where(rows.counts > 0, self.infer(rows)[1], 0))

    def e_step(self, x: Any) -> dict[str, Array]:
        return self.expectations(self.rows_of(self.read(x)), self.responsibilities(x).T)

    def m_step(self, x: Any, expected: Any) -> Mapping[str, Any]:
        if not self.switch.independent:
            raise refusal("A chain's M-step needs more than responsibilities. Use fit.")
        rows = self.rows_of(self.read(x))
        return self.refit(rows, expected["responsibilities"].T * rows.occurs).parameters

    def responsibilities(self, data: Any) -> Array:
        """P(component | row): n × K, read-only."""
        self.check_possible(data := self.read(data))
        return freeze(self.responsibilities_of(self.rows_of(data)).T)

    def check_possible(self, data: Data) -> None:
        rows = self.rows_of(data)
        for i in np.flatnonzero(~np.isfinite(self.infer(rows)[1]) & (rows.counts > 0))[:1].tolist():
            model, mend = worded(repr(self), tr("this start")), tr(self.emission.if_impossible)
            if rows.is_known[i]:
                message = N_(
                    "{place} is known to come from {component}, where {model} gives it "
                    "probability 0. Check its label, or start every probability above 0."
                )
                component = self.component_names[rows.known[i]]  # type: ignore[index]
                raise refusal(message, place=data.place((i,)), component=component, model=model)
            if rows.sparse:
                message = N_("x[{i}] is impossible: {model} gives it probability 0. {mend}")
                raise refusal(message, i=i, model=model, mend=mend)
            if rows.gaps[:, i].any() and np.isnan(self.emission.log_density(rows[[i]])).any():
                message = N_(
                    "{place} has a missing cell, and {model} gives it a log-density of NaN. Have "
                    "log_density and m_step leave out the cells that are NaN, or drop that row."
                )
                raise refusal(message, place=data.place((i,)), model=type(self).__name__)
            message = N_(
                "{place} is {value}, which is impossible: {model} gives it probability 0. {mend}"
            )
            value = nested(data.x[i].squeeze() if data.x.ndim > 1 else data.x[i])
            raise refusal(message, place=data.place((i,)), value=value, model=model, mend=mend)

    def sample(self, n: int, seed: int = 0, tosses: Any = None, **more: Any) -> Data:
        """n observations made as the model says: pick a component, then draw from it.

        `lengths` gives the words in each document, or the positions in each of n sequences.
        A gate or a line needs `covariates`. Each cell is left blank with the chance `missing`.
        """
        return self.simulate(n, seed, tosses, **more)[0]

    def simulate(
        self,
        n: int,
        seed: int = 0,
        tosses: Any = None,
        lengths: Any = None,
        covariates: Any = None,
        missing: float = 0,
    ) -> tuple[Data, Array]:
        """A sample, and the hidden choice behind each of its rows."""
        random = np.random.default_rng(checks.whole_number(seed, "seed"))
        plan = self._plan(checks.whole_number(n, "n", 1, 10**8), lengths)
        plan = self._with_own_covariates(Data(plan, tosses, covariates=covariates))
        self.switch.check(plan)
        choices = self.switch.draw(plan.rows, random)
        drawn = self.emission.draw(choices, plan.rows, random)
        made = Data(drawn[:, 0] if self.flat else drawn)
        data = plan.altered(table=made.table, flat=made.flat, symbols=made.symbols)
        if made.lengths is not None or len(made) != len(plan):
            data = made
        data = self.read(self._blanked(data, missing, random).altered(names=self.columns))
        self.arrange(data)
        return data, freeze(choices)

    def _blanked(self, data: Data, chance: float, random: np.random.Generator) -> Data:
        message = N_("{name} is {value}, but it is the chance of a blank cell, such as 0.2.")
        checks.require(checks.positive_or_zero(chance, "missing") < 1, message, "missing", chance)
        if not chance:
            return data
        if not (self.emission.takes_gaps and self.switch.independent):
            message = N_("{model} needs every value. Leave missing out.")
            raise refusal(message, model=type(self).__name__)
        blank = random.uniform(size=data.table.shape) < chance
        return data.altered(table=np.where(blank, np.nan, data.by_column))

    def _plan(self, n: int, lengths: Any) -> Data:
        """Rows to be filled in. Where a row has a size, such as a document's words, x holds it."""
        if usual := self.emission.usual_length:
            return Data(checks.lengths(usual if lengths is None else lengths, n))
        if lengths is not None:
            message = N_("{model} has no use for lengths. Leave it out.")
            raise refusal(message, model=type(self).__name__)
        return Data(np.zeros(n))

    @no_float_warnings
    def start_for(self, data: Data, names: Any = None) -> Self:
        """What `guess` returns: this model, its components in the order of any known labels."""
        start = self.fitted_to(data).altered(_names=checked_names(names, self.k))
        if data.known is None:
            return start
        from scipy.optimize import linear_sum_assignment

        rows = start.arrange(data)
        rows = rows[rows.is_known]
        guessed = np.nan_to_num(normalise(self.emission.log_density(rows))[0])
        agreement = rows.weigh(np.eye(self.k)[:, rows.known]) @ guessed.T
        order = linear_sum_assignment(agreement, maximize=True)[1]
        return start.with_arrays({name: a[order] for name, a in self.emission.arrays.items()})

    @classmethod
    def for_k(cls, k: int) -> type["MixtureModel"]:
        """The class that is this model with k components."""
        return cls
