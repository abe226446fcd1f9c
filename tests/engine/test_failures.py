"""A user's family that is written rightly is never told that it is wrong."""

import numpy as np
import pytest
from scipy import stats

import em_tutor as em
from tests.engine.curvature import Normals
from tests.examples import GROUPS, quietly


class LogNormals(Normals):
    def log_density(self, x):
        return super().log_density(np.log(x)) - np.log(x)[:, None]

    def m_step(self, x, gamma):
        return super().m_step(np.log(x), gamma)


class Clouds(em.Mixture):
    centres: np.ndarray
    spreads: np.ndarray

    def log_density(self, x):
        each = zip(self.centres, self.spreads, strict=True)
        return np.column_stack([stats.multivariate_normal(*pair).logpdf(x) for pair in each])

    def m_step(self, x, gamma):
        spreads = [np.cov(x.T, aweights=shares, bias=True) for shares in gamma.T]
        return {"centres": gamma.T @ x / gamma.sum(axis=0)[:, None], "spreads": spreads}


class Tosses(em.Mixture):
    chances: np.ndarray

    def log_density(self, x):
        return np.outer(x, np.log(self.chances)) + np.outer(20 - x, np.log(1 - self.chances))

    def m_step(self, x, gamma):
        return {"chances": x @ gamma / (20 * gamma.sum(axis=0))}


@pytest.mark.parametrize("unit", [1, 1e-6, 1e6])
@pytest.mark.parametrize("value, repeats", [(7, 1), (7, 3), (7.1, 3), (9.3, 7), (11.7, 50)])
def test_a_collapse_is_called_a_collapse(value, repeats, unit):
    x = unit * np.array([1, 1.5, 2, 2.5] + [value] * repeats)
    start = LogNormals([0.5, 0.5], np.log(unit * np.array([1.5, value])), [0.2, 0.2])
    with pytest.warns(em.FitWarning, match="collapsed: Component 2 is collapsing onto the value"):
        assert em.fit(start, x).verdict.component == 1


def test_a_collapse_is_named_even_if_the_users_density_refuses_it():
    x = [(0, 0), (1, 1), (2, 2), (10, 0), (11, 2), (12, 1), (11, -1)]
    with pytest.warns(em.FitWarning, match="collapsed: Component 1 .* onto 3 distinct rows"):
        em.fit(Clouds([0.5, 0.5], [(1, 1), (11, 0)], [np.eye(2)] * 2), x)


def test_any_other_error_in_the_users_code_is_raised():
    class Broken(Normals):
        def m_step(self, x, gamma):
            raise ValueError("a slip")

    with pytest.raises(ValueError, match="a slip"):
        em.fit(Broken([0.5, 0.5], [2, 9], [4, 4]), GROUPS)


def test_a_thin_component_has_not_collapsed():
    x = np.append(GROUPS[:3], 10 + 1e-5 * GROUPS[:3])
    assert em.fit(Normals([0.5, 0.5], [2, 9], [4, 4]), x).verdict.kind == "converged"


def test_zero_times_log_zero_is_blamed_on_the_boundary():
    with pytest.warns(em.FitWarning, match="fell: .* hold on the boundary too"):
        em.fit(Tosses([0.5, 0.5], [0.1, 0.6]), [0, 0, 0, 11, 12, 14])


def test_a_fall_that_hold_causes_is_blamed_on_hold():
    with pytest.warns(em.FitWarning, match="fell: .* without hold.* Use self.centres in m_step"):
        em.fit(Normals([0.5, 0.5], [2, 9], [2, 5]), GROUPS, hold=["centres"])


def test_under_hold_a_rest_short_of_the_top_is_no_maximum():
    class Holding(Normals):
        def m_step(self, x, gamma):
            squares = (gamma * (x[:, None] - self.centres) ** 2).sum(axis=0)
            return {"centres": self.centres, "variances": squares / gamma.sum(axis=0)}

    short, top = (
        quietly(family([0.5, 0.5], [1.2, 10.8], [0.4, 0.4]), GROUPS, hold=["centres"])
        for family in (Normals, Holding)
    )
    assert short[-1].log_likelihood < top[-1].log_likelihood - 1e-3
    assert (short.verdict.kind, top.verdict.kind) == ("saddle", "converged")
    assert "hold then puts the old ones back" in short.verdict.message
