"""Pictures of what each component has learnt: its telling words, or its image."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import cast

import numpy as np
from matplotlib.artist import Artist

from em_tutor.explaining.timeline import Moment
from em_tutor.explaining.words import TopicNarrator
from em_tutor.models.words import Words
from em_tutor.palette import colour
from em_tutor.plots import ink
from em_tutor.plots.panel import Panel

MOST_TOPICS = 10
MOST_IMAGES = 12
LINES = 12  # of text that the panel has room for


class TellingWords(Panel):
    """Each topic's most telling words, on bars as long as their probabilities."""

    def set_up(self) -> None:
        self.shown = min(self.scene.k, MOST_TOPICS)
        self.tiers = 1 + (self.shown > 5)
        self.across = -(-self.shown // self.tiers)
        some = f" of the first {self.shown} topics" * (self.shown < self.scene.k)
        ink.dress(self.ax, f"Telling words{some}; a new one is marked +")
        self.ax.set(xlim=(0, self.across), ylim=(LINES - 0.4, -0.6))
        self.ax.set_axis_off()

    def draw(self, moment: Moment) -> Iterator[Artist]:
        names, n = cast(TopicNarrator, self.scene.narrator).words, LINES // self.tiers - 1
        now, before = (cast(Words, self.trace[t].model.emission) for t in (moment.t, moment.source))
        telling, old = now.telling(n), before.telling(n)
        longest = np.take_along_axis(now.word_probs, telling, 1).max()
        for k, words in enumerate(telling[: self.shown]):
            tier, left = divmod(k, self.across)
            top = tier * (n + 1)
            heading = {"fontweight": "bold", "color": ink.text_colour(k)}
            yield ink.write(
                self.ax, left + 0.02, top, self.scene.narrator.names[k], ha="left", **heading
            )
            y, lengths = top + 1 + np.arange(len(words)), 0.94 * now.word_probs[k, words] / longest
            yield ink.bars(
                self.ax, left, left + lengths, y - 0.44, y + 0.44, facecolor=ink.tint(k, 0.3)
            )
            for word, height in zip(words, y.tolist(), strict=True):
                text = ink.short(names[word], 62 // self.across) + " +" * (word not in old[k])
                yield ink.write(self.ax, left + 0.02, height, text, ha="left", size=ink.SIZE - 0.5)


class Images(Panel):
    """Each class's chances of ink, laid out as a square picture."""

    def set_up(self) -> None:
        self.shown, self.side = min(self.scene.k, MOST_IMAGES), math.isqrt(self.scene.rows.width)
        self.across = self.shown if self.shown <= 5 else -(-self.shown // 2)
        ink.dress(self.ax, "Each class's chance of a 1, pixel by pixel")
        tiers = -(-self.shown // self.across)
        self.ax.set(xlim=(-0.05, 1.15 * self.across), ylim=(1.27 * tiers - 0.03, -0.03))
        self.ax.set_aspect("equal", anchor="W")
        self.ax.set_axis_off()

    def draw(self, moment: Moment) -> Iterator[Artist]:
        rows, columns = np.indices((self.side, self.side)).reshape(2, -1) / self.side
        for k, probs in enumerate(self.scene.history("probs")[moment.t, : self.shown]):
            top, left = np.multiply(divmod(k, self.across), (1.27, 1.15))
            shades = 1 - probs[:, None] * (1 - ink.text_colour(k))
            x, y, size = left + columns, top + rows, 1 / self.side
            yield ink.bars(self.ax, x, x + size, y, y + size, facecolors=shades, antialiased=False)
            yield ink.bars(
                self.ax, left, left + 1, top, top + 1, facecolor="none", edgecolor=colour(k)
            )
            weight = self.scene.history("weights")[moment.t, k]
            text = f"{self.scene.narrator.weight_symbol(k)} = {weight:.2f}"
            yield ink.write(self.ax, left + 0.5, top + 1.13, text, color=ink.text_colour(k))
