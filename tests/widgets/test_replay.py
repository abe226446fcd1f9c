import base64

import ipywidgets

import em_tutor as em
from tests.examples import RUNS, five, threes
from tests.widgets.seen import words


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
    before = widget.player.film["first"]["png"]
    widget.axes[1].label = "body_mass_g"
    assert widget.player.film["first"]["png"] != before


def test_position_can_be_linked():
    widget, slider = em.replay(threes()), ipywidgets.IntSlider()
    ipywidgets.link((slider, "value"), (widget, "position"))
    slider.value = 5
    assert "E-step 3" in words(widget)


def test_a_picture_stands_in_where_widgets_cannot_run():
    bundle, _ = em.replay(five())._repr_mimebundle_()
    assert base64.b64decode(bundle["image/png"]).startswith(b"\x89PNG")


def test_a_stale_request_is_dropped_and_a_failure_is_reported(monkeypatch):
    player, sent = em.replay(five()).player, []
    monkeypatch.setattr(player, "send", lambda message, buffers=(): sent.append(message))
    player._handle_custom_msg({"film": -1, "want": 1}, [])
    player._handle_custom_msg({"film": 0, "want": 40}, [])
    assert [message["error"][:28] for message in sent] == ["This step could not be drawn"]


def test_the_picture_follows_the_widget_and_hides_behind_an_empty_one(monkeypatch):
    shown, view = [], "application/vnd.jupyter.widget-view+json"
    monkeypatch.setattr("em_tutor.widgets.screen.display", lambda data, **_: shown.append(data))
    (widget := em.replay(five()))._ipython_display_()
    assert [output[view]["model_id"] for output in shown] == [
        widget.model_id,
        widget.blank.model_id,
    ]
    assert ["image/png" in output for output in shown] == [False, True]
    widget.close()
    assert widget.blank.comm is None
