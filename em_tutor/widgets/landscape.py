"""`landscape`: the likelihood over two parameters, and where EM goes from each point."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import ipywidgets

from em_tutor.data import Data
from em_tutor.engine.fit import fit_quietly
from em_tutor.engine.playground import check_adjustable
from em_tutor.engine.survey import MOST_ROWS, Survey, ideal_rounds, plane_of, surveyable
from em_tutor.engine.trace import Trace
from em_tutor.explaining.narrators import narrator_for
from em_tutor.models.model import Model
from em_tutor.numerals import count
from em_tutor.player.film import Film
from em_tutor.player.films import LandscapeFilm, RunFilm
from em_tutor.widgets.controls import Message, Wiring, labelled, row, set_visible
from em_tutor.widgets.screen import Screen

MOST_CHOICES = 200
MOST_TOSSES = 30


class Landscape(Screen):
    trace: Trace  # the run from the start that is picked

    def __init__(
        self, model: Model, data: Any, over: Sequence[str] | None, hold: Iterable[str]
    ) -> None:
        check_adjustable(model, "landscape")
        checked = fit_quietly(model, data, hold=hold, iterations=0)
        self.data = surveyable(model, checked.data)
        self.sampled = self.data is not checked.data
        self.start, self.hold = model, checked.hold
        narrator = narrator_for(checked)
        slots = list(islice(narrator.slots(), MOST_CHOICES))
        slots += [slot for slot in plane_of(model, over) if slot not in slots]
        choices = [(narrator.symbol(slot), slot) for slot in slots]
        self.axes = [
            labelled(ipywidgets.Dropdown, label, options=choices, value=slot)
            for label, slot in zip(("Across", "Up"), plane_of(model, over), strict=True)
        ]
        self.boxes = [labelled(ipywidgets.FloatText, label, "135px") for label in ("from", "from")]
        self.given_tosses = narrator.tosses_per_round
        self.tosses = labelled(
            ipywidgets.BoundedIntText, "Tosses", "120px", min=1,
            max=max(MOST_TOSSES, self.given_tosses or 1), value=self.given_tosses or 1,
        )  # fmt: skip
        set_visible(self.tosses, self.given_tosses is not None)
        self.view = labelled(ipywidgets.Dropdown, "Show", options=["landscape", "the run"])
        self.problem, self.wiring = Message(), Wiring()
        self._survey()
        film = self._run(model)
        super().__init__(film, film.last)
        for control in (*self.axes, self.tosses):
            self.wiring.on(control, self._resurvey)
        for control in (*self.boxes, self.view):
            self.wiring.on(control, self._picked)
        self.player.on_click(self._clicked)
        controls = row(
            self.axes[0], self.boxes[0], self.axes[1], self.boxes[1], self.tosses, self.view
        )
        self.children = [controls, self.problem, self.player]

    def _survey(self) -> None:
        across, up = (axis.value for axis in self.axes)
        data, note = self.data, f"All is on a sample of {MOST_ROWS:,} rows." * self.sampled
        if self.given_tosses not in (None, self.tosses.value):
            data = self._retossed(self.tosses.value)
            tosses = count(self.tosses.value, "toss", "tosses")
            note = f"The data are now what the fitted coins would give, on average, in {tosses}."
        self.survey, self.note = Survey(self.start, data, (across, up), self.hold), note

    def _retossed(self, tosses: int) -> Data:
        fitted = fit_quietly(self.start, self.data, hold=self.hold).model
        return ideal_rounds(fitted, self.data.size, tosses)

    def _run(self, start: Model) -> Film:
        self.trace = fit_quietly(start, self.survey.data, hold=self.hold)
        with self.wiring.muted():
            for box, slot, (low, high) in zip(
                self.boxes, self.survey.plane, self.survey.edges, strict=True
            ):
                box.value, box.step = (
                    float(f"{start[slot]:.12g}"),
                    float(f"{(high - low) / 100:.1g}"),
                )
        if self.view.value == "the run":
            return RunFilm(narrator_for(self.trace))
        return LandscapeFilm(narrator_for(self.trace), self.survey, self.note)

    def _show(self, start: Model) -> None:
        film = self._run(start)
        self.player.show(film, film.last)

    def _resurvey(self) -> None:
        with self.problem.explaining():
            self._survey()
            self._show(self.start)

    def _picked(self) -> None:
        with self.problem.explaining():
            start = self.start
            for slot, box in zip(self.survey.plane, self.boxes, strict=True):
                start = start.changed(slot, box.value)
            self._show(start)

    def _clicked(self, panel: int, across: float, up: float) -> None:
        if panel < 2 and self.view.value == "landscape":
            with self.wiring.muted():
                for box, value in zip(self.boxes, (across, up), strict=True):
                    box.value = round(round(value / box.step) * box.step, 12)
            self._picked()


def landscape(
    model: Model, data: Any, over: Sequence[str] | None = None, hold: Iterable[str] = ()
) -> Landscape:
    """ℓ `over` two parameters, and a map of where each start ends. Click to pick a start."""
    return Landscape(model, data, over, hold)
