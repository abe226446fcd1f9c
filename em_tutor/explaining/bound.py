"""The lower bound at each moment of a run, with its caption and arithmetic."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from em_tutor.core.floats import no_float_warnings
from em_tutor.core.frozen import Array
from em_tutor.data.rows import Rows
from em_tutor.engine.bound import (
    Bound,
    BoundOn,
    Cut,
    cut,
    has_bound,
    log_prior,
    touching,
    under,
    with_prior,
)
from em_tutor.engine.penalties import Smoothing
from em_tutor.engine.rules import Hard, Plain
from em_tutor.engine.stops import rounding
from em_tutor.engine.trace import Trace
from em_tutor.engine.units import log_likelihood_at
from em_tutor.explaining.mixture import MixtureNarrator
from em_tutor.explaining.narrator import Narrator
from em_tutor.explaining.timeline import Moment
from em_tutor.explaining.working import Line, Working, bracketed
from em_tutor.language import N_, refusal, tr
from em_tutor.language.numerals import decimal, score, superscript
from em_tutor.models.kernels.matrices import fraction_of
from em_tutor.models.mixtures.gaussians import Gaussians

# For a row (or None for every row): a component, and the share of that row to give it.
ByHand = Mapping[int | None, tuple[int, float]]
MANY_NUMBERS = 100_000  # in the E-step; a cut through more is sampled coarsely


def shows_bound(trace: Trace) -> bool:
    """Whether each M-step of this run walks to the top of F, or of F + log prior."""
    prior = isinstance(trace.penalty, Smoothing | None)
    return has_bound(trace.history) and type(trace.rule) in (Plain, Hard) and prior


def bound_narrator(narrator: Narrator, by_hand: ByHand | None = None) -> "BoundNarrator":
    if narrator.trace.rule.leaps:
        raise refusal(
            "A leap does not climb the lower bound, as an M-step does. Fit without the rule to see "
            "the bound, or replay this run with view='run'."
        )
    if not isinstance(narrator, MixtureNarrator):
        touching(narrator.trace[0].model, narrator.rows)  # refuses a Q that is missing or wrong
        return BoundNarrator(narrator, {})
    if not shows_bound(narrator.trace):
        raise refusal(
            "The bound is drawn for plain or hard EM with no penalty but Smoothing, and not for "
            "HiddenMarkov or VariationalCoins. Replay this run with view='run'."
        )
    fills_gaps = narrator.rows_with_gaps and isinstance(narrator.model.emission, Gaussians)
    return (GapBoundNarrator if fills_gaps else MixtureBoundNarrator)(narrator, dict(by_hand or {}))


class BoundNarrator:
    """For any model with a Q. A bound's `source` is the snapshot of its E-step, or −1 for none."""

    def __init__(self, narrator: Any, by_hand: ByHand) -> None:
        self.narrator, self.by_hand, self.trace = narrator, by_hand, narrator.trace
        self.rows = narrator.rows if by_hand else narrator.model.arrange(self.trace.data)
        self._cuts: dict[tuple[int, int], Cut] = {}
        self.problem, self.smoothed = self.trace.problem, bool(self.trace.penalty)
        self.goal = tr("the log posterior") if self.smoothed else "ℓ"
        self.symbol = tr("F + log prior") if self.smoothed else "F"

    def on(self, source: int) -> BoundOn:
        return with_prior(self.on_likelihood(source), self.problem)

    def on_likelihood(self, source: int) -> BoundOn:
        if source < 0:
            return lambda model: Bound(-np.inf, 0, log_likelihood_at(model, self.rows), False)
        return touching(self.trace[source].model, self.rows)

    def source(self, moment: Moment) -> int:
        return -1 if moment.half == "start" else moment.source

    @no_float_warnings
    def bound(self, t: int, source: int) -> Bound:
        """At θᵗ."""
        return self.on(source)(self.trace[t].model)

    def height(self, t: int) -> float:
        """ℓ(θᵗ) + any log prior. Hard labels keep the run's own objective below it."""
        return self.trace.log_likelihoods[t] + log_prior(self.trace[t].model, self.problem)

    def ruled_out(self, t: int) -> bool:
        """Whether θᵗ has a log prior of −∞, as a chance of 0 or 1 does."""
        return self.trace.objectives[t] == -np.inf

    def has_line(self, t: int) -> bool:
        """Whether the step from snapshot t goes far enough for ℓ to be told from rounding."""
        scores = self.trace.objectives[t : t + 2]
        noise = 200 * rounding(scores[0], self.trace.data.size)
        return not self.ruled_out(t) and np.ptp(scores) > noise

    @no_float_warnings
    def cut(self, t: int, source: int) -> Cut:
        """Along the step from snapshot t."""
        if (t, source) not in self._cuts:
            every = 0.05 if self.rows.x.size * len(self.narrator.names) < MANY_NUMBERS else 0.25
            found = cut(self.trace[t].model, self.trace[t + 1].model, self.on(source), every)
            self._cuts = dict(list(self._cuts.items())[-8:]) | {(t, source): found}
        return self._cuts[t, source]

    def caption(self, moment: Moment) -> str:
        now, t = self.bound(moment.t, self.source(moment)), moment.source
        lifted = self.gap(self.bound(t, t - 1))
        rise = self._above_rounding(now.heights[1] - self.bound(t, t).heights[1])
        facts = {"gap": self.gap(now), "lift": lifted, "rise": rise, "t": superscript(t)}
        if self.ruled_out(moment.t):
            caption = N_(
                "The prior rules out θ{t}, so the log posterior and its bound are both −∞."
            )
            return tr(caption, t=superscript(moment.t))
        return tr(self._caption(moment), goal=self.goal, bound=self.symbol, **facts)

    def _caption(self, moment: Moment) -> str:
        if moment.half == "start":
            return N_("There is no bound yet: the E-step will lay one under ℓ.")
        if moment.position == 1:
            return N_(
                "The expectations give a bound F that touches ℓ at θ{t}, and is never above it."
            )
        if moment.half == "E":
            return N_(
                "The new expectations lift the bound by {lift}, until it touches {goal} at θ{t}."
            )
        return N_(
            "The parameters walk to the top of the bound: {bound} rises by {rise}, and {goal}, "
            "which can never be under it, is a further {gap} higher."
        )

    def gap(self, now: Bound) -> str:
        return self._above_rounding(now.gap)

    def _above_rounding(self, difference: float) -> str:
        noise = 20 * rounding(self.trace.log_likelihoods[-1], self.trace.data.size)
        return decimal(difference * (abs(difference) > noise), 3).replace("inf", "∞")

    notes = (
        N_("Q = what expected_log_joint gives"),
        N_("constant = ℓ − Q where the E-step was taken: the entropy, and whatever Q leaves out"),
        N_("The gap is the KL divergence between two posteriors of the hidden data: then and now."),
    )

    def arithmetic(self, moment: Moment) -> list[Working]:
        if moment.half == "start" and not self.narrator.names:
            return [self.narrator.score(0)]
        now = self.bound(moment.t, self.source(moment))
        of_q, of_entropy, note = map(tr, self.notes)
        lines = [
            Line("Q", "", f"≈ {score(now.expected_log_joint)}", of_q),
            Line(now.entropy_name, "", f"≈ {score(now.entropy)}", of_entropy),
            *(self._with_prior(now) if self.smoothed else self._without_prior(now)),
        ]
        return [Working(tr("The bound at θ{t}", t=superscript(moment.t)), lines, note)]

    def _without_prior(self, now: Bound) -> list[Line]:
        formula = tr("the bound: F = Q + {name}", name=now.entropy_name)
        return [
            _sum("F", formula, now.expected_log_joint, now.entropy),
            self._gap_line(now, tr("gap = ℓ − F")),
        ]

    def _with_prior(self, now: Bound) -> list[Line]:
        parts = now.expected_log_joint, now.entropy, now.log_prior
        formula = tr("log posterior = ℓ + log prior, but for a constant")
        lines = [
            Line(tr("log prior"), "", f"≈ {score(now.log_prior)}", self.narrator.variant.log_prior),
            _sum(tr("bound"), tr("bound = F + log prior, where F = Q + entropy"), *parts),
            _sum(tr("log posterior"), formula, now.log_likelihood, now.log_prior),
        ]
        gap = self._gap_line(now, tr("gap = log posterior − bound"))
        return [*lines, gap] if np.isfinite(now.log_prior) else lines

    def _gap_line(self, now: Bound, formula: str) -> Line:
        top, bound = map(score, now.heights)
        return Line(tr("gap"), f"{top} − ({bound})", f"≈ {self.gap(now)}", formula)


