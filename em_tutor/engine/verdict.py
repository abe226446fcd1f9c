"""How a run ended, in plain words: what happened, to which component, and what to try."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from em_tutor.data import Data
from em_tutor.engine import probes
from em_tutor.engine.climb import Climb, emptied
from em_tutor.engine.stops import gain_to_come, moves
from em_tutor.markup import render
from em_tutor.models.model import Slot
from em_tutor.numerals import count, decimal, score

FADED = 1e-6  # a component with less than this share of the data, and under half a row, is gone
HAND_MADE = 100  # rows; only in data this small is an exact symmetry at all likely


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
        return Verdict("unfinished", f"{stopped_by} while EM was still climbing. {_left(climb)}")
    if not climb.rule.soft:
        return Verdict(
            "converged",
            f"No row changes sides any more, at ℓ = {_height(climb)}. Hard labels ignore all "
            "doubt, so plain EM from here may climb further.",
        )
    return _faded(climb) or _kind_of_top(climb)


def interrupted(steps: int) -> Verdict:
    return Verdict(
        "interrupted",
        f"You stopped the run after {count(steps, 'iteration')}. "
        "To go on, fit again from trace.model.",
    )


def _height(climb: Climb) -> str:
    return score(climb.log_likelihoods[-1], 4)


def _name(climb: Climb, component: int) -> str:
    name = climb.start.component_names[component]
    return name[0].upper() + name[1:]


def _left(climb: Climb) -> str:
    left = gain_to_come(climb.objectives, climb.rows.size)
    advice = "To go on, fit again from trace.model."
    if 0 < left < math.inf:
        return f"Judging by its last gains, about {decimal(left, 2)} is still to come. {advice}"
    if len(climb.objectives) < 2:
        return advice
    gain = max(climb.objectives[-1] - climb.objectives[-2], 0)
    return (
        f"The last iteration gained {decimal(gain, 2)}, and the gains have not been shrinking "
        f"steadily, so far more may be still to come. {advice}"
    )


def _collapsed(climb: Climb, data: Data) -> Verdict | None:
    if climb.wreck is None:
        return None
    for component in map(int, climb.wreck.collapsed(climb.rows, climb.held)):
        onto = climb.wreck.emission.describe_collapse(component, data, climb.rows)
        mend = "Try another start, fewer components or hold=['covariances']"
        if data.width > 1:
            mend += ", and drop any column that follows from the others"
        return Verdict(
            "collapsed",
            f"{_name(climb, component)} is collapsing onto {onto}. M-step {len(climb.models)} "
            f"would take its variance to 0 and ℓ to +∞, which is no fit at all. {mend}.",
            component,
        )
    return None


def _fell(climb: Climb) -> Verdict | None:
    symbol, t = climb.rule.objective_symbol, climb.fell_at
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
    totals = climb.last.expected.totals
    for component in map(int, np.flatnonzero(totals < min(FADED * climb.rows.size, 0.5))):
        return Verdict(
            "empty",
            f"{_name(climb, component)} has faded away: it explains less than a millionth of the "
            "data. Use fewer components, or start it elsewhere.",
            component,
        )
    return None


def _kind_of_top(climb: Climb) -> Verdict:
    """A run has come to rest: on a saddle, on a ridge or on a maximum?"""
    model, rows, height = climb.last.model, climb.rows, _height(climb)
    pairs = list(probes.twins(model, rows))
    names = [f"{_name(climb, j)} and {model.component_names[k]}" for j, k in pairs]
    for pair, both in zip(pairs, names, strict=True):
        trials = (probes.trial(climb, parting) for parting in probes.partings(model, rows, pair))
        if any(probes.beats(attempt, climb) for attempt in trials):
            return Verdict(
                "saddle",
                f"{both} are twins, and EM cannot part them: it is stuck at ℓ = {height}, though "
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

    reason = model.emission.too_little_to_tell(rows, model.free_parameters(climb.held))
    # On the boundary even too few tosses can leave one best fit. A nudged run then returns to it.
    if reason and not (pinned and nudged and moves(model, nudged.last.model).max() < 1e-5):
        return Verdict(
            "ridge", f"Many other parameters fit exactly as well (ℓ = {height}). {reason}"
        )
    if pairs and "weights" not in climb.held:
        return Verdict(
            "ridge",
            f"{names[0]} are twins and gain nothing by parting: one {model.emission.noun} explains "
            f"their rows, and any split of its weight fits exactly as well (ℓ = {height}). "
            "Use fewer components.",
            pairs[0][1],
        )
    steps = count(len(climb.models) - 1, "iteration")
    elsewhere = " Another start could reach a higher one." * (model.k > 1)
    return Verdict("converged", f"EM reached a local maximum, ℓ = {height}, in {steps}.{elsewhere}")


def _pinned(climb: Climb) -> list[Slot]:
    model = climb.last.model
    stuck = {
        name: mask & ~climb.held.get(name, np.False_)
        for name, mask in model.emission.pinned().items()
    }
    if not any(mask.any() for mask in stuck.values()):
        return []
    return [slot for slot in model.slots() if slot.array in stuck and stuck[slot.array][slot.index]]


def _saddle(climb: Climb, better: Climb, pinned: list[Slot]) -> Verdict:
    model, height = climb.last.model, _height(climb)
    if pinned:
        slot = max(pinned, key=lambda slot: abs(better.last.model[slot] - model[slot]))
        if abs(better.last.model[slot] - model[slot]) > FADED:
            return Verdict(
                "saddle",
                f"{_name(climb, slot.index[0])} has {slot.name} pinned at {round(model[slot])}, "
                f"which EM cannot leave: it is stuck at ℓ = {height}, though a trial from just "
                "inside climbed higher. Start with every probability strictly between 0 and 1.",
                slot.index[0],
            )
    return Verdict(
        "saddle",
        f"EM is balanced on a saddle at ℓ = {height}: a trial from a slightly different point "
        "climbed higher. Start from somewhere less symmetric.",
    )
