"""Several runs, in words."""

from __future__ import annotations

from collections.abc import Mapping

from em_tutor import checks
from em_tutor.data import Data
from em_tutor.engine.trace import Trace
from em_tutor.explaining.timeline import Moment
from em_tutor.markup import Table
from em_tutor.numerals import decimal, listing, score

MOST_RUNS = 6


def checked_runs(runs: Mapping[str, Trace]) -> dict[str, Trace]:
    checks.instance(runs, Mapping, "runs", "{'soft': trace, 'hard': other_trace}")
    if not 1 <= len(runs) <= MOST_RUNS:
        raise ValueError(
            f"There are {len(runs)} runs, but 1 to {MOST_RUNS} can be compared. "
            "For many starts, use restarts."
        )
    for name, trace in runs.items():
        checks.instance(trace, Trace, f"runs[{name!r}]", "fit(model, data)")
    return {str(name): trace for name, trace in runs.items()}


def same_data(runs: Mapping[str, Trace]) -> bool:
    first, *others = (trace.data for trace in runs.values())
    return all(_bare(data) == _bare(first) for data in others)


def _bare(data: Data) -> Data:
    return data.altered(flat=False, names=None, labels=None, covariates=None, covariate_names=None)


def endings(runs: Mapping[str, Trace], moment: Moment | None = None) -> Table:
    """Without a moment it is for a saved notebook, and leaves out counts that vary by machine."""
    rows = []
    for name, trace in runs.items():
        final = score(trace[-1].log_likelihood, 4) if trace.verdict.usable else "no fit"
        rows.append([name, final, trace.verdict.kind])
        if moment:
            now = score(trace[moment.within(trace).t].log_likelihood, 4)
            rows[-1][1:1] = now, f"{len(trace) - 1:,}"
    header = ["run", *["ℓ now", "iterations"] * bool(moment), "final ℓ", "verdict"]
    return Table("How the runs end", header, rows)


def standing(runs: Mapping[str, Trace], moment: Moment, comparable: bool) -> str:
    if not comparable:
        return "These runs are on different data, so their values of ℓ cannot be compared."
    heights = {
        name: trace[moment.within(trace).t].log_likelihood
        for name, trace in runs.items()
        if trace.verdict.usable or moment.t < len(trace) - 1
    }
    if not heights:
        return "Every run has ended without a fit."
    leader, *others = sorted(heights, key=lambda name: -heights[name])
    if not others:
        return f"“{leader}” is at ℓ = {score(heights[leader], 4)}."
    lead = heights[leader] - heights[others[0]]
    if lead < 5e-5:
        level = [f"“{name}”" for name in heights if heights[leader] - heights[name] < 5e-5]
        return f"{listing(level)} are level, at ℓ = {score(heights[leader], 4)}."
    return f"“{leader}” is highest, {decimal(lead, 3)} above “{others[0]}”."
