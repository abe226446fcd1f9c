"""Controls with which the learner overrules the E-step."""

import ipywidgets

from em_tutor.explaining.bound import MixtureBoundNarrator
from em_tutor.explaining.mixture import MixtureNarrator
from em_tutor.explaining.timeline import Moment
from em_tutor.language import tr, tr_as
from em_tutor.language.numerals import subscript
from em_tutor.widgets.controls import WRAPPING, dropdown, is_at, set_visible, with_label
from em_tutor.widgets.screen import Screen
from em_tutor.widgets.wiring import Action, Wiring

MOST_LISTED = 50
EVERY_ROW = -1


class ByHandControls(ipywidgets.HBox):
    def __init__(
        self, narrator: MixtureNarrator, wiring: Wiring, screen: Screen, changed: Action
    ) -> None:
        self.narrator, self.wiring, self.screen, self.changed = narrator, wiring, screen, changed
        self.given: dict[int | None, tuple[int, float]] = {}
        n, every = len(narrator.rows), {EVERY_ROW: tr("every row")}
        if (known := narrator.rows.is_known).any():  # which have no share to give
            every = {EVERY_ROW: tr("every hidden row")}
        listed = {i: f"x{subscript(i + 1)}" for i in range(min(n, MOST_LISTED)) if not known[i]}
        rows = listed | every if n <= MOST_LISTED else every | listed
        self.row = dropdown(tr("By hand: give"), rows)
        self.component = dropdown(tr_as("give", "to"), dict(enumerate(narrator.names)))
        self.slider = with_label(ipywidgets.FloatSlider, tr("share"), "230px", max=1, step=0.01)
        tooltip = tr("Go back to the E-step's own shares")
        self.reset = wiring.button(tr("Undo"), lambda: self._give({}), quick=True, tooltip=tooltip)
        set_visible(self.reset, False)
        super().__init__([self.row, self.component, self.slider, self.reset], layout=WRAPPING)
        wiring.on([self.slider], self._slid, quick=True)
        wiring.on([self.row, self.component], self.follow, quick=True)
        screen.observe(lambda _: self.follow(), "position")

    def follow(self) -> None:
        """Put the slider where the chosen responsibility now is."""
        if self.layout.display == "none":
            return
        bound, row = MixtureBoundNarrator(self.narrator, self.given), self.row.value
        source = bound.source(Moment(self.screen.position))
        own = bound.posterior(source, self.narrator.rows[:MOST_LISTED])[self.component.value]
        hidden = own[~self.narrator.rows.is_known[:MOST_LISTED]]
        usual = hidden.mean() if hidden.size else 0
        with self.wiring.muted():
            self.slider.value = self.shown = float(usual if row == EVERY_ROW else own[row])

    def _slid(self) -> None:
        if not is_at(self.slider, self.shown):
            row, new = self.row.value, (self.component.value, self.slider.value)
            self._give({None: new} if row == EVERY_ROW else self.given | {row: new})

    def _give(self, given: dict[int | None, tuple[int, float]]) -> None:
        self.given = given
        set_visible(self.reset, bool(given))
        self.changed()
