"""How many components? Restarts at each K, compared by BIC."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from em_tutor import checks
from em_tutor.data import Data
from em_tutor.engine.fit import fit_quietly
from em_tutor.engine.online import Online
from em_tutor.engine.progress import progress
from em_tutor.engine.restarts import Restarts, remark, restart_quietly, split_options
from em_tutor.engine.stops import Settled
from em_tutor.engine.trace import Trace
from em_tutor.markup import Table, Tabled
from em_tutor.models.model import Model
from em_tutor.numerals import score

HEAT = 300  # iterations
FINALISTS = 2


@dataclass(frozen=True, repr=False)
class Choice(Tabled):
    restarts: Mapping[int, Restarts]  # for each K

    @property
    def fits(self) -> dict[int, Trace]:
        """The best run at each K that had a usable one."""
        return {k: found.best for k, found in self.restarts.items() if found.usable}

    @property
    def best(self) -> Trace:
        """The fit with the lowest BIC."""
        fits = self.fits.values() or [found.best for found in self.restarts.values()]  # raises
        return min(fits, key=lambda trace: trace.bic)

    def table(self) -> Table:
        rows, fits = [], self.fits
        for k, found in self.restarts.items():
            if k not in fits:
                rows.append(
                    [str(k), "none", "", "none", found.runs[0].verdict.kind, "no run gave a fit"]
                )
                continue
            trace = fits[k]
            note = "; ".join(filter(None, ["lowest BIC" * (trace is self.best), remark(trace)]))
            height, bic = score(trace[-1].log_likelihood, 2), score(trace.bic, 2)
            rows.append([str(k), height, str(trace.free_parameters), bic, trace.verdict.kind, note])
        header = ["K", "ℓ", "parameters", "BIC", "verdict", "note"]
        return Table("BIC = parameters × ln n − 2ℓ. Lower is better.", header, rows)


def compare_ks(
    model: type[Model], data: Any, ks: Any, starts: int, seed: int, options: dict[str, Any]
) -> dict[int, Restarts]:
    checks.instance(ks, Iterable, "ks", "range(1, 6)")
    ks = sorted({checks.whole_number(k, "A value in ks", 1) for k in ks})
    if not ks:
        raise ValueError("ks is empty. Give the numbers of components to try, such as range(1, 6).")
    data, found = Data.of(data), {}
    if data.frequencies is not None and data.size < 1.5:
        raise ValueError(
            f"The frequencies sum to {data.size:g}, but BIC needs the number of observations. "
            "Pass counts, not proportions."
        )
    restart_quietly(model, data, ks[-1], 1, seed, options | {"iterations": 0, "stop": None})
    with progress(len(ks), "K") as report:
        for k in ks:
            found[k] = _best_of(model, data, k, 1 if k == 1 else starts, seed, options)
            report(len(found))
            if found[k].interrupted:
                break
    return found


def _best_of(
    model: type[Model], data: Data, k: int, starts: int, seed: int, options: dict[str, Any]
) -> Restarts:
    """Only the best run matters here, and with too large a K every run ends in a long crawl.

    So each start gets a limited number of steps, and the few that lead are then run to the end.
    """
    if options.keys() & {"stop", "iterations"} or isinstance(options.get("rule"), Online):
        return restart_quietly(model, data, k, starts, seed, options)
    heats = restart_quietly(model, data, k, starts, seed, options | {"stop": Heat()})
    runs, finished = list(heats.runs), 0
    for place in sorted(range(len(runs)), key=lambda place: -runs[place][-1].objective):
        if heats.interrupted or finished == FINALISTS:
            break
        if runs[place].verdict.kind == "unfinished":
            for_fit, _ = split_options(options, model)
            runs[place] = fit_quietly(runs[place][0].model, data, **for_fit)
        if runs[place].verdict.kind == "interrupted":
            return Restarts((*runs[:place], *runs[place + 1 :], runs[place]))
        finished += runs[place].verdict.usable
    return Restarts(tuple(runs))


class Heat(Settled):
    def met(self, models: Sequence[Model], objectives: Sequence[float], size: float) -> bool:
        return len(models) > HEAT or super().met(models, objectives, size)

    def __repr__(self) -> str:
        return "The limit for a trial start"
