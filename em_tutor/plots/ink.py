"""The look of every picture, set on each artist and never through rcParams."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, MaxNLocator, NullLocator

from em_tutor.core.frozen import Array
from em_tutor.language import N_, tr
from em_tutor.language.palette import colour
from em_tutor.plots import labels
from em_tutor.plots.labels import TICK_SIZE
from em_tutor.plots.lettering import SIZE, families, numerals, shortened

Style = dict[str, Any]
INK, MUTED, FAINT, PAPER = "#1f2328", "#5c636b", "#c9ced4", "#ffffff"
BLANK = "#eceef1"  # what is not known yet
STILL_HIDDEN = N_("hidden: the E-step\nwill estimate these")
PLATE = {"facecolor": PAPER, "linewidth": 0, "boxstyle": "round,pad=0.13"}  # goes under text
BEFORE = (0, (2, 1.5))  # the dashes of a curve as it was before the M-step
CENTRED: Style = {"ha": "center", "va": "center", "zorder": 9}
# So that colour is never the only cue:
MARKERS = "os^Dv<>P"
HATCHES = ("", "///", "...", "\\\\\\", "xxx", "---", "|||", "+++")


def font(size: float = SIZE, color: Any = INK, of: str = "", **more: Any) -> Style:
    """Properties `of` a text. A $ in a column's name is a dollar, not the start of a formula."""
    plain = {"parse_math": False, "usetex": False}
    return {"fontfamily": families(of), "fontsize": size, "color": color} | plain | more


def _variation(component: int) -> int:
    """After eight components the colours repeat, but with other markers and hatches."""
    return sum(divmod(component, len(MARKERS))) % len(MARKERS)


def marker(component: int) -> str:
    return MARKERS[_variation(component)]


def tint(component: int, strength: float) -> Array:
    """The component's colour, towards white below 1 and towards black above."""
    rgb = np.array(to_rgb(colour(component)))
    return 1 - strength * (1 - rgb) if strength <= 1 else rgb / strength


def text_colour(component: int) -> Array:
    """Dark enough to read on white."""
    return tint(component, 1.2 if component % 8 in (0, 1, 6) else 1.5)


def blend(responsibilities: Array) -> Array:
    """A colour for each row (K × n → n × 3), mixed in the proportions of its responsibilities."""
    colours = np.array([tint(k, 1) for k in range(len(responsibilities))])
    return np.clip(responsibilities.T @ colours, 0, 1)


def title(ax: Axes, text: str, shade: str = INK) -> None:
    look = font(SIZE + 0.5, shade, text, fontweight="bold", gid="title")
    ax.set_title(text, loc="left", pad=7, y=1, **look)


def style_axes(ax: Axes, heading: str, xlabel: str = "", ylabel: str = "") -> None:
    ax.set_facecolor(PAPER)
    ax.grid(False)
    title(ax, heading)
    ax.set_xlabel(xlabel, labelpad=2, **font(color=MUTED, of=xlabel))
    ax.set_ylabel(ylabel, labelpad=3, **font(color=MUTED, of=ylabel))
    for side, spine in ax.spines.items():
        spine.set(visible=side in ("left", "bottom"), color=MUTED, linewidth=0.7)
    ax.tick_params(length=2.5, width=0.7, pad=2, colors=MUTED, labelsize=TICK_SIZE)


def name_axes(ax: Axes, across: str, up: str, among: Sequence[str]) -> None:
    """Label the axes with two of many names, so that even cut short they say which."""
    wide, tall = labels.pixels(ax)
    ax.set_xlabel(shortened(across, wide - 45, among), **font(color=MUTED, of=across))
    ax.set_ylabel(shortened(up, tall + 30, among), **font(color=MUTED, of=up))


def span(axis: Any, low: float, high: float, margin: float = 0.05, whole: bool = False) -> None:
    """Fix an axis for the whole run, with a few round ticks."""
    room = (high - low) or max(abs(high) * 0.02, 0.1)
    pad = room * (margin if high > low else 1)
    limits = (low - pad, high + pad)
    (axis.axes.set_xlim if axis is axis.axes.xaxis else axis.axes.set_ylim)(limits)
    digits = digits_for(high - room, high)
    bins = 4 if digits < 7 else 2
    if axis is axis.axes.yaxis:
        bins = 4 if labels.pixels(axis.axes)[1] > 90 else 3
    values = MaxNLocator(bins, steps=[1, 2, 2.5, 5, 10], integer=whole).tick_values(*limits)
    shown = [v * (abs(v) > 1e-9 * room) for v in values if limits[0] <= v <= limits[1]]
    ticks(axis, shown, digits)


def digits_for(low: float, high: float) -> int:
    """Enough significant figures to tell apart the numbers between these two."""
    return int(np.clip(3 + np.log10(1 + max(abs(low), abs(high)) / (high - low)), 4, 15))


def ticks(axis: Any, values: Sequence[float], digits: int = 6) -> None:
    axis.set_major_locator(FixedLocator(values))
    axis.set_minor_locator(NullLocator())
    names = dict(zip(values, numerals(values, digits), strict=True))
    axis.set_major_formatter(lambda value, _: names.get(value) or numerals([value], digits)[0])


def named_ticks(ax: Axes, places: Any, names: Sequence[str], size: float = TICK_SIZE) -> None:
    ax.set_xticks(places, names, **font(size, MUTED, "".join(names)))


def write(ax: Axes, x: float, y: float, text: str, **style: Any) -> None:
    ax.text(x, y, text, **font(of=text, **CENTRED | style))


