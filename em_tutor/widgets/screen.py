"""What every em-tutor widget is: stock controls around a player."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import ipywidgets
import traitlets
from IPython import get_ipython
from IPython.display import display
from PIL.Image import Image

from em_tutor.player.canvas import DENSITY, png
from em_tutor.player.film import Film
from em_tutor.widgets.controls import discard
from em_tutor.widgets.player import Player

# For each notebook cell: which of its runs was the latest, and the widgets that run made.
_made_by: dict[str, tuple[str, list[Displayed]]] = {}


class Displayed(ipywidgets.VBox):
    """Shows as a picture where widgets cannot run, and closes when its cell is run again."""

    def __init__(self, children: Sequence[ipywidgets.Widget], **traits: Any) -> None:
        self.blank = ipywidgets.Box()
        super().__init__(children, **traits)
        self.add_class("em-screen")
        _replace_earlier_ones(self)

    def poster(self) -> Image | None:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"{type(self).__name__}: run this cell in Jupyter to use it."

    def close(self) -> None:
        if self.comm:  # none if it is closed already, or its arguments were refused
            discard(self.blank)
        super().close()

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        bundle = _view(self, repr(self))
        if (picture := self.poster()) is None:
            return bundle, {}
        bundle["image/png"] = b64encode(png(picture)).decode()
        return bundle, {"image/png": {"width": picture.width // DENSITY}}

    def _ipython_display_(self, **_: Any) -> None:
        """The widget does not wait for its picture, which follows as an output of its own.

        Where widgets run, an empty one shows in that picture's place.
        """
        if self.comm is None:
            display({"text/plain": "The cell that made this widget has been run again."}, raw=True)
            return
        display(_view(self, repr(self)), raw=True)
        bundle, metadata = self._repr_mimebundle_()
        if metadata:
            display(bundle | _view(self.blank, ""), metadata=metadata, raw=True)


def _view(widget: ipywidgets.Widget, text: str) -> dict[str, Any]:
    view = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
    return {"application/vnd.jupyter.widget-view+json": view, "text/plain": text}


class Screen(Displayed):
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

    def poster(self) -> Image:
        return self.film.picture(self.film.poster)

    def _ipython_display_(self, **_: Any) -> None:
        if self.comm and "first" not in self.player.film:
            self.player.show(self.film)
        super()._ipython_display_()


def _replace_earlier_ones(screen: Displayed) -> None:
    """Close the widgets that this cell made when it last ran, or they would pile up for ever."""
    request = getattr(get_ipython(), "parent_header", None) or {}
    if cell := request.get("metadata", {}).get("cellId"):
        run, screens = _made_by.get(cell, ("", []))
        if run != request["header"]["msg_id"]:
            for earlier in screens:
                discard(earlier)
                _forget(earlier)
            screens = []
        _made_by[cell] = request["header"]["msg_id"], [*screens, screen]


def _forget(screen: Displayed) -> None:
    """Take it out of IPython's history of outputs, which would keep its data alive."""
    names = get_ipython().user_ns
    for number in [number for number, output in names.get("_oh", {}).items() if output is screen]:
        del names["_oh"][number]
        for namespace in (names, get_ipython().user_ns_hidden):
            namespace.pop(f"_{number}", None)
