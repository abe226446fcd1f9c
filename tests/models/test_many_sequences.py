"""Many short sequences advance side by side, and zeros among the transitions need no logarithms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

import em_tutor as em
from em_tutor.models.kernels import forward_backward as kernel
from tests.examples import quietly
from tests.models.families import chain, weights
from tests.models.test_sequences import assert_matches_enumeration, by_enumeration


@pytest.fixture
def side_by_side(monkeypatch):
    """However few the sequences are. Gives the kinds of arithmetic that are then tried."""
    tried, passes = [], kernel._passes

    def spy(maths, chunks, *others):
        assert not chunks.joined
        tried.append(type(maths).__name__)
        return passes(maths, chunks, *others)

    for name, value in {"WIDE": 0, "WIDE_WITH_ZEROS": 0, "_passes": spy}.items():
        monkeypatch.setattr(kernel, name, value)
    return tried


def example(seed, one_way, variance=1):
    random = np.random.default_rng(seed)
    transitions = np.triu(chain(random, 3, 3)) if one_way else chain(random, 3, 3)
    transitions /= transitions.sum(axis=1, keepdims=True)
    initial = [1, 0, 0] if seed % 2 else weights(random, 3)
    model = em.HiddenMarkov(initial, transitions, means=[0, 2, 4], covariances=[variance] * 3)
    return model, [random.uniform(-1, 5, n) for n in random.permutation([1, 1, 2, 4, 4, 7])]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    "one_way, variance, last",
    [(False, 1, "LinearSpace"), (True, 1, "LinearWithZeros"), (True, 1e-3, "LogSpace")],
)
def test_they_agree_with_every_path(side_by_side, seed, one_way, variance, last):
    assert_matches_enumeration(*example(seed, one_way, variance))
    assert last in side_by_side[:2]


@pytest.mark.parametrize("gap", [5, 15, 21, 50])
def test_a_path_is_not_lost_at_one_step_or_over_several(side_by_side, gap):
    model = em.HiddenMarkov([1, 0], [[0.5, 0.5], [0, 1]], means=[0, gap], covariances=[1, 1])
    assert_matches_enumeration(model, [gap * np.array([0, *[1] * 4, *[0] * 8]), np.zeros(2)])


def test_frequencies_go_with_their_sequences(side_by_side):
    (model, sequences), times = example(0, False), [3, 1, 2, 1, 4, 2]
    repeated = [x for x, n in zip(sequences, times, strict=True) for _ in range(n)]
    score, _, passages = by_enumeration(model, repeated)
    trace = quietly(model, em.Data(sequences, frequencies=times), iterations=1)
    assert trace[0].log_likelihood == approx(score, rel=1e-12)
    assert_allclose(trace.model.transitions, passages / passages.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("one_way", [False, True])
def test_the_alphas_and_betas_that_are_shown_multiply_to_the_posteriors(side_by_side, one_way):
    model, sequences = example(2, one_way)
    rows = model.arrange(model.read(sequences))
    with np.errstate(divide="ignore"):
        densities = model.emission.log_density(rows)
        passes = kernel.forward_backward(model.initial, model.transitions, densities, rows, True)
    products = [np.multiply(*passes.alpha_and_beta(i)) for i in range(len(rows))]
    assert_allclose(products, by_enumeration(model, sequences)[1], atol=1e-12)


@pytest.mark.parametrize("lengths", [[4] * 6, [3, 1, 6, 2, 6]])
def test_known_states_and_unused_symbols_go_with_their_positions(lengths, request):
    random = np.random.default_rng(0)
    model = em.HiddenMarkov(weights(random, 2), chain(random, 2, 2), word_probs=chain(random, 5, 2))
    x, known = ([random.choice(among, n) for n in lengths] for among in ([1, 3, 4], [-1, -1, 0, 1]))
    usual = quietly(model, em.Data(x, known=known), iterations=2)
    request.getfixturevalue("side_by_side")
    interleaved = quietly(model, em.Data(x, known=known), iterations=2)
    assert_allclose(interleaved[1].responsibilities, usual[1].responsibilities, atol=1e-12)
    assert_allclose(interleaved.model.transitions, usual.model.transitions)
    gamma, codes = usual[0].responsibilities, np.concatenate(x)
    counts = np.array([gamma[codes == symbol].sum(axis=0) for symbol in range(5)]).T
    assert_allclose(interleaved[1].model.word_probs, counts / counts.sum(axis=1, keepdims=True))


def test_a_fault_in_one_of_many_arrays_is_named():
    with pytest.raises(ValueError, match=r"x\[1\]\[2\] is"):
        em.Data([np.zeros(2), np.array([0, 1, np.inf])])


@pytest.mark.parametrize("lengths", [[37], [5] * 4, [1, 6, 3, 2] * 300])
@pytest.mark.parametrize("one_way", [False, True])
@pytest.mark.parametrize("emitted", ["word_probs", "probs"])
def test_a_stack_of_chains_steps_as_each_does_alone(lengths, one_way, emitted):
    random, models = np.random.default_rng(len(lengths)), []
    for _ in range(4):
        moves = np.triu(random.uniform(0.1, 1, (3, 3)), 0 if one_way else -2)
        own = random.dirichlet([2] * 4, 3) if emitted == "word_probs" else random.uniform(size=3)
        moves /= moves.sum(axis=1, keepdims=True)
        models.append(em.HiddenMarkov(weights(random, 3), moves, **{emitted: own}))
    data = models[0].sample(len(lengths), lengths=lengths)
    stack = models[0].stack(models)
    expected = stack.expect(models[0].arrange(data))
    for i, model in enumerate(models):
        alone = quietly(model, data, iterations=1)
        assert expected.log_likelihood[i] == approx(alone[0].log_likelihood)
        for name, array in stack.maximise(expected).arrays.items():
            assert_allclose(array[i], alone.model.arrays[name], atol=1e-12)
