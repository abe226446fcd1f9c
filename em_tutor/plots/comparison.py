"""Several runs side by side, with their curves together."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from em_tutor.explaining.timeline import Moment
from em_tutor.plots import ink
from em_tutor.plots.dashboard import Board
from em_tutor.plots.layouts import cast_for
from em_tutor.plots.panel import Panel, Scene
from em_tutor.plots.progress import iteration_axis, zoomed_floor

# Runs differ by line and marker as well, and in colours that no component has.
RUN_COLOURS = (ink.INK, "#7a3fb0", "#c2185b", "#7a6a00", "#00707a", ink.MUTED)
RUN_LINES = ("-", (0, (5, 1.5)), (0, (1.2, 1.2)), (0, (5, 1.2, 1, 1.2)), (0, (2.5, 2.5)), "-")


def run_look(run: int) -> dict[str, Any]:
    return {"color": RUN_COLOURS[run], "linestyle": RUN_LINES[run], "marker": "o*XPph"[run]}


class Curves(Panel):
    """Every run's ℓ. A run that has ended stays at its last value."""

    def __init__(self, ax: Axes, scenes: Mapping[str, Scene]) -> None:
        self.scores = {name: scene.curve(0) for name, scene in scenes.items()}
        super().__init__(ax, next(iter(scenes.values())))

    def set_up(self) -> None:
        ax, every = self.ax, self.scores.values()
        ink.dress(ax, "Log-likelihood ℓ")
        self.places = iteration_axis(ax, max(map(len, every)) - 1)
        self.floor = min(map(zoomed_floor, every))
        top = max(scores.max() for scores in every)
        ink.span(ax.yaxis, self.floor, top, margin=0.08)
        for scores in every:
            ink.line(ax, self.places[: len(scores)], scores, ink.FAINT, 1)
        handles = [Line2D([], [], **run_look(run)) for run in range(len(every))]
        key = ax.legend(
            handles, [""] * len(every), loc="best", edgecolor=ink.PAPER, facecolor=ink.PAPER
        )
        for text, name in zip(key.get_texts(), self.scores, strict=True):
            text.set(text=ink.short(name, 18), **ink.font())

    def draw(self, moment: Moment) -> Iterator[Artist]:
        for run, scores in enumerate(self.scores.values()):
            t, look = min(moment.t, len(scores) - 1), run_look(run)
            yield ink.line(self.ax, self.places[: t + 1], scores[: t + 1], **look, markevery=[])
            yield ink.line(
                self.ax, self.places[t], max(scores[t], self.floor), markersize=8, **look
            )


class Column(Panel):
    """One run's own picture, which stops when that run does."""

    def __init__(self, ax: Axes, scene: Scene, name: str, run: int) -> None:
        cast = cast_for(scene)
        self.inner = (cast.compact or cast.model)(ax, scene)
        super().__init__(ax, scene)
        ink.title(ax, ink.short(name, 16), RUN_COLOURS[run])

    def set_up(self) -> None: ...

    def draw(self, moment: Moment) -> Iterator[Artist]:
        return self.inner.draw(moment.within(self.trace))


def comparison_board(scenes: Mapping[str, Scene]) -> Board:
    columns, edge = {1: (1, 0.55), 2: (2, 0.66), 3: (3, 0.72), 4: (2, 0.66)}.get(
        len(scenes), (3, 0.72)
    )
    rows = -(-len(scenes) // columns)
    board = Board((850, 260 if rows == 1 else 350))
    for run, (name, scene) in enumerate(scenes.items()):
        row, column = divmod(run, columns)
        across = (edge * column / columns, edge * (column + 1) / columns)
        cell = board.cell(across, (row / rows, (row + 1) / rows))
        board.panels.append(Column(cell, scene, name, run))
    board.panels.append(Curves(board.cell((edge, 1), (0, 1)), scenes))
    board.make_room()
    board.key(max((scene.narrator.names for scene in scenes.values()), key=len))
    return board
