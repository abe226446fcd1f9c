"""Pictures of any `Model`: its named expectations, and the paths of parameters of any size."""

from functools import cached_property
from itertools import chain, product
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from em_tutor.core import checks
from em_tutor.core.frozen import Array
from em_tutor.explaining.timeline import Moment
from em_tutor.language import N_, tr
from em_tutor.plots import ink
from em_tutor.plots.labels import TICK_SIZE, left_margin, pixels
from em_tutor.plots.layouts import Layout, Row
from em_tutor.plots.lettering import families, numeral, numerals, shortened, width
from em_tutor.plots.panel import Panel, Scene
from em_tutor.plots.progress import LABEL_HEIGHT, Likelihood, Paths, Series

MOST_BARS = 6  # for one expectation; more values than this are dots
TALLEST_BAR, VALUE_WIDTH = 34, 50  # pixels
MOST_SQUEEZED = 12  # times, that a bar or a path may be by sharing a scale
EXPECTED = "#00707a"


class Expectations(Panel):
    """One under another: a labelled bar for each value, or dots where the values are many."""

    def set_up(self) -> None:
        ax, first, (wide, tall) = self.ax, self.scene.narrator.expected(0), pixels(self.ax)
        self._allot({name: np.size(first[name]) for name in first}, max(tall // LABEL_HEIGHT, 2))
        self.scales = {name: self._scale(name) for name in self.lines}  # for the whole run
        bars = {name: scale for name, scale in self.scales.items() if name not in self.dotted}
        title, common = tr("Expectations"), np.array([0, *chain(*bars.values())])
        if all(MOST_SQUEEZED * np.ptp(scale) >= np.ptp(common) for scale in bars.values()):
            self.scales |= dict.fromkeys(bars, (common.min(), common.max()))
        else:
            title = tr("Expectations, each on its own scale")
        ink.style_axes(ax, title if len(self.lines) == len(first) else tr("Some expectations"))

        names = {self.lines[name].mean(): name for name in self.dotted}
        for name in bars:
            entries = (checks.subscripted(name, i) for i in np.ndindex(np.shape(first[name])))
            names |= zip(self.lines[name], entries, strict=True)
        labels = [shortened(name, 0.3 * wide, names.values()) for name in names.values()]
        ax.set_yticks(list(names), labels, **ink.font(TICK_SIZE, of="".join(labels)))
        ax.spines[:].set_visible(False)
        total = sum(map(len, self.lines.values()))
        spare = max(tall / TALLEST_BAR - total, 0) / 2
        ax.set(xticks=[], ylim=(total - 0.5 + spare, -0.5 - spare))
        ends = [(end, ink.digits_for(*scale)) for scale in self.scales.values() for end in scale]
        widest = max([VALUE_WIDTH, *(width(numeral(0.987654321 * end, n)) for end, n in ends)])
        self.right = 1 - widest / (wide - left_margin(ax))  # the values are written beyond this
        if self.dotted:
            self._lay_out_dots({len(_by_row(first[name])) for name in self.dotted})

    def _allot(self, sizes: dict[str, int], room: float) -> None:
        """The lines of the panel that each takes. Dots come last, and take two or more."""
        fits = sum(size if size <= MOST_BARS else 2 for size in sizes.values()) <= room
        dotted = [name for name in sizes if not 0 < sizes[name] <= (MOST_BARS if fits else 2)]
        needs = {name: size for name, size in sizes.items() if name not in dotted}
        needs |= {name: int(max((room - sum(needs.values())) // len(dotted), 2)) for name in dotted}
        ends = zip(needs.items(), np.cumsum(list(needs.values())), strict=True)
        self.lines = {name: np.arange(end - n, end) for (name, n), end in ends if end <= room}
        self.dotted = [name for name in dotted if name in self.lines]

    def _values(self, t: int, name: str) -> Any:
        return self.scene.narrator.expected(t).get(name, np.nan)

    def _scale(self, name: str) -> tuple[float, float]:
        """Round ends. A bar starts from 0, and so do dots that are all alike."""
        low, high = self.extremes.get(name, (0, 1))
        if name not in self.dotted or high - low <= 1e-12 * abs(high):
            low, high = min(low, 0), max(high, 0) if low or high else 1
        ticks = MaxNLocator(6).tick_values(low, high)
        return ticks[0], ticks[-1]

    @cached_property
    def extremes(self) -> dict[str, tuple[float, float]]:
        found: dict[str, tuple[float, float]] = {}
        for t, name in product(self.scene.some_snapshots(30), self.lines):
            values = np.append(self._values(t, name), found.get(name, ()))
            if len(finite := values[np.isfinite(values)]):
                found[name] = finite.min(), finite.max()
        return found

    def _lay_out_dots(self, lengths: set[int]) -> None:
        """Against the data, if there is one column and a value for each row; or else in order."""
        ax, rows = self.ax, self.scene.narrator.rows
        self.x, by_row = None, lengths == {len(rows)}
        label = tr("rows, in order") if by_row else tr("entries, in order")
        ax.set_xlim(-0.04, 1.04)
        if by_row and rows.width == 1 and np.isfinite(rows.x).all():
            self.x, label = rows.x[0], self.trace.data.columns[0]
            ink.span(ax.xaxis, rows.x.min(), rows.x.max(), margin=0.04)
        low, high = ax.get_xlim()
        ax.set_xlim(low, low + (high - low) / self.right)
        ax.set_xlabel(label, x=self.right / 2, **ink.font(color=ink.MUTED, of=label))

    def draw(self, moment: Moment) -> None:
        ax, across = self.ax, self.ax.get_yaxis_transform()
        for number, (name, lines) in enumerate(self.lines.items()):
            top, bottom = (lines[0], lines[-1]) if name in self.dotted else (lines, lines)
            ink.bars(ax, 0, self.right, top - 0.4, bottom + 0.4, fc=ink.BLANK, transform=across)
            if moment.half == "start":
                text, line = "?" if number else tr("not yet known"), np.ravel(top + bottom)[0] / 2
                ink.write(ax, 0.03, line, text, ha="left", color=ink.MUTED, transform=across)
            elif name in self.dotted:
                self._dots(name, _by_row(self._values(moment.source, name)))
            else:
                self._bars(name, np.ravel(self._values(moment.source, name)))

    def _bars(self, name: str, values: Array) -> None:
        ax, across = self.ax, self.ax.get_yaxis_transform()
        for line, value in zip(self.lines[name], values, strict=False):
            zero, end = np.interp([0, value], self.scales[name], [0, self.right])
            ink.bars(ax, zero, end, line - 0.4, line + 0.4, fc=EXPECTED, transform=across)
            ink.line(ax, [zero] * 2, [line - 0.45, line + 0.45], ink.INK, 0.8, transform=across)
            ink.write(ax, self.right + 0.015, line, numeral(value), ha="left", transform=across)

    def _dots(self, name: str, table: Array) -> None:
        ax, scale, ends = self.ax, self.scales[name], self.lines[name][[-1, 0]]
        x = np.linspace(0, 1, len(table)) if self.x is None else np.resize(self.x, len(table))
        x, y = x.repeat(table.shape[1]), np.interp(table, scale, ends)
        size = np.clip(25 / np.sqrt(table.size + 1), 1.5, 5)
        ink.line(ax, x, y, EXPECTED, marker="o", markersize=size, linestyle="", mew=0)
        look = {"ha": "left", "color": ink.MUTED, "transform": ax.get_yaxis_transform()}
        for line, text in zip(ends, numerals(scale, ink.digits_for(*scale)), strict=True):
            ink.write(ax, self.right + 0.015, line, text, **look)


def _by_row(values: Any) -> Array:
    """As a table, with its longest axis running down."""
    array = np.atleast_2d(values)
    array = np.moveaxis(array, int(np.argmax(array.shape)), 0)
    return array.reshape(len(array), array.size // max(len(array), 1))


class AnyPaths(Paths):
    """If one scale would flatten a path, each has a band to itself, labelled with its start."""

    def chosen(self) -> list[Series]:
        """The first entries of every parameter come before the later ones of any."""
        every = list(self.scene.narrator.slots())
        slots = sorted(sorted(every, key=lambda s: sum(s.index))[: self.capacity], key=every.index)
        self.title = self.title if slots == every else N_("Some parameters")
        symbol = self.scene.narrator.symbol
        return [Series(symbol(s), i, self.trace.path(s), slot=s) for i, s in enumerate(slots)]

    def set_scale(self) -> None:
        ax, paths, n = self.ax, self.paths, len(self.paths)
        moves = np.ptp(paths, axis=1, keepdims=True)
        moving = moves > 1e-12 * np.abs(paths).max(axis=1, keepdims=True)
        if (MOST_SQUEEZED * moves[moving] >= np.ptp(paths)).all():
            ink.span(ax.yaxis, paths.min(), paths.max())
            return
        self.scaled_axes, self.stretch = "", 0.7 / np.where(moving, moves, np.inf)
        middles = paths.min(axis=1, keepdims=True) + moves / 2
        self.shift = np.arange(n)[::-1, None] - self.stretch * middles
        self.paths = self.stretch * paths + self.shift
        ax.set_ylim(-0.5, n - 0.5)
        ax.set_ylabel(label := tr("each on its own scale"), fontfamily=families(label))
        gap = n * LABEL_HEIGHT / pixels(ax)[1]
        starts = ink.apart(self.paths[:, 0], gap, -0.5, n - 0.5)
        ax.set_yticks(starts, [numeral(start) for start in paths[:, 0]])
        ax.hlines(np.arange(n - 1) + 0.5, -0.07, 1.05, ink.BLANK, linewidth=1, zorder=0)


def layout(scene: Scene) -> Layout:
    values = sum(map(np.size, scene.narrator.expected(0).values()))
    under: Row = [(AnyPaths, 0.58), (Likelihood, 1)]
    height = min(0.22 + 0.055 * values, 0.48)
    return Layout(Expectations, AnyPaths, Expectations, height, compact=AnyPaths, under=under)
