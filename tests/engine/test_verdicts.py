import re
import warnings
from dataclasses import dataclass

import numpy as np
import pytest
from pytest import approx

import em_tutor as em
from em_tutor.engine.rules import Plain
from tests.engine.curvature import QUICK_RUNS, random_run, three_groups
from tests.examples import (
    FIVE,
    GROUPS,
    STICKY,
    THREES,
    classes,
    gaussians,
    guessed,
    quietly,
    saxony,
    threes,
    unit_gaussians,
)

LINE = [(0, 0), (1, 1), (2, 2), (10, 0), (11, 2), (12, 1), (11, -1)]
SPREAD = np.random.default_rng(0).normal(size=(300, 1))
PLANE = np.random.default_rng(1).normal(size=(400, 2)) + [[0, 0], [0, 8]] * 200

BAD_ENDINGS = [
    ("saddle", em.ThreeCoins(0.5, 0.5, 0.5), THREES, "Coin B and coin C are twins"),
    ("saddle", em.ThreeCoins(0.5, 1, 0.3), THREES, "p pinned at 1"),
    ("saddle", em.ThreeCoins(0.5, 0.7, 0), THREES, "q pinned at 0"),
    ("saddle", em.ThreeCoins(0.3, 0.5, 0.5), em.Data([0, 0, 1, 2, 2], 2), "twins"),
    ("saddle", em.CoinMixture([0.5, 0.5], [[0.5] * 6] * 2), classes(6), "Class 1 and class 2"),
    ("saddle", gaussians([6, 6], 25), GROUPS, "twins"),
    ("saddle", gaussians([6e-7, 6e-7], 25e-14), GROUPS * 1e-7, "twins"),
    (
        "saddle",
        gaussians([0, 0], 1),
        np.vstack([SPREAD, -SPREAD, 5 * SPREAD, -5 * SPREAD]),
        "twins",
    ),
    ("saddle", unit_gaussians([[0, 4], [0, 4]]), PLANE, "twins"),
    ("collapsed", gaussians([1, 7], 1), [0, 1, 2, 7, 7, 7], "Component 2 .* the value 7\\."),
    ("collapsed", gaussians([1, 7], 1), [0, 1, 2, 7.1, 7.1, 7.1], "Component 2 .* value 7.1\\."),
    ("collapsed", gaussians([1, 7], 1), [0, 1, 2] + [7.1] * 50_000, "value 7.1\\."),
    ("collapsed", gaussians([0, 7], 1), [0, 0, 0, 6, 7, 8], "Component 1 .* the value 0\\."),
    ("collapsed", gaussians([1e-9, 7e-9], 1e-18), np.array([0, 1, 2, 7, 7]) * 1e-9, "value 7e−9"),
    ("collapsed", gaussians([2, 6], 4), [1, 2, 3, 4, 10], "the value 10\\."),
    (
        "collapsed",
        unit_gaussians([(1, 1), (11, 0)]),
        LINE,
        "Component 1 .* a line through \\(1, 1\\)",
    ),
    (
        "collapsed",
        unit_gaussians([(1, 0), (11, 0)]),
        [(0, 0), (1, 0), (3, 0), *LINE[3:]],
        "x.1. is",
    ),
    ("collapsed", unit_gaussians([(0, 0)]), np.hstack([SPREAD, 1.8 * SPREAD + 32]), "drop it"),
    ("empty", gaussians([1, 11, 1000], 1), GROUPS, "Component 3 receives no responsibility"),
    ("empty", em.ThreeCoins(1, 0.6, 0.3), THREES, "Coin C receives no responsibility"),
]


@pytest.mark.parametrize("kind, start, data, words", BAD_ENDINGS)
def test_a_bad_ending_is_named_and_warned_of(kind, start, data, words):
    with pytest.warns(em.FitWarning, match=f"^{kind}: .*{words}") as caught:
        trace = em.fit(start, data)
    assert trace.verdict.kind == kind
    assert np.isfinite(trace.log_likelihoods).all()
    assert caught[0].filename == __file__


def test_a_symmetric_start_without_twins_can_be_a_saddle():
    # Symmetry keeps the middle group shared equally; either component would do better with it all.
    x = [-10.5, -10, -9.5, -0.5, 0, 0.5, 9.5, 10, 10.5]
    with pytest.warns(em.FitWarning, match="less symmetric"):
        em.fit(gaussians([-5, 5], 1), x, hold=["covariances", "weights"])


def test_a_weight_that_fades_away_is_an_empty_component():
    with pytest.warns(em.FitWarning, match="empty: Coin C has faded away"):
        em.fit(em.ThreeCoins(0.5, 0.5, 0.95), em.Data([1, 2, 2, 3], 4), hold=["q"])


@pytest.mark.parametrize(
    "kind, start, data, hold",
    [
        ("ridge", (0.5, 0.6, 0.3), FIVE, []),
        ("ridge", (0.5, 0.6, 0.3), FIVE, ["pi"]),  # two unknowns are still one too many
        ("converged", (0.5, 0.9, 0.3), FIVE, ["p", "q"]),
        ("ridge", (0.5, 0.7, 0.3), em.Data([0, 0, 1, 2, 2], 2), []),
        ("converged", (0.5, 0.7, 0.3), em.Data([0, 0, 2, 2], 2), []),  # only p = 1, q = 0 fits
        ("ridge", (0.5, 0.7, 0.3), em.Data([2, 2, 2, 3, 1, 2], 4), []),
        ("converged", (0.5, 0.7, 0.3), em.Data([2, 2, 2, 3, 1, 2], 4), ["pi"]),
    ],
)
def test_a_ridge_is_called_exactly_when_other_parameters_fit_as_well(kind, start, data, hold):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert em.fit(em.ThreeCoins(*start), data, hold=hold).verdict.kind == kind


