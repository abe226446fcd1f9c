"""A film gives the frame at any position of a timeline. It keeps no position of its own."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from PIL.Image import Image

from em_tutor.explaining.timeline import Moment
from em_tutor.language.numerals import labelled
from em_tutor.player.canvas import Canvas, drawing, png
from em_tutor.plots.dashboard import Board

MOST_STOPS = 120
LIVE_CANVASES = 6  # each takes 7 MB; an older one is drawn again when it is next needed

_stages: WeakKeyDictionary["Film", tuple[Board, Canvas]] = WeakKeyDictionary()  # oldest first


class Frame(NamedTuple):
    """A picture and its words travel together, so that the two never disagree."""

    png: bytes
    html: str
    alt: str  # the picture, for those who cannot see it


class Film(ABC):
    last: int  # positions run from 0 to this
    timeline = True  # whether the player shows its buttons and slider

    @abstractmethod
    def board(self) -> Board:
        """A new figure with the fixed parts of the picture."""

    @abstractmethod
    def caption(self, moment: Moment) -> str: ...

    @abstractmethod
    def html(self, moment: Moment) -> str: ...

    @abstractmethod
    def alt(self, moment: Moment) -> str: ...

    def badge(self, moment: Moment) -> Any:
        """What names a frame: anything with a `title` and a `half`."""
        return moment

    def summary(self) -> list[str]:
        """The captions of the first iteration. Later ones have digits that vary by machine."""
        moments = map(Moment, range(min(self.last, 2) + 1))
        return [labelled(self.badge(m).title, self.caption(m)) for m in moments]

    def locate(self, across: float, down: float) -> tuple[int, float, float] | None:
        with drawing:
            return _stage(self)[0].locate(across, down)

    def picture(self, position: int) -> Image:
        with drawing:
            board, canvas = _stage(self)
            return canvas.picture(board.draw(Moment(position)))

    def frame(self, position: int) -> Frame:
        moment = Moment(position)
        return Frame(png(self.picture(position)), self.html(moment), self.alt(moment))

    def stops(self, most: int = MOST_STOPS) -> list[int]:
        """The positions that Play visits: all, or the first few and then M-steps far apart."""
        if self.last < most:
            return list(range(self.last + 1))
        opening, steps = most // 10, self.last // 2
        early = np.geomspace(opening // 2, steps, most // 4)
        even = np.linspace(0, steps, most - opening - len(early) - 1)
        later = 2 * np.concatenate([early, even]).round().astype(int)
        return sorted({*range(opening), *later.tolist(), self.last})


def _stage(film: Film) -> tuple[Board, Canvas]:
    if not (stage := _stages.pop(film, None)):
        board = film.board()
        stage = board, Canvas(board.figure)
    _stages[film] = stage
    for old in list(_stages)[:-LIVE_CANVASES]:
        del _stages[old]
    return stage
