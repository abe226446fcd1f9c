from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pytest import approx
from scipy import special, stats

import em_tutor as em
from tests.examples import STICKY, alerts, guessed, quietly
from tests.models.families import chain, covariances, weights

seeds = st.integers(0, 10**6)


def by_enumeration(model, sequences):
    """ℓ, the posteriors and the new transitions, from every hidden path in turn."""
    score, posteriors, passages = 0, [], np.zeros((model.k, model.k))
    for x in sequences:
        paths = np.array(list(product(range(model.k), repeat=len(x))))
        with np.errstate(divide="ignore"):
            logs = np.log(model.initial[paths[:, 0]])
            logs += np.log(model.transitions[paths[:, :-1], paths[:, 1:]]).sum(axis=1)
        logs += stats.norm.logpdf(x, model.means[paths], model.covariances[paths] ** 0.5).sum(
            axis=1
        )
        chances = special.softmax(logs)
        score += special.logsumexp(logs)
        posteriors += [np.bincount(states, chances, model.k) for states in paths.T]
        np.add.at(passages, (paths[:, :-1], paths[:, 1:]), chances[:, None])
    return score, np.array(posteriors), passages


def assert_matches_enumeration(model, sequences):
    score, posteriors, passages = by_enumeration(model, sequences)
    trace = quietly(
        model, [list(x) for x in sequences], iterations=1, hold=["means", "covariances"]
    )
    assert trace[0].log_likelihood == approx(score, rel=1e-12)
    assert_allclose(trace[0].responsibilities, posteriors, atol=1e-9)
    left = passages.sum(axis=1) > 1e-200
    if len(trace) > 1:
        expected = passages[left] / passages[left].sum(axis=1, keepdims=True)
        assert_allclose(trace.model.transitions[left], expected, atol=1e-9)


@given(
    seeds,
    st.lists(st.integers(1, 7), min_size=1, max_size=5),
    st.sampled_from([1, 1e-3]),
    st.booleans(),
)
def test_forward_backward_agrees_with_every_path(seed, lengths, variance, one_way):
    random = np.random.default_rng(seed)
    transitions = np.triu(chain(random, 3, 3)) if one_way else chain(random, 3, 3)
    transitions /= transitions.sum(axis=1, keepdims=True)
    model = em.HiddenMarkov(
        weights(random, 3), transitions, means=[0, 2, 4], covariances=[variance] * 3
    )
    assert_matches_enumeration(model, [random.uniform(-1, 5, n) for n in [*lengths, 9]])


@pytest.mark.parametrize("back", [0, 1e-300, 1e-59])
def test_a_path_that_underflows_can_still_turn_out_to_be_the_only_one(back):
    model = em.HiddenMarkov([1, 0], [[0.5, 0.5], [back, 1]], means=[0, 50], covariances=[1, 1])
    assert_matches_enumeration(model, [np.array([0, 50, 0, 0, 0, 50, 0, 0, 0, 0, 50.0])])


@given(seeds, st.sampled_from([[3000], [50] * 60, [1, 700, 2, 65, 64]]))
def test_gaussian_chains_take_the_same_steps_as_hmmlearn(seed, lengths):
    hmm = pytest.importorskip("hmmlearn.hmm")  # it has no wheel for the newest Python
    random = np.random.default_rng(seed)
    own = {"means": random.normal(size=(3, 2)), "covariances": covariances(random, 3, 2)}
    start = em.HiddenMarkov(weights(random, 3), chain(random, 3, 3), **own)
    data = start.sample(len(lengths), seed, lengths=lengths)
    peer = hmm.GaussianHMM(
        3, "full", min_covar=0, covars_prior=0, covars_weight=0, init_params="", n_iter=2, tol=-1e9
    )
    peer.startprob_, peer.transmat_ = start.initial.copy(), start.transitions.copy()
    peer.means_, peer.covars_ = own["means"], own["covariances"]
    peer.fit(data.x.copy(), lengths)
    ours = em.fit(start, data.sequences, iterations=2)
    assert_allclose(ours.model.transitions, peer.transmat_, atol=1e-9)
    assert_allclose(ours.model.covariances, peer.covars_, atol=1e-9)
    assert ours[-1].log_likelihood == approx(peer.score(data.x.copy(), lengths))


def test_the_airports_have_a_calm_state_and_a_disrupted_one():
    trace = guessed(em.HiddenMarkov, alerts())
    assert trace.verdict.kind == "converged"
    assert trace[-1].log_likelihood == approx(-2776.384, abs=1e-3)
    assert sorted(trace.model.probs) == approx([0.051, 0.896], abs=1e-3)
    assert guessed(em.MarkovMixture, alerts(), 1)[-1].log_likelihood == approx(-3056.564, abs=1e-3)


