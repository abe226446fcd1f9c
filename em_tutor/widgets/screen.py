"""What every em-tutor widget is: stock controls around a player, with a picture to fall back on."""

import io
from base64 import b64encode
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import anywidget
import ipywidgets
import PIL.Image
import traitlets
from IPython import get_ipython
from IPython.display import DisplayHandle, display

from em_tutor.language import current, tr
from em_tutor.language.markup import render
from em_tutor.player.canvas import DENSITY
from em_tutor.player.film import Film, Frame
from em_tutor.widgets.controls import discard
from em_tutor.widgets.player import Player

ASSETS = files("em_tutor.widgets")
VIEW = "application/vnd.jupyter.widget-view+json"

# For each notebook cell: which of its runs was the latest, and the open widgets that run made.
_made_by: dict[str, tuple[str, set["Displayed"]]] = {}


class Script(anywidget.AnyWidget):
    """The browser's side of a widget's stock controls. screen.js lists what it sends."""

    _esm = (ASSETS / "screen.js").read_text("utf-8")
    _css = (ASSETS / "screen.css").read_text("utf-8")

    notices = traitlets.Dict().tag(sync=True)
    language = traitlets.Unicode().tag(sync=True)

    def __init__(self) -> None:
        gone = tr(
            "The kernel has stopped or restarted. Run the cells above, and then run this cell "
            "again."
        )
        waiting = tr("Waiting for the kernel. If it has been stopped, run this cell again.")
        super().__init__(notices={"gone": gone, "waiting": waiting}, language=current())
        self.on("ping", lambda number: self.send({"pong": number}))

    def on(self, event: str, action: Callable[[Any], object]) -> None:
        self.on_msg(lambda _, message, buffers: event in message and action(message[event]))


class Displayed(ipywidgets.VBox):
    """Shows as a picture where widgets cannot run, and closes when its cell is run again."""

    def __init__(self, **traits: Any) -> None:
        self.script = Script()
        self.stored: list[list[DisplayHandle]] = []  # for each time that it has been displayed
        self.script.on("elsewhere", lambda _: self._empty_stored())
        super().__init__(**traits)
        self.add_class("em-screen")
        _replace_earlier_ones(self)

    def lay_out(self, *parts: ipywidgets.Widget) -> None:
        self.children = [*parts, self.script]

    def poster(self) -> Frame | None:
        """The picture that a saved notebook keeps."""
        raise NotImplementedError

    def summary(self) -> list[str]:
        """What it shows, in figures that are the same on any machine, for nbval to compare."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n".join([type(self).__name__, *(self.summary() if self.comm else ())])

    def close(self) -> None:
        if self.comm:  # none if it is closed already, or its arguments were refused
            super().close()
            for part in (*self.children, self.layout):
                discard(part)
            for _, screens in _made_by.values():
                screens.discard(self)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        return self._view() | {"text/plain": repr(self)}

    def _view(self) -> dict[str, Any]:
        return {VIEW: {"version_major": 2, "version_minor": 0, "model_id": self.model_id}}

    def _ipython_display_(self, **_: Any) -> None:
        """Three outputs: the widget, a line on how to bring it to life, and its picture.

        A notebook saves all three, but the widget dies with its kernel. So the line carries the
        style that shows either the first or the other two, whichever works.
        """
        if self.comm is None:
            notice = tr("This widget is closed. Run the cell that made it.")
            display({"text/plain": notice}, raw=True)
            return
        poster = self.poster()  # first, so that a player has its opening frame when it appears
        display(self._view(), raw=True)  # before the summary, which may take a whole E-step
        outputs = self._to_store(poster)
        self.stored.append(
            [display(data, metadata=about, raw=True, display_id=True) for data, about in outputs]
        )

    def _to_store(self, poster: Frame | None) -> list[tuple[dict[str, Any], dict[str, Any]]]:
        """The data and metadata of the line, and of any picture."""
        line = {"text/html": render("stored.html", pictured=bool(poster)), "text/plain": repr(self)}
        if not poster:
            return [(line, {})]
        width = PIL.Image.open(io.BytesIO(poster.png)).width // DENSITY
        metadata = {"image/png": {"width": width, "alt": poster.alt}}
        return [(line, {}), ({"image/png": b64encode(poster.png).decode()}, metadata)]

    def store_again(self) -> None:
        """Have the notebook keep what is on show now."""
        for outputs in self.stored:
            for output, (data, metadata) in zip(
                outputs, self._to_store(self.poster()), strict=False
            ):
                output.update(data, metadata=metadata, raw=True)

    def _empty_stored(self) -> None:
        while self.stored:
            for output in self.stored.pop():
                output.update({}, raw=True)


class Screen(Displayed):
    """`position` is the half-step on show. Python can read it, set it and link it."""

    position = traitlets.Int(0).tag(sync=True)

    def __init__(self, film: Film, position: int = 0) -> None:
        self.player = Player(film, position)
        super().__init__(position=position)
        traitlets.link((self.player, "position"), (self, "position"))

    @property
    def film(self) -> Film:
        return self.player.showing[1]

    @traitlets.validate("position")
    def _on_the_timeline(self, proposal: dict[str, int]) -> int:
        return max(0, min(proposal["value"], self.film.last))

    def poster(self) -> Frame:
        """The frame that it opens on, which gives away no more than the live widget does."""
        return self.player.opening()

    def summary(self) -> list[str]:
        return self.film.summary()


def _replace_earlier_ones(screen: Displayed) -> None:
    """Close the widgets that this cell made when it last ran, or they would pile up for ever."""
    request = getattr(get_ipython(), "parent_header", None) or {}
    if cell := request.get("metadata", {}).get("cellId"):
        run, screens = _made_by.get(cell, ("", set()))
        if run != request["header"]["msg_id"]:
            for earlier in list(screens):
                earlier.close()
                _forget(earlier)
        _made_by[cell] = request["header"]["msg_id"], screens | {screen}


def _forget(screen: Displayed) -> None:
    """Take it out of IPython's history of outputs, which would keep its data alive."""
    names = get_ipython().user_ns
    for number in [number for number, output in names.get("_oh", {}).items() if output is screen]:
        del names["_oh"][number]
        for namespace in (names, get_ipython().user_ns_hidden):
            namespace.pop(f"_{number}", None)
