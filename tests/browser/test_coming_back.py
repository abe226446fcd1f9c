"""A lesson in each state that a learner leaves it in shows a picture or a widget that works."""

import shutil
import uuid

import nbformat
import pytest
from nbconvert import HTMLExporter
from playwright.sync_api import expect

from tests.browser.lab import KERNEL, at, button, command, wait_until_idle

LESSON, WIDGETS = "01_three_coins.ipynb", 3


@pytest.fixture
def lesson(lab):
    return shutil.copy(lab.folder / LESSON, lab.folder / f"{uuid.uuid4().hex[:8]}.ipynb").name


def assert_shows(page, pictures, widgets):
    """Of those that can be seen; and no output has a word of an error."""
    outputs = page.locator(".jp-OutputArea")
    expect(outputs.locator(".em-frame[data-position]:visible")).to_have_count(widgets)
    expect(outputs.locator(".jp-RenderedImage img:visible")).to_have_count(pictures)
    expect(outputs.get_by_text("bring it to life").locator("visible=true")).to_have_count(pictures)
    assert not [text for text in outputs.all_inner_texts() if "rror" in text or "Loading" in text]


def assert_the_quiz_works(page):
    quiz = page.locator(".em-screen").last
    button(quiz, "Hint").click()
    expect(quiz).to_contain_text("Hint 1.")


def assert_it_asks_to_be_run_again(page):
    quiz = page.locator(".em-screen").last
    button(quiz, "Hint").click()
    expect(quiz.get_by_role("alert")).to_contain_text("run this cell again")
    expect(quiz.get_by_role("alert")).to_be_in_viewport()
    expect(quiz.locator("img")).to_be_visible()


@pytest.mark.parametrize("app", ["lab", "notebook"])
def test_from_never_run_to_saved_and_opened_the_next_day(lab, lesson, app):
    with lab.open(lesson, run=False, app=app) as page:
        assert_shows(page, WIDGETS, 0)
        command(page, "notebook:run-all-cells")
        assert_shows(page, 0, WIDGETS)
        command(page, "docmanager:save")
        page.reload()
        wait_until_idle(page)
        assert_shows(page, 0, WIDGETS)
        assert_the_quiz_works(page)
    with lab.open(lesson, run=False, app=app) as page:
        expect(page.get_by_text("model not found")).to_have_count(WIDGETS)  # Jupyter has given up
        assert_shows(page, WIDGETS, 0)
        command(page, "notebook:run-all-cells")
        assert_shows(page, 0, WIDGETS)
        assert_the_quiz_works(page)


def test_a_saved_lesson_reads_on_another_machine_and_as_a_web_page(lab, lesson):
    with lab.open(lesson) as page:
        assert_shows(page, 0, WIDGETS)
        command(page, "docmanager:save")
        trusted = styles_of_the_explanation(page)
    notebook = nbformat.read(lab.folder / lesson, 4)
    assert HTMLExporter().from_notebook_node(notebook)[0].count("data:image/png") >= WIDGETS
    notebook.cells[0].source += " "  # its signature no longer fits, so it is untrusted
    nbformat.write(notebook, lab.folder / lesson)
    with lab.open(lesson, run=False) as page:
        assert_shows(page, WIDGETS, 0)
        assert page.locator(".jp-OutputArea style").count() == 0
        assert styles_of_the_explanation(page) == trusted


def styles_of_the_explanation(page):
    script = """parts => parts.map(part => {
        const { font, borderLeft, borderBottom, opacity } = getComputedStyle(part);
        return [font, borderLeft, borderBottom, opacity, part.offsetWidth, part.offsetHeight];
    })"""
    styles = page.locator(".em-explanation *").evaluate_all(script)
    assert len(styles) > 50
    return styles


@pytest.mark.parametrize("ending", ["restart", "shutdown"])
def test_a_widget_that_has_lost_its_kernel_says_so(lab, lesson, ending):
    with lab.open(lesson) as page:
        assert_shows(page, 0, WIDGETS)
        page.evaluate(f"async () => await {KERNEL}.{ending}()")
        assert_it_asks_to_be_run_again(page)
        if ending == "restart":
            wait_until_idle(page)
            command(page, "notebook:run-all-cells")
            at(page.locator(".em-screen").last, 0)
            assert_the_quiz_works(page)
            expect(page.get_by_text("run this cell again")).to_have_count(0)


def test_a_kernel_that_falls_silent_is_noticed_at_the_next_click(lab):
    cell = "import em_tutor as em; em.quiz(em.fit(em.ThreeCoins(0.5, 0.6, 0.3), [1, 0, 1]))"
    with lab.notebook(cell) as page:
        at(page, 0)
        page.evaluate("() => { WebSocket.prototype.send = () => {} }")
        assert_it_asks_to_be_run_again(page)
