"""Labels stay apart, inside the picture and distinct, whatever the names and the units."""

import io
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib import font_manager
from PIL import Image
from pytest import approx

import em_tutor as em
from em_tutor.explaining.narrator import narrator_for
from em_tutor.player.films import RunFilm
from em_tutor.plots import lettering
from tests.examples import GROUPS
from tests.player.legible import assert_legible
from tests.plots.awkward import AWKWARD, CHINESE, LONG, bells


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_data_are_drawn_legibly(name):
    assert_legible(RunFilm(narrator_for(AWKWARD[name]())), 2)


@pytest.mark.parametrize("k", range(1, 9))
def test_any_number_of_gaussians_in_any_units_is_drawn_legibly(k):
    random = np.random.default_rng(k)
    unit, rows = 10 ** random.uniform(-10, 10), random.integers(4 * k, 41)
    trace = bells(rows, k, unit, random.normal(0, 20) * unit, LONG[: 1 + k % 2], seed=k)
    assert_legible(RunFilm(narrator_for(trace)), 2)


@pytest.mark.parametrize(
    "names",
    [
        LONG,
        CHINESE,
        [f"coefficients{k}[{j}]" for k in "₁₂" for j in (1, 2)],
        [f"p{k}[{name}]" for k in "₁₂" for name in LONG],
        ["satisfaction_score", "satisfaction_score_1", "satisfaction_score_12"],
    ],
)
@pytest.mark.parametrize("room", [70, 100, 200])
def test_shortened_names_fit_and_can_still_be_told_apart(names, room):
    cut = [lettering.shortened(name, room, names) for name in names]
    assert len(set(cut)) == len(names)
    assert max(map(lettering.width, cut)) <= room


@pytest.mark.parametrize("text", ["−0.39", "household expenditure", "γ(1) = 0.25"])
def test_a_width_is_that_which_matplotlib_draws(ax, text):
    drawn = ax.text(0, 0, text, size=lettering.SIZE, family="DejaVu Sans")
    ax.figure.set_dpi(960)
    assert lettering.width(text) == approx(drawn.get_window_extent().width / 10, rel=0.04)


@pytest.mark.parametrize(
    ("values", "digits", "written"),
    [
        ([0, 2.5e6, 5e6], 4, ["0", "2.5e6", "5e6"]),
        ([-305846521222.56], 4, ["−3.058e11"]),
        ([0, 250_000], 4, ["0", "250000"]),
        ([1e8, 1e8 + 2.5], 11, ["100000000", "100000002.5"]),
    ],
)
def test_a_large_number_gets_an_exponent_where_that_is_shorter(values, digits, written):
    assert lettering.numerals(values, digits) == written


def test_every_cjk_font_is_a_fallback_since_yahei_has_no_korean(monkeypatch):
    lettering.families("中")  # which adds ours to the real list
    installed = [SimpleNamespace(name=name) for name in ("Malgun Gothic", "Microsoft YaHei")]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", installed)
    assert lettering.families("키")[2:] == ["Microsoft YaHei", "Malgun Gothic"]
    assert lettering.families("μ₁ = 2") == ["DejaVu Sans"]


def luminance(levels):
    """As WCAG 2 defines it."""
    c = np.asarray(levels) / 255
    return np.where(c <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4) @ [
        0.2126,
        0.7152,
        0.0722,
    ]


@pytest.mark.parametrize(
    "result",
    [
        lambda: em.choose_k(em.GaussianMixture, GROUPS, [1, 2], starts=2),
        lambda: em.cross_validate(em.CoinMixture([1], [0.5]), [0, 1] * 5, [None, em.Smoothing(1)]),
    ],
)
def test_a_chart_reads_on_a_light_page_and_on_a_dark_one(result, monkeypatch):
    shown = []
    monkeypatch.setattr("IPython.display.display", lambda *outputs: shown.extend(outputs))
    result()._ipython_display_()
    picture = np.asarray(Image.open(io.BytesIO(shown[-1].data)).convert("RGBA"))
    assert (picture[..., 3] == 0).mean() > 0.9
    inks = luminance(picture[picture[..., 3] == 255][:, :3]) + 0.05
    for page in luminance([[255] * 3, [17] * 3]) + 0.05:
        contrasts = np.maximum(inks / page, page / inks)
        assert contrasts.min() > 3 and np.median(contrasts) > 4.3
