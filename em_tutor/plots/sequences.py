"""Pictures of sequence models: the timeline with its hidden states, and the transitions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from em_tutor.core.frozen import Array
from em_tutor.explaining.timeline import Moment
from em_tutor.language import N_, tr
from em_tutor.language.numerals import sentences
from em_tutor.models.mixtures.categorical import Symbolic, symbol_names, symbol_rows
from em_tutor.plots import ink
from em_tutor.plots.labels import TICK_SIZE, pixels
from em_tutor.plots.layouts import Layout, Row
from em_tutor.plots.lettering import numerals, shortened
from em_tutor.plots.panel import Panel, Scene
from em_tutor.plots.progress import Likelihood, Paths

WINDOW = 120  # positions
MOST_STATES = 12  # in a picture of a matrix
MOST_MATRICES = 4
MOST_SYMBOLS = 40
FLOOR, CEILING = 1.2, 2.0  # of the band that shows what was seen; the probabilities fill 0 to 1


def _short_names(labels: Sequence[Any], room: float) -> tuple[str, ...]:
    """Words are cut to so many pixels, or they would crowd out their panel. Numbers stay whole."""
    names = symbol_names(labels)
    pairs = zip(labels, names, strict=True)
    return tuple(
        shortened(n, room, names, TICK_SIZE) if isinstance(s, str) else n for s, n in pairs
    )


class Timeline(Panel):
    """What was seen, and under it the probability of each hidden state or chain."""

    def set_up(self) -> None:
        ax, data, selected = self.ax, self.trace.data, self.scene.selected or 0
        assert data.lengths is not None
        symbolic = isinstance(self.trace.history.emission, Symbolic)
        ends = data.lengths.cumsum()
        starts, by_position = ends - data.lengths, not self.trace.model.switch.independent
        wanted = selected if by_position else starts[selected]
        first = starts[np.searchsorted(ends, wanted, "right")]
        first = 0 if wanted < WINDOW * 0.75 else max(first, wanted - WINDOW // 2)
        self.positions = positions = np.arange(first, min(first + WINDOW, len(data)))
        self.rows = positions if by_position else np.searchsorted(ends, positions, "right")

        title = N_("Seen, and the probability of each {noun}")
        if len(positions) < len(data):
            title = N_("Seen, and the probability of each {noun} ({shown} of {n:,} positions)")
        noun = tr(self.trace.model.switch.noun or self.trace.model.emission.noun)
        label = tr("position") if len(ends) == 1 else tr("position (sequences end to end)")
        ink.style_axes(ax, tr(title, noun=noun, shown=len(positions), n=len(data)), label)
        ink.span(ax.xaxis, positions[0] + 0.5, positions[-1] + 1.5, margin=0, whole=True)
        ax.set_ylim(0, CEILING + 0.06)
        seen, low, high, (lowest, highest) = self._seen(data.by_column[0, positions])
        # A bar of no height would read as 0, which the lowest symbol need not be.
        bottom = FLOOR if lowest == "0" or not symbolic else FLOOR + 0.25
        heights = bottom + (CEILING - bottom) * (seen - low) / (high - low)
        if (seen % 1).any():
            ink.line(ax, positions + 1, heights, ink.INK, 0.9, marker="o", markersize=2)
        else:
            ink.bars(ax, positions + 0.62, positions + 1.38, FLOOR - 0.03, heights, fc=ink.INK)
        names = ["0", "γ = 1", lowest, f"x = {highest}"]
        look = ink.font(ink.SIZE - 0.5, ink.MUTED, "".join(names))
        ax.set_yticks([0, 0.93, bottom, CEILING], names, **look)
        self.breaks = starts[(starts > positions[0]) & (starts <= positions[-1])] + 0.5

    def _seen(self, x: Array) -> tuple[Array, float, float, tuple[str, ...]]:
        """The values to draw, and the two ends of their scale with their labels.

        Symbols stand at even steps (numbers in sorted order), since their sizes mean nothing.
        """
        if isinstance(emission := self.trace.history.emission, Symbolic):
            symbols = list(emission.symbols)
            if not any(isinstance(symbol, str) for symbol in symbols):
                symbols.sort()
            labels = _short_names([symbols[0], symbols[-1]], 50)
            places = symbol_rows(self.trace.data, tuple(symbols)).x[0, self.positions]
            return places, 0, max(len(symbols) - 1, 1), labels
        low, high = x.min(), x.max() if np.ptp(x) else x.min() + 1
        return x, low, high, tuple(numerals([low, high], 3))

    def draw(self, moment: Moment) -> None:
        ax, x = self.ax, np.column_stack([self.positions + 0.5, self.positions + 1.5]).ravel()
        if moment.half == "start":
            ink.bars(ax, x[0], x[-1], 0, 1, facecolor=ink.BLANK)
            text, plate = sentences(*tr(ink.STILL_HIDDEN).split("\n")), {"fc": ink.BLANK, "lw": 0}
            ink.write(ax, x.mean(), 0.5, text, color=ink.MUTED, bbox=plate)
        else:
            ink.stack(ax, x, self.scene.narrator.posterior_at(moment.source, self.rows))
        if len(self.breaks):
            y = np.tile([0, CEILING, np.nan], len(self.breaks))
            ink.line(ax, self.breaks.repeat(3), y, ink.PAPER, 2.2, zorder=3)
            ink.line(ax, self.breaks.repeat(3), y, ink.MUTED, 0.6, zorder=3)
        if len(chosen := self.positions[self.rows == self.scene.selected]):
            ink.line(ax, chosen.mean() + 1, 1.09, ink.INK, marker="v")


class Transitions(Panel):
    """The transition matrix, or each chain's: rows are where it comes from."""

    def matrices(self, t: int) -> Array:
        matrices = self.scene.history("transitions")[t]
        matrices = matrices.reshape(-1, *matrices.shape[-2:])
        return matrices[:MOST_MATRICES, :MOST_STATES, :MOST_STATES]

    def set_up(self) -> None:
        count, size, _ = self.matrices(0).shape
        self.hidden = not self.trace.model.switch.independent
        self.lefts = np.arange(count) * (size + 0.35)
        cut = self.matrices(0).size < self.scene.history("transitions")[0].size
        title = tr("Transitions (the first few)") if cut else tr("Transitions")
        ink.style_axes(self.ax, title, tr("to"), tr("from"))
        states = (self.trace.history.names or range(1, size + 1)) if self.hidden else None
        states = (states or self.trace.history.symbols)[:size]
        names = _short_names(states, max((pixels(self.ax)[0] - 56) / (size * count) - 5, 21))
        if len(set(names)) < size:  # cut so short that they are alike
            names = symbol_names(range(1, size + 1) if self.hidden else states)
        look = ink.font(ink.SIZE - 0.5, ink.MUTED, "".join(names))
        columns = np.add.outer(self.lefts, np.arange(size) + 0.5).ravel()
        self.ax.set_xticks(columns, names * count, **look)
        self.ax.set_yticks(np.arange(size)[:: 1 + size // 7] + 0.5, names[:: 1 + size // 7], **look)
        self.ax.set(xlim=(0, self.lefts[-1] + size), ylim=(size, 0))
        self.ax.spines[:].set_visible(False)

    def draw(self, moment: Moment) -> None:
        now, before = self.matrices(moment.t), self.matrices(moment.source)
        size = now.shape[1]
        rows, columns = np.indices((size, size)).reshape(2, -1)
        for m, (left, matrix) in enumerate(zip(self.lefts, now, strict=True)):
            cells = list(zip(rows, columns, matrix.ravel(), strict=True))
            shades = [ink.tint(j if self.hidden else m, 0.06 + 0.5 * p) for _, j, p in cells]
            x = left + columns
            ink.bars(self.ax, x, x + 1, rows, rows + 1, facecolors=shades, edgecolor=ink.PAPER)
            for i, j, p in cells if size * len(now) <= 4 + 2 * (size <= 3) and size <= 4 else ():
                was = f"\n({before[m, i, j]:.2f})" if moment.half == "M" and size == 2 else ""
                ink.write(self.ax, left + j + 0.5, i + 0.5, f"{p:.2f}{was}", size=ink.SIZE - 1)


class Emissions(Panel):
    """Each state's chance of each symbol."""

    def set_up(self) -> None:
        self.probs = self.scene.history("word_probs")[..., :MOST_SYMBOLS]
        ink.style_axes(self.ax, tr("Chance of each symbol"), tr("symbol"))
        names = symbol_names(self.trace.history.symbols[:MOST_SYMBOLS])
        ink.named_ticks(self.ax, range(len(names)), names)
        self.ax.set_xlim(-0.5, len(names) - 0.5)
        ink.span(self.ax.yaxis, 0, self.probs.max(), margin=0.03)

    def draw(self, moment: Moment) -> None:
        width = 0.8 / self.scene.k
        for k, (now, before) in enumerate(self.probs[[moment.t, moment.source]].swapaxes(0, 1)):
            left = np.arange(len(now)) - 0.4 + k * width
            ink.bars(self.ax, left, left + width, 0, now, **ink.filling(k))
            if moment.half == "M":
                ink.bars(self.ax, left, left + width, before, before, ec=ink.INK, linewidth=0.8)


def hidden_layout(scene: Scene) -> Layout:
    own = Emissions if isinstance(scene.trace.history.emission, Symbolic) else Paths
    under: Row = [(Transitions, 0.25), (own, 0.64), (Likelihood, 1)]
    return Layout(Timeline, e_step=Timeline, compact=Transitions, under=under)


def mixture_layout(scene: Scene) -> Layout:
    return Layout(Timeline, compact=Transitions, under=[(Transitions, 0.55), (Likelihood, 1)])
