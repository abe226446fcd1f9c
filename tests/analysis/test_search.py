"""`choose_k` and `restarts` where they do not run every start to the end on all the data."""

import numpy as np
import pytest
from pytest import approx
from sklearn.mixture import GaussianMixture

import em_tutor as em
from em_tutor.analysis.restarts import Restarts
from em_tutor.engine.rules import Plain
from tests.models.families import FAMILIES

G = em.GaussianMixture


def two_groups(rows, columns, random):
    return random.normal(size=(rows, columns)) + 5 * random.integers(2, size=(rows, 1))


def test_the_best_is_a_plain_run_on_all_the_data_and_the_table_says_what_was_cut_short():
    x = two_groups(12_000, 2, np.random.default_rng(0))
    choice = em.choose_k(G, x, [1, 2, 3])
    best = choice.best
    assert (best.model.k, best.rule, best.verdict.kind) == (2, Plain(), "converged")
    assert em.fit(best[0].model, x) == best
    assert best.bic <= GaussianMixture(2, n_init=3, random_state=0).fit(x).bic(x) + 1e-6
    assert choice.fits[3].verdict.kind == "unfinished" and len(choice.fits[3].data) == len(x)
    assert "Not run to the end: K = 3." in repr(choice)


@pytest.mark.parametrize(
    "centre, spread", [([11], 0.5), ([-4, 7], 0.4), ([5, -0.5], 0.1), ([0, 0, 0, 7, 0], 0.5)]
)
@pytest.mark.parametrize("ks", [[1, 2, 3], [2, 3]])
def test_thirty_rows_are_found_among_thirty_thousand(centre, spread, ks):
    random = np.random.default_rng(len(centre))
    x = np.vstack(
        [two_groups(30_000, len(centre), random), random.normal(centre, spread, (30, len(centre)))]
    )
    best = em.choose_k(G, x, ks, starts=4).best
    rare = best.model.weights.argmin()
    assert best.model.k == 3 and best.model.weights[rare] * len(x) == approx(30, abs=3)
    assert np.ravel(best.model.means[rare]) == approx(centre, abs=0.4)


@pytest.mark.parametrize(
    "columns, far, groups", [(1, 300, 3), (2, 50, 2), (3, 100, 3), (10, 50, 2), (8, 200, 3)]
)
@pytest.mark.parametrize("seed", [0, 1])
def test_a_rare_group_that_is_far_enough_to_merge_two_others_adds_only_one(
    columns, far, groups, seed
):
    random, centres = np.random.default_rng(seed), np.zeros((groups + 1, columns))
    centres[:groups, 0], centres[-1, -1] = 15 * np.arange(groups), far
    group = random.permutation(np.append(random.integers(groups, size=30_000), [groups] * 40))
    x = centres[group] + random.normal(size=(len(group), columns))
    sizes = em.choose_k(G, x, range(1, groups + 3)).best.model.weights * len(x)
    assert np.sort(sizes) == approx(np.sort(np.bincount(group)), abs=0.5)


@pytest.mark.parametrize("seed", [1, 5])
def test_a_k_does_not_win_with_a_needless_component_for_want_of_a_lucky_start_below_it(seed):
    random, centres = np.random.default_rng(seed), np.zeros((4, 8))
    centres[:3, 0], centres[3, 7] = [0, 15, 30], 60
    group = np.append(random.integers(3, size=1150), [3] * 40)
    x = random.permutation(centres[group] + random.normal(size=(len(group), 8)))
    sizes = em.choose_k(G, x, range(1, 6)).best.model.weights * len(x)
    assert np.sort(sizes) == approx(np.sort(np.bincount(group)), abs=0.5)


@pytest.mark.parametrize("row", range(6))
def test_the_groups_are_found_whether_or_not_an_outlier_falls_in_the_sample(row):
    random = np.random.default_rng(0)
    x = 9.0 * random.integers(3, size=3000) + random.normal(size=3000)
    x[row] = 200
    known = em.fit(G([1 / 3] * 3, [0, 9, 18], [1, 1, 30]), x)
    assert em.choose_k(G, x, [1, 2, 3]).best.bic <= known.bic + 0.01


@pytest.mark.parametrize("row", [27, 53])
def test_a_larger_k_whose_best_runs_collapse_on_an_outlier_is_not_left_far_below(row):
    random = np.random.default_rng(0)
    x = np.array([[0, 0], [6, 6], [12, 0]])[random.integers(3, size=10_000)]
    x = x + random.normal(size=x.shape)
    x[row] = 999
    heights = [fit[-1].log_likelihood for fit in em.choose_k(G, x, range(1, 6)).fits.values()]
    assert np.diff(heights).min() > -len(x) / 4


