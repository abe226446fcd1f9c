"""Inputs that trip EM libraries up, and must give the right answer under default settings."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import em_tutor as em
from tests.examples import FIVE, GROUPS, THREES, gaussians, saxony, unit_gaussians


def assert_right_fit(trace, shift=0, scale=1):
    model = trace.model
    assert trace.verdict.kind == "converged"
    assert model.weights == approx([0.5, 0.5])
    assert (model.means - shift) / scale == approx([1, 11])
    assert model.covariances / scale**2 == approx([2 / 3, 2 / 3])
    assert trace[-1].log_likelihood == approx(-11.456119 - 6 * np.log(scale), abs=1e-6)


@pytest.mark.parametrize("means, variance", [([5, 7], 25), ([5.9, 6.1], 25), ([-100, 112], 1)])
def test_plateaus_and_far_starts_are_left_behind(means, variance):
    assert_right_fit(em.fit(gaussians(means, variance), GROUPS))


@pytest.mark.parametrize("shift, scale", [(1e8, 1), (-1e11, 1), (0, 1e-5), (0, 1e-60), (0, 1e60)])
def test_origin_and_units_do_not_matter(shift, scale):
    start = gaussians(shift + scale * np.array([5, 7]), 25 * scale**2)
    assert_right_fit(em.fit(start, shift + scale * GROUPS), shift, scale)


def test_single_precision_data_are_fitted_in_double():
    x = (GROUPS + 1e4).astype(np.float32)
    assert_right_fit(em.fit(gaussians([1e4 + 2, 1e4 + 9], 4), x), shift=1e4)


@pytest.mark.parametrize("shape", [list, pd.Series, pd.DataFrame, iter, lambda x: x[:, None]])
def test_any_shape_of_one_column_gives_the_same_fit(shape):
    assert_right_fit(em.fit(gaussians([2, 9], 4), shape(GROUPS)))


def test_a_mean_that_jumps_a_long_way_loses_no_digits():
    x = 1e9 + np.random.default_rng(0).normal(size=20_000)
    model = em.fit(em.GaussianMixture([1], [0], [1]), x, iterations=1).model
    assert model.covariances[0] == approx(np.var(x - 1e9), rel=1e-8)


def test_a_slow_climb_is_followed_to_its_top():
    trace = saxony()
    assert trace.verdict.kind == "converged"
    assert trace[-1].log_likelihood == approx(-12492.40622, abs=5e-6)


def test_two_thousand_tosses_do_not_underflow():
    trace = em.fit(em.ThreeCoins(0.5, 0.6, 0.4), em.Data([100, 120, 1900, 1880], tosses=2000))
    assert (trace.model.p, trace.model.q) == approx((0.945, 0.055))
    assert trace[-1].log_likelihood == approx(-17.657416, abs=1e-6)


def test_a_far_new_point_goes_to_the_nearer_component():
    shares = gaussians([1, 11], 2 / 3).responsibilities([100])
    assert shares.tolist() == [[0, 1]]


def test_a_tight_component_is_not_a_collapse():
    trace = em.fit(gaussians([0, 10000], [1, 100]), [-1e-4, 0, 1e-4, 9990, 10000, 10010])
    assert trace.verdict.kind == "converged"
    assert trace.model.covariances[0] == approx(2e-8 / 3)


def test_tight_groups_far_apart_in_the_plane_are_not_a_line():
    square = 1e-4 * np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
    trace = em.fit(unit_gaussians([[0, 0], [1e4, 1e4]]), np.vstack([square, square + 1e4]))
    assert trace.verdict.kind == "converged"
    assert trace.model.covariances[0] == approx(np.eye(2) * 2.5e-9, abs=1e-16)


def test_zero_times_log_zero_is_zero():
    trace = em.fit(em.ThreeCoins(0.5, 1, 0), FIVE)
    assert (trace.model.pi, trace.model.p, trace.model.q) == (0.6, 1, 0)
    assert trace[-1].log_likelihood == approx(-3.365058, abs=1e-6)


def test_one_outcome_is_fitted_with_certainty():
    trace = em.fit(em.ThreeCoins(0.5, 0.6, 0.3), [1] * 5)
    assert (trace.model.p, trace.model.q) == (1, 1)
    assert trace[-1].log_likelihood == approx(0, abs=1e-14)


def test_a_tiny_weight_that_is_growing_is_waited_for():
    trace = em.fit(em.ThreeCoins(1e-30, 9 / 16 + np.sqrt(83 / 768), 0.6), THREES, hold="p")
    assert trace[-1].log_likelihood == approx(-6.660895, abs=1e-6)


def test_bic_counts_only_the_free_parameters():
    start = gaussians([1, 11], 1)
    assert em.fit(start, GROUPS).bic == approx(31.871035, abs=1e-6)
    assert em.fit(start, GROUPS, hold="means").bic == approx(31.871035 - 2 * np.log(6), abs=1e-6)


def test_a_row_of_frequency_zero_counts_for_nothing_even_if_impossible():
    trace = em.fit(em.ThreeCoins(0.5, 1, 0), em.Data([0, 1, 2], tosses=2, frequencies=[3, 0, 1]))
    assert trace.model.pi == 0.25
    assert trace[-1].responsibilities.tolist() == [[0, 1], [0.25, 0.75], [1, 0]]
