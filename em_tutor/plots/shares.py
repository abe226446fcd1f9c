"""The responsibility bar chart."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from matplotlib.artist import Artist

from em_tutor.explaining.timeline import Moment
from em_tutor.frozen import Array
from em_tutor.models.rows import Rows
from em_tutor.numerals import decimal, subscript
from em_tutor.plots import ink
from em_tutor.plots.panel import Panel

MOST_ROWS = 12  # more than this, and bars stand for distinct values
MOST_BARS = 40  # more than this, and they merge into a sorted strip
MOST_LABELLED = 6
STRIP_COLUMNS = 300


class Responsibilities(Panel):
    """How each observation is shared: a bar for each row or distinct value, or a sorted strip."""

    def set_up(self) -> None:
        scene, ax, rows = self.scene, self.ax, self.scene.narrator.rows
        self.plain = rows.width == 1 and rows.covariates is None  # a row is just its value
        self.by_row = len(rows) <= MOST_ROWS
        if self.by_row:
            self.rows, label = rows, ""
        else:
            self.rows, label = self._sorted()
        self.strip = len(self.rows) > MOST_BARS
        self.places = np.arange(len(self.rows))
        ink.dress(ax, "Responsibilities γ", label)
        ax.set(xlim=(-0.6, len(self.rows) - 0.4), ylim=(0, 1))
        ink.ticks(ax.yaxis, [0, 0.5, 1])
        most = (
            MOST_ROWS
            if self.by_row
            else 7
            if self.plain and scene.rows.reach < 100 and not self.strip
            else 3
        )
        marked = self.places[:: -(-len(self.rows) // most)] if not self.strip else self._thirds()
        labels = [self._name(i) for i in marked]
        ax.set_xticks(marked, labels, **ink.font(ink.SIZE - 0.5, ink.MUTED))

    def _thirds(self) -> Array:
        return np.array([0.1, 0.5, 0.9] if self.plain else []) * len(self.rows) // 1

    def _sorted(self) -> tuple[Rows, str]:
        """The distinct rows if they are few, and else an even selection; in order either way."""
        scene = self.scene
        rows = scene.trace.model.arrange(scene.trace.data)
        rows = rows if len(rows) <= MOST_BARS else scene.sample
        first = rows.kinds()
        if few := len(first) <= MOST_BARS:
            rows = rows[first]
        if not self.plain:
            final = scene.narrator.shares(len(self.trace) - 1, rows)
            order = np.lexsort([np.arange(scene.k) @ final, final.argmax(axis=0)])
            label = "distinct rows" if few else "rows"
            label += ", sorted by their final γ"
        else:
            order = np.argsort(
                rows.x[0] / (1 if rows.tosses is None else rows.tosses), kind="stable"
            )
            name = ink.short(scene.narrator.quantity, 20)
            label = name if few else f"rows, sorted by {name}"
        if len(order) > STRIP_COLUMNS:
            order = order[np.linspace(0, len(order) - 1, STRIP_COLUMNS).round().astype(int)]
        return rows[order], label

    def _name(self, i: int) -> str:
        i, rows = int(i), self.rows
        if self.by_row:
            value = self.scene.narrator.brief(i)
            fits = len(value) * len(rows) <= 26
            return f"x{subscript(i + 1)}\n{value * fits}"
        if not self.plain:
            return ""
        if rows.tosses is not None and np.ptp(rows.tosses) > 0:
            return f"{rows.x[0, i]:.0f}/{rows.tosses[i]:.0f}"
        return decimal(rows.x[0, i], max(self.scene.narrator.digits - 2, 3))

    def draw(self, moment: Moment) -> Iterator[Artist]:
        ax, half = self.ax, 0.5 if self.strip else 0.41
        left, right = self.places - half, self.places + half
        shares = self.scene.shares(moment, self.rows)
        if shares is None:
            yield ink.bars(
                ax, left, right, 0, 1, facecolor=ink.BLANK, linewidth=0, antialiased=False
            )
            text = "hidden: the E-step\nwill estimate these"
            yield ink.write(ax, 0.5, 0.5, text, color=ink.MUTED, transform=ax.transAxes)
            return
        edges = np.vstack([np.zeros(len(self.rows)), shares.cumsum(axis=0)])
        if self.strip:
            yield from ink.stack(ax, np.column_stack([left, right]).ravel(), shares)
        else:
            for k in range(self.scene.k):
                yield ink.bars(ax, left, right, edges[k], edges[k + 1], **ink.filling(k))
        if len(self.rows) <= MOST_LABELLED:
            plate = {"facecolor": ink.PAPER, "linewidth": 0, "boxstyle": "round,pad=0.13"}
            for k, i in zip(*np.nonzero(shares > 0.105), strict=True):
                middle = edges[k : k + 2, i].mean()
                yield ink.write(ax, i, middle, f"{shares[k, i]:.2f}", size=ink.SIZE - 1, bbox=plate)
        if (place := self._selected_place()) is not None:
            yield ink.line(ax, place, 1.025, ink.INK, marker="v", clip_on=False)

    def _selected_place(self) -> int | None:
        i = self.scene.selected
        if i is None or self.by_row:
            return i
        row = self.scene.narrator.rows[[i]]
        same = (self.rows.points == row.points).all(axis=0)
        for mine, its in (self.rows.tosses, row.tosses), (self.rows.covariates, row.covariates):
            same &= np.atleast_2d(mine == its).all(axis=0)
        return int(same.argmax()) if same.any() else None
