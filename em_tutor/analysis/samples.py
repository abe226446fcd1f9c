"""The part of a large table on which `choose_k` ranks its starts."""

from typing import Any

import numpy as np

from em_tutor.core.frozen import Array
from em_tutor.data import Data
from em_tutor.data.rows import Rows
from em_tutor.models.kernels.matrices import fraction_of
from em_tutor.models.mixtures.mixture_model import MixtureModel

SAMPLED = 600  # rows, at least
ROWS_FOR_A_COLUMN = 4  # of each component
MOST_OUTLIERS, OUTLYING = 3, 6  # rows that a sample leaves out, and their least distance in σ
PIECE = 250  # positions of a long sequence that are sampled together
LABELLED = 20  # rows of each known label, at least, if there are so many


def sample_of(data: Data, model: MixtureModel, k: int, times: int = 1) -> Data:
    """Enough rows to rank starts with k components, so many times over; or all, if they are few."""
    rows = model.arrange(data)
    wanted = times * max(SAMPLED, ROWS_FOR_A_COLUMN * k * rows.width)
    wanted *= 1 if model.switch.independent else 5  # positions of a chain say less than rows
    if rows.sparse or len(rows) <= 1.5 * wanted:  # a sample of documents would lack most words
        return data
    random, units = np.random.default_rng(0), len(data)
    if data.lengths is not None:
        cuts: Any = np.arange(PIECE, len(data), PIECE) if data.lengths.max() > 2 * PIECE else []
        lengths = np.diff(np.union1d(data.lengths.cumsum(), cuts).astype(int), prepend=0)
        data, units = data.altered(lengths=lengths), len(lengths)
    elif data.frequencies is not None:
        drawn = random.multinomial(wanted, data.frequencies / data.size)
        chosen = _with_labels(data, np.flatnonzero(drawn))
        return Data(data.take(chosen), frequencies=np.maximum(drawn[chosen], 1))
    chosen = np.sort(random.choice(units, wanted * units // len(data), replace=False))
    sample = data.take(_with_labels(data, chosen))
    measured = data.lengths is None and model.emission.discrete is False
    return _without_outliers(sample, model.rows_of(sample)) if measured else sample


def _without_outliers(sample: Data, rows: Rows) -> Data:
    """In a sample they weigh so much that every start may collapse onto one."""
    scores = fraction_of(rows.where_seen(abs(rows.x - rows.centre[:, None])), rows.spread[:, None])
    furthest = (scores := scores.max(axis=0) * ~rows.is_known).argsort()[-MOST_OUTLIERS:]
    return sample.take(np.delete(np.arange(len(rows)), furthest[scores[furthest] > OUTLYING]))


def _with_labels(data: Data, chosen: Array) -> Array:
    """These rows or sequences, and enough with each known label to put the components in order."""
    if data.known is None:
        return chosen
    lengths = np.ones(len(data), int) if data.lengths is None else data.lengths
    units = np.arange(len(lengths)).repeat(lengths)
    known = np.where(data.rows.counts > 0, data.known, -1)
    for label in range(known.max() + 1):
        if np.isin(own := units[known == label], chosen).sum() < LABELLED:
            chosen = np.union1d(chosen, own[:LABELLED])
    return chosen
