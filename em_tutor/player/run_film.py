"""The film of one run."""

from __future__ import annotations

from em_tutor.explaining.arithmetic import Selection, arithmetic
from em_tutor.explaining.captions import caption, description
from em_tutor.explaining.narrator import Narrator
from em_tutor.explaining.timeline import Moment, last_position
from em_tutor.markup import render
from em_tutor.player.film import Film
from em_tutor.plots.dashboard import Board, dashboard
from em_tutor.plots.panel import Scene


class RunFilm(Film):
    def __init__(
        self, narrator: Narrator, selection: Selection = "step", columns: tuple[int, int] = (0, 1)
    ) -> None:
        self.narrator, self.selection, self.trace = narrator, selection, narrator.trace
        self.scene = Scene(narrator, columns, selection if isinstance(selection, int) else None)
        self.last = last_position(self.trace)

    def board(self) -> Board:
        return dashboard(self.scene)

    def html(self, moment: Moment) -> str:
        return render(
            "frame.html",
            half=moment.half,
            title=moment.title,
            caption=caption(self.narrator, moment),
            workings=arithmetic(self.narrator, moment, self.selection),
            verdict=self.trace.verdict if moment.position == self.last else None,
        )

    def alt(self, moment: Moment) -> str:
        return description(self.narrator, moment)
