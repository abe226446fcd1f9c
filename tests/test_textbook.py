"""The textbook's steps give the published figures, and the engine takes the very same steps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import em_tutor as em
from em_tutor import textbook

STEPS = 12
seeded = pytest.mark.parametrize("seed", range(6))


def assert_same(model, *parameters):
    for actual, expected in zip(model.parameters.values(), parameters, strict=True):
        assert_allclose(actual, expected, rtol=1e-8, atol=1e-12)


def test_three_tosses_by_hand():
    x, tosses = np.array([0, 1, 2, 3, 3]), np.full(5, 3)
    gamma = textbook.coin_e_step(x, tosses, np.array([1 / 2, 1 / 2]), np.array([2 / 3, 1 / 3]))
    assert_allclose(gamma[:, 0], [1 / 9, 1 / 3, 2 / 3, 8 / 9, 8 / 9])
    assert_allclose(textbook.coin_m_step(x, tosses, gamma), [[26 / 45, 19 / 45], [21 / 26, 6 / 19]])


def test_li_hangs_three_boxes():
    x, initial = np.array([0, 1, 0]), np.array([0.2, 0.4, 0.4])
    transitions = np.array([[0.5, 0.2, 0.3], [0.3, 0.5, 0.2], [0.2, 0.3, 0.5]])
    emissions = np.array([[0.5, 0.5], [0.4, 0.6], [0.7, 0.3]])
    alpha = textbook.forward(x, initial, transitions, emissions)
    assert_allclose(alpha[0], [0.10, 0.16, 0.28])
    assert_allclose((alpha * textbook.backward(x, transitions, emissions)).sum(axis=1), 0.130218)


@seeded
def test_the_engine_takes_the_textbooks_steps_for_coins(seed):
    tosses = np.random.default_rng(seed).integers(1, 12, 60)
    data = em.CoinMixture([0.3, 0.3, 0.4], [0.1, 0.5, 0.8]).sample(60, seed, tosses)
    trace = em.fit(em.CoinMixture.guess(data, 2 + seed % 2, seed), data, iterations=STEPS)
    parameters = trace[0].model.parameters.values()
    for t in range(STEPS):
        gamma = textbook.coin_e_step(data.x, tosses, *parameters)
        assert_allclose(trace[t].responsibilities, gamma, atol=1e-10)
        assert_same(
            trace[t + 1].model, *(parameters := textbook.coin_m_step(data.x, tosses, gamma))
        )


@seeded
def test_the_engine_takes_the_textbooks_steps_for_gaussians(seed):
    x = em.datasets.penguins().iloc[:, : 2 + seed % 3].dropna().to_numpy(float)
    start = em.GaussianMixture.guess(x, 2 + seed % 2, seed, "random")
    trace, parameters = em.fit(start, x, iterations=STEPS), start.parameters.values()
    for t in range(STEPS):
        gamma = textbook.gaussian_e_step(x, *parameters)
        assert_allclose(trace[t].responsibilities, gamma, atol=1e-9)
        assert_same(trace[t + 1].model, *(parameters := textbook.gaussian_m_step(x, gamma)))


@seeded
def test_the_engine_takes_the_textbooks_steps_for_a_hidden_markov_model(seed):
    random, k = np.random.default_rng(seed), 2 + seed % 2
    x = random.integers(3, size=40)
    parameters = [random.dirichlet(np.full(n, 3), size) for n, size in ((k, None), (k, k), (3, k))]
    start = em.HiddenMarkov(*parameters[:2], word_probs=parameters[2])
    trace = em.fit(start, x, iterations=STEPS)
    for t in range(STEPS):
        likelihood = textbook.forward(x, *parameters)[-1].sum()
        gamma, xi = textbook.hidden_markov_e_step(x, *parameters)
        assert_allclose(trace[t].log_likelihood, np.log(likelihood))
        assert_allclose(trace[t].responsibilities, gamma, atol=1e-10)
        parameters = textbook.hidden_markov_m_step(x, gamma, xi, 3)
        assert_same(trace[t + 1].model, *parameters)
