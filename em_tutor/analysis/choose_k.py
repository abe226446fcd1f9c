"""How many components? Restarts at each K, compared by BIC."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any

from em_tutor import families
from em_tutor.analysis.by_type import ChoiceOfType
from em_tutor.analysis.contest import Contest
from em_tutor.analysis.restarts import (
    SPURIOUS,
    Restarts,
    check_family,
    restart_quietly,
    split_options,
)
from em_tutor.analysis.spurious import remark, suspect, widened, widening
from em_tutor.core import checks
from em_tutor.core.model import Model
from em_tutor.data import Data
from em_tutor.engine.fit import stopped, warn_about
from em_tutor.engine.progress import progress
from em_tutor.engine.trace import Trace
from em_tutor.language import N_, refusal, tr
from em_tutor.language.markup import Table, Tabled
from em_tutor.language.numerals import clauses, listing, score, sentences
from em_tutor.models.mixtures.covariance_types import gaussians_of
from em_tutor.models.mixtures.mixture_model import MixtureModel

MARGIN = 2  # of BIC; a smaller lead is next to no evidence


@dataclass(frozen=True, repr=False)
class Choice(Tabled):
    restarts: Mapping[int, Restarts]  # for each K

    @cached_property
    def _candidates(self) -> dict[int, Trace]:
        return {k: found.best for k, found in self.restarts.items() if found.usable}

    @cached_property
    def widened(self) -> dict[int, Model]:
        """The best run at each K, after an M-step that widens its components."""
        return {k: widened(trace) for k, trace in self._candidates.items()}

    def _widened_bic(self, k: int) -> float:
        trace = self._candidates[k]
        lost = trace[-1].log_likelihood - self.widened[k].log_likelihood(trace.data)
        return trace.bic + 2 * lost

    @cached_property
    def spurious(self) -> tuple[int, ...]:
        """The Ks that have a lower BIC than the best, but no clear lead once widened."""
        fits = self._candidates

        def loses_its_lead(k: int) -> bool:
            return suspect(fits[k]) and any(
                self._widened_bic(k) + MARGIN > self._widened_bic(j) for j in fits if j < k
            )

        return tuple(takewhile(loses_its_lead, sorted(fits, key=lambda k: fits[k].bic)))

    @property
    def fits(self) -> dict[int, Trace]:
        """The best run at each K that had a usable one, and is not spurious."""
        return {k: trace for k, trace in self._candidates.items() if k not in self.spurious}

    @property
    def best(self) -> Trace:
        """Of those, the one with the lowest BIC."""
        fits = self.fits.values() or [found.best for found in self.restarts.values()]  # raises
        return min(fits, key=lambda trace: trace.bic)

    @property
    def cut_short(self) -> list[int]:
        """The Ks whose best run was left unfinished, since it could not catch up."""
        screened = any(found.screened for found in self.restarts.values())
        return [
            k
            for k, fit in self.fits.items()
            if screened and fit.verdict.kind == "unfinished" and fit is not self.best
        ]

    @property
    def unfinished(self) -> str:
        note = N_(
            "Not run to the end: K = {ks}. Such a fit was gaining too slowly to catch up, and its "
            "BIC could still fall."
        )
        return tr(note, ks=listing(map(str, self.cut_short))) if self.cut_short else ""

    def table(self) -> Table:
        header = ["K", "ℓ", tr("parameters"), "BIC", tr("BIC, widened"), tr("verdict"), tr("note")]
        rows, notes = [self._row(k) for k in self.restarts], []
        if self.spurious:
            rule = N_(
                "So a K with so small a component must beat every smaller K by {n} once widened."
            )
            notes.append(sentences(tr(SPURIOUS), tr(rule, n=MARGIN), widening(self.best.model)))
        else:
            for line in (header, *rows):
                del line[4]
        if ks := [str(k) for k, found in self.restarts.items() if found.spurious]:
            note = N_(
                "At K = {ks}, a higher but spurious run was passed over. The table of .restarts[K] "
                "lists it."
            )
            notes.append(tr(note, ks=listing(ks)))
        for k in [k for k in self.restarts if k not in self._candidates][:1]:
            ending = self.restarts[k].runs[0].verdict
            notes.append(tr("At K = {k}, the first run ended as {end!r}", k=k, end=ending))
        notes += filter(None, [self.unfinished])
        return Table(tr("BIC = parameters × ln n − 2ℓ. Lower is better."), header, rows, notes)

    def _row(self, k: int) -> list[str]:
        if k not in self._candidates:
            kind, none = tr(self.restarts[k].runs[0].verdict.kind), tr("none")
            return [str(k), none, "", none, none, kind, tr("no run gave a fit")]
        trace, role = self._candidates[k], ""
        if k in self.spurious:
            role = tr("spurious")
        elif trace is self.best:
            role = tr("lowest BIC of the rest") if self.spurious else tr("lowest BIC")
        return [
            str(k),
            score(trace[-1].log_likelihood, 2),
            str(trace.free_parameters),
            score(trace.bic, 2),
            score(self._widened_bic(k), 2) if self.spurious else "",
            tr(trace.verdict.kind),
            clauses(role, remark(trace)),
        ]

    def _ipython_display_(self) -> None:
        families.load("plots.selection:display_choice")(self)


def choose_k(
    model: type[Model],
    data: Any,
    ks: Iterable[int],
    starts: int = 20,
    seed: int = 0,
    **options: Any,
) -> Any:
    """`restarts` at each K, compared by BIC. `options` go to `fit` or to `guess`.

    With a list of covariance types, it compares every type at every K.
    """
    kinds = options.get("covariance_type")
    if isinstance(kinds, Iterable) and not isinstance(kinds, str) and (kinds := list(kinds)):
        data, ks = Data.of(data), list(ks) if isinstance(ks, Iterable) else ks
        each = {gaussians_of(t).covariance_type: options | {"covariance_type": t} for t in kinds}
        found: dict[str, Choice] = {}
        with progress(len(each), N_("type")) as report:
            for kind, own in each.items():
                found[kind] = compare_ks(model, data, ks, starts, seed, own)
                report(len(found))
        choice: Choice | ChoiceOfType = ChoiceOfType(found)
    else:
        choice = compare_ks(model, data, ks, starts, seed, options)
    if choice.fits:
        warn_about(choice.best)
    return choice


def compare_ks(
    model: type[Model], data: Any, ks: Any, starts: int, seed: int, options: dict[str, Any]
) -> Choice:
    check_family(model)
    if not issubclass(model, MixtureModel):
        message = N_("{model} is no mixture, so it has no K. Fit each version, and compare .bic.")
        raise refusal(message, model=model.__name__)
    checks.instance(ks, Iterable, "ks", "range(1, 6)")
    ks = sorted({checks.whole_number(k, tr("A value in ks"), 1) for k in ks})
    if not ks:
        raise refusal("ks is empty. Give the numbers of components to try, such as range(1, 6).")
    data = Data.of(data)
    if data.frequencies is not None and data.size < 1.5:
        raise refusal(
            "The frequencies sum to {size:g}, but BIC needs the number of observations. "
            "Pass counts, not proportions.",
            size=data.size,
        )
    if data.known is not None:  # a smaller K has no place for some of the labels
        ks = [k for k in ks if k > data.known.max()] or ks[-1:]
    if options.get("names") is not None and len(ks) > 1:
        raise refusal("names is given, but it can suit only one K. Name the components of .best.")
    for_fit = split_options(options, model)[0]
    if for_fit.keys() & {"stop", "iterations"} or getattr(for_fit.get("rule"), "batched", False):
        return _every_start(model, data, ks, starts, seed, options)
    try:
        with progress(len(ks) + 1, "K") as report:
            contest = Contest(model, data, ks, starts, seed, options)
            for k in ks:
                contest.begin(k)
                report(0)
            for done, k in enumerate(ks):
                contest.enter(k)
                report(done + 1)
            while True:
                choice = Choice(contest.results())
                if not choice.fits or contest.has_finished(choice.best):
                    return choice
    except KeyboardInterrupt:
        raise stopped() from None


def _every_start(
    model: type[Model], data: Data, ks: list[int], starts: int, seed: int, options: dict[str, Any]
) -> Choice:
    """All of them or none: a K that had fewer starts than the others would lose unfairly."""

    def at(k: int, starts: int, options: dict[str, Any]) -> Restarts:
        if (runs := restart_quietly(model, data, k, starts, seed, options)).interrupted:
            raise stopped()
        return runs

    at(ks[-1], 1, options | {"iterations": 0, "stop": None})  # so that any refusal comes at once
    found = {}
    with progress(len(ks), "K") as report:
        for k in ks:
            found[k] = at(k, 1 if k == 1 else starts, options)
            report(len(found))
    return Choice(found)
