"""Bars cover only values that the data can take, and are as high as the data are dense."""

import numpy as np
import pytest
from pytest import approx

import em_tutor as em
from em_tutor.plots.histograms import bin_edges
from tests.examples import gaussians
from tests.plots.awkward import waits


def bars(ax):
    """Left edges, right edges and heights."""
    corners = np.array([path.vertices[:4] for path in ax.collections[0].get_paths()])
    return corners[..., 0].min(axis=1), corners[..., 0].max(axis=1), corners[..., 1].max(axis=1)


def edges_of(x):
    return bin_edges(x, np.ones(len(x)), x.min(), x.max(), len(x))


def test_the_first_bar_of_waiting_times_is_as_high_as_their_true_density(ax):
    left, right, heights = bars(em.plots.model(ax, waits()))
    chance = np.mean([np.exp(-left[0] / mean) - np.exp(-right[0] / mean) for mean in (1, 10)])
    assert 0 <= left[0] < right[0] < 2
    assert heights[0] == approx(chance / (right[0] - left[0]), rel=0.06)
    assert heights @ (right - left) == approx(1)


@pytest.mark.parametrize("decimals", [1, 2, 15])
def test_bins_hold_every_row_and_stay_within_the_bounds_of_the_data(decimals):
    for seed in range(40):
        random = np.random.default_rng(seed)
        n = random.integers(20, 2000)
        for x, bound in (random.exponential(3, n), np.inf), (random.beta(0.5, 0.5, n), 1):
            edges = edges_of(x := x.round(decimals))
            assert 0 <= edges[0] <= x.min() and x.max() <= edges[-1] <= bound
            assert np.diff(edges).min() > 1e-3


@pytest.mark.parametrize("unit", [1e-9, 0.1, 1, 2.54, 1e9])
@pytest.mark.parametrize("values", [5, 17, 40])
def test_evenly_spread_rounded_values_make_level_bars(unit, values):
    x = unit * np.arange(20.0, 20 + values).repeat(30)
    assert np.histogram(x, edges_of(x), density=True)[0] == approx(1 / (unit * values))


def test_frequencies_give_the_bars_of_repeated_rows(ax):
    x, times = np.arange(30) / 4, np.arange(30) * 7 % 50 + 40
    tallied, repeated = (
        np.array(bars(em.plots.model(axes, em.fit(gaussians([3], 1), data))))
        for axes, data in [(ax, em.Data(x, frequencies=times)), (ax.twinx(), x.repeat(times))]
    )
    assert tallied == approx(repeated)


def test_the_last_bar_of_counts_ends_at_the_number_of_tosses(ax):
    trace = em.fit(em.CoinMixture([1], [0.5]), em.Data(np.arange(101), tosses=100))
    left, right, heights = bars(em.plots.model(ax, trace))
    assert left[0] > -0.5 and right[-1] < 100.5
    assert heights == approx(1)
