import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from sklearn.linear_model import LogisticRegression

import em_tutor as em
from tests.examples import guessed, households
from tests.models.families import FAMILIES


def test_spending_predicts_who_redeems():
    trace = guessed(em.Gated, households("log_spend"))
    assert (trace.verdict.kind, trace.free_parameters) == ("converged", 4)
    assert trace[-1].log_likelihood == approx(-1271.73, abs=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_the_m_step_is_a_weighted_logistic_regression(seed):
    start, data = FAMILIES["gated bells"](np.random.default_rng(seed))
    trace = em.fit(start, data, iterations=1)
    peer = LogisticRegression(C=1e15, tol=1e-12, max_iter=5000).fit(
        np.tile(data.covariates, (start.k, 1)),
        np.arange(start.k).repeat(len(data)),
        trace[0].responsibilities.T.ravel(),
    )
    assert_allclose(
        trace.model.gate(data.covariates), peer.predict_proba(data.covariates), atol=1e-6
    )


@pytest.mark.parametrize("unit, origin", [(1e7, 0), (1e-7, 0), (86400, 1.7e9)])
def test_covariates_may_be_in_any_units(unit, origin):
    data = households("log_spend")
    raw = em.Data(data, covariates=data.covariates * unit + origin)
    ours, usual = guessed(em.Gated, raw), guessed(em.Gated, data)
    assert ours.verdict.kind == "converged"
    assert ours[-1].log_likelihood == approx(usual[-1].log_likelihood, abs=1e-6)


@pytest.mark.parametrize("slope", [0, 500, -500])
def test_separable_data_reach_the_supremum(slope):
    x, side = np.array([0, 1, 2, 10, 11, 12.0]), np.array([-3, -2, -1, 1, 2, 3.0]) / 100
    start = em.Gated([[0, slope]], means=[1, 11], covariances=[1, 1])
    trace = em.fit(start, em.Data(x, covariates=side))
    assert trace[-1].log_likelihood == approx(-11.456119 + 6 * np.log(2), abs=1e-6)
    assert "all but separate" in trace.verdict.message


def test_a_redundant_covariate_is_a_ridge():
    data = households("log_spend")
    for other in (2 * data.covariates + 1, np.ones_like(data.covariates)):
        trace = guessed(em.Gated, em.Data(data, covariates=np.hstack([data.covariates, other])))
        assert trace.verdict.kind == "ridge"
        assert trace[-1].log_likelihood == approx(-1271.73, abs=0.01)


def test_a_missing_covariate_is_named():
    with pytest.raises(ValueError, match=r"Column 'age' at row 1 is nan.*drop that row or column"):
        households("log_spend", "age")
    with pytest.raises(ValueError, match="slopes for 1 covariate, but the data have 0"):
        em.fit(em.Gated([[0, 0]], probs=[0.2, 0.7]), [0, 1])


@pytest.mark.parametrize("at_zero, remarked", [(0, True), (5, False)])
@pytest.mark.parametrize("rule", [None, em.Hard()])
def test_a_coefficient_that_runs_off_for_only_some_rows_is_pointed_out(at_zero, remarked, rule):
    """Where the covariate is 0 the first coin is never used, or seldom; where it is 1, by half."""
    heads = np.repeat([18, 2, 18, 2], [at_zero, 60 - at_zero, 30, 30])
    data = em.Data(heads, tosses=20, covariates=np.repeat([0, 1], 60))
    trace = em.fit(em.Gated([[0, 0]], probs=[0.7, 0.3]), data, rule=rule)
    assert trace.verdict.kind == "converged"
    assert ("all but separate" in trace.verdict.message) == remarked
