"""Curves for choosing among fits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import astuple
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from em_tutor import checks
from em_tutor.engine.choose_k import Choice
from em_tutor.engine.cross_validate import Validation
from em_tutor.numerals import decimal
from em_tutor.palette import colour
from em_tutor.plots import ink


def bic(ax: Axes, choice: Choice) -> Axes:
    """BIC against K, from the result of `choose_k`, with the lowest marked."""
    checks.instance(choice, Choice, "choice", "choose_k(GaussianMixture, data, range(1, 6))")
    fits = choice.fits
    scores = [fits[k].bic if k in fits else np.nan for k in choice.restarts]
    ink.dress(ax, "BIC: lower is better", "number of components, K")
    return _curve(ax, list(map(str, choice.restarts)), scores, -1)


def held_out(ax: Axes, validation: Validation) -> Axes:
    """Held-out ℓ for each penalty, from the result of `cross_validate`, with the highest marked."""
    checks.instance(validation, Validation, "validation", "cross_validate(model, data, penalties)")
    strengths = [astuple(penalty)[0] if penalty else 0 for penalty in validation.penalties]  # type: ignore[call-overload]
    ink.dress(ax, "Held-out ℓ: higher is better", "strength of the penalty")
    return _curve(ax, list(map(decimal, strengths)), validation.held_out.tolist(), 1, "−∞")


def _curve(
    ax: Axes, names: Sequence[str], scores: Sequence[float], better: int, missing: str = "none"
) -> Axes:
    heights, places = np.array(scores), np.arange(len(names))
    finite = np.isfinite(heights)
    every = 1 + len(names) // 13
    ax.set_xticks(places[::every], names[::every], **ink.font(ink.SIZE - 0.5, ink.MUTED))
    ax.set_xlim(-0.4, len(names) - 0.6)
    for place in places[~finite]:
        ink.write(ax, place, 0.07, missing, color=ink.MUTED, transform=ax.get_xaxis_transform())
    if finite.any():
        ink.span(ax.yaxis, heights[finite].min(), heights[finite].max(), margin=0.14)
        ink.line(ax, places[finite], heights[finite], ink.INK, marker="o")
        best = int(np.where(finite, better * heights, -np.inf).argmax())
        look: dict[str, Any] = {
            "marker": "o",
            "markersize": 13,
            "mfc": "none",
            "markeredgewidth": 2,
        }
        ink.line(ax, best, heights[best], colour(0), **look)
    return ax
