"""How a run ended, in plain words: what happened, to which component, and what to try."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from em_tutor.data import Data
from em_tutor.engine import probes
from em_tutor.engine.climb import Climb, emptied
from em_tutor.engine.goals import goal_of
from em_tutor.engine.stops import moves
from em_tutor.frozen import Array
from em_tutor.markup import render
from em_tutor.numerals import count, decimal, score

FADED = 1e-6  # a component with less than this share of the data, and under half a row, is gone
HAND_MADE = 100  # rows; only in data this small is an exact symmetry at all likely
KEEP_IT = "start it elsewhere", "keep it alive with Smoothing(alpha, weights=1)"
TOPS = {"converged": "That is a local maximum."}


class FitWarning(UserWarning):
    """A run ended on a saddle, collapsed, emptied, fell, or reached the default cap."""


@dataclass(frozen=True, repr=False)
class Verdict:
    kind: str
    message: str
    component: int | None = None  # the one concerned, counted from 0

    @property
    def usable(self) -> bool:
        """Whether the last model is a fit at all, so that its ℓ can be compared with others."""
        return self.kind not in ("collapsed", "empty", "fell")

    def __repr__(self) -> str:
        return f"{self.kind}: {self.message}"

    def _repr_html_(self) -> str:
        return render("verdict.html", verdict=self)


def judge(climb: Climb, data: Data, stopped_by: str) -> Verdict:
    if verdict := _collapsed(climb, data) or _fell(climb) or _empty(climb):
        return verdict
    if not climb.at_rest():
        left = climb.what_is_left()
        return Verdict("unfinished", f"{stopped_by}, before EM had settled. {left}")
    if not climb.start.free_parameters(climb.problem.held):
        return Verdict("converged", f"Every parameter is held, so nothing moves: {_height(climb)}.")
    if not climb.rule.soft:
        return Verdict(
            "converged",
            f"No row changes sides any more, at ℓ = {score(climb.log_likelihoods[-1], 4)}. "
            "Hard labels ignore all doubt, so plain EM from here may climb further.",
        )
    summit = climb.summit()
    verdict = _faded(summit) or _kind_of_top(summit, len(climb.models) - 1)
    if caveat := climb.start.emission.caveat:
        verdict = replace(verdict, message=f"{verdict.message} {caveat}")
    if summit is climb:
        return verdict
    short = decimal(summit.objectives[-1] - climb.objectives[-1], 2)
    near = f"Online EM ended at {_height(climb)}, within {short} of where plain EM would."
    return replace(verdict, message=f"{near} {TOPS.get(verdict.kind, verdict.message)}")


def interrupted(steps: int) -> Verdict:
    return Verdict(
        "interrupted",
        f"You stopped the run after {count(steps, 'iteration')}. "
        "To go on, fit again from trace.model.",
    )


def _height(climb: Climb) -> str:
    return f"{_symbol(climb)} = {score(climb.objectives[-1], 4)}"


def _symbol(climb: Climb) -> str:
    return goal_of(climb.start, climb.rule, climb.problem.penalty).symbol


def _name(climb: Climb, component: int) -> str:
    name = climb.start.component_names[component]
    return name[0].upper() + name[1:]


def _collapsed(climb: Climb, data: Data) -> Verdict | None:
    if climb.wreck is None:
        return None
    for component in map(int, climb.wreck.collapsed(climb.rows, climb.problem.held)):
        onto = climb.wreck.emission.describe_collapse(component, data, climb.rows)
        others = "another start, fewer components or " * (climb.start.k > 1)
        mend = f"Try {others}penalty=Smoothing(0.1)"
        if data.width > 1:
            mend += "; if a column follows from the others, drop it or keep only the difference"
        return Verdict(
            "collapsed",
            f"{_name(climb, component)} is collapsing onto {onto}. M-step {len(climb.models)} "
            f"would take its variance to 0 and ℓ to +∞, which is no fit at all. {mend}.",
            component,
        )
    return None


def _fell(climb: Climb) -> Verdict | None:
    symbol, t = _symbol(climb), climb.fell_at
    if t is not None:
        before, after = climb.objectives[t - 1 : t + 1]
        what = f"M-step {t} lowered {symbol} from {score(before)} to {score(after)}"
    elif climb.wreck is not None:
        what = (
            f"M-step {len(climb.models)} gave {climb.wreck!r}, under which {symbol} is not finite"
        )
    elif climb.failure:
        what = f"Iteration {len(climb.models)} broke down. {climb.failure.rstrip('.')}"
    else:
        return None
    return Verdict(
        "fell",
        f"{what}. EM never does that, so the E-step or the M-step is wrong. Check that the M-step "
        "maximises the responsibility-weighted log-density.",
    )


def _empty(climb: Climb) -> Verdict | None:
    if climb.start.switch.may_empty:
        return None
    for component in map(int, np.flatnonzero(emptied(climb.last.expected))):
        return Verdict(
            "empty",
            f"{_name(climb, component)} receives no responsibility in E-step {len(climb.models)}, "
            "so its update would be 0/0. Start it nearer the data with a weight above 0, or use "
            "fewer components.",
            component,
        )
    return None


def _faded(climb: Climb) -> Verdict | None:
    if climb.start.switch.may_empty:
        return None
    totals = climb.last.expected.totals
    for component in map(int, np.flatnonzero(totals < min(FADED * climb.rows.size, 0.5))):
        return Verdict(
            "empty",
            f"{_name(climb, component)} has faded away: it explains less than a millionth of the "
            f"data. Use fewer components, or {KEEP_IT[bool(climb.problem.penalty)]}.",
            component,
        )
    return None


def _kind_of_top(climb: Climb, iterations: int) -> Verdict:
    """A run has come to rest: on a saddle, on a ridge or on a maximum?"""
    model, rows, height = climb.last.model, climb.rows, _height(climb)
    pairs = probes.twins(model, rows)
    names = [f"{_name(climb, j)} and {model.component_names[k]}" for j, k in pairs]
    for pair, both in zip(pairs, names, strict=True):
        trials = (probes.trial(climb, parting) for parting in probes.partings(model, rows, pair))
        if any(probes.beats(attempt, climb) for attempt in trials):
            return Verdict(
                "saddle",
                f"{both} are twins, and EM cannot part them: it is stuck at {height}, though "
                "a trial with the two pulled apart climbed higher. Start them further apart.",
                pair[1],
            )

    pinned = _pinned(climb)
    nudged = None
    if pinned or (len(rows) <= HAND_MADE and model.k > 1):
        nudged = probes.trial(
            climb, probes.nudge(bool(pinned)), probes.TRIAL_STEPS if pinned else 50
        )
        if probes.beats(nudged, climb):
            return _saddle(climb, nudged, pinned)

    reason = _too_little_to_tell(climb)
    # On the boundary even too few tosses can leave one best fit. A nudged run then returns to it.
    if reason and not (pinned and nudged and moves(model, nudged.last.model).max() < 1e-5):
        return Verdict("ridge", f"Many other parameters fit exactly as well ({height}). {reason}")
    if pairs and not (climb.problem.penalty or model.switch.may_empty or _switch_is_held(climb)):
        return Verdict(
            "ridge",
            f"{names[0]} are twins and gain nothing by parting: one {model.emission.noun} explains "
            f"their rows, and any split of its weight fits exactly as well ({height}). "
            "Use fewer components.",
            pairs[0][1],
        )
    steps = count(iterations, "iteration")
    remarks = [
        model.switch.remark(rows),
        model.emission.remark(rows),
        "Another start could reach a higher one." * (model.k > 1),
    ]
    elsewhere = "".join(f" {remark}" for remark in remarks if remark)
    return Verdict("converged", f"EM reached a local maximum, {height}, in {steps}.{elsewhere}")


def _too_little_to_tell(climb: Climb) -> str | None:
    """By counting what the data can settle. A penalty settles the rest itself."""
    model, rows = climb.last.model, climb.rows
    free = model.free_parameters(climb.problem.held)
    if climb.problem.penalty:
        return None
    if "weights" in model.arrays:
        return model.emission.too_little_to_tell(rows, free)
    return model.switch.too_little_to_tell(rows, model.emission.outcomes(rows), free)


def _switch_is_held(climb: Climb) -> bool:
    return climb.start.switch.arrays.keys() <= climb.problem.held.keys()


def _pinned(climb: Climb) -> dict[str, Array]:
    """The entries on a boundary, other than those that are held there."""
    model, held = climb.last.model, climb.problem.held
    masks = (model.switch.pinned() | model.emission.pinned()).items()
    free = {name: mask & ~held.get(name, np.False_) for name, mask in masks}
    return {name: mask for name, mask in free.items() if mask.any()}


def _saddle(climb: Climb, better: Climb, pinned: dict[str, Array]) -> Verdict:
    model, height = climb.last.model, _height(climb)
    moved = {n: np.abs(better.last.model.arrays[n] - model.arrays[n]) * pinned[n] for n in pinned}
    for name in sorted(moved, key=lambda name: -moved[name].max())[:1]:
        if moved[name].max() > FADED:
            index = np.unravel_index(moved[name].argmax(), moved[name].shape)
            slot = model.slot(name, tuple(map(int, index)))
            return Verdict(
                "saddle",
                f"{_name(climb, slot.index[0])} has {slot.name} pinned at {round(model[slot])}, "
                f"which EM cannot leave: it is stuck at {height}, though a trial from just inside "
                "climbed higher. Start every probability strictly between 0 and 1, or fit with "
                "penalty=Smoothing(0.1).",
                slot.index[0],
            )
    return Verdict(
        "saddle",
        f"EM is balanced on a saddle at {height}: a trial from a slightly different point "
        "climbed higher. Start from somewhere less symmetric.",
    )
