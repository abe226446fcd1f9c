"""At a projector: every half-step's result is in view, and the clicker keeps working."""

from playwright.sync_api import expect

import em_tutor as em
from tests.browser.lab import at, button, command
from tests.examples import RUNS

OUT_OF_VIEW = """() => {
    const side = document.querySelector(".em-side");
    const lines = [...side.querySelectorAll(":scope > :first-child .em-result .em-line")];
    const seen = (line) => {
        const box = line.getBoundingClientRect(), frame = side.getBoundingClientRect();
        const inside = box.top >= frame.top - 1 && box.bottom <= frame.bottom + 1;
        const front = document.elementFromPoint(box.left + 9, box.bottom - 3);
        return inside && box.bottom <= innerHeight && line.contains(front);
    };
    return lines.length ? lines.filter((line) => !seen(line)).map((line) => line.innerText) : null;
}"""
SIZE = "parseFloat(getComputedStyle(document.querySelector('.em-side')).fontSize)"
SET_UP = "import sys; sys.path.append({!r}); import em_tutor as em; from tests.examples import RUNS"
KINDS = [  # each model, each variant, and the longest workings
    "five tosses", "hard", "collapse", "penguins", "eight bells", "digits", "gated coins",
    "gated bells", "markov blocks", "hidden symbols", "hidden bells", "seven topics", "l2",
    "smoothed and damped bells", "online bells", "online topics", "variational",
]  # fmt: skip


def present(page):
    button(page, "Present").click()
    page.wait_for_function("document.fullscreenElement")


def assert_results_in_view(page, name, last):
    for position in range(min(last, 4) + 1):
        at(page, position)
        assert page.evaluate(OUT_OF_VIEW) == [], (name, position)
        if position % 2:
            expect(page.locator(".em-result").first).to_contain_text("γ")
        page.keyboard.press("PageDown")
    page.keyboard.press("Home")
    at(page, 0)


def test_every_model_shows_each_result_in_the_notebook_and_in_full_screen(lab, pytestconfig):
    cell = f"{SET_UP.format(str(pytestconfig.rootpath))}\nnames = iter({KINDS})"
    with lab.notebook(cell, "em.replay(RUNS[next(names)]())") as page:
        for number, name in enumerate(KINDS):
            if number:
                page.locator(".em-player").evaluate("player => player.remove()")
                page.evaluate("jupyterapp.shell.currentWidget.content.activeCellIndex = 1")
                command(page, "notebook:run-cell")
            last = em.replay(RUNS[name]()).film.last
            at(page, 0)
            page.locator(".em-frame").evaluate("frame => frame.scrollIntoView({block: 'center'})")
            page.locator(".em-picture").click()
            assert_results_in_view(page, name, last)
            present(page)
            assert_results_in_view(page, name, last)
            assert page.evaluate(SIZE) >= 14
            page.evaluate("document.exitFullscreen()")


def test_the_keys_outlive_any_click_and_edit_nothing(lab, pytestconfig):
    with lab.notebook(
        SET_UP.format(str(pytestconfig.rootpath)), "em.replay(RUNS['three tosses']())"
    ) as page:
        cells = page.locator(".jp-Cell").count()
        at(page, 0)
        present(page)
        clicks = [page.locator(f".em-{part}").click for part in ("picture", "side", "caption")]
        clicks += [lambda: page.mouse.click(5, 715), page.locator(".em-side").focus]
        clicks += [lambda: page.keyboard.press("Tab")] * 3 + [lambda: page.keyboard.press("b")]
        for number, click in enumerate(clicks):
            click()
            for step in 1, 2:
                page.keyboard.press("PageDown")
                at(page, 2 * number + step)
        assert page.locator(".jp-Cell").count() == cells