def note(ax: Axes, height: float, text: str) -> None:
    """Small print at the right, if there is any. Drawn with each frame, it is never crossed out."""
    if text:
        look = {"size": SIZE - 1.5, "color": MUTED, "ha": "right", "bbox": PLATE}
        write(ax, 1, height, text, transform=ax.transAxes, **look)


def notice(ax: Axes, text: str) -> None:
    """In the middle, in place of what cannot be drawn."""
    write(ax, 0.5, 0.5, text, color=MUTED, transform=ax.transAxes)


def still_hidden(ax: Axes) -> None:
    """In place of what the first E-step will find."""
    notice(ax, tr(STILL_HIDDEN))


def headroom(ax: Axes, pixels: float) -> None:
    """Keep this much at the top free for text, above all that the y axis has to show."""
    low, high = ax.get_ylim()
    ax.set_ylim(low, low + (high - low) / max(1 - pixels / labels.pixels(ax)[1], 0.4))


def line(ax: Axes, x: Any, y: Any, color: Any, width: float = 1.6, **style: Any) -> None:
    plain: Style = {"linestyle": "-", "marker": "", "markersize": 5, "mew": 1}
    ax.add_artist(Line2D(np.ravel(x), np.ravel(y), color=color, linewidth=width, **plain | style))


def dot(ax: Axes, x: Any, y: Any, component: int, ghost: bool = False, **style: Any) -> None:
    """A component's marker. A ghost, for where it was before the M-step, is hollow."""
    face, edge = (PAPER, colour(component)) if ghost else (colour(component), PAPER)
    look: Style = {"marker": marker(component), "markersize": 6 if ghost else 7.5, "linestyle": ""}
    look |= {"mfc": face, "mec": edge, "zorder": 5 if ghost else 6, "clip_on": False}
    line(ax, x, y, face, **look | style)


def points(ax: Axes, x: Array, y: Array, responsibilities: Array | None, alpha: float = 1) -> None:
    """Observations, each blended by its γ and shaped by the largest; grey if it has none."""
    size = float(np.clip(170 / np.sqrt(len(x)), 4, 36))
    if responsibilities is None:
        ax.scatter(x, y, size, "#9aa1a9", marker="o", linewidths=0)
        return
    colours, largest = blend(responsibilities), responsibilities.argmax(axis=0)
    for k in np.unique(largest):
        own = largest == k
        ax.scatter(x[own], y[own], size, colours[own], marker=marker(k), lw=0, alpha=alpha)


def known(ax: Axes, x: Array, y: Array, labels: Array | None) -> None:
    """Marks the rows whose component is known, from the start and in its own marker."""
    for k in () if labels is None else np.unique(labels[labels >= 0]).tolist():
        size = 5.5 if np.count_nonzero(labels >= 0) <= 60 else 3.5  # type: ignore[operator]
        style: Style = {"mfc": INK, "mec": colour(k), "mew": size / 5, "zorder": 3}
        dot(ax, x[labels == k], y[labels == k], k, markersize=size, **style)


def ring(ax: Axes, x: float, y: float) -> None:
    """Points out the selected observation."""
    line(ax, x, y, INK, marker="o", markersize=11, mfc="none", mew=1.6, zorder=8)


def arrow(ax: Axes, start: Any, end: Any, gap: float, **style: Any) -> None:
    shape = {"arrowstyle": "-|>", "shrinkA": gap, "shrinkB": gap}
    ax.annotate("", end, start, arrowprops=shape | style)


def band(ax: Axes, x: Array, low: Array, high: Array, **style: Any) -> None:
    outline = np.column_stack([np.append(x, x[::-1]), np.append(low, high[::-1])])
    ax.add_collection(PolyCollection([outline], **Style(linewidth=0) | style), autolim=False)


def bars(ax: Axes, left: Any, right: Any, bottom: Any, top: Any, **style: Any) -> None:
    """Rectangles as one artist, which draws several times as fast as `ax.bar`."""
    x0, x1, y0, y1 = np.broadcast_arrays(np.atleast_1d(left), right, bottom, top)
    corners: Any = np.array([[x0, y0], [x0, y1], [x1, y1], [x1, y0]]).transpose(2, 0, 1)
    ax.add_collection(PolyCollection(corners, **style), autolim=False)


def filling(component: int) -> Style:
    hatch = HATCHES[_variation(component)] or None
    face = tint(component, 0.9 if hatch else 1)
    return {"facecolor": face, "edgecolor": tint(component, 0.45), "linewidth": 0, "hatch": hatch}


def stack(ax: Axes, x: Array, responsibilities: Array) -> None:
    """K × n of them as stacked steps. `x` has the left and the right edge of each in turn."""
    edges = np.pad(responsibilities.cumsum(axis=0), [(1, 0), (0, 0)]).repeat(2, axis=1)
    for k in range(len(responsibilities)):
        band(ax, x, edges[k], edges[k + 1], **filling(k))


def apart(positions: Array, gap: float, low: float, high: float) -> Array:
    """The positions nudged, in their order, until labels `gap` high no longer overlap."""
    order = np.argsort(positions, kind="stable")
    steps = gap * np.arange(len(positions))
    lowest = np.maximum.accumulate(np.clip(positions[order], low, high) - steps)
    highest = np.minimum.accumulate((np.clip(positions[order], low, high) - steps)[::-1])[::-1]
    placed = np.clip((lowest + highest) / 2, low, max(high - steps[-1], low)) + steps
    return placed[np.argsort(order)]
