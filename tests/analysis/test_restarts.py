import numpy as np
import pytest
from pytest import approx

import em_tutor as em
from em_tutor.analysis.spurious import remark
from tests.examples import FIVE, GROUPS, THREES, penguins, saxony


def test_restarts_find_the_penguins_best_optimum_and_list_the_others():
    found = em.restarts(em.GaussianMixture, penguins(), k=3)
    assert found.best[-1].log_likelihood == approx(-5150.688, abs=1e-3)
    assert found.optima[0].trace is found.best
    assert len(found.optima) > 1
    assert sum(len(optimum.runs) for optimum in found.optima) == 20
    assert "−5150.688" in repr(found) and "−5150.688" in found._repr_html_()


def test_mirror_images_are_one_optimum():
    found = em.restarts(em.ThreeCoins, THREES)
    assert {run.model.p > run.model.q for run in found.runs} == {True, False}
    assert len(found.optima) == 1


def test_a_ridge_is_one_ending():
    assert len(em.restarts(em.ThreeCoins, FIVE).optima) == 1


def test_different_optima_of_equal_height_stay_apart():
    x = np.add.outer([-10, 0, 10], [-0.5, 0, 0.5]).ravel()  # the middle group joins either side
    first, second, *_ = em.restarts(em.GaussianMixture, x, starts=40).optima
    assert first.trace[-1].log_likelihood == approx(second.trace[-1].log_likelihood)
    assert np.sort(first.trace.model.means) == approx(-np.sort(second.trace.model.means)[::-1])


def test_a_collapsed_run_is_never_the_best():
    x = np.append(np.linspace(-2, 2, 21), [2.6] * 4)
    found = em.restarts(em.GaussianMixture, x, k=2, starts=30)
    collapsed = [run for run in found.runs if run.verdict.kind == "collapsed"]
    assert max(run[-1].log_likelihood for run in collapsed) > found.best[-1].log_likelihood
    assert found.best.verdict.kind == "converged"


def test_only_one_of_many_crawls_to_an_optimum_is_run_again_in_full():
    families = saxony(iterations=0).data
    found = em.restarts(em.CoinMixture, families, starts=3)
    assert sorted(len(run) > 1000 for run in found.runs) == [False, False, True]
    assert len(found.best) > 1000 and round(found.best[-1].log_likelihood, 3) == -12492.406


def test_if_every_run_collapses_there_is_no_best():
    found = em.restarts(em.GaussianMixture, [0, 0, 5, 5], starts=4)
    assert "No run gave a fit" in repr(found)
    with pytest.raises(ValueError, match=r"No run gave a fit, in 4 starts.*collapsed"):
        _ = found.best


def test_a_component_on_a_handful_of_rows_is_pointed_out():
    x = np.append(np.random.default_rng(0).normal(size=200), [9, 9.1, 9.3])
    assert "rests on only 3 rows" in repr(em.restarts(em.GaussianMixture, x, starts=4))


def test_a_component_on_less_than_a_row_is_not_said_to_have_none():
    trace = em.fit(em.CoinMixture([0.998, 0.002], [0.6, 0.6]), [0, 1, 1, 0, 1] * 4)
    assert remark(trace) == "coin 2 rests on only 0.04 rows"  # 0.002 of 20


def test_the_seed_decides_everything_and_options_pass_on():
    def runs(seed):
        return em.restarts(em.GaussianMixture, penguins(), 3, 4, seed, iterations=2).runs

    assert runs(1) == runs(1) != runs(2)
    assert {len(run) for run in runs(1)} == {3}


def test_bic_chooses_two_kinds_of_eruption():
    choice = em.choose_k(em.GaussianMixture, em.datasets.old_faithful(), [1, 2, 3], starts=4)
    assert choice.best.model.k == 2
    assert choice.best.bic == approx(2322.191743, abs=1e-5)
    assert choice.fits[1][-1].log_likelihood == approx(-1289.797, abs=1e-3)


def test_a_k_at_which_everything_collapses_is_listed_but_not_chosen():
    choice = em.choose_k(em.GaussianMixture, GROUPS, [1, 2, 4], starts=4)
    assert choice.best.bic == approx(31.871035, abs=1e-6)
    assert "no run gave a fit" in repr(choice)
