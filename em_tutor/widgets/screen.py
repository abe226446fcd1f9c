"""What every em-tutor widget is: stock controls around a player."""

from __future__ import annotations

from base64 import b64encode
from typing import Any

import ipywidgets
import traitlets
from IPython.display import display

from em_tutor.player.canvas import png
from em_tutor.player.film import Film
from em_tutor.plots.dashboard import SIZE
from em_tutor.widgets.player import Player


class Screen(ipywidgets.VBox):
    """`position` is the half-step on show. Python can read it, set it and link it."""

    position = traitlets.Int(0).tag(sync=True)

    def __init__(self, film: Film, position: int = 0) -> None:
        self.player = Player(film, position)
        super().__init__([self.player], position=position)
        traitlets.link((self.player, "position"), (self, "position"))

    @property
    def film(self) -> Film:
        return self.player.showing[1]

    @traitlets.validate("position")
    def _on_the_timeline(self, proposal: dict[str, int]) -> int:
        return max(0, min(proposal["value"], self.film.last))

    def __repr__(self) -> str:
        return f"{type(self).__name__}: run this cell in Jupyter to use it."

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """The widget, and a picture for wherever widgets cannot run."""
        view = {"version_major": 2, "version_minor": 0, "model_id": self.model_id}
        bundle = {
            "application/vnd.jupyter.widget-view+json": view,
            "image/png": b64encode(png(self.film.picture(self.still_position))).decode(),
            "text/plain": repr(self),
        }
        return bundle, {"image/png": {"width": SIZE[0]}}

    def _ipython_display_(self, **_: Any) -> None:
        bundle, metadata = self._repr_mimebundle_()
        display(bundle, metadata=metadata, raw=True)
        if "first" not in self.player.film:  # drawn while the browser builds the controls
            self.player.show(self.film)

    @property
    def still_position(self) -> int:
        return self.film.last


def row(*controls: ipywidgets.Widget) -> ipywidgets.HBox:
    return ipywidgets.HBox(controls, layout={"flex_flow": "row wrap", "align_items": "center"})


def labelled(control: type, description: str, width: str = "auto", **options: Any) -> Any:
    """A stock control whose label is never cut short."""
    style, layout = {"description_width": "initial"}, {"width": width, "margin": "2px 14px 2px 2px"}
    return control(description=description, style=style, layout=layout, **options)


def set_visible(control: ipywidgets.Widget, visible: bool) -> None:
    control.layout.display = None if visible else "none"
