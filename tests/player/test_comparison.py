"""Runs side by side are on like scales, and give no ending away."""

import pytest

import em_tutor as em
from em_tutor.explaining.timeline import Moment
from em_tutor.player.films import ComparisonFilm
from tests.examples import GROUPS, RUNS, gaussians, saxony, threes
from tests.player.legible import assert_legible, drawn
from tests.plots.awkward import CHINESE, LONG, bells
from tests.widgets.seen import text_of


def hasty_and_patient():
    wide = gaussians([5, 7], 25)
    return {
        "hasty": em.fit(wide, GROUPS, stop=em.SmallGain(0.001)),
        "patient": em.fit(wide, GROUPS),
    }


def test_an_ending_is_told_only_once_the_timeline_reaches_it():
    runs = {"short": threes(iterations=1), "long": threes(), "bad": RUNS["collapse"]()}
    film, last_m_step = ComparisonFilm(runs), 2 * (len(runs["bad"]) - 1)

    def words(position):
        return text_of(film.html(Moment(position)).replace("><", "> <"))

    assert "short 0 −7.5725 still running long 0 −7.5725 still running" in words(1)
    assert "short 1 −6.8861 unfinished long 1 −6.8861 still running" in words(2)
    assert "collapsed" not in words(last_m_step) and "no fit collapsed" in words(last_m_step + 1)
    assert "converged" not in words(film.last - 1) and "converged" in words(film.last)


def test_no_curve_runs_ahead_of_the_timeline():
    curves = drawn(ComparisonFilm(hasty_and_patient()), 6).figure.axes[-1]
    assert max(len(line.get_xdata()) for line in curves.lines) == 4


@pytest.mark.parametrize(
    "runs",
    [
        hasty_and_patient,
        lambda: {"short": threes(iterations=2), "long": threes()},
        lambda: {"start": saxony(iterations=0), "later": saxony(iterations=9)},
    ],
)
def test_panels_of_like_things_have_the_same_axes(runs):
    first, second, _ = drawn(ComparisonFilm(runs()), 0).figure.axes
    assert first.get_ylim() == second.get_ylim()
    assert first.get_yticks().tolist() == second.get_yticks().tolist()
    assert first.get_xticks().tolist() == second.get_xticks().tolist()


def test_a_density_in_other_units_is_not_flattened_by_its_neighbour():
    film = ComparisonFilm({"metres": bells(40), "millimetres": bells(40, unit=1000)})
    metres, millimetres, _ = drawn(film, 0).figure.axes
    assert metres.get_ylim()[1] == pytest.approx(1000 * millimetres.get_ylim()[1])


@pytest.mark.parametrize(
    "runs",
    [
        lambda: {name: bells(40, seed=seed) for seed, name in enumerate(LONG + CHINESE)},
        lambda: {name: RUNS[name]() for name in ["seven topics", "digits", "three items", "hard"]},
    ],
)
def test_the_key_and_the_panels_of_many_runs_are_legible(runs):
    film = ComparisonFilm(runs())
    assert_legible(film, film.last)
