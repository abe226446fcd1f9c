"""Panels arranged on one figure."""

from collections.abc import Iterator, Sequence
from typing import Self

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import Affine2D

from em_tutor.explaining.timeline import Moment
from em_tutor.language.palette import colour
from em_tutor.plots import ink, lettering
from em_tutor.plots.labels import NO_AXIS, OVERHANG, TITLE_HEIGHT, fit_labels, left_margin
from em_tutor.plots.layouts import layout_for
from em_tutor.plots.panel import Panel, Scene
from em_tutor.plots.progress import tries, unscaled
from em_tutor.plots.wrapping import first_rows, wrapped

SIZE = (560, 390)  # in CSS pixels, of which there are 96 to the inch
KEY_HEIGHT, FOOT_HEIGHT = 20, 35


class Board:
    """A figure with a key to any components, cut into cells that each hold one `Axes`."""

    def __init__(self, size: tuple[int, int] = SIZE, keyed: bool = True) -> None:
        self.size, self.key_height = size, KEY_HEIGHT * keyed
        self.figure = Figure((size[0] / 96, size[1] / 96), facecolor=ink.PAPER)
        self.figure.set_layout_engine("none")
        self.panels: list[Panel] = []

    def cell(self, across: tuple[float, float], down: tuple[float, float]) -> Axes:
        """Axes for a cell, whose edges are shares of the space under the key."""
        (left, right), (top, bottom), (width, height) = across, down, self.size
        room = 1 - self.key_height / height
        floor = room * (1 - bottom) + FOOT_HEIGHT / height
        tall = room * (bottom - top) - (TITLE_HEIGHT + FOOT_HEIGHT) / height
        return self.figure.add_axes((left, floor, right - left - OVERHANG / width, tall))

    def finish(self, names: Sequence[str] = ()) -> Self:
        """Fit each panel to its labels, far faster than a layout engine would, and add the key."""
        for ax in self.figure.axes:
            left, bottom, width, height = ax.get_position(original=True).bounds
            margin = left_margin(ax) / self.size[0]
            foot = 0 if ax.axison else NO_AXIS / self.size[1]
            ax.set_position((left + margin, bottom - foot, width - margin, height + foot))
            fit_labels(ax)
        self._key(names)
        return self

    def _key(self, names: Sequence[str]) -> None:
        """Each component's colour, hatching and marker, in a row along the top."""
        (width, height), figure = self.size, self.figure
        shares = Affine2D().translate(0, height - KEY_HEIGHT).scale(1 / width, 1 / height)
        pixels = shares + figure.transFigure
        labels = [lettering.shortened(name, 150, names) for name in names[:16]]
        if sum(map(lettering.width, labels)) + 46 * len(labels) > width:
            labels = [labels[0], *map(str, range(2, len(labels) + 1))]
        x = 8.0
        for k, label in enumerate(labels):
            if x + 32 + 44 * (k < len(names) - 1) + lettering.width(label) > width:
                rest = f"+{len(names) - k}"
                figure.text(x, 9, rest, transform=pixels, **ink.font(of=rest, va="center"))
                break
            dot: ink.Style = {"marker": ink.marker(k), "markersize": 6, "color": colour(k)}
            figure.add_artist(Rectangle((x, 3), 14, 13, transform=pixels, **ink.filling(k)))
            figure.add_artist(Line2D([x + 22], [9.5], transform=pixels, **dot))
            figure.text(x + 30, 9, label, transform=pixels, **ink.font(of=label, va="center"))
            x += 44 + lettering.width(label)

    def caption(self, title: str, text: str) -> Iterator[Artist]:
        """For a picture that has no page around it."""
        bold = ink.font(of=title, va="center", fontweight="bold")
        yield self.figure.text(0.014, 0.5, title, **bold)
        left = (lettering.width(title) * lettering.BOLD + 20) / self.size[0]
        room = (1 - left) * self.size[0] - 12
        lines = first_rows(wrapped(text, room, lettering.SIZE), 3, room, lettering.SIZE)
        yield self.figure.text(left, 0.5, "\n".join(lines), **ink.font(of=text, va="center"))

    def locate(self, across: float, down: float) -> tuple[int, float, float] | None:
        """The panel, and the values on its axes, at a point given as shares of the picture."""
        point = self.figure.transFigure.transform((across, 1 - down))
        for number, panel in enumerate(self.panels):
            if panel.ax.bbox.contains(*point):
                x, y = panel.ax.transData.inverted().transform(point)
                return number, float(x), float(y)
        return None

    def draw(self, moment: Moment) -> list[Artist]:
        """Add what belongs to this moment, and give the artists that were added."""
        fixed = {artist for panel in self.panels for artist in panel.ax.get_children()}
        for panel in self.panels:
            if panel.by_iteration and moment.t == 0:
                unscaled(panel.ax)
            panel.draw(moment.within(panel.trace))
        return [a for panel in self.panels for a in panel.ax.get_children() if a not in fixed]


def dashboard(scene: Scene) -> Board:
    """The replay's picture: the model, what the E-step finds, the parameters and ℓ."""
    board, layout = Board(keyed=scene.k > 0), layout_for(scene)
    for row, down in zip(layout.rows, ((0, layout.height), (layout.height, 1)), strict=True):
        for (panel, right), left in zip(row, [0, *(right for _, right in row)], strict=False):
            board.panels.append(panel(board.cell((left, right), down), scene))
    return board.finish(scene.narrator.names)


def hunting_board(scene: Scene, log_likelihoods: Sequence[float]) -> Board:
    board, layout = Board(keyed=False), layout_for(scene)
    panel = layout.paths if layout.model is layout.e_step else layout.model  # a try has no E-step
    board.panels = [panel(board.cell((0, 1), (0, 0.62)), scene)]
    tries(board.cell((0, 1), (0.62, 1)), log_likelihoods)
    return board.finish()
