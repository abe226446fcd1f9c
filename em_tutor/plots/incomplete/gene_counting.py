"""The picture of gene counting: each phenotype's bar splits into its genotypes."""

import numpy as np

from em_tutor.core.frozen import Array
from em_tutor.explaining.timeline import Moment
from em_tutor.language import N_, tr
from em_tutor.language.numerals import count, labelled, listing
from em_tutor.plots import ink
from em_tutor.plots.general import AnyPaths
from em_tutor.plots.labels import TICK_SIZE, left_margin, pixels
from em_tutor.plots.layouts import Layout
from em_tutor.plots.lettering import BOLD, numeral, shortened, width
from em_tutor.plots.panel import Panel, Scene
from em_tutor.plots.progress import Likelihood

WIDE = 400  # pixels; in a narrower panel a bar's sum stands over it, and not beside it
BARS_REACH = 0.56  # the share of a wide panel that the bars take
MOST_LETTERED = 5  # bars; more are too thin to have their genotypes written on them


class Phenotypes(Panel):
    """A genotype is two stripes, one for each allele, so an allele's area is its count of genes."""

    scaled_axes = "x"

    def set_up(self) -> None:
        ax, narrator, (wide, tall) = self.ax, self.scene.narrator, pixels(self.ax)
        self.genetics, self.counts, self.beside = narrator.genetics, narrator.counts, wide > WIDE
        self.shown = self._chosen(max(int(tall / (18 if self.beside else 27)), 2))
        ink.style_axes(ax, tr("Phenotypes and genotypes"), tr("count (★ predicted)"))
        names = self.genetics.phenotypes
        labels = [shortened(names[i], 0.2 * wide, names) for i in self.shown]
        ax.set_yticks(range(len(labels)), labels, **ink.font(of="".join(labels)))
        ax.tick_params("y", length=0, pad=5)
        left = len(names) - len(self.shown)
        ax.set_ylim(len(labels) + bool(left) - 0.4, -0.6)
        predicted = [self._predicted(t).max() for t in self.scene.some_snapshots(30)]
        ink.span(ax.xaxis, 0, 1.04 * max(*predicted, *self.counts[self.shown]), margin=0)
        if self.beside:
            ax.spines["bottom"].set_bounds(*ax.get_xlim())
            ax.set_xlim(0, ax.get_xlim()[1] / BARS_REACH)
            ax.xaxis.label.set_x(BARS_REACH / 2)
        if left:
            rest = tr("and {rest}", rest=count(left, "more phenotype"))
            self._write(0.02, len(labels), shortened(rest, wide - left_margin(ax)), color=ink.MUTED)

    def _chosen(self, room: int) -> list[int]:
        """If not all fit: the selected one, those that the E-step splits, and then the largest."""
        every = np.arange(len(self.counts))
        order = np.lexsort(
            (-self.counts, ~self.genetics.is_ambiguous, every != self.scene.selected)
        )
        return sorted(order[: room - (len(every) > room)].tolist())

    def _predicted(self, t: int) -> Array:
        return self.counts.sum() * self.trace[t].model.phenotype_chances()[self.shown]

    def _write(self, across: float, y: float, text: str, **style: object) -> None:
        place = self.ax.get_yaxis_transform()
        ink.write(self.ax, across, y, text, ha="left", size=TICK_SIZE, transform=place, **style)

    def draw(self, moment: Moment) -> None:
        ax, lines = self.ax, np.arange(len(self.shown))
        expected = {} if moment.half == "start" else self.scene.narrator.expected(moment.source)
        tops, bottoms = (lines - 0.34, lines + 0.34) if self.beside else (lines - 0.04, lines + 0.4)
        across, sums_at = (BARS_REACH + 0.02, lines) if self.beside else (0.02, lines - 0.28)
        ink.bars(ax, 0, self.counts[self.shown], tops, bottoms, facecolor=ink.FAINT, lw=0)
        for line, i in enumerate(self.shown):
            weight, wider = ("bold", BOLD) if i == self.scene.selected else ("normal", 1)
            text = self._sum(i, expected, (1 - across) * pixels(ax)[0] / wider)
            self._write(across, sums_at[line], text, fontweight=weight)
            if expected:
                self._split(i, expected, tops[line], bottoms[line])
        stars_at = bottoms if self.beside else (tops + bottoms) / 2  # clear of any text
        if moment.half == "M":
            self._stars(moment.source, stars_at, ink.PAPER, ink.INK)
        self._stars(moment.t, stars_at, ink.INK, ink.PAPER)

    def _stars(self, t: int, y: Array, face: str, edge: str) -> None:
        look: ink.Style = {"markersize": 10, "linestyle": "", "zorder": 10, "clip_on": False}
        ink.line(self.ax, self._predicted(t), y, face, marker="*", mec=edge, mew=0.6, **look)

    def _sum(self, i: int, expected: dict[str, float], room: float) -> str:
        """186 = 62 AA + 124 AO, with as many terms as fit; failing that, without the names."""
        behind, seen = self.genetics.behind(i), numeral(self.counts[i], 9)
        if not expected or len(behind) == 1:
            return shortened(labelled(seen, listing(behind, "or")), room, size=TICK_SIZE)
        parts = [numeral(round(expected[g], 1 if self.counts[i] < 1000 else 0), 9) for g in behind]
        terms = [f"{part} {name}" for part, name in zip(parts, behind, strict=True)]
        sums = [terms, *([*terms[:n], "…"] for n in range(len(terms) - 1, 0, -1)), parts]
        texts = (f"{seen} = {' + '.join(each)}" for each in sums)
        return next((text for text in texts if width(text, TICK_SIZE) <= room), seen)

    def _split(self, i: int, expected: dict[str, float], top: float, bottom: float) -> None:
        ax, behind, left, middle = self.ax, self.genetics.behind(i), 0.0, (top + bottom) / 2
        outline: ink.Style = {"facecolor": "none", "edgecolor": ink.INK, "lw": 0.7, "zorder": 2}
        for name, g in behind.items():
            right = left + expected[name]
            for allele, edge in zip(self.genetics.pairs[g], (top, bottom), strict=True):
                ink.bars(ax, left, right, edge, middle, **ink.filling(allele))
            ink.bars(ax, left, right, top, bottom, **outline)
            room = expected[name] / ax.get_xlim()[1] * pixels(ax)[0] - 10
            if self.beside and len(self.shown) <= MOST_LETTERED and room > min(width(name), 50):
                label = shortened(name, room, behind, TICK_SIZE)
                ink.write(ax, (left + right) / 2, middle, label, size=TICK_SIZE, bbox=ink.PLATE)
            left = right


class Alleles(AnyPaths):
    """All on one scale, each in the colour of its stripes."""

    title = N_("Allele frequencies")

    def set_scale(self) -> None:
        ink.span(self.ax.yaxis, 0, self.paths.max())


def layout(scene: Scene) -> Layout:
    return Layout(Phenotypes, Alleles, Phenotypes, 0.57, under=[(Alleles, 0.58), (Likelihood, 1)])
