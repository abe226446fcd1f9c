"""One sentence for each half-step."""

from collections.abc import Callable, Sequence
from itertools import islice

from em_tutor.engine.stops import still_moving
from em_tutor.explaining.leaps import leaps_of
from em_tutor.explaining.narrator import Narrator
from em_tutor.explaining.timeline import Moment, is_accelerated, titled
from em_tutor.explaining.working import number
from em_tutor.language import N_, tr
from em_tutor.language.numerals import decimal, listing, score


def caption(narrator: Narrator, moment: Moment) -> str:
    if own := narrator.own_caption(moment):
        return own
    if is_accelerated(narrator.trace, moment):
        return leaps_of(narrator).caption(moment)
    if moment.half == "start":
        return _start(narrator)
    if moment.half == "E":
        return narrator.e_step_caption(moment.source)
    return _after_m(narrator, moment.source)


def _values(narrator: Narrator, t: int, most: int, write: Callable[[float], str]) -> list[str]:
    slots = islice(narrator.slots(), most)
    return [f"{narrator.symbol(slot)} = {write(narrator.value(slot, t))}" for slot in slots]


def _start(narrator: Narrator) -> str:
    values, height = _values(narrator, 0, 5, number), narrator.height(Moment(0), 4)
    if len(values) == 5:
        return tr("EM starts from a guess, with {height}.", height=height)
    text = N_("EM starts from the guess {values}, with {height}.")
    return tr(text, values=listing(values), height=height)


def _after_m(narrator: Narrator, t: int) -> str:
    trace = narrator.trace
    old, new = trace[t].model, trace[t + 1].model
    if not still_moving(old, new).any():
        return narrator.fixed_point_caption(t)
    slot, gain = narrator.furthest_moved(t), narrator.change(t)
    change = N_("{goal} rises by {gain}") if gain > 0 else N_("{goal} falls by {gain}")
    change = change if gain else N_("{goal} stays put")
    change = tr(change, goal=trace.goal.in_a_sentence, gain=decimal(abs(gain), 3))
    if decimal(old[slot], 5) == decimal(new[slot], 5) and 0 <= gain < 1e-6:
        return tr("The parameters have all but stopped moving, and {change}.", change=change)
    digits = next((n for n in range(4, 15) if decimal(old[slot], n) != decimal(new[slot], n)), 15)
    return tr(
        "{refitting}: {symbol} moves from {before} to {after}, and {change}.",
        refitting=narrator.refitting(t),
        symbol=narrator.symbol(slot),
        before=decimal(old[slot], digits),
        after=decimal(new[slot], digits),
        change=change,
    )


def description(narrator: Narrator, moment: Moment, charts: str) -> str:
    """The picture in words."""
    now = tr(", ").join(_values(narrator, moment.t, 6, decimal))
    text = N_("{step}: charts of {charts}. Now {values} and {height}.")
    step = titled(narrator.trace, moment).title
    return tr(text, step=step, charts=charts, values=now, height=narrator.height(moment, 4))


def ending(narrator: Narrator) -> str:
    """Where the run ends, rounded so far that no machine would differ."""
    kind, t = tr(narrator.trace.verdict.kind), len(narrator.trace) - 1
    values = tr(", ").join(_values(narrator, t, 6, lambda value: decimal(round(value, 2), 3)))
    text = N_("End: {kind}, at {values} and {height}.")
    return tr(text, kind=kind, values=values, height=narrator.height(Moment(2 * t), 2))


def hunting(tries: Sequence[float], top: float) -> str:
    """How the latest try at the maximum went."""
    if top - tries[-1] < 0.5:
        text = N_("ℓ = {latest}: that is within half a unit of the maximum, {top}.")
    elif len(tries) == 1:
        text = N_("ℓ = {latest}. Move the sliders to make it as high as you can.")
    elif tries[-1] >= max(tries):
        text = N_("ℓ = {latest}, your best yet; there is {left} still to gain.")
    else:
        text = N_("ℓ = {latest}, below your best, {best}; there is {left} still to gain.")
    latest, best, left = score(tries[-1], 2), score(max(tries), 2), decimal(top - tries[-1], 3)
    return tr(text, latest=latest, top=score(top, 2), best=best, left=left)
