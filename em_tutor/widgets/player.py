"""The player as a widget: it answers the browser's requests for frames."""

from base64 import b64decode, b64encode
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import anywidget
import traitlets

from em_tutor.language import tr
from em_tutor.language.markup import render
from em_tutor.player.film import Film, Frame

ASSETS = files("em_tutor.player")


class Player(anywidget.AnyWidget):
    _esm = (ASSETS / "player.js").read_text("utf-8")
    _css = (ASSETS / "player.css").read_text("utf-8") + render("working.css")

    template = traitlets.Unicode().tag(sync=True)
    position = traitlets.Int(0).tag(sync=True)
    clickable = traitlets.Bool(False).tag(sync=True)
    film = traitlets.Dict().tag(sync=True)

    def __init__(self, film: Film, position: int = 0) -> None:
        self.showing: tuple[int, Film] = (0, film)
        state = {"film": _outline(0, film), "position": position, "template": render("player.html")}
        super().__init__(**state, layout={"width": "100%"})
        self.on_msg(self._answer)

    def show(self, film: Film, position: int | None = None, same_run: bool = False) -> None:
        """Change films. The browser drops the old one's frames, even those on their way.

        Play stops, unless this is the `same_run` in another picture.
        """
        position = min(self.position if position is None else position, film.last)
        png, html, alt = film.frame(position)
        first = {"position": position, "picture": b64encode(png).decode(), "html": html, "alt": alt}
        self.showing = (self.showing[0] + 1, film)
        with self.hold_sync():
            # The first frame travels with the film, so that it shows without a round trip.
            self.film = _outline(*self.showing) | {"first": first, "sameRun": same_run}
            self.position = position

    def opening(self) -> Frame:
        """The frame at the present position, which a new view then shows without a round trip."""
        if self.film.get("first", {}).get("position") != self.position:
            self.show(self.showing[1])
        first = self.film["first"]
        return Frame(b64decode(first["picture"]), first["html"], first["alt"])

    def on_click(self, action: Callable[[int, float, float], object]) -> None:
        """Call `action(panel, x, y)` with a click on the picture, in the panel's own units."""
        self._clicked, self.clickable = action, True

    def offer(self, name: str, content: bytes) -> None:
        """Have the browser download a file."""
        self.send({"download": name}, [content])

    def close(self) -> None:
        super().close()
        self.film = {}  # a notebook's history can keep a closed widget, but need not keep its frame

    @traitlets.validate("position")
    def _on_the_timeline(self, proposal: dict[str, int]) -> int:
        return max(0, min(proposal["value"], self.showing[1].last))

    def _answer(self, _: object, request: dict[str, Any], buffers: list[bytes]) -> None:
        number, film = self.showing
        if "click" in request:
            if found := film.locate(*request["click"]):
                self._clicked(*found)
            return
        if request["film"] != number:
            return
        address = {"film": number, "position": request["want"]}
        try:
            frame = film.frame(request["want"])
        except Exception as error:  # a widget's callback has nowhere else to report it
            self.send(address | {"error": tr("This step could not be drawn: {why}", why=error)})
        else:
            self.send(address | {"html": frame.html, "alt": frame.alt}, [frame.png])


def _outline(number: int, film: Film) -> dict[str, Any]:
    return {"id": number, "last": film.last, "stops": film.stops(), "timeline": film.timeline}
