"""How a run ended, in plain words: what happened, to which component, and what to try."""

from dataclasses import InitVar, dataclass
from typing import Any

from em_tutor.engine.goals import goal_of
from em_tutor.engine.run import Run
from em_tutor.language import N_, rewritten, tr
from em_tutor.language.catalogues import ENGLISH
from em_tutor.language.markup import render
from em_tutor.language.numerals import capitalised, joined, labelled, score

KINDS = (
    N_("converged"), N_("ridge"), N_("saddle"), N_("unfinished"), N_("interrupted"),
    N_("collapsed"), N_("empty"), N_("fell"),
)  # fmt: skip


class FitWarning(UserWarning):
    """A run ended on a saddle, collapsed, emptied, fell, or reached the default cap.

    `restarts` also gives it when it is interrupted.
    """


@dataclass(frozen=True, repr=False)
class Verdict:
    kind: str  # one of KINDS, which is shown as `tr(kind)`
    text: str  # kept in English, and shown as `message`
    component: int | None = None  # the one concerned, counted from 0
    capped: InitVar[bool] = False  # the default cap ended the run; this is not saved or compared

    def __post_init__(self, capped: bool) -> None:
        vars(self).update(_capped=capped, text=rewritten(self.text, ENGLISH))

    @property
    def message(self) -> str:
        return rewritten(self.text)

    @property
    def usable(self) -> bool:
        """Whether the last model is a fit at all, so that its ℓ can be compared with others."""
        return self.kind not in ("collapsed", "empty", "fell")

    @property
    def warns(self) -> bool:
        """Whether the run ended in a way that nobody asked for."""
        return self.kind == "saddle" or not self.usable or vars(self).get("_capped", False)

    def __repr__(self) -> str:
        return labelled(tr(self.kind), self.message)

    def _repr_html_(self) -> str:
        return render("verdict.html", verdict=self)


def symbol_of(run: Run) -> str:
    return goal_of(run.start, run.rule, run.problem.penalty).symbol


def height_of(run: Run) -> str:
    return joined(" = ", [symbol_of(run), score(run.objectives[-1], 4)])


def name_of(run: Run, component: int) -> str:
    """To begin a sentence."""
    return in_a_sentence(run.start, run.start.component_names[component], first=True)


def in_a_sentence(model: Any, name: str, first: bool = False) -> str:
    """A name that the user gave is quoted, and keeps its case: aa is not Aa."""
    if model._names:
        return tr("“{name}”", name=name)
    return capitalised(name) if first else name
