"""A start with one component fewer than a fit has."""

from contextlib import suppress

import numpy as np

from em_tutor.core.floats import no_float_warnings
from em_tutor.core.protocol import REFUSALS
from em_tutor.engine.problem import Problem
from em_tutor.models.mixtures.mixture_model import MixtureModel


@no_float_warnings
def without_one(model: MixtureModel, like: MixtureModel, problem: Problem) -> MixtureModel | None:
    """The others share the rows of the component that ℓ would miss least, if they can."""
    if not model.switch.independent:
        return None
    gamma = model.responsibilities_of(rows := problem.rows)
    losses = -rows.total(np.log1p(-gamma)) + rows.size * np.log1p(-rows.total(gamma) / rows.size)
    if rows.known is not None:  # the labels keep their components, and their numbers
        losses[: rows.known.max() + 1] = np.inf
    if np.isfinite(losses).any():
        others = np.delete(gamma, np.nanargmin(losses), axis=0)
        with suppress(*REFUSALS):
            return like.refit(rows, others / others.sum(axis=0), problem.held).with_arrays({})
    return None