class MixtureBoundNarrator(BoundNarrator):
    """Before the first E-step the responsibilities are equal, and any can be set by hand."""

    notes = (
        N_("Q = Σ share × ln P(x, component)"),
        N_("entropy = −Σ share × ln share"),
        N_("The gap is the KL divergence from these shares to Bayes' shares."),
    )

    def on_likelihood(self, source: int) -> BoundOn:
        return under(self.posterior(source, self.rows), self.rows)

    def posterior(self, t: int, rows: Rows, numbered: bool = True) -> Array:
        """From snapshot t. `numbered` says that the rows are the data's own, from the first on."""
        k = self.narrator.model.k
        found = np.full((k, len(rows)), 1 / k) if t < 0 else self.narrator.posterior(t, rows)
        for row, (component, value) in self.by_hand.items():
            if row is None or numbered:
                _give(
                    found[:, slice(None) if row is None else slice(row, row + 1)], component, value
                )
        if rows.known is None:
            return found
        return np.where(rows.is_known, np.arange(k)[:, None] == rows.known, found)

    def _caption(self, moment: Moment) -> str:
        if self.by_hand:
            return N_(
                "With your shares the bound is {gap} below {goal}; only Bayes' shares close the "
                "gap."
            )
        if moment.half == "start":
            return N_(
                "Any shares give a bound {bound} under {goal}: with equal shares, it is {gap} "
                "below."
            )
        if moment.half == "M":
            return super()._caption(moment)
        if self.trace.rule.soft:
            return N_("The new shares lift the bound by {lift}, until it touches {goal} at θ{t}.")
        return N_(
            "Hard labels are not Bayes' shares, so the bound stays {gap} below {goal} at θ{t}."
        )


