import matplotlib
import numpy as np
from pytest import approx

import em_tutor as em
from tests.examples import RUNS, STICKY, five, guessed, resampled, threes


def texts(ax):
    return [text.get_text() for text in ax.texts]


def test_the_bars_are_the_responsibilities(ax):
    em.plots.responsibilities(ax, five(), 0)
    heights = [path.vertices[:, 1].max() for path in ax.collections[0].get_paths()]
    assert heights == approx([2 / 3, 4 / 11, 2 / 3, 2 / 3, 4 / 11])
    assert ax.collections[0].get_hatch() != ax.collections[1].get_hatch()


def test_the_marker_sits_on_the_curve(ax):
    em.plots.likelihood(ax, threes(), 1)
    assert ax.lines[-1].get_ydata() == approx([-6.886111])
    assert texts(ax) == ["ℓ = −6.8861"]


def test_paths_and_story_carry_the_parameters(ax):
    assert texts(em.plots.parameters(ax, five(), 1)) == ["π = 0.5455", "p = 0.7333", "q = 0.44"]
    ax.clear()
    assert {"A", "B", "C", "x", "π = 0.5", "q = 0.3"} <= set(texts(em.plots.story(ax, five())))


def test_expected_counts_add_up_to_the_families(ax):
    em.plots.model(ax, RUNS["saxony"]())
    assert ax.lines[0].get_ydata().sum() == approx(6115)


def test_the_fitted_density_has_area_one(ax):
    em.plots.model(ax, RUNS["two groups"]())
    x, y = ax.lines[0].get_data()
    assert np.diff(x) @ (y[1:] + y[:-1]) / 2 == approx(1, abs=2e-3)


def test_an_ellipse_is_two_sigmas_out_in_the_chosen_columns(ax):
    trace = RUNS["penguins"]()
    em.plots.model(ax, trace, columns=["body_mass_g", "bill_depth_mm"])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("body_mass_g", "bill_depth_mm")
    offsets = ax.lines[1].get_xydata() - trace.model.means[0, [3, 1]]
    precision = np.linalg.inv(trace.model.covariances[0][np.ix_([3, 1], [3, 1])])
    assert np.einsum("ni,ij,nj->n", offsets, precision, offsets) == approx(4)


def test_a_sample_says_that_it_is_one(ax):
    assert any(
        "2,000 of 20,000" in text for text in texts(em.plots.model(ax, RUNS["eight bells"]()))
    )


def test_dollars_in_a_name_are_not_a_formula_and_no_global_setting_changes(ax):
    before = dict(matplotlib.rcParams)
    table = em.datasets.old_faithful().set_axis([r"$\oops$", "$_$"], axis=1)
    em.plots.model(ax, guessed(em.GaussianMixture, table)).figure.canvas.draw()
    assert ax.get_xlabel() == r"$\oops$"
    assert dict(matplotlib.rcParams) == before


def test_the_bic_curve_marks_its_lowest_point(ax):
    em.plots.bic(ax, em.choose_k(em.GaussianMixture, em.datasets.old_faithful(), [1, 2], starts=2))
    assert ax.lines[-1].get_xydata()[0] == approx([1, 2322.191743])


def test_first_leaps_do_not_flatten_a_long_crawl(ax):
    table = em.datasets.saxony_families()
    families = em.Data(table["boys"], tosses=12, frequencies=table["families"])
    trace = em.fit(em.CoinMixture([0.5, 0.5], [0.6, 0.4]), families)
    em.plots.likelihood(ax, trace, len(trace) - 1)
    (low, high), scores = ax.get_ylim(), trace.log_likelihoods
    assert low < scores[10] and (scores[-1] - scores[10]) / (high - low) > 0.25


def test_small_means_are_not_drawn_on_the_scale_of_probabilities(ax):
    chain = em.HiddenMarkov(*STICKY, means=[1e-6, 4e-6], covariances=[1e-12] * 2)
    assert em.plots.parameters(ax, resampled(chain, 1, lengths=[50])).get_ylim()[1] < 1e-5


def test_rounds_of_uneven_length_are_said_to_be_sorted_by_their_share_of_heads(ax):
    em.plots.responsibilities(ax, RUNS["uneven tosses"]())
    assert ax.get_xlabel() == "rows, sorted by heads / tosses"
