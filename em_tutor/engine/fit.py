"""`fit`: check the request, run it, and return the record."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from em_tutor import checks
from em_tutor.data import Data
from em_tutor.engine.climb import Climb
from em_tutor.engine.progress import progress
from em_tutor.engine.rules import Plain
from em_tutor.engine.stops import Stop
from em_tutor.engine.trace import Trace
from em_tutor.engine.verdict import FitWarning, interrupted, judge
from em_tutor.models.model import Model
from em_tutor.numerals import count

CAP = 10_000
MOST_ITERATIONS = 1_000_000


def fit(
    model: Model,
    data: Any,
    *,
    rule: Plain | None = None,
    hold: Iterable[str] = (),
    stop: Stop | None = None,
    iterations: int | None = None,
) -> Trace:
    """Run EM from `model` on `data`, recording every step.

    `hold` names parameters to keep fixed. The run ends when it has settled, or when `stop` is
    met, or after exactly `iterations` steps. A component that collapses or empties ends it early.
    """
    trace = fit_quietly(model, data, rule=rule, hold=hold, stop=stop, iterations=iterations)
    warn_about(trace, iterations)
    return trace


def warn_about(trace: Trace, iterations: int | None) -> None:
    """Make sure that a script cannot miss a bad ending. The warning points at the user's call."""
    capped = trace.verdict.kind == "unfinished" and iterations is None and len(trace) > CAP
    if capped or trace.verdict.kind == "saddle" or not trace.verdict.usable:
        warnings.warn(repr(trace.verdict), FitWarning, stacklevel=3)


def fit_quietly(
    model: Model,
    data: Any,
    *,
    rule: Plain | None = None,
    hold: Iterable[str] = (),
    stop: Stop | None = None,
    iterations: int | None = None,
) -> Trace:
    """`fit` without its warnings, for callers that show the verdict themselves."""
    _check_options(model, rule, stop, iterations)
    data = Data.of(data)
    hold = tuple(hold) if isinstance(hold, Iterable) and not isinstance(hold, str) else (hold,)
    rows, held = model.arrange(data), model.holding(hold)
    model.emission.check_learnable(data, rows, held)
    climb = Climb(model, rows, rule or Plain(), held)
    try:
        verdict = judge(climb, data, _run(climb, data, stop, iterations))
    except KeyboardInterrupt:
        if not climb.objectives:
            raise
        verdict = interrupted(len(climb.objectives) - 1)
    whole = len(climb.objectives)  # an interrupt can land in the middle of recording a step
    scores = np.array(climb.log_likelihoods[:whole]), np.array(climb.objectives)
    return Trace(model.stack(climb.models[:whole]), *scores, data, climb.rule, hold, verdict)


def _run(climb: Climb, data: Data, stop: Stop | None, iterations: int | None) -> str:
    """Advance the climb to its end, and say what ended it."""
    with progress(iterations, "it") as report:
        for t in climb:
            report(t)
            if t == 0 and not math.isfinite(climb.objectives[0]):
                climb.start.responsibilities(data)  # names the observation that is impossible
            if iterations is not None:
                if t == iterations:
                    return f"The run ended after the {count(t, 'iteration')} you asked for"
            elif climb.fell_at or (not stop and climb.settled_at is not None):
                break
            elif stop and t and stop.met(climb.models, climb.objectives, climb.rows.size):
                return f"{stop!r} ended the run after {count(t, 'iteration')}"
            elif t == CAP:
                break
    return f"The run reached the cap of {CAP:,} iterations"


def _check_options(model: Any, rule: Any, stop: Any, iterations: Any) -> None:
    checks.instance(model, Model, "model", "ThreeCoins(pi=0.5, p=0.6, q=0.3)")
    if rule is not None:
        checks.instance(rule, Plain, "rule", "Hard()")
    if stop is not None:
        checks.instance(stop, Stop, "stop", "SmallGain(1e-6)")
    if iterations is not None:
        checks.whole_number(iterations, "iterations", 0, MOST_ITERATIONS)
        if stop is not None:
            raise ValueError(
                f"iterations={iterations} asks for exactly that many steps, but {stop!r} would "
                "end the run sooner or later. Pass one of the two."
            )