def labelled(group, each):
    known = np.full(len(group), -1)
    for label in np.unique(group):
        known[np.flatnonzero(group == label)[-each:]] = label
    return known


@pytest.mark.parametrize("each, rare, counted", [(1, 0, 0), (3, 0, 1), (10, 15, 0), (1, 15, 0)])
@pytest.mark.parametrize("seed", range(5))
def test_a_few_known_labels_in_a_large_table_put_the_components_in_order(each, rare, counted, seed):
    random, k = np.random.default_rng(seed), 3 + bool(rare)
    group = np.append([3] * rare, random.integers(3, size=10_000)[rare:]).astype(int)
    order, centres = random.permutation(k), np.array([[0, 0], [6, 6], [12, 0], [30, 30]])
    x = centres[group] + random.normal(size=(len(group), 2))
    frequencies = random.integers(1, 3, len(x)) if counted else None
    data = em.Data(x, frequencies=frequencies, known=labelled(order[group], each))
    assert em.choose_k(G, data, [k, k + 1]).best.model.means[order] == approx(centres[:k], abs=1)


@pytest.mark.parametrize("seed", range(3))
def test_a_few_known_states_in_a_long_sequence_put_the_states_in_order(seed):
    random = np.random.default_rng(seed)
    state = random.integers(3, size=2000).repeat(10)
    data = em.Data(8 * state + random.normal(size=len(state)), known=labelled(state, 3))
    best = em.choose_k(em.HiddenMarkov, data, [3], starts=4).best
    assert best.model.means == approx([0, 8, 16], abs=0.1)


def test_an_outlier_that_wrecks_every_larger_k_is_named():
    x = np.append(np.random.default_rng(0).normal([0, 5], 1, (50, 2)), 123456)
    assert "123456" in repr(em.choose_k(G, x, [1, 2], starts=2))


def test_groups_that_only_the_whole_data_can_show_are_found():
    truth = G([0.5, 0.5], [0, 1.7], [1, 1])
    data = truth.sample(20_000)
    best = em.choose_k(G, data, [1, 2], starts=4).best
    assert best.model.k == 2 and best[-1].log_likelihood >= truth.log_likelihood(data)


@pytest.mark.parametrize("name", [n for n in FAMILIES if n not in ("three coins", "variational")])
@pytest.mark.filterwarnings("ignore::em_tutor.FitWarning")
def test_every_family_gets_a_bic_as_good_as_its_truth(name):
    truth, data = FAMILIES[name](np.random.default_rng(5), rows=1000, from_start=True)
    options = {n: truth.parameters[n] for n in truth.parameters.keys() & {"covariance_type"}}
    if isinstance(truth, em.HiddenMarkov | em.Gated):
        kinds = {"probs": "coins", "word_probs": "words", "means": "gaussians"}
        options["emission"] = next(kinds[name] for name in truth.parameters if name in kinds)
    best = em.choose_k(type(truth), data, [1, truth.k], starts=6, **options).best
    assert best.bic <= em.fit(truth, data, iterations=0).bic


def test_an_answer_that_the_sample_lacks_stays_possible():
    x = em.CoinMixture([0.5, 0.5], [[0.15] * 14, [0.85] * 14]).sample(9000).x
    x = np.column_stack([x, np.arange(len(x)) == 5])
    best = em.choose_k(em.CoinMixture, x, [1, 2], starts=2).best
    assert best.model.k == 2 and best.model.weights @ best.model.probs[:, -1] == approx(1 / len(x))


def test_a_survey_too_large_to_screen_whole_gets_its_classes():
    truth = em.LatentClasses([0.6, 0.4], list(np.random.default_rng(0).dirichlet([1] * 5, (7, 2))))
    choice = em.choose_k(em.LatentClasses, data := truth.sample(5000), [1, 2, 3], starts=2)
    assert choice.best.model.k == 2 and choice.best.bic <= em.fit(truth, data, iterations=0).bic
    assert [fit.verdict.kind for fit in choice.fits.values()][1:] == ["converged", "unfinished"]


def test_a_k_too_small_for_the_known_labels_is_left_out():
    data = em.Data([0, 1, 2, 8, 9, 10], known=[0, -1, -1, 1, -1, -1])
    assert list(em.choose_k(G, data, [1, 2], starts=2).restarts) == [2]