class GapBoundNarrator(MixtureBoundNarrator):
    """Missing cells are hidden too. Before the first E-step each is spread like its column."""

    notes = (
        N_("Q = E[ln P(the complete row, component)], summed over the rows"),
        N_("entropy = that of the shares, plus that of the missing cells"),
        N_("The gap is the KL divergence between two posteriors of the hidden data: then and now."),
    )

    def on_likelihood(self, source: int) -> BoundOn:
        model, rows = self.trace[max(source, 0)].model, self.rows
        if source < 0:
            variances = np.diag(np.where(rows.spread > 0, rows.spread, 1) ** 2)
            alike = Gaussians(np.array([rows.centre] * model.k), np.array([variances] * model.k))
            model = model.with_parts(model.switch, alike)
        return under(self.posterior(source, rows), rows, model)

    def _caption(self, moment: Moment) -> str:
        if moment.half == "start" and not self.by_hand:
            return N_(
                "Any guess at the hidden data gives a bound {bound} under {goal}: one that ignores "
                "what is seen of each row is {gap} below."
            )
        if moment.half == "E" and self.trace.rule.soft and not self.by_hand:
            return N_(
                "The new expectations lift the bound by {lift}, until it touches {goal} at θ{t}."
            )
        return super()._caption(moment)


def _sum(name: str, formula: str, first: float, *others: float) -> Line:
    terms = [score(first), *(bracketed(score(term)) for term in others)]
    return Line(name, " + ".join(terms), f"≈ {score(sum(others, first))}", formula)


def _give(responsibilities: Array, component: int, value: float) -> None:
    """Set one component's share of some rows; the others split the rest as they did before."""
    others = np.arange(len(responsibilities)) != component
    rest, even = responsibilities[others].sum(axis=0), 1 / max(others.sum(), 1)
    parts = np.where(rest > 1e-300, fraction_of(responsibilities[others], rest), even)
    responsibilities[others] = (1 - value) * parts
    responsibilities[component] = value if others.any() else 1