@pytest.mark.parametrize("items, kind", [(2, "ridge"), (3, "converged")])
def test_two_classes_need_three_items(items, kind):
    data = em.CoinMixture([0.4, 0.6], [[0.85] * items, [0.2] * items]).sample(2000)
    assert guessed(em.CoinMixture, data).verdict.kind == kind


def test_a_hasty_stop_is_unfinished_and_estimates_what_is_left():
    trace = saxony(stop=em.SmallGain(1e-4))
    assert trace.verdict.kind == "unfinished"
    assert estimate(trace) == approx(-12492.406222 - trace[-1].log_likelihood, rel=0.2)


def estimate(trace):
    found = re.search(r"about (\S+) is still to come", trace.verdict.message)
    return found and float(found[1].replace("−", "-"))


def test_gains_that_shrink_steadily_towards_a_saddle_promise_nothing():
    start, x = gaussians([-2, 2 + 1e-6], 9), three_groups(34)
    hasty = em.fit(start, x, stop=em.SmallGain(1e-4))
    assert em.fit(start, x)[-1].log_likelihood > hasty[-1].log_likelihood + 9
    assert "they also do so before a plateau" in hasty.verdict.message


def test_an_estimate_of_what_is_left_is_right_to_a_factor_of_three():
    ratios = []
    for family, seed in QUICK_RUNS:
        whole = random_run(family, seed)
        options = {"hold": whole.hold, "penalty": whole.penalty}
        for tolerance in (1e-1, 1e-2, 1e-3, 1e-4):
            hasty = quietly(whole[0].model, whole.data, stop=em.SmallGain(tolerance), **options)
            if left := estimate(hasty):
                ratios.append((whole[-1].objective - hasty[-1].objective) / left)
    assert len(ratios) >= 20 and 1 / 3 < min(ratios) <= max(ratios) < 3


def test_a_plateau_promises_nothing():
    trace = em.fit(gaussians([5.9, 6.1], 25), GROUPS, stop=em.SmallGain(1e-4))
    assert trace.verdict.kind == "unfinished"
    assert "far more may be still to come" in trace.verdict.message


def test_small_move_stops_at_the_first_small_move():
    steps = threes(stop=em.SmallMove(1e-3)).to_frame()[["pi", "p", "q"]].diff().abs().max(axis=1)
    assert steps.iloc[-1] < 1e-3 <= steps.iloc[1:-1].min()


@pytest.mark.parametrize(
    "iterations, kind", [(0, "unfinished"), (5, "unfinished"), (400, "converged")]
)
def test_iterations_are_exact(iterations, kind):
    trace = threes(iterations=iterations)
    assert (len(trace), trace.verdict.kind) == (iterations + 1, kind)


def test_the_default_cap_warns():
    with pytest.warns(em.FitWarning, match="unfinished: .*cap of 10,000"):
        assert len(em.fit(gaussians([5.97, 6.03], 25), GROUPS)) == 10_001


@dataclass(frozen=True)
class Sabotaged(Plain):
    """Plain EM until iteration 3, at which `mishap` has its way with the step."""

    mishap: object

    def steps(self, model, problem):
        for t, step in enumerate(super().steps(model, problem)):
            yield self.mishap(self.e_step(model, problem)) if t == 3 else step


def interrupt(step):
    raise KeyboardInterrupt


def test_a_step_downhill_is_named():
    with pytest.warns(em.FitWarning, match="fell: M-step 3 lowered ℓ"):
        assert len(threes(rule=Sabotaged(lambda start: start))) == 4


def test_an_interrupt_returns_the_trace_so_far():
    trace = threes(rule=Sabotaged(interrupt))
    assert trace.verdict.kind == "interrupted"
    assert list(trace.log_likelihoods) == list(threes().log_likelihoods[:3])


@pytest.mark.parametrize(
    "starts, data",
    [
        (
            [em.Gated([[0, 1]], probs=probs) for probs in ([0.8, 0.2], [0.95, 0.1])],
            em.Data([1, 0, 1, 0], frequencies=[30, 70, 70, 30], covariates=[0, 0, 1, 1]),
        ),
        (
            [em.HiddenMarkov(*STICKY, probs=probs) for probs in ([0.2, 0.7], [0.05, 0.95])],
            [[0, 1], [1, 1], [0, 0], [1, 0], [1, 1], [0, 0], [0, 0]],
        ),
        (
            [em.TopicMixture([w, 1 - w], [[0.8, 0.2], [0.2, 0.8]]) for w in (0.3, 0.6)],
            [[2, 0]] * 5 + [[1, 1]] * 3 + [[0, 2]] * 4,
        ),
    ],
)
def test_any_model_with_too_little_to_go_on_ends_on_a_ridge(starts, data):
    first, second = (em.fit(start, data) for start in starts)
    assert first[-1].log_likelihood == approx(second[-1].log_likelihood)
    assert np.abs(first[-1].responsibilities - second[-1].responsibilities).max() > 0.01
    assert first.verdict.kind == second.verdict.kind == "ridge"


def test_steps_too_damped_to_measure_are_not_a_top():
    assert threes(rule=em.Damped(1e14)).verdict.kind == "unfinished"