def test_restarts_hasten_a_crawl_and_still_finish_the_best():
    data = G([0.5, 0.5], [0, 2], [1, 1]).sample(20_000)
    found = em.restarts(G, data, starts=2)
    assert "Accelerated took over" in repr(found) and found.best.rule == Plain()
    assert found.best.verdict.kind == "converged" and len(found.optima) == 1
    top = em.fit(found.best.model, data, stop=em.SmallGain(1e-10))
    assert found.best[-1].log_likelihood == approx(top[-1].log_likelihood, abs=1e-4)


@pytest.mark.parametrize(
    "ks, options",
    [
        ([4], {"names": list("abcd")}),
        ([2, 4], {}),
        ([3, 4], {"penalty": em.Smoothing(0.01)}),
        ([3, 4], {"rule": em.Damped(0.1)}),
    ],
)
def test_a_rare_group_is_found_whatever_the_other_ks_the_rule_and_the_penalty(ks, options):
    random = np.random.default_rng(4)
    common = random.normal(size=(30_000, 2)) + random.integers(3, size=(30_000, 1)) * [7, 3]
    x = random.permutation(np.vstack([common, random.normal([7, -2], 0.15, (30, 2))]))
    model = em.choose_k(G, x, ks, starts=6, **options).best.model
    assert model.k == 4 and model.weights.min() * len(x) == approx(30, abs=1)
    assert model.means[model.weights.argmin()] == approx([7, -2], abs=0.1)


def test_the_best_of_accelerated_runs_has_its_leaps_to_replay():
    x = two_groups(3000, 2, np.random.default_rng(0))
    best = em.choose_k(G, x, [2], starts=2, rule=em.Accelerated()).best
    assert best[0].log_likelihood < best[-1].log_likelihood - 1
    assert em.fit(best[0].model, x, rule=em.Accelerated()) == best


def test_choose_k_tells_truly_what_became_of_each_run():
    choice = em.choose_k(G, two_groups(12_000, 2, np.random.default_rng(0)), [1, 2, 3])
    assert not any("crawled" in repr(found) for found in choice.restarts.values())
    assert "the most promising of 20 starts" in choice.restarts[2].summary
    assert choice.fits[3].verdict.message.startswith("choose_k did not take this run to its end")


def test_a_summary_does_not_count_unsettled_runs_as_having_ended_elsewhere():
    x, start = em.datasets.old_faithful()["waiting"], G([0.5, 0.5], [55, 80], [30, 30])
    runs = [em.fit(start, x, iterations=n) for n in (None, 1, 2)]
    assert (
        Restarts(tuple(runs)).summary == "1 of 3 starts reached this fit; 2 more had not settled."
    )


def test_a_search_without_a_fit_counts_all_its_starts():
    choice = em.choose_k(G, [*range(20), 1e6], [2], starts=7)
    with pytest.raises(ValueError, match="No run gave a fit, in 7 starts"):
        _ = choice.best


@pytest.mark.parametrize("family, hold", [(em.HiddenMarkov, "initial"), (em.Gated, ())])
def test_a_rare_group_is_found_behind_a_chain_or_a_gate(family, hold):
    random = np.random.default_rng(4)
    x = random.normal(size=(30_000, 2)) + np.repeat(random.integers(2, size=(6000, 1)), 5, 0) * 7
    x[12_345:12_375] = random.normal([7, 2], 0.15, (30, 2))
    data = em.Data(x, covariates=random.normal(size=len(x))) if family is em.Gated else [x]
    best = em.choose_k(family, data, [2, 3], starts=2, hold=hold).best
    totals = best[-1].responsibilities.sum(axis=0)
    assert best.model.k == 3 and totals.min() == approx(30, abs=1)
    assert best.model.means[totals.argmin()] == approx([7, 2], abs=0.1)


def test_on_a_wide_table_each_k_gets_a_fit_as_good_as_scikit_learns():
    random = np.random.default_rng(0)
    x = random.normal(size=(900, 30)) + np.arange(900)[:, None] % 3 * np.linspace(2, 4, 30)
    choice = em.choose_k(G, x, [1, 2, 3, 4])
    bics = {k: GaussianMixture(k, n_init=3, random_state=0).fit(x).bic(x) for k in (1, 2, 3)}
    assert all(choice.fits[k].bic <= bic + 0.01 for k, bic in bics.items())
    assert choice.best.model.k == min(bics, key=bics.get) and 4 in choice.cut_short


