"""`replay`: step through a run, and pick what to see worked out."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import Any

import ipywidgets

from em_tutor.engine.trace import Trace
from em_tutor.explaining.arithmetic import Selection
from em_tutor.explaining.narrator import Narrator
from em_tutor.explaining.narrators import narrator_for
from em_tutor.player.run_film import RunFilm
from em_tutor.widgets.screen import Screen, labelled, row, set_visible

MOST_LISTED = 24  # observations; more are picked by number
MOST_PARAMETERS = 400
BY_NUMBER = "number"


class Replay(Screen):
    def __init__(self, trace: Trace, columns: Sequence[str | int] | None = None) -> None:
        self.narrator = narrator_for(trace)
        pair = (0, 1) if columns is None else trace.data.pair(columns)
        super().__init__(RunFilm(self.narrator, columns=pair))
        self.picker = labelled(
            ipywidgets.Dropdown, "Arithmetic of", options=_choices(self.narrator)
        )
        self.number = labelled(
            ipywidgets.BoundedIntText, "Number", "150px", min=1, max=len(trace.data)
        )
        set_visible(self.number, False)
        self.axes = []
        if self.narrator.plotted_in_pairs and trace.data.width > 2:
            names = [(name, j) for j, name in enumerate(trace.data.columns)]
            self.axes = [
                labelled(ipywidgets.Dropdown, label, options=names, value=j)
                for label, j in zip(("Across", "Up"), pair, strict=True)
            ]
        self.pair = pair
        for control in (self.picker, self.number, *self.axes):
            control.observe(self._changed, "value")
        self.children = [row(self.picker, self.number, *self.axes), self.player]

    @property
    def trace(self) -> Trace:
        return self.narrator.trace

    def _changed(self, _: Any) -> None:
        by_number = self.picker.value == BY_NUMBER
        set_visible(self.number, by_number)
        selection: Selection = self.number.value - 1 if by_number else self.picker.value
        across, up = [axis.value for axis in self.axes] or self.pair
        self.player.show(RunFilm(self.narrator, selection, (across, up)))


def _choices(narrator: Narrator) -> list[tuple[str, Any]]:
    n = len(narrator.rows)
    rows: list[tuple[str, Any]] = [("an observation, by number", BY_NUMBER)]
    if n <= MOST_LISTED:
        rows = [(f"observation {i + 1}: {narrator.describe(i)}"[:48], i) for i in range(n)]
    slots = islice(narrator.slots(), MOST_PARAMETERS)
    return [
        ("this step", "step"),
        *rows,
        *((f"{narrator.symbol(slot)}, {narrator.meaning(slot)}"[:64], slot) for slot in slots),
        ("ℓ, the log-likelihood", "likelihood"),
    ]


def replay(trace: Trace, columns: Sequence[str | int] | None = None) -> Replay:
    """A widget that steps through the run. `columns` picks the two that a scatter opens on."""
    return Replay(trace, columns)
