"""Stock controls, styled the same everywhere."""

from collections.abc import Mapping
from typing import Any

import ipywidgets

from em_tutor.language.markup import render

WRAPPING = {"flex_flow": "row wrap", "align_items": "center"}  # not shown


def row(*controls: ipywidgets.Widget) -> ipywidgets.HBox:
    return ipywidgets.HBox(controls, layout=WRAPPING)


def with_label(control: type, description: str, width: str = "auto", **options: Any) -> Any:
    """A stock control whose label is never cut short."""
    style, layout = {"description_width": "initial"}, {"width": width, "margin": "2px 12px 2px 2px"}
    # ipywidgets 7 would read a label as HTML, and any version reads $…$ as a formula.
    plain = description.translate(str.maketrans("<>$\\", "‹›＄＼"))
    return control(description=plain, style=style, layout=layout, **options)


def dropdown(description: str, labels: Mapping[Any, str], width: str = "auto", **more: Any) -> Any:
    """`labels` has what is shown for each value."""
    options = [(label, value) for value, label in labels.items()]
    return with_label(ipywidgets.Dropdown, description, width, options=options, **more)


def is_at(slider: ipywidgets.FloatSlider, value: float) -> bool:
    """A browser snaps a slider to its nearest notch and reports that as a change. It is none."""
    return abs(slider.value - min(max(value, slider.min), slider.max)) <= 0.501 * slider.step


def set_visible(control: ipywidgets.Widget, visible: bool) -> None:
    control.layout.display = None if visible else "none"


def discard(widget: ipywidgets.Widget) -> None:
    """Close a widget and all that it is made of. ipywidgets keeps every open one for ever."""
    parts = [getattr(widget, name, None) for name in ("layout", "style")]
    for part in [*getattr(widget, "children", ()), *parts]:
        if isinstance(part, ipywidgets.Widget):
            discard(part)
    widget.close()


class Message(ipywidgets.HTML):
    """A line of text, which takes no room when there is nothing to say."""

    text = ""

    def say(self, text: str = "", kind: str = "note", lead: str = "") -> None:
        self.text = text
        self.value = render("message.html", text=text, kind=kind, lead=lead) if text or lead else ""
