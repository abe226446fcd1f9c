"""The real lower bound: a cut along the step, and ℓ split into Q, entropy and gap."""

from typing import Any

import numpy as np

from em_tutor.core.frozen import Array
from em_tutor.data.rows import Rows
from em_tutor.engine.bound import REACH, Bound, Cut
from em_tutor.explaining.bound import ByHand, bound_narrator
from em_tutor.explaining.narrator import Narrator
from em_tutor.explaining.timeline import Moment
from em_tutor.language import N_, tr
from em_tutor.language.numerals import superscript
from em_tutor.plots import ink
from em_tutor.plots.dashboard import Board
from em_tutor.plots.labels import pixels
from em_tutor.plots.layouts import layout_for
from em_tutor.plots.lettering import brief_score, width
from em_tutor.plots.panel import Panel, Scene

BOUND, GAP = "#7a3fb0", "#c2185b"


class BoundScene(Scene):
    def __init__(self, narrator: Narrator, by_hand: ByHand | None = None) -> None:
        super().__init__(narrator)
        self.bounds: Any = bound_narrator(narrator, by_hand)

    def has_bound(self, source: int) -> bool:
        """Before the first E-step only a mixture has one, from equal responsibilities."""
        return source >= 0 or self.k > 0

    def posterior(self, moment: Moment, rows: Rows) -> Array:
        return self.bounds.posterior(self.bounds.source(moment), rows, rows is self.narrator.rows)


class CutPanel(Panel):
    """Each iteration has its own line and its own scale, as the gains shrink so fast."""

    scene: BoundScene

    def set_up(self) -> None:
        title = tr("ℓ and its bound F, along this step")
        if self.scene.bounds.smoothed:
            title = tr("The log posterior and its bound")
        ink.style_axes(self.ax, title, "", tr("zoomed to this iteration"))
        self.ax.set(xlim=REACH, xticks=[], yticks=[])

    def draw(self, moment: Moment) -> None:
        ax, t, bounds = self.ax, moment.source, self.scene.bounds
        if bounds.ruled_out(t):
            ink.notice(ax, tr("This step starts from a log prior of −∞,\nwhich no axis can show."))
            return
        if not bounds.has_line(t):
            ink.notice(ax, tr("The parameters go no further,\nso there is no line to cut along."))
            return
        now, here = bounds.cut(t, bounds.source(moment)), float(moment.half == "M")
        height, bound = (float(np.interp(here, now.along, y)) for y in now[1:])
        top = tr("ℓ + log prior") if bounds.smoothed else "ℓ"
        key = [(f"━ {top}", ink.INK)]
        self._zoom(moment)
        ink.line(ax, now.along, now.objectives, ink.INK, 2)
        if self.scene.has_bound(bounds.source(moment)):
            key += [(f"╍ {bounds.symbol}", BOUND), (tr("▮ gap"), GAP)]
            ink.line(ax, now.along, now.bounds, BOUND, 2, linestyle=(0, (5, 1.5)))
            if moment.half == "E" and self.scene.has_bound(t - 1) and not bounds.by_hand:
                before = bounds.cut(t, t - 1)
                key += [(tr("┈ {bound} before", bound=bounds.symbol), BOUND)]
                ink.line(ax, before.along, before.bounds, BOUND, 1, linestyle=":", alpha=0.7)
                self._move(before, (0, bound))
            if here:
                self._move(now, (1, bound))
            floor = max(bound, ax.get_ylim()[0])
            ink.line(ax, [here] * 2, [floor, height], GAP, 3, solid_capstyle="butt")
            ink.line(ax, here, bound, BOUND, marker="D", markersize=5, zorder=7)
        ink.line(ax, here, height, ink.INK, marker="o", markersize=6, zorder=6)
        for s, label in enumerate((N_("old: θ{t}\n{score}"), N_("new: θ{t}\n{score}"))):
            upright, score = ax.get_xaxis_transform(), brief_score(bounds.height(t + s), 3)
            reach = 0.83 if bounds.smoothed else 0.88
            ink.line(ax, [s, s], [0, reach], ink.FAINT, 0.8, transform=upright, zorder=0)
            shown = score if bounds.smoothed else f"ℓ = {score}"
            text = tr(label, t=superscript(t + s), score=shown)
            ink.write(ax, s, -0.015, text, va="top", transform=upright, size=ink.SIZE - 0.5)
        self._key(key)

    def _key(self, key: list[tuple[str, str]]) -> None:
        """Along the top, in two rows if the names are long."""
        (across, up), in_a_row = pixels(self.ax), 2 if self.scene.bounds.smoothed else 4
        for i, (text, shade) in enumerate(key):
            row, column = divmod(i, in_a_row)
            x = 0.03 + sum(width(name) + 16 for name, _ in key[:column]) / across
            look = {"color": shade, "ha": "left", "bbox": ink.PLATE, "transform": self.ax.transAxes}
            ink.write(self.ax, x, 0.97 - 17 * row / up, text, **look)

    def _zoom(self, moment: Moment) -> None:
        """The same for an iteration's E- and M-step, so that they can be compared."""
        t, bounds = moment.source, self.scene.bounds
        old, new = bounds.height(t), bounds.height(t + 1)
        rise = max(new - old, np.ptp(self.trace.objectives[t : t + 2]))
        top = min(bounds.cut(t, t).objectives.max(), old + 2 * rise)
        before, own = (bounds.bound(t, s).heights[1] for s in (t - 1, bounds.source(moment)))
        own = own if np.isfinite(own) else old
        bottom = min(max(before, old - 2.5 * rise), old - 0.2 * rise, own)
        self.ax.set_ylim(bottom - 0.15 * (top - bottom), top + 0.26 * (top - bottom))

    def _move(self, cut: Cut, end: tuple[float, float]) -> None:
        """An arrow from that cut's bound at the old parameters."""
        floor = self.ax.get_ylim()[0]
        start = 0, max(float(np.interp(0, cut.along, cut.bounds)), floor)
        if np.isfinite([*start, *end]).all() and end[1] > floor:
            ink.line(self.ax, *start, BOUND, marker="D", mfc=ink.PAPER, zorder=5)
            ink.arrow(self.ax, start, end, 5, color=BOUND)


