"""Whatever is typed into a control, the answer is in the widget's own terms and never Python's."""

import re

import ipywidgets
import pytest

import em_tutor as em
from tests.examples import GROUPS, THREES, gaussians
from tests.widgets.seen import words

PYTHON = re.compile(
    r"\w\[\d|\w=|Data\(|Mixture|Coins|Smoothing|trace\.|\bshape\b|unexpected|\b[Pp]ass\b"
)
TEXTS = ["", "two", "0", "-1 2.5", "1; 2 3", "5 5 5 5 9", "1 1; 1 1", "1e200, 3", "nan", "2"]
NUMBERS = [-1, 0, 1, 7, 1e300]
FAITHFUL = em.datasets.old_faithful()[:12]
WIDGETS = {
    "coins": lambda: em.sandbox(em.ThreeCoins(0.5, 0.6, 0.3), THREES),
    "counted": lambda: em.sandbox(
        em.CoinMixture([0.2, 0.3, 0.5], [0.2, 0.5, 0.8]), em.Data([0, 1, 2], 2, [3, 1, 4])
    ),
    "gaussians": lambda: em.sandbox(gaussians([2, 9], 4), GROUPS),
    "two columns": lambda: em.sandbox(em.GaussianMixture.guess(FAITHFUL), FAITHFUL),
    "hunt": lambda: em.hunt(gaussians([2, 9], 4), GROUPS),
    "landscape": lambda: em.landscape(em.CoinMixture([0.5, 0.5], [0.6, 0.3]), [1, 0, 1]),
}


def boxes(widget):
    kinds = ipywidgets.Text | ipywidgets.FloatText | ipywidgets.IntText | ipywidgets.BoundedIntText
    if isinstance(widget, kinds) and widget.layout.display is None:
        yield widget
    for child in getattr(widget, "children", ()):
        yield from boxes(child)


@pytest.mark.parametrize("name", WIDGETS)
def test_no_refusal_and_no_verdict_speaks_python(name, monkeypatch):
    widget, said = WIDGETS[name](), set()
    monkeypatch.setattr(widget.player, "show", lambda *_: None)  # drawing would take all the time
    for number in range(len(list(boxes(widget)))):
        before = (box := list(boxes(widget))[number]).value
        for value in [*(TEXTS if isinstance(before, str) else NUMBERS), before]:
            if isinstance(before, int):
                value = int(min(value, 7))
            box = next(new for new in boxes(widget) if new.description == box.description)
            box.value = value
            said.add(words(widget.wiring.message))
            said.add(widget.trace.verdict.message if hasattr(widget, "trace") else "")
    assert len(said) > 3
    assert [text for text in said if PYTHON.search(text.replace("ℓ = ", ""))] == []


@pytest.mark.parametrize(
    "cells, choices, message",
    [
        ("n\n0\n3\n2\n5\n", {"model": "coins"}, "set Tosses to 5."),
        (
            "n\n0\n3\n2\n5\n",
            {"tosses": "9", "model": "gaussians"},
            "Leave Tosses out",
        ),
        ("n\n1.5\n2.5\n9\n", {"k": 3}, "Try another start, or a smaller K."),
        ("n\n1.5\n2.5\n9\n", {"k": 4}, "Set K to 3 or fewer."),
    ],
)
def test_explore_names_the_control_to_change(cells, choices, message):
    widget = em.explore()
    widget.pasted.value = cells
    for control, value in choices.items():
        getattr(widget, control).value = value
    widget.fit.click()
    said = words(widget.wiring.message)
    assert message in said and not PYTHON.search(said)