@pytest.mark.parametrize(
    "shape", [list, np.array, pd.DataFrame, pd.Series, lambda x: map(tuple, x)]
)
def test_any_shape_of_sequences_gives_the_same_score(shape):
    model, days = em.HiddenMarkov(*STICKY, probs=[0.1, 0.8]), [[0, 1, 1], [1, 0, 0]]
    assert model.log_likelihood(shape(days)) == approx(sum(map(model.log_likelihood, days)))


@pytest.mark.parametrize("unnamed", [np.array, np.ndarray.tolist, pd.DataFrame])
def test_a_tall_table_without_names_could_be_read_in_two_ways(unnamed):
    table = em.datasets.old_faithful()
    x = unnamed(table.to_numpy())
    with pytest.raises(ValueError, match=r"272 × 2 .*\[x\] .*np.array\(x\)\[:, :, None\]"):
        em.restarts(em.HiddenMarkov, x)
    assert em.HiddenMarkov.guess([x]) == em.HiddenMarkov.guess(table)
    assert em.HiddenMarkov.guess(np.array(x)[:, :, None]).means.shape == (2,)
    with pytest.raises(ValueError, match="4 × 2"):
        em.HiddenMarkov.guess(x[:4])


@pytest.mark.parametrize("shape", [(2, 3), (20, 100), (2000, 50)])
def test_a_table_too_short_for_its_covariance_has_a_sequence_to_a_row(shape):
    x = np.random.default_rng(0).normal(size=shape)
    trace = em.fit(em.HiddenMarkov.guess(x), x, iterations=0)
    assert_allclose(trace.data.sequences, x)


def test_a_state_or_symbol_that_is_never_left_keeps_its_row():
    hidden = em.HiddenMarkov(*STICKY, word_probs=[[1, 0], [0, 1]])
    assert quietly(hidden, [0, 0, 0, 1], iterations=2).model.transitions[1].tolist() == [0.2, 0.8]
    blocks = em.MarkovMixture([1], [STICKY[0]], [STICKY[1]])
    assert em.fit(blocks, [[0, 0, 1], [0, 1]]).model.transitions[0, 1].tolist() == [0.2, 0.8]


@pytest.mark.parametrize(
    "start, message",
    [
        (
            em.HiddenMarkov([0.5, 0.5], [[0.5, 0.5]] * 2, probs=[0.5, 0.5]),
            "State 1 and state 2 are twins",
        ),
        (em.HiddenMarkov([0.5, 0.5], np.eye(2), probs=[0.2, 0.8]), r"transitions\[., .\] pinned"),
    ],
)
def test_a_chain_can_be_stuck_on_a_saddle(start, message):
    with pytest.warns(em.FitWarning, match=message):
        em.fit(start, alerts()[:80])


@pytest.mark.parametrize(
    "attempt, message",
    [
        (lambda: em.Data([[0, 1], [1, np.nan, 0]]), r"x\[1\]\[1\] is nan"),
        (lambda: em.Data([[0, 1], []]), r"x\[1\] has shape \(0,\)"),
        (lambda: em.Data([[0, 1], [1]], frequencies=[1, 2, 3]), "x has 2 sequences"),
        (
            lambda: em.fit(em.HiddenMarkov(*STICKY, probs=[0.1, 0.8]), [[0], [1, 2]]),
            r"x\[1\]\[1\] is 2",
        ),
        (lambda: em.fit(em.HiddenMarkov(*STICKY, word_probs=np.eye(2)), [0, 2]), "coded 0 to 1"),
        (
            lambda: em.fit(em.HiddenMarkov(*STICKY, probs=[0, 0]), [0, 0, 1, 0]),
            r"x\[2\] is 1, .*impossible",
        ),
        (
            lambda: em.HiddenMarkov([1, 0], [[1, 1], [0, 1]], probs=[0, 1]),
            r"transitions\[0\] sum to 2",
        ),
        (lambda: em.HiddenMarkov(*STICKY), "exactly one of probs="),
        (lambda: em.HiddenMarkov.guess([0, 1, 2, 1]), "symbols or measurements. Pass emission="),
        (
            lambda: em.lower_bound(em.HiddenMarkov(*STICKY, probs=[0, 1]), [0], [1]),
            "needs more than",
        ),
    ],
)
def test_refusal(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
