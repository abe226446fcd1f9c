"""Which panels show which model. This is the layer's one dispatch on the kind of emission."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from em_tutor.models.coins import Coins
from em_tutor.models.gaussians import Gaussians
from em_tutor.plots.coins import Items, Story
from em_tutor.plots.fitted import Counts, Density
from em_tutor.plots.gaussians import Bells, MeanPaths, Scatter
from em_tutor.plots.panel import Panel, Scene
from em_tutor.plots.progress import Paths

MOST_ROUNDS_IN_A_STORY = 12


class Cast(NamedTuple):
    model: type[Panel]  # the model, over the data where that helps
    paths: type[Panel] = Paths
    height: float = 0.54  # the share of the picture that the upper row takes
    compact: type[Panel] | None = None  # stands in for `model` where there is little room


def _coins(scene: Scene) -> Cast:
    data = scene.trace.data
    if data.width > 1:
        return Cast(Items)
    little_to_count = data.tosses is None or data.size <= MOST_ROUNDS_IN_A_STORY
    return Cast(Story, compact=Paths) if little_to_count and scene.k <= 2 else Cast(Counts)


def _gaussians(scene: Scene) -> Cast:
    if scene.trace.data.width == 1:
        return Cast(Bells, MeanPaths)
    return Cast(Scatter, height=0.62 if scene.k <= 5 else 0.54)


def _any(scene: Scene) -> Cast:
    return Cast(Density if (scene.rows.x % 1).any() else Counts)


CASTS: dict[type, Callable[[Scene], Cast]] = {Coins: _coins, Gaussians: _gaussians}


def cast_for(scene: Scene) -> Cast:
    return CASTS.get(type(scene.trace.run.emission), _any)(scene)
