"""Panels with the iteration along the bottom: the log-likelihood, and the parameters' paths."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from em_tutor.explaining.timeline import Moment
from em_tutor.frozen import Array
from em_tutor.models.model import Slot
from em_tutor.numerals import decimal, score
from em_tutor.palette import colour
from em_tutor.plots import ink
from em_tutor.plots.panel import Panel

MOST_DOTS = 30  # a longer run is a bare line
MOST_PATHS = 8
GHOST: dict[str, Any] = {"width": 1.1, "linestyle": (0, (1, 1.5)), "zorder": 1.5}


def iteration_axis(ax: Axes, steps: int, right: float = 1.05) -> Array:
    """Lay the iterations out from 0 to 1, and give each one's place.

    A long run does most of its work early, so it gets a logarithmic axis.
    """
    t = np.arange(max(steps, 1) + 1)
    if steps <= MOST_DOTS:
        places, label = t / t[-1], "iteration"
        marked = t[:: next(every for every in (1, 2, 5, 10) if steps <= 4 * every)]
    else:
        places, label = np.log1p(t) / np.log1p(steps), "iteration (log scale)"
        marked = np.array([0, *10 ** np.arange(1, len(str(steps)))])
    names = [f"{mark // 1000}k" if mark >= 1000 else str(mark) for mark in marked]
    ax.set_xticks(places[marked], names, **ink.font(ink.SIZE - 0.5, ink.MUTED))
    ax.set_xlim(-0.07, right)
    ax.spines["bottom"].set_bounds(-0.07, 1.05)
    ax.set_xlabel(label, x=0.57 / (right + 0.07), labelpad=2, **ink.font(color=ink.MUTED))
    return places


def zoomed_floor(scores: Array) -> float:
    """The lowest score to show. First leaps that would flatten a long climb go off the scale."""
    for leaps in (1, 2, 3) if len(scores) > MOST_DOTS else ():
        rest = np.ptp(scores[leaps:])
        if 0.1 < rest < np.ptp(scores) / 20:
            return float(scores[leaps:].min() - 0.25 * rest)
    return float(scores.min())


class Likelihood(Panel):
    """What the run climbs, with a marker on the current value."""

    def set_up(self) -> None:
        ax, self.scores, rule = self.ax, self.trace.objectives, self.trace.rule
        ink.dress(ax, f"{rule.objective_title} {rule.objective_symbol}")
        self.places = iteration_axis(ax, self.scene.steps)
        self.floor, top = zoomed_floor(self.scores), self.scores.max()
        if (ghost := self.scene.ghost) and ghost.data is self.trace.data:  # or ℓ is not comparable
            self.floor, top = (
                min(self.floor, ghost.objectives[-1]),
                max(top, ghost.objectives.max()),
            )
            ink.line(ax, self.places[: len(ghost)], ghost.objectives, ink.MUTED, **GHOST)
            ink.write(ax, 1, 0.08, "┈ previous run", **ink.NOTE, transform=ax.transAxes)
        top = top if top - self.floor > 1e-9 * (1 + abs(top)) else self.floor
        ink.span(ax.yaxis, self.floor, top + 0.24 * (top - self.floor), margin=0.08)
        if self.scene.spoilers:
            self._curve(len(self.scores) - 1, ink.FAINT)

    def _curve(self, t: int, shade: str) -> Artist:
        dots = "o" if len(self.scores) <= MOST_DOTS + 1 else ""
        heights = self.scores[: t + 1]
        return ink.line(self.ax, self.places[: t + 1], heights, shade, marker=dots, markersize=3)

    def draw(self, moment: Moment) -> Iterator[Artist]:
        ax, t = self.ax, moment.t
        yield self._curve(t, ink.INK)
        below = self.scores[t] < self.floor
        if moment.half == "M" and self.scores[t - 1] >= self.floor:
            yield ink.line(
                ax, self.places[t - 1], self.scores[t - 1], ink.MUTED, marker="o", mfc=ink.PAPER
            )
        look: dict[str, Any] = {
            "marker": "v" if below else "o",
            "markersize": 8,
            "mec": ink.PAPER,
            "zorder": 6,
        }
        yield ink.line(ax, self.places[t], max(self.scores[t], self.floor), ink.INK, **look)
        text = f"{self.trace.rule.objective_symbol} = {score(self.scores[t], 4)}"
        text += "\n(off the scale)" * bool(below)
        yield ink.write(ax, 0.04, 1, text, ha="left", va="top", transform=ax.transAxes)


class Paths(Panel):
    """Parameters against the iteration, each labelled with its current value."""

    title = "Parameters"

    def chosen(self) -> list[Slot]:
        """The emission's parameters and the weights, as far as there is room."""
        slots = list(islice(self.scene.narrator.slots(), MOST_PATHS + 2 * self.scene.k))
        if len(slots) <= MOST_PATHS:
            return slots
        own = [slot for slot in slots if slot.array != "weights"]
        if len(own) <= MOST_PATHS:
            self.title = "Parameters, but for weights"
            return own
        self.title = "Weights"
        return slots[: min(self.scene.k, MOST_PATHS)]

    def limits(self, paths: Array) -> tuple[float, float]:
        low, high = float(paths.min()), float(paths.max())
        return (0, 1) if 0 <= low <= high <= 1 else (low, high)

    def set_up(self) -> None:
        self.slots = self.chosen()
        self.paths = np.array([self.trace.path(slot) for slot in self.slots])
        ink.dress(self.ax, self.title)
        ink.span(self.ax.yaxis, *self.limits(self.paths))
        # The right-hand part of the axes is left free for the widest label of the run.
        some = np.linspace(0, len(self.trace) - 1, 4).astype(int)
        texts = [self.label(slot, t) for slot in self.slots for t in some]
        longest = max((line for text in texts for line in text.splitlines()), key=len)
        across = self.ax.bbox.width * 96 / self.ax.figure.dpi - ink.label_width(self.ax)
        taken = min((ink.width(longest) + 8) / across, 0.7)
        self.places = iteration_axis(self.ax, self.scene.steps, 1.2 / (1 - taken) - 0.07)
        if (ghost := self.scene.ghost) and ghost.model.k == self.scene.k:
            for slot in self.slots:
                faint = ink.tint(slot.index[0], 0.6)
                ink.line(self.ax, self.places[: len(ghost)], ghost.path(slot), faint, **GHOST)

    def label(self, slot: Slot, t: int) -> str:
        narrator = self.scene.narrator
        digits = 4 if slot.array == "weights" else max(narrator.digits - 1, 4)
        return f"{ink.short(narrator.symbol(slot), 8)} = {decimal(narrator.value(slot, t), digits)}"

    def draw(self, moment: Moment) -> Iterator[Artist]:
        ax, t, places = self.ax, moment.t, self.places
        labels = [self.label(slot, t) for slot in self.slots]
        low, high = ax.get_ylim()
        points = ax.get_position().height * ax.figure.bbox.height * 72 / ax.figure.dpi
        gap = (high - low) * 1.17 * ink.SIZE / points * (1 + labels[0].count("\n"))
        heights = ink.apart(self.paths[:, t], gap, low - 0.1 * gap, high - 0.1 * gap)
        for slot, path, height, text in zip(self.slots, self.paths, heights, labels, strict=True):
            k, weight = slot.index[0], slot.array == "weights"
            look: dict[str, Any] = {"linestyle": (0, (3, 1.5)) if weight else "-"}
            yield ink.line(ax, places[: t + 1], path[: t + 1], colour(k), **look)
            leader = ([places[t], 1.04, 1.11], [path[t], path[t], height])
            yield ink.line(ax, *leader, ink.FAINT, 0.7, zorder=1, clip_on=False)
            size: dict[str, Any] = {"markersize": 5} if weight else {}
            if moment.half == "M":
                yield ink.dot(ax, places[t - 1], path[t - 1], k, ghost=True, **size)
            yield ink.dot(ax, places[t], path[t], k, **size)
            yield ink.write(ax, 1.13, height, text, ha="left", color=ink.text_colour(k))


def tries(ax: Axes, log_likelihoods: Sequence[float]) -> Axes:
    """The score of each of the latest tries at finding the maximum by hand."""
    shown = np.array(log_likelihoods[-MOST_DOTS:])
    numbers = np.arange(len(shown)) + 1 + len(log_likelihoods) - len(shown)
    ink.dress(ax, "Log-likelihood ℓ of your tries", "try")
    ink.span(ax.xaxis, numbers[0], max(numbers[-1], 5), whole=True)
    ink.span(ax.yaxis, shown.min(), shown.max(), margin=0.12)
    ink.line(ax, numbers, shown, ink.MUTED, 1, marker="o", markersize=3)
    ink.line(ax, numbers[-1], shown[-1], ink.INK, marker="o", markersize=8)
    return ax
