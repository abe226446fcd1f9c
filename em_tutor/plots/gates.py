"""The picture of a gate: each component's weight against one covariate."""

from __future__ import annotations

from collections.abc import Iterator
from typing import cast

import numpy as np
from matplotlib.artist import Artist

from em_tutor.explaining.timeline import Moment
from em_tutor.frozen import Array
from em_tutor.models.rows import Rows
from em_tutor.palette import colour
from em_tutor.plots import ink
from em_tutor.plots.panel import Panel

GRID = 120


class GateCurve(Panel):
    """The other covariates are at their means. Each dot is a row's γ for the first component."""

    def set_up(self) -> None:
        scene, covariates = self.scene, cast(Array, self.scene.rows.covariates)
        self.column = scene.columns[0]
        self.grid = np.linspace(covariates[self.column].min(), covariates[self.column].max(), GRID)
        along = np.tile(scene.rows.total(covariates)[:, None] / scene.rows.size, GRID)
        along[self.column] = self.grid
        self.along = Rows(np.zeros((1, GRID)), covariates=along)
        name = ink.short((self.trace.data.covariate_names or ())[self.column], 14)
        name += ", the rest at their means" * (len(covariates) > 1)
        ink.dress(self.ax, "The gate (lines) and γ(1) (dots)", name, "weight")
        ink.span(self.ax.xaxis, self.grid[0], self.grid[-1], margin=0.03)
        ink.span(self.ax.yaxis, 0, 1, margin=0.04)
        ink.write(self.ax, 1, 0.5, scene.sample_note, **ink.NOTE, transform=self.ax.transAxes)

    def draw(self, moment: Moment) -> Iterator[Artist]:
        ax, sample = self.ax, self.scene.sample
        if (shares := self.scene.shares(moment, sample)) is not None:
            yield from ink.points(
                ax, cast(Array, sample.covariates)[self.column], shares[0], shares, 0.45
            )
        for k, weights in enumerate(self.trace[moment.t].model.prior(self.along)):
            if moment.half == "M":
                old = self.trace[moment.source].model.prior(self.along)[k]
                yield ink.line(ax, self.grid, old, ink.text_colour(k), 1, linestyle=(0, (2, 1.5)))
            yield ink.line(ax, self.grid, weights, ink.PAPER, 4, zorder=3)
            dashes = (0, (4, 2)) if k % 2 else "-"  # at an even start, the lines coincide
            yield ink.line(
                ax,
                self.grid,
                weights,
                colour(k),
                2.2,
                zorder=4,
                marker=ink.marker(k),
                markevery=(10 * k, GRID // 4),
                linestyle=dashes,
            )
