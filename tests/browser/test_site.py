"""A small site, from file:// and from a server under a sub-path."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import nbformat
import pytest
from playwright.sync_api import expect

from em_tutor.cli import main, site
from tests.browser.accessibility import violations
from tests.browser.lab import at, button

LESSON, OTHERS = "01_three_coins", "02_watching_em_climb"  # the first links to the second
CELLS = [
    "import em_tutor as em\nstart = em.ThreeCoins(0.5, 0.6, 0.3)\nfive = em.fit(start, [1, 0, 1])",
    "em.replay(five, view='bound')",
    "chain = em.HiddenMarkov.guess([0, 1], 2)\n"
    "em.replay(em.fit(chain, [0, 1], iterations=1), view='trellis')",
    "em.compare({'</script>$x$': five, 'other': five})",
    "em.hunt(em.GaussianMixture([1], [0], [1]), [1.0, 2.0, 4.0])",
    "from em_tutor.export.site import frames\nframes.MOST_FRAMES = 20\n"
    "em.replay(em.fit(start, em.Data([0, 1, 2, 3, 3], tosses=3), iterations=30))",
]
PHONE = {"width": 390, "height": 800}
pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning:myst_parser")


@pytest.fixture(scope="module")
def built(browser, tmp_path_factory):
    home = tmp_path_factory.mktemp("site")
    cells = [nbformat.v4.new_markdown_cell("# Others"), *map(nbformat.v4.new_code_cell, CELLS)]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), other := home / f"{OTHERS}.ipynb")
    lessons = [path for path in site.originals() if path.stem in ("00_start_here", LESSON)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(site, "originals", lambda: [*lessons, other])
        assert main(["site", "--folder", str(home / "course")]) == 0
    return home / "course"


@pytest.fixture(scope="module")
def served(built):
    handler = partial(SimpleHTTPRequestHandler, directory=built.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/course"
        server.shutdown()


@pytest.fixture
def visit(browser, built):
    """Opens a page. Nothing may then fail, or be asked for outside the site."""
    contexts, faults = [], []

    def open_page(name, root=None, **options):
        root = root or built.as_uri()
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.fetched = []

        def vet(route):
            if route.request.url.startswith(f"{root}/"):
                page.fetched.append(route.request.url.removeprefix(f"{root}/").split("?")[0])
                return route.continue_()
            faults.append(route.request.url)
            return route.abort()

        page.route("**/*", vet)
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(f"{root}/{name}.html")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.mark.parametrize("where", ["file", "server"])
def test_each_player_steps_by_itself(visit, served, built, where):
    page = visit(OTHERS, served if where == "server" else None)
    bound, trellis, comparison, hunt, long = widgets = page.locator(".em-widget").all()
    for widget in widgets:
        widget.scroll_into_view_if_needed()
        at(widget, 0)
    assert sum((built / name).stat().st_size for name in page.fetched) < 1e6
    assert sum(name.startswith("frames/") for name in page.fetched) == len(widgets)
    for widget in bound, trellis, comparison, long:
        at(widget, 0)
        button(widget, "Next").click()
        at(widget, 1)
        assert widget.locator("img").evaluate("image => image.naturalWidth") > 1000
    page.keyboard.press("End")
    expect(long.locator(".em-badge")).to_have_text("M-step 30")
    expect(long).to_contain_text("of its 61 half-steps")
    at(bound, 1)
    expect(comparison).to_contain_text("</script>$x$")
    expect(trellis).to_contain_text("A click on the picture needs Python")
    hunt.get_by_role("link", name="Get the live lessons").click()
    expect(page.locator("#live")).to_contain_text("pip install")


def test_a_replay_shows_the_arithmetic_that_is_chosen(visit):
    replay = visit(LESSON).locator(".em-widget").first
    button(replay, "Next").click()
    expect(replay.locator(".em-side")).to_contain_text("4/11")
    button(replay, "Next").click()
    replay.get_by_label("Arithmetic of").select_option(index=2)
    expect(replay.locator(".em-side")).not_to_contain_text("11/25")
    at(replay, 2)


def test_a_quiz_names_a_slip_and_keeps_the_score(visit):
    quiz = visit(LESSON, viewport=PHONE).locator(".em-widget").last
    button(quiz, "0.6667").click()  # 0.8 / (0.8 + 0.4), with no prior
    expect(quiz.locator(".em-feedback")).to_contain_text("That is what you would get if you")
    expect(button(quiz, "Continue")).to_be_hidden()
    (right := button(quiz, "0.4000")).hover()
    place = right.bounding_box()["y"]
    right.click()
    expect(quiz.locator(".em-side")).to_contain_text("0.2 / 0.5")
    quiz.evaluate("() => new Promise(go => requestAnimationFrame(() => setTimeout(go)))")
    assert right.bounding_box()["y"] == pytest.approx(place, abs=1)  # under shorter arithmetic
    button(quiz, "Continue").click()
    for _ in "formula", "numbers":
        button(quiz, "Hint").click()
    button(quiz, "Show the answer").click()
    expect(quiz.locator(".em-feedback")).to_contain_text("0.1")
    # γ is 0.4 or 0.1, so π = 1.4/5, p = 1.2/1.4 and q = 1.8/3.6; ℓ = 3 ln 0.6 + 2 ln 0.4.
    for answer in "Rise", "0.28", "0.857", "0.50", "−3.3":
        button(quiz, "Continue").click()
        quiz.locator(".em-choices button", has_text=answer).click()
        expect(quiz.locator(".em-feedback")).to_contain_text("Right.")
    button(quiz, "Continue").click()
    expect(quiz).to_contain_text("You answered 5 of 7 questions unaided")
    expect(quiz.locator(".em-feedback li")).to_have_text(["the E-step"])
    button(quiz, "Start again").click()
    expect(quiz.locator(".em-prompt")).to_contain_text("1 of 7.")
    at(quiz, 0)


@pytest.mark.parametrize(("name", "scheme"), [(LESSON, "dark"), (OTHERS, "light")])
def test_it_fits_a_phone_and_is_accessible(visit, name, scheme):
    page = visit(name, viewport=PHONE, color_scheme=scheme)
    at(page.locator(".em-widget").last, 0)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    recoloured = page.locator(".em-picture").first.evaluate("e => getComputedStyle(e).filter")
    assert (recoloured != "none") == (scheme == "dark")
    assert violations(page, "html") == []


def test_search_leads_to_a_lesson_with_folded_answers_and_formulas(visit):
    page = visit("index")
    page.get_by_placeholder("Search").fill("odds")
    page.keyboard.press("Enter")
    page.locator("#search-results").get_by_role("link", name="Three coins").click()
    expect(page.get_by_text("50 rounds use B")).to_be_hidden()
    page.get_by_text("Check your working").first.click()
    expect(page.get_by_text("50 rounds use B")).to_be_visible()
    expect(page.locator("mfrac").first).to_be_visible()
    assert not {"$", "▸"} & set(page.locator("article").inner_text())
    assert page.evaluate("document.fonts.load('1em \"Site Math\"').then(found => found.length)")
    page.locator("a.next-page").click()
    expect(page.locator("h1")).to_contain_text("Others")


def test_the_switch_leads_to_a_chinese_page_that_works_and_back(visit):
    page = visit(LESSON, viewport=PHONE)
    choices = page.locator(".em-choices button")
    expect(choices).to_have_count(5)
    in_english = choices.all_inner_texts()
    page.get_by_role("link", name="中文").click()
    replay, quiz = page.locator(".em-widget").first, page.locator(".em-widget").last
    button(replay, "下一步").click()
    expect(replay.locator(".em-side")).to_contain_text("观测 1")
    expect(choices).to_have_text(in_english)
    button(quiz, "0.4000").click()
    expect(quiz.locator(".em-feedback")).to_contain_text("答对了")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.locator(".em-aside a").first.click()
    expect(page.locator("#live")).to_contain_text("em-tutor --language zh")
    page.get_by_role("link", name="English").click()
    expect(page.locator("h1")).to_contain_text("step by step")


def test_search_finds_chinese_words_inside_a_sentence(visit):
    page = visit("zh/search")
    found = page.locator("#search-results li").filter(has_text="三枚硬币")
    for words, pages in ("屏风", 1), ("贝叶斯公式", 1), ("Ｅ步，响应度", 1), ("风屏", 0):
        page.goto(f"{page.url.split('?')[0]}?q={words}")
        expect(page.locator(".search-summary")).not_to_be_empty()
        assert found.count() == pages, words
