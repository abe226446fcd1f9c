import base64
import gc
import weakref

import ipywidgets
import pytest

import em_tutor as em
from em_tutor.engine import progress
from em_tutor.export import pages
from tests.examples import RUNS, five, threes
from tests.widgets.seen import text_of, words


def test_the_captions_follow_the_position():
    widget = em.replay(five())
    assert "starts from the guess π = 0.5" in words(widget)
    widget.position = 1
    assert "E-step 1" in words(widget) and "γ₁ = 0.3 / 0.45 = 2/3" in words(widget)
    widget.position = 2
    assert "q moves from 0.3 to 0.44, and ℓ rises by 0.226" in words(widget)
    widget.position = 99
    assert widget.position == 4
    assert "fixed point" in words(widget) and "ridge:" in words(widget)


def test_picking_changes_the_arithmetic_and_keeps_the_position():
    widget = em.replay(five())
    widget.position = 2
    widget.picker.label = "observation 2: tails"
    assert "γ₂ = 0.2 / 0.55 = 4/11" in words(widget)
    widget.picker.label = "q, the chance of heads with coin C"
    assert "new q = 1 / (25/11) = 11/25" in words(widget)
    assert widget.position == 2


def test_any_row_of_a_long_table_can_be_picked_and_any_two_columns_shown():
    widget = em.replay(RUNS["penguins"]())
    widget.picker.label = "any observation, by number"
    widget.number.value = 342
    assert "Observation 342: x = (50.2, 18.7, 198, 3775)" in words(widget)
    before = widget.player.film["first"]["picture"]
    widget.axes[1].label = "body_mass_g"
    assert widget.player.film["first"]["picture"] != before


def test_position_can_be_linked():
    widget, slider = em.replay(threes()), ipywidgets.IntSlider()
    ipywidgets.link((slider, "value"), (widget, "position"))
    slider.value = 5
    assert "E-step 3" in words(widget)


def outputs_of(widget, monkeypatch):
    shown = []
    monkeypatch.setattr("em_tutor.widgets.screen.display", lambda data, **_: shown.append(data))
    widget._ipython_display_()
    return shown


def test_the_stored_picture_is_the_opening_frame_in_an_output_of_its_own(monkeypatch):
    view, line, picture = outputs_of(widget := em.replay(five()), monkeypatch)
    assert [output["model_id"] for output in view.values()] == [widget.model_id]
    assert "Run All Cells" in line["text/html"]
    assert base64.b64decode(picture["image/png"]) == widget.film.frame(0).png


@pytest.mark.parametrize(
    "make, seen",
    [
        (em.replay, "q moves from 0.3 to 0.44"),
        (em.replay, "End: ridge, at π = 0.55, p = 0.73, q = 0.44 and ℓ = −3.37."),
        (lambda run: em.replay(run, view="bound"), "with equal shares, it is 0.254 below"),
        (lambda run: em.sandbox(run[0].model, run.data), "ℓ rises by 0.226"),
        (lambda run: em.landscape(run[0].model, run.data), "a ridge, ℓ = −3.365"),
        (lambda run: em.hunt(run[0].model, run.data), "ℓ = −3.59"),
        (lambda run: em.compare({"a": run}), "−3.3651"),
        (em.quiz, "θ¹ = (6/11, 11/15, 11/25)"),
    ],
)
def test_the_text_that_nbval_compares_has_what_the_widget_says(make, seen, monkeypatch):
    assert seen in outputs_of(make(five()), monkeypatch)[1]["text/plain"]


@pytest.mark.parametrize("kind", ["replay", "bound", "sandbox", "hunt", "quiz", "explore"])
def test_closing_leaves_no_part_open_and_lets_the_data_go(kind):
    def census():
        gc.collect()
        return sum(isinstance(o, ipywidgets.Widget) and bool(o.comm) for o in gc.get_objects())

    before, run = census(), em.fit(em.ThreeCoins(0.5, 0.6, 0.3), em.Data([0, 1, 2, 3], 3))
    widget = {
        "replay": lambda run: em.replay(run),
        "bound": lambda run: em.replay(run, view="bound"),
        "sandbox": lambda run: em.sandbox(run[0].model, run.data),
        "hunt": lambda run: em.hunt(run[0].model, run.data),
        "quiz": lambda run: em.quiz(run),
        "explore": lambda run: em.explore(em.datasets.old_faithful()),
    }[kind](run)
    widget.poster()
    data = weakref.ref(run.data)
    widget.close()
    del widget, run
    assert census() == before and data() is None


def test_the_picture_that_is_saved_is_the_one_on_show(monkeypatch):
    widget, sent = em.replay(threes()), []
    monkeypatch.setattr(widget.player, "offer", lambda name, content: sent.append(content))
    widget.position, widget.saver.label = 1, "picture"
    assert sent == [pages.still(widget.film, 1)] != [pages.still(widget.film, widget.film.last)]


def test_a_slow_save_shows_its_progress(monkeypatch):
    monkeypatch.setattr(progress, "REFRESH", 0)
    widget, shown = em.replay(five()), []
    widget.wiring.message.observe(lambda change: shown.append(text_of(change.new)), "value")
    widget.saver.label = "web page"
    assert "frame 3 of 5" in " ".join(shown) and shown[-1] == ""


def test_any_failure_of_a_control_is_a_message(monkeypatch):
    widget = em.replay(five())
    monkeypatch.setattr("em_tutor.widgets.replay.exported", lambda *_: {}["key"])
    widget.saver.label = "picture"
    assert "Not done. It stopped with an unexpected KeyError" in words(widget)


def test_a_stale_request_is_dropped_and_a_failure_is_reported(monkeypatch):
    player, sent = em.replay(five()).player, []
    monkeypatch.setattr(player, "send", lambda message, buffers=(): sent.append(message))
    player._handle_custom_msg({"film": -1, "want": 1}, [])
    player._handle_custom_msg({"film": 0, "want": 40}, [])
    assert [message["error"][:28] for message in sent] == ["This step could not be drawn"]
