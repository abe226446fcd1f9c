"""Spurious maxima: a component that owes its height to a few rows that happen to lie close.

Where the likelihood is unbounded such maxima are many, and higher than the right one. They lose
their lead once every component is widened a little, and real groups do not.
"""

from dataclasses import replace

import numpy as np

from em_tutor.core.floats import no_float_warnings
from em_tutor.engine.trace import Trace
from em_tutor.engine.verdicts.unbounded import blurred, unbounded
from em_tutor.language import tr
from em_tutor.language.numerals import count, sentences
from em_tutor.models.mixtures.mixture_model import MixtureModel
from em_tutor.models.mixtures.user_mixture import Mixture
from em_tutor.models.mixtures.variational import VariationalCoins

POOLED_ROWS = 2  # pseudo-observations for each Gaussian or line
BLURRED_ROWS = 0.03  # for each component of a user's family


def remark(trace: Trace) -> str:
    """Points out a component that rests on a few rows, which is often an accident."""
    if not (small := _small_component(trace)):
        return ""
    name, rows = trace.model.component_names[small[0]], count(small[1], "row")
    return tr("{component} rests on only {rows}", component=name, rows=rows)


def _small_component(trace: Trace) -> tuple[int, float] | None:
    """The smallest and its number of rows, if those are too few to be trusted."""
    model = trace.model
    if not isinstance(model, MixtureModel) or isinstance(model, VariationalCoins):
        return None
    if not trace.verdict.usable or model.k == 1:
        return None
    totals = trace.last_totals
    k = int(totals.argmin())
    rows = round(totals[k]) or float(f"{totals[k]:.1g}")
    return (k, rows) if totals[k] < model.emission.minimum_rows else None


def suspect(trace: Trace) -> bool:
    """Whether it has a small component, of a family that can collapse."""
    if not _small_component(trace):
        return False
    if not isinstance(model := trace.model, Mixture):
        return model.emission.can_be_spurious(trace.hold)
    posterior = model.responsibilities_of(trace.problem.rows)
    one_row_each = np.arange(posterior.shape[1]) == posterior.argmax(axis=1)[:, None]
    return bool(unbounded(model, trace.problem, one_row_each.astype(float), 1e-6))


@no_float_warnings
def widened(trace: Trace) -> MixtureModel:
    """The fit after one more M-step, in which each component has a few pseudo-observations."""
    model, problem = trace.model, trace.problem
    if model.k == 1:
        return model
    if hasattr(model.emission, "widened"):
        expected = problem.penalised(model, model.expect(problem.rows))
        wider = model.emission.widened(expected.emission, POOLED_ROWS, problem.held)
        return model.maximise(replace(expected, emission=wider), problem.held)
    posterior = model.responsibilities_of(problem.rows)
    return blurred(model, problem, posterior, BLURRED_ROWS / problem.rows.total(posterior))


def widened_log_likelihood(trace: Trace) -> float:
    return widened(trace).log_likelihood(trace.data)


def widening(model: MixtureModel) -> str:
    """What `widened` does, for the notes under a table."""
    if hasattr(model.emission, "widened"):
        how = tr(
            "To widen a fit, one more M-step gives each component {n} more rows, with the "
            "variances pooled over all components.",
            n=POOLED_ROWS,
        )
        return sentences(how, model.emission.pooling and tr(model.emission.pooling))
    return tr(
        "To widen a fit, one more M-step gives each component {n} of a row more, spread evenly "
        "over all the data.",
        n=BLURRED_ROWS,
    )
