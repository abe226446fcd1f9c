"""Exported pages, with the network off."""

import pytest
from playwright.sync_api import expect

import em_tutor as em
from tests.browser.accessibility import violations
from tests.browser.lab import at, button
from tests.examples import five, guessed, saxony

HOSTILE = "</script><img src=x onerror=\"document.title='ran'\">"


@pytest.fixture
def exported(browser, tmp_path):
    contexts = []

    def open_page(trace, **options):
        em.export(trace, path := tmp_path / "run.html")
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.goto(path.as_uri())
        at(page, 0)
        return page

    yield open_page
    for context in contexts:
        context.close()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_phone_plays_it_with_captions_and_arithmetic(exported, scheme):
    page = exported(five(), viewport={"width": 360, "height": 640}, color_scheme=scheme)
    button(page, "Next").click()
    expect(page.locator(".em-side")).to_contain_text("γ₂ = 0.2 / 0.55 = 4/11")
    page.keyboard.press("End")
    expect(page.locator(".em-verdict")).to_contain_text("ridge")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("img").evaluate("image => image.naturalWidth") > 700
    assert violations(page, "html") == []


def test_a_clicker_drives_it_in_full_screen(exported):
    page = exported(five())
    small = page.locator(".em-caption").evaluate("e => parseFloat(getComputedStyle(e).fontSize)")
    button(page, "Present").click()
    page.wait_for_function("document.fullscreenElement")
    for key, position in ("PageDown", 1), ("PageDown", 2), ("PageUp", 1):
        page.keyboard.press(key)
        at(page, position)
    large = page.locator(".em-caption").evaluate("e => parseFloat(getComputedStyle(e).fontSize)")
    assert large > 1.25 * small


def test_a_long_run_is_thinned_and_says_so(exported):
    page = exported(saxony(iterations=3000))
    expect(page.locator("main")).to_contain_text("of its 6,001 half-steps")
    page.keyboard.press("End")
    expect(page.locator(".em-badge")).to_have_text("M-step 3,000")


def test_a_columns_name_stays_text(exported):
    table = em.datasets.old_faithful().set_axis([HOSTILE, "时间 $x"], axis=1)
    page = exported(guessed(em.GaussianMixture, table, iterations=1))
    page.keyboard.press("End")
    expect(page.locator(".em-side")).to_contain_text(HOSTILE)
    assert page.locator("img").count() == 1 and page.title() != "ran"


@pytest.mark.parametrize("size", [(390, 844), (844, 390)], ids=["upright", "sideways"])
def test_full_screen_on_a_phone_makes_nothing_smaller(exported, size):
    page = exported(five(), viewport={"width": size[0], "height": size[1]})
    script = """() => [".em-caption", ".em-side", "button"]
        .map((part) => parseFloat(getComputedStyle(document.querySelector(part)).fontSize))
        .concat(document.querySelector("img").width)"""
    before = page.evaluate(script)
    button(page, "Present").click()
    page.wait_for_function("document.fullscreenElement")
    assert all(now >= then for now, then in zip(page.evaluate(script), before, strict=True))