class SplitPanel(Panel):
    """A waterfall from Q to ℓ, each with any log prior, on one scale for the whole run."""

    scene: BoundScene

    def set_up(self) -> None:
        bound, smoothed = self.scene.bounds.bound, self.scene.bounds.smoothed
        some = [bound(t, s) for t in self.scene.some_snapshots(6) for s in {max(t - 1, 0), t}]
        # Q is above ℓ if it leaves out constants, or if the hidden data have a density.
        heights = np.ma.masked_invalid([_levels(b) for b in some])
        low, top = (heights.min(), heights.max()) if heights.count() else (-1, 0)
        start = _levels(bound(0, -1))[0]  # under equal responsibilities, it can be far off
        entropy = some[0].entropy_name
        title, first, last = tr("ℓ = Q + {entropy} + gap", entropy=entropy), "Q", "ℓ"
        if smoothed:
            title, first, last = tr("Log posterior, in parts"), tr("Q + log\nprior"), tr("sum")
        ink.style_axes(self.ax, title)
        low = min(low, start) if top - start < 3 * (top - low) else low
        ink.span(self.ax.yaxis, low, top, margin=0.12)
        self.ax.set_xlim(-0.6, 3.6)
        ink.named_ticks(self.ax, range(4), [first, entropy, tr("gap"), last], ink.SIZE - 1)

    def draw(self, moment: Moment) -> None:
        ax, source, floor = self.ax, self.scene.bounds.source(moment), self.ax.get_ylim()[0]
        now = self.scene.bounds.bound(moment.t, source)
        q, f, height = np.maximum(_levels(now), floor)
        if self.scene.has_bound(source):
            steps = [0, 1, np.nan, 1, 2, np.nan, 2, 3], [q, q, 0, f, f, 0, height, height]
            ink.line(ax, *steps, ink.MUTED, 0.6)
            ink.line(ax, [-0.35, 0.35], [q, q], BOUND, 2.5, solid_capstyle="butt")
            ink.bars(ax, 0.65, 1.35, q, f, facecolor=BOUND, alpha=0.55, linewidth=0)
            ink.bars(ax, 1.65, 2.35, f, height, facecolor=GAP, linewidth=0)
            if _levels(now)[0] < floor:
                ink.line(ax, 0, floor, BOUND, marker="v", clip_on=False)  # off the scale
        else:
            ink.notice(ax, tr("no bound yet"))
        ink.line(ax, [2.65, 3.35], [height, height], ink.INK, 2.5, solid_capstyle="butt")


def _levels(bound: Bound) -> Array:
    return np.array([bound.expected_log_joint, bound.value, bound.log_likelihood]) + bound.log_prior


def bound_board(scene: Scene) -> Board:
    board = Board(keyed=scene.k > 0)
    edge = 0.53 if scene.trace.penalty else 0.57  # its parts have longer names
    board.panels = [
        CutPanel(board.cell((0, edge), (0, 1)), scene),
        layout_for(scene).e_step(board.cell((edge, 1), (0, 0.48)), scene),
        SplitPanel(board.cell((edge, 1), (0.48, 1)), scene),
    ]
    return board.finish(scene.narrator.names)
