import pickle

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import em_tutor as em
from tests.models.poisson import DEATHS, PoissonMixture
from tests.player.legible import assert_legible
from tests.widgets.seen import words


class Exponentials(em.Mixture):
    scales: np.ndarray

    def log_density(self, x):
        return stats.expon.logpdf(x[:, None], scale=self.scales)

    def m_step(self, x, gamma):
        return {"scales": x @ gamma / gamma.sum(axis=0)}


def test_restarts_reach_hasselblads_fit():
    best = em.restarts(PoissonMixture, DEATHS, starts=2).best
    assert sorted(best.model.rates) == approx([1.256, 2.663], abs=3e-3)
    assert pickle.loads(pickle.dumps(best)) == best


@pytest.mark.parametrize(
    "start, data",
    [
        (PoissonMixture([0.3, 0.7], [1, 2.5]), DEATHS),
        (
            Exponentials([0.5, 0.5], scales=[1, 3]),
            np.random.default_rng(0).exponential([1, 6] * 99),
        ),
    ],
)
def test_the_default_replay_shows_the_parameters_and_their_arithmetic(start, data):
    widget = em.replay(em.fit(start, data, iterations=20))
    widget.position = 2
    assert f"new {list(start.parameters)[1]}₁" in words(widget)
    assert_legible(widget.film, 2)


def test_twins_are_a_saddle_for_any_family():
    with pytest.warns(em.FitWarning, match="saddle"):
        em.fit(PoissonMixture([0.5, 0.5], [2, 2]), DEATHS)


def test_a_stack_of_starts_works_through_the_users_own_methods():
    widget = em.landscape(PoissonMixture([0.5, 0.5], [1, 6]), [0, 1, 1, 2, 9, 10, 12])
    assert [ending.kind for ending in widget.survey.basins.endings] == ["converged"] * 2 + [
        "saddle"
    ]


def with_m_step(m_step):
    return type("Mine", (PoissonMixture,), {"m_step": m_step})([0.3, 0.7], [1, 2.5])


@pytest.mark.parametrize(
    "m_step, message",
    [
        (lambda self, x, gamma: {"rates": x @ gamma / gamma.sum()}, "M-step 1 lowered ℓ"),
        (lambda self, x, gamma: {"rates": -self.rates}, "M-step 1 gave .* not finite"),
    ],
)
def test_a_wrong_m_step_falls(m_step, message):
    with pytest.warns(em.FitWarning, match=f"fell: {message}"):
        em.fit(with_m_step(m_step), DEATHS)


@pytest.mark.parametrize(
    "attempt, message",
    [
        (lambda: em.fit(with_m_step(lambda self, x, gamma: None), DEATHS), "return a dictionary"),
        (lambda: em.fit(with_m_step(lambda self, x, g: {"rates": 1}), DEATHS), r"shape \(\) where"),
        (lambda: em.fit(with_m_step(lambda self, x, g: self.weights), DEATHS), "looked after for"),
        (lambda: PoissonMixture([1], rate=[2]), "takes weights and rates"),
        (lambda: PoissonMixture([1], [2, 3]), r"rates has shape \(2,\)"),
        (lambda: Exponentials([1], [2]).sample(3), "give Exponentials a draw"),
    ],
)
def test_a_mistake_in_the_class_is_explained(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
