"""Under a catalogue that turns every extracted message Cyrillic, no English may be left to see."""

import ast
import gettext
import html
import inspect
import io
import re
import string
import warnings
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import ipywidgets
import numpy as np
import pytest
from babel.messages.catalog import Catalog
from matplotlib.text import Text

import em_tutor as em
from em_tutor import cli, language
from em_tutor.explaining.bound import shows_bound
from em_tutor.explaining.timeline import Moment
from tests.core.general import ANIMALS, GENERAL_RUNS, BoundedLinkage, linkage
from tests.examples import GROUPS, RUNS, THREES, five, gaussians, threes
from tests.models.test_refusals import REFUSALS
from translations.messages import compiled, in_the_source

ROOT = Path(__file__).parents[2]
CYRILLIC = str.maketrans(string.ascii_letters, "абвгдежзийклмнопрстуфхцчшщ" * 2)
FORMULAS = {"exp", "det", "ELBO", "BIC", "nan", "inf", "array"}


def disguised(message):
    return re.sub(
        r"\{[^{}]*\}|%\(\w+\)s|([A-Za-z]+)",
        lambda m: m[0].translate(CYRILLIC) if m[1] else m[0],
        message,
    )


@pytest.fixture(scope="module")
def translations():
    catalogue = Catalog("en")
    for message, sense in ((each.id, each.context) for each in in_the_source() if each.id):
        plural = isinstance(message, tuple)
        forms = tuple(map(disguised, message)) if plural else disguised(message)
        catalogue.add(message, forms, context=sense)
    return gettext.GNUTranslations(io.BytesIO(compiled(catalogue)))


@pytest.fixture(autouse=True)
def pseudo_locale(translations, monkeypatch):
    monkeypatch.setattr(language, "catalogue", translations)


def test_babel_finds_every_template(translations):
    """It misses some calls that are nested in another, or in an f-string."""
    missed = []
    for path in (ROOT / "em_tutor").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            match node:
                case ast.Call(ast.Name("tr" | "refusal" | "N_"), [ast.Constant(text), *_]):
                    missed += [(path.name, text)] * (translations.gettext(text) != disguised(text))
    assert missed == []


def english(texts, *allowed):
    """The words that are neither a public name nor in the user's own code or data."""
    own = set(re.findall(r"[A-Za-z_]+", " ".join(map(str, (*allowed, *dir(em), *FORMULAS)))))
    return set(re.findall(r"[A-Za-z][A-Za-z_]{2,}", " ".join(map(visible, texts)))) - own


def visible(markup):
    markup = re.sub(r"(?s)<(style|script|code)\b.*?</\1>", "", str(markup))
    spoken = re.findall(r'(?:aria-label|title|alt)="([^"]*)"', markup)
    return html.unescape(" ".join([re.sub(r"<[a-z/!][^>]*>", " ", markup), *spoken]))


def in_film(film, positions=(0, 1, 2)):
    board = film.board()
    for moment in (Moment(min(position, film.last)) for position in positions):
        list(board.draw(moment))
        yield from (film.html(moment), film.alt(moment))
    yield from (text.get_text() for text in board.figure.findobj(Text))


def in_widget(widget):
    yield from (
        getattr(widget, name, "") or "" for name in ("description", "tooltip", "placeholder")
    )
    yield from (
        re.sub(r"\S*$", "", label) if len(label) in (48, 64) else label
        for label in getattr(widget, "_options_labels", ())
    )
    if isinstance(widget, ipywidgets.HTML):
        yield widget.value
    if hasattr(widget, "showing"):
        yield from (widget.template, *in_film(widget.showing[1]))
    for child in getattr(widget, "children", ()):
        yield from in_widget(child)


def names_in(trace):
    data = trace.data
    return (
        *trace.model.parameters,
        *trace.model.arrays,
        data.names,
        data.covariate_names,
        type(trace.model).__name__,
    )


SOME = "five tosses", "hard", "pinned", "empty", "three items", "collapse", "faithful"
SOME += "gated bells", "markov blocks", "hidden symbols", "l2", "online coins", "variational"


@pytest.mark.parametrize("name", [*SOME, "topics", "smoothed and damped bells", "linkage", "gaps"])
def test_a_run_its_arithmetic_and_its_pictures(name):
    trace = (RUNS | GENERAL_RUNS)[name]()
    widget = em.replay(trace)
    texts = [trace.verdict, trace._repr_html_(), trace[0]._repr_html_(), em.explain(trace, 0)]
    texts += [trace.model._repr_html_() if hasattr(trace.model, "k") else "", *in_widget(widget)]
    if shows_bound(trace) and name in ("hard", "linkage"):
        texts += in_widget(em.replay(trace, view="bound"))
    code = "hidden", "kept", "products", "len", "trace", "to_frame"
    cut_short = re.findall(r"(\w+)…|…(\w+)", " ".join(map(str, texts)))
    assert english(texts, *names_in(trace), *code, cut_short) == set()


