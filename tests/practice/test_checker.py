import math

import numpy as np
import pytest
from scipy import special, stats

import em_tutor as em
from tests.widgets.seen import text_of, words


def coin_parts(x, pi, p, q):
    return pi * p**x * (1 - p) ** (1 - x), (1 - pi) * q**x * (1 - q) ** (1 - x)


def coins_e(x, pi, p, q):
    b, c = coin_parts(x, pi, p, q)
    return b / (b + c)


def coins_e_by_loop(x, pi, p, q):
    gamma = np.zeros_like(x)
    for i, toss in enumerate(x):
        b, c = (pi * p, (1 - pi) * q) if toss else (pi * (1 - p), (1 - pi) * (1 - q))
        gamma[i] = b / (b + c)
    return gamma


def coins_e_by_index(x, pi, p, q):
    return [pi * [1 - p, p][t] / (pi * [1 - p, p][t] + (1 - pi) * [1 - q, q][t]) for t in x]


def coins_m(x, gamma):
    return gamma.mean(), gamma @ x / gamma.sum(), (1 - gamma) @ x / (1 - gamma).sum()


def bell_parts(x, weights, means, variances):
    return weights * stats.norm.pdf(x[:, None], means, np.sqrt(variances))


def bells_e(x, weights, means, variances):
    logs = np.log(weights) + stats.norm.logpdf(x[:, None], means, np.sqrt(variances))
    return special.softmax(logs, axis=1)


def bells_e_by_loop(x, weights, means, variances):
    rows = []
    for value in x.tolist():
        triples = zip(weights, means, variances, strict=True)
        parts = [
            float(w) * math.exp(-((value - m) ** 2) / (2 * v)) / math.sqrt(v) for w, m, v in triples
        ]
        rows.append([part / sum(parts) for part in parts])
    return rows


def bells_m(x, gamma, less=0, over=None):
    totals = gamma.sum(axis=0)
    means = x @ gamma / (over or totals)
    return (
        totals / len(x),
        means,
        (gamma * (x[:, None] - means) ** 2).sum(0) / ((over or totals) - less),
    )


def spoiling(x, gamma):
    result = coins_m(x, gamma)
    gamma *= 2
    return result


@pytest.mark.parametrize("e_step", [coins_e, coins_e_by_loop, coins_e_by_index])
def test_right_code_passes_however_it_is_written(e_step):
    assert em.check(em.ThreeCoins, e_step=e_step, m_step=lambda x, g: list(coins_m(x, g))).passed


def test_code_that_underflows_passes_with_a_lesson():
    safe = em.check(em.GaussianMixture, e_step=bells_e, m_step=bells_m)
    naive = em.check(em.GaussianMixture, e_step=bells_e_by_loop)
    assert safe.passed and "log-sum-exp" not in str(safe)
    assert naive.passed and "log-sum-exp" in str(naive) and "200" in str(naive)


def normalised(parts, axis):
    return parts / parts.sum(axis=axis, keepdims=True)


COIN_FAULTS = [
    ("e_step", lambda x, pi, p, q: coins_e(x, 0.5, p, q), "left out the prior"),
    ("e_step", lambda *given: coin_parts(*given)[0], "did not normalise"),
    ("e_step", lambda *given: 1 - coins_e(*given), "other component's γ"),
    ("e_step", lambda x, *rest: coins_e(np.ones_like(x), *rest), "used p for a tail"),
    ("e_step", lambda *given: normalised(coin_parts(*given)[0], 0), "over observations"),
    ("e_step", lambda *given: coins_e(*given) ** 2, "none of the usual slips"),
    ("e_step", lambda *given: None, "returns nothing yet"),
    ("e_step", lambda x: x, "cannot be called as e_step(x, pi, p, q)"),
    ("e_step", lambda x, *rest: x[9], "stopped with IndexError at the line"),
    ("e_step", lambda *given: np.column_stack(coin_parts(*given)), "n values of γ"),
    ("m_step", lambda x, g: (g.mean(), g @ x / len(x), (1 - g) @ x / len(x)), "divided by n"),
    ("m_step", lambda x, g: coins_m(x, g.round()), "hard labels"),
    ("m_step", lambda x, g: (*coins_m(x, g)[:2], coins_m(x, g)[1]), "not 1 − γ"),
    ("m_step", lambda x, g: coins_m(x, g)[:2], "returns 2 things, where (pi, p, q)"),
    ("m_step", lambda x, g: "done", "returns 'done'"),
    ("m_step", lambda x, g: em.ThreeCoins(*coins_m(x, g)), "returns a ThreeCoins"),
    ("m_step", lambda gamma, x: coins_m(x, gamma), "make it m_step(x, gamma)"),
    ("m_step", lambda x, g: coins_m(x, g)[::-1], "their order must be"),
    ("m_step", lambda x, g: (g.mean(), g @ x / len(x), coins_m(x, g)[2]), "divided by n"),
    ("e_step", lambda *given: coins_e(*given).round(3), "Do not round"),
    ("e_step", lambda x, pi, p, q: coins_e_by_index(x, 0.5, p, q), "left out the prior"),
    ("m_step", spoiling, "changes its input gamma"),
]
BELL_FAULTS = [
    ("e_step", lambda x, w, m, v: bells_e(x, w, m, v**2), "took the variance for σ"),
    ("e_step", lambda *given: normalised(bell_parts(*given), 0), "over observations"),
    ("e_step", lambda *given: bells_e(*given).T, "K × n for n × K"),
    ("m_step", lambda x, g: bells_m(x, g, less=1), "Σγ − 1"),
    ("m_step", lambda x, g: bells_m(x, g, over=len(x)), "divided by n"),
]


@pytest.mark.parametrize(
    "model, step, function, said",
    [(em.ThreeCoins, *fault) for fault in COIN_FAULTS]
    + [(em.GaussianMixture, *fault) for fault in BELL_FAULTS],
)
def test_wrong_code_is_told_what_is_wrong(model, step, function, said):
    report = em.check(model, **{step: function})
    assert not report.passed
    assert said in str(report) and said in text_of(report._repr_html_())


def test_the_smallest_failing_case_shows_expected_beside_actual():
    report = em.check(em.ThreeCoins, e_step=lambda x, *rest: coins_e(np.ones_like(x), *rest))
    assert "e_step(x=[0], pi=0.4, p=0.8, q=0.3)" in str(report)
    assert str(report).split()[-2:] == ["0.16", "0.64"]


def test_the_learners_own_run_can_be_replayed_beside_the_true_one():
    true, same = em.check(em.GaussianMixture, e_step=bells_e, m_step=bells_m).runs().values()
    assert same.log_likelihoods == pytest.approx(true.log_likelihoods)
    runs = em.check(em.GaussianMixture, m_step=lambda x, g: bells_m(x, g, over=len(x))).runs()
    assert runs["yours"].verdict.kind == "fell" and "fell" in words(em.compare(runs))
    invalid = em.check(em.ThreeCoins, m_step=lambda x, g: (g.sum(), 0.5, 0.5)).runs()["yours"]
    assert "Iteration 1 broke down" in invalid.verdict.message
    with pytest.raises(ValueError, match="cannot make a run yet"):
        em.check(em.ThreeCoins, e_step=lambda *given: None).runs()