def test_on_a_wide_table_groups_that_differ_only_in_spread_are_found():
    random = np.random.default_rng(0)
    x = random.normal(size=(600, 30)) * np.tile([[1], [3]], (300, 1))
    best = em.choose_k(G, x, [1, 2, 3]).best
    assert best.model.k == 2 and best.model.weights == approx([0.5, 0.5], abs=0.01)


@pytest.mark.parametrize("seed", [3, 5, 14, 25])
def test_planes_that_cross_are_found_though_every_start_trails_for_a_while(seed):
    random = np.random.default_rng(seed)
    k = int(random.integers(2, 5))
    planes, c = random.choice(k, 800), random.normal(size=(800, random.choice([3, 6, 12, 20])))
    y = (c * random.normal(size=(k, c.shape[1]))[planes]).sum(axis=1)
    x = np.column_stack([c, y + 0.03 * random.normal(size=800)])
    centres = [x[planes == j].mean(axis=0) for j in range(k)]
    truth = G(np.bincount(planes) / 800, centres, [np.cov(x[planes == j].T) for j in range(k)])
    best = em.choose_k(G, x, range(1, k + 1)).best
    assert best.model.k == k and best[-1].log_likelihood > truth.log_likelihood(x)


def test_plain_groups_need_only_half_the_starts_and_groups_that_overlap_get_them_all():
    random = np.random.default_rng(0)
    group = np.arange(900) % 3
    x = random.normal(size=(900, 40)) + group[:, None] * np.linspace(5, 9, 40)
    choice = em.choose_k(G, x, [3, 4])
    assert choice.restarts[4].screened == 10 and choice.restarts[3].screened < 20
    found = choice.best[-1].responsibilities.argmax(axis=1)
    assert len(set(zip(group, found, strict=True))) == 3 == choice.best.model.k
    close = random.normal(size=(900, 2)) + group[:, None] * 1.5
    assert [each.screened for each in em.choose_k(G, close, [2, 3]).restarts.values()] == [20, 20]


@pytest.mark.parametrize("seed", range(4))
def test_lines_that_cross_are_found_though_k_means_sees_plain_groups(seed):
    random = np.random.default_rng(seed)
    line, c = random.integers(2, size=600), random.normal(size=(600, 2))
    y = c[:, 0] * (2 * line - 1) + 0.003 * random.normal(size=600)
    sides = 12 * random.integers(2, size=(600, 1)) + random.normal(size=(600, 3))
    found = em.choose_k(G, np.column_stack([c, y, sides]), [1, 2]).best[-1].responsibilities
    assert abs(np.corrcoef(line, found[:, 0])[0, 1]) > 0.95


def test_a_k_that_trails_is_searched_in_full_while_some_start_is_climbing_fast():
    random = np.random.default_rng(0)
    group = np.arange(900) % 3 == 0
    shapes = random.normal(size=(2, 40, 40)) / 40**0.5 + 0.2 * np.eye(40)
    x = np.einsum("nij,nj->ni", shapes[group * 1], random.normal(size=(900, 40)))
    found = em.choose_k(G, x, [1, 2]).best[-1].responsibilities
    assert abs(np.corrcoef(group, found[:, 0])[0, 1]) > 0.99


@pytest.mark.parametrize("seed", range(6))
def test_the_best_begins_at_a_start_though_several_finalists_reach_it(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(500, 2)) + np.arange(500)[:, None] % 3 * [3.5, 1]
    best = em.choose_k(G, x, [3], seed=seed).best
    assert best[0].model.weights == approx([1 / 3] * 3) and em.fit(best[0].model, x) == best


def test_starts_of_a_one_way_chain_that_differ_in_order_are_no_repeats():
    class OneWay(em.HiddenMarkov):
        @classmethod
        def guess(cls, data, k, seed, method):
            means = np.random.default_rng(seed).permutation([0, 10, 20])
            moves = [[0.8, 0.2, 0], [0, 0.8, 0.2], [0, 0, 1]]
            return em.HiddenMarkov([1, 0, 0], moves, means=means, covariances=[1, 1, 1])

    noise = np.random.default_rng(0).normal(size=(10, 12))
    for means in [0, 10, 20], [20, 0, 10], [10, 20, 0]:
        x = (np.repeat(means, 4) + noise)[:, :, None]
        best = em.choose_k(OneWay, x, [3], hold="zeros").best
        assert best.model.means == approx(means, abs=0.5)
