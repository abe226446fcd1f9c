"""The arithmetic of gene counting: split each phenotype among its genotypes, and count alleles."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from em_tutor.core.parameters import Slot
from em_tutor.engine.trace import Trace
from em_tutor.explaining.expectations import ModelNarrator
from em_tutor.explaining.working import (
    Line,
    Section,
    Working,
    equals,
    factor,
    likewise,
    number,
    outcome,
    rows_shown,
    series,
)
from em_tutor.language import N_, tr
from em_tutor.language.numerals import decimal, listing, score, superscript
from em_tutor.models.incomplete.gene_counting import log_multinomial_coefficient

MOST_EXPLAINED = 4  # phenotypes
MOST_RESULTS = 6  # genotypes


class GeneCountingNarrator(ModelNarrator):
    """p(A) is an allele's frequency, P(AO) a genotype's chance, and n(AO) its expected count."""

    row_noun = N_("phenotype")
    m_step_heading = N_("M-step: count the genes, of which each of the n individuals has two")

    def __init__(self, trace: Trace) -> None:
        super().__init__(trace)
        self.genetics, self.counts = self.model.genetics, self.rows.x[0]
        self.to_split = np.flatnonzero(self.genetics.is_ambiguous & (self.counts > 0)).tolist()

    def symbol(self, slot: Slot) -> str:
        return f"p({self.genetics.alleles[slot.index[0]]})"

    def meaning(self, slot: Slot) -> str:
        return tr("the frequency of allele {name}", name=self.genetics.alleles[slot.index[0]])

    def describe(self, i: int) -> str:
        return self.genetics.phenotypes[i]

    def given_row(self, i: int) -> str:
        return tr("{name}: {seen}", name=self.describe(i), seen=number(self.counts[i]))

    def given_constants(self) -> list[Line]:
        return [Line(tr("the log of the multinomial coefficient, ln C"), "", f"≈ {self._constant}")]

    @property
    def _constant(self) -> str:
        return score(log_multinomial_coefficient(self.counts), 4)

    # The E-step.

    def entries(self, t: int) -> Iterator[tuple[Slot, float]]:
        return ((slot._replace(name=f"n({slot.name})"), n) for slot, n in super().entries(t))

    def observation(self, t: int, i: int) -> Working:
        """Phenotype i's E-step, whose result is a count for each of its genotypes."""
        model, behind, seen = self.trace[t].model, self.genetics.behind(i), number(self.counts[i])
        title = tr("Phenotype {name}: count = {seen}", name=self.describe(i), seen=seen)
        if i not in self.to_split:
            formula = N_("n({genotype}) = count, as there is nothing to split")
            lines = [Line(f"n({g})", "", f"= {seen}", tr(formula, genotype=g)) for g in behind]
            return Working(title, lines, results=len(lines))
        chances, total = model.genotype_chances(), model.phenotype_chances()[i]
        whole = tr("P(phenotype {name})", name=self.describe(i))
        lines = [self._chance(t, g) for g in behind.values()]
        lines.append(
            Line(whole, " + ".join(number(chances[g]) for g in behind.values()), equals(total))
        )
        for name, g in behind.items():
            numbers = f"{seen} × {factor(chances[g])} / {factor(total)}"
            formula = tr("n({name}) = count × P({name}) / {whole}", name=name, whole=whole)
            lines.append(Line(f"n({name})", numbers, outcome(self.expected(t)[name]), formula))
        return Working(title, lines, results=len(behind))

    def _chance(self, t: int, g: int) -> Line:
        """By Hardy and Weinberg."""
        model, name = self.trace[t].model, f"P({self.genetics.genotypes[g]})"
        slots = [model.slot("frequencies", (allele,)) for allele in self.genetics.pairs[g]]
        (p, q), (a, b) = map(self.symbol, slots), (factor(model[slot]) for slot in slots)
        a_squared = f"({a})²" if "e" in a else f"{a}²"
        formula, numbers = (f"{p}²", a_squared) if p == q else (f"2 {p} {q}", f"2 × {a} × {b}")
        return Line(name, numbers, equals(model.genotype_chances()[g]), f"{name} = {formula}")

    def expectation(self, t: int, name: str) -> Working:
        whole = self.observation(t, self.genetics.shown_as[self.genetics.genotypes.index(name)])
        steps, results = whole.lines[: -whole.results], whole.lines[-whole.results :]
        own = [line for line in results if line.name == f"n({name})"]
        return replace(whole, lines=[*steps, *own], results=1)

    def _in_brief(self, t: int, title: str, phenotypes: list[int]) -> list[Working]:
        names = [name for i in phenotypes for name in self.genetics.behind(i)]
        lines = [self.expectation(t, name).lines[-1] for name in names[:MOST_RESULTS]]
        left = len(names) - len(lines)
        note = likewise(left, "more genotype")  # not shown
        return [Working(title, lines, note, len(lines)).without_formulas()] if lines else []

    def _workings(self, t: int, in_full: int) -> list[Working]:
        """So many phenotypes in full, and only the results of the others."""
        plain = [i for i in range(len(self.counts)) if i not in self.to_split]
        return [
            *(self.observation(t, i) for i in self.to_split[:in_full]),
            *self._in_brief(t, tr("In the same way"), self.to_split[in_full:]),
            *self._in_brief(t, tr("With nothing to split"), plain),
        ]

    def e_step(self, t: int, in_full: bool) -> list[Working]:
        return self._workings(t, MOST_EXPLAINED) if in_full else self._workings(t, 1)[:2]

    def e_step_section(self, t: int) -> Section:
        heading = tr("E-step: split each phenotype's count among its genotypes")
        return Section(heading, self.e_step(t, in_full=True))

    def e_step_caption(self, t: int) -> str:
        if not self.to_split:
            return tr(
                "Every individual's genotype can be seen, so the E-step has nothing to split."
            )
        i, expected = self.to_split[0], self.expected(t)
        one = N_("With the frequencies fixed, the {seen} of phenotype {name} split into {parts}.")
        many = N_(
            "With the frequencies fixed, the {seen} of phenotype {name} split into {parts}, and "
            "the others likewise."
        )
        caption = many if self.to_split[1:] else one
        part, genotypes = N_("{n} {genotype}"), self.genetics.behind(i)
        parts = listing(tr(part, n=decimal(expected[g]), genotype=g) for g in genotypes)
        return tr(caption, name=self.describe(i), seen=number(self.counts[i]), parts=parts)

    # The M-step, and ℓ.

    def refitting(self, t: int) -> str:
        return tr("With the genotypes fixed, the genes are counted")

    def update(self, t: int, slot: Slot) -> list[Line]:
        copies = zip(self.genetics.genotypes, self.genetics.copies[:, slot.index[0]], strict=True)
        carriers, expected = {name: n for name, n in copies if n}, self.expected(t)
        formula = " + ".join(f"2 n({g})" if n == 2 else f"n({g})" for g, n in carriers.items())
        numbers = " + ".join(
            f"2 × {factor(expected[g])}" if n == 2 else number(expected[g])
            for g, n in carriers.items()
        )
        genes = f"(2 × {number(self.counts.sum())})"
        return [self.new_line(t, slot, f"({formula}) / 2n", f"({numbers}) / {genes}")]

    def likelihood(self, t: int) -> Line:
        seen, chances = np.flatnonzero(self.counts), self.trace[t].model.phenotype_chances()
        terms = [
            f"{number(self.counts[i])} ln {factor(chances[i], 6)}"
            for i in seen[: rows_shown(len(seen))]
        ]
        constant = self._constant
        formula = N_(
            "ℓ = ln C + Σ count × ln P(phenotype), where the multinomial coefficient "
            "C = n! / Π count! has ln C ≈ {constant}"
        )
        numbers, result = f"{constant} + {series(terms, len(seen))}", score(self.scores(t)[0])
        return Line(f"ℓ(θ{superscript(t)})", numbers, f"≈ {result}", tr(formula, constant=constant))
