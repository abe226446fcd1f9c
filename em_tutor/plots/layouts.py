"""Which panels show which model. This is the layer's one dispatch on the kind of model."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from em_tutor.models.chain import Chain
from em_tutor.models.coins import Coins
from em_tutor.models.gate import Gate
from em_tutor.models.gaussians import Gaussians
from em_tutor.models.markov_blocks import MarkovBlocks
from em_tutor.models.variational import Betas
from em_tutor.models.words import Words
from em_tutor.plots.coins import Items, Story
from em_tutor.plots.fitted import Counts, Density
from em_tutor.plots.gates import GateCurve
from em_tutor.plots.gaussians import Bells, MeanPaths, Scatter
from em_tutor.plots.panel import Panel, Scene
from em_tutor.plots.posteriors import PosteriorMeans, Posteriors
from em_tutor.plots.progress import Likelihood, Paths
from em_tutor.plots.sequences import Emissions, Timeline, Transitions
from em_tutor.plots.shares import Responsibilities
from em_tutor.plots.topics import Images, TellingWords

MOST_ROUNDS_IN_A_STORY = 12
Row = list[tuple[type[Panel], float]]  # each panel, and how far across the picture it reaches


class Cast(NamedTuple):
    model: type[Panel]  # the model, over the data where that helps
    paths: type[Panel] = Paths
    height: float = 0.54  # the share of the picture that the upper row takes
    compact: type[Panel] | None = None  # stands in for `model` where there is little room
    under: Row | None = None  # if `model` takes the whole upper row, what the lower one holds

    @property
    def rows(self) -> tuple[Row, Row]:
        if self.under:
            return [(self.model, 1)], self.under
        return [(self.model, 0.55), (Responsibilities, 1)], [(self.paths, 0.55), (Likelihood, 1)]


SHARES_AND_SCORE: Row = [(Responsibilities, 0.55), (Likelihood, 1)]


def _coins(scene: Scene) -> Cast:
    data = scene.trace.data
    if data.width == 1:
        little_to_count = data.tosses is None or data.size <= MOST_ROUNDS_IN_A_STORY
        return Cast(Story, compact=Paths) if little_to_count and scene.k <= 2 else Cast(Counts)
    # Named columns are pixels only if they are numbered: a survey can have 64 questions too.
    numbered = all(name[-1:].isdigit() for name in data.names or ())
    square = data.width >= 25 and math.isqrt(data.width) ** 2 == data.width
    return Cast(Images, height=0.56, under=SHARES_AND_SCORE) if square and numbered else Cast(Items)


def _gaussians(scene: Scene) -> Cast:
    if scene.trace.data.width == 1:
        return Cast(Bells, MeanPaths)
    return Cast(Scatter, height=0.62 if scene.k <= 5 else 0.54)


def _chain(scene: Scene) -> Cast:
    own: type[Panel] = Emissions if "word_probs" in scene.trace.run.arrays else Paths
    under: Row = [(Transitions, 0.25), (own, 0.64), (Likelihood, 1)]
    return Cast(Timeline, compact=Transitions, under=under)


def _any(scene: Scene) -> Cast:
    if scene.rows.width > 1:
        return Cast(Paths, height=0.5, under=SHARES_AND_SCORE)
    return Cast(Density if (scene.rows.x % 1).any() else Counts)


CASTS: dict[type, Callable[[Scene], Cast]] = {  # the switch is looked for first
    Gate: lambda scene: Cast(GateCurve),
    Chain: _chain,
    MarkovBlocks: lambda scene: Cast(
        Timeline, compact=Transitions, under=[(Transitions, 0.55), (Likelihood, 1)]
    ),
    Words: lambda scene: Cast(TellingWords, height=0.58, under=SHARES_AND_SCORE),
    Betas: lambda scene: Cast(Posteriors, PosteriorMeans),
    Coins: _coins,
    Gaussians: _gaussians,
}


def cast_for(scene: Scene) -> Cast:
    parts = type(scene.trace.run.switch), type(scene.trace.run.emission)
    return next((CASTS[part] for part in parts if part in CASTS), _any)(scene)