WIDGETS = {
    "sandbox": lambda: em.sandbox(gaussians([2, 9], 4), GROUPS),
    "hunt": lambda: em.hunt(five()[0].model, THREES),
    "landscape": lambda: em.landscape(five()[0].model, THREES),
    "landscape of one": lambda: em.landscape(BoundedLinkage(0.5), ANIMALS),
    "compare": lambda: em.compare({"1": threes(), "2": linkage()}),
    "explore": lambda: em.explore(em.datasets.old_faithful()[:60].set_axis(["α", "β"], axis=1)),
}


@pytest.mark.parametrize("name", WIDGETS)
def test_a_widget(name):
    widget = WIDGETS[name]()
    if name == "explore":
        widget.fit.click()
    bundled = [name.split("_") for name in dir(em.datasets)]
    assert english(in_widget(widget), "theta", "hidden", bundled) == set()


@pytest.mark.parametrize(
    "make", [five, linkage, lambda: em.fit(gaussians([2, 9], 4), [1, 4, 9], iterations=1)]
)
def test_a_quiz_from_first_to_last(make):
    quiz = em.quiz(make(), 1)
    session, texts = quiz.session, list(in_widget(quiz))
    while not session.finished:
        question = session.question
        texts.append(question.prompt)
        for typed in "?", *(f"{value:.6f}" for _, value in question.slips[:2]), "987", "rise":
            texts += session.answer(typed)[1:]
        texts += [text for _ in range(3) for text in session.hint()[1:]]
        session.advance()
    texts += [
        session.score,
        *(f"{w.title} {w.note} {list(map(str, w.lines))}" for w in session.review()),
    ]
    assert english(texts, "theta", "hidden", "kept", "rise") == set()


def test_a_trellis_and_its_quiz():
    model = em.HiddenMarkov([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], probs=[0.2, 0.9])
    trace = em.fit(model, [1, 0, 1], iterations=1)
    film = (widget := em.replay(trace, view="trellis")).film
    texts = [*in_widget(widget), *(film.html(Moment(p)) for p in range(film.last + 1))]
    for question in em.quiz(trace).session.questions:
        texts += [question.prompt, *question.hints]
    cut_short = re.findall(r"(\w+)…|…(\w+)", " ".join(map(str, texts)))
    assert english(texts, "max", cut_short) == set()


def test_many_fits_worksheets_the_checker_and_an_exported_page(tmp_path):
    x = np.random.default_rng(3).normal(170, 10, (20, 3)).round(1)
    texts = [em.choose_k(em.GaussianMixture, x, [1, 3], starts=6), em.Data([1], 3, 2)]
    texts += [em.restarts(em.CoinMixture, THREES, starts=2)]
    texts += [em.cross_validate(five()[0].model, THREES, [None], folds=2)]
    texts += [em.lower_bound(five()[0].model, [1, 0], [0.5, 0.5])]
    texts += [
        page
        for kind in ("coins", "gaussians")
        for page in (em.worksheet(kind).html, em.worksheet(kind).key)
    ]
    report = em.check(em.ThreeCoins, e_step=lambda x, pi, p, q: pi * x, m_step=lambda x, gamma: 1)
    em.export(five(), tmp_path / "run.html")
    texts += [report, report._repr_html_(), (tmp_path / "run.html").read_text("utf-8")]
    assert english(texts, "e_step", "m_step", "gamma", "coins", "gaussians") == set()


def test_the_shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("1.csv").write_text(
        "Ω\n\nα,β,γ\n" + "".join(f"{i},{i * i % 17},{i % 7 or ''}\n" for i in range(1, 30)), "utf-8"
    )
    with redirect_stdout(out := io.StringIO()), redirect_stderr(out):
        for command in (
            "fit 1.csv",
            "fit 1.csv --drop-missing -k 1",
            "fit 1.csv --keep-missing -k 1",
            "fit 1.csv --columns δ",
            "worksheet --count 1",
        ):
            cli.main(command.split())
    assert english([re.sub(r"em-\S+", "", out.getvalue())]) == set()


def test_every_refusal():
    source = ast.unparse(ast.parse((ROOT / "tests/models/test_refusals.py").read_text("utf-8")))
    code = re.sub(r", '[^']*'\)|, \"[^\"]*\"\)", ")", source)  # without the messages expected
    public = (
        getattr(em, name) for name in dir(em) if name not in ("datasets", "plots", "FitWarning")
    )
    arguments = [list(inspect.signature(each).parameters) for each in public]
    for attempt, _ in REFUSALS:
        with pytest.raises(ValueError) as error, warnings.catch_warnings(action="ignore"):
            attempt()
        quoted = re.findall(r"'\w+'", str(error.value))
        assert english([error.value], code, quoted, arguments, "range dict str") == set()


def test_the_scripts_have_no_english_of_their_own():
    for path in (ROOT / "em_tutor").rglob("*.js"):
        code = re.sub(r"(?m)^\s*//.*|  ?// .*", "", path.read_text("utf-8"))
        assert not re.findall(r"[\"'`][A-Z][a-z]+ [a-z][^\n]*", code), path
