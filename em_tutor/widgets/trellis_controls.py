"""Which trellis a replay shows: under which parameters, of which sequence, and for which state."""

from typing import Any

import ipywidgets

from em_tutor.explaining.trellis import TrellisNarrator
from em_tutor.language import tr
from em_tutor.player.trellis_film import TrellisFilm
from em_tutor.widgets.controls import WRAPPING, dropdown, set_visible, with_label

EVERY_STATE = -1


class TrellisControls(ipywidgets.HBox):
    def __init__(self, narrator: Any) -> None:
        self.narrator, sequences = narrator, len(narrator.rows.lengths)
        states = {EVERY_STATE: tr("every state"), **dict(enumerate(n[:24] for n in narrator.names))}
        self.state = dropdown(tr("Arithmetic of"), states)
        number, steps = ipywidgets.BoundedIntText, len(narrator.trace) - 1
        self.snapshot = with_label(number, tr("Iterations done"), "175px", min=0, max=steps)
        self.sequence = with_label(number, tr("Sequence"), "140px", min=1, max=sequences)
        set_visible(self.sequence, sequences > 1)
        super().__init__([self.state, self.snapshot, self.sequence], layout=WRAPPING)

    def film(self, in_full: bool) -> TrellisFilm:
        trellis = TrellisNarrator(self.narrator, self.snapshot.value, self.sequence.value - 1)
        state = None if self.state.value == EVERY_STATE else self.state.value
        return TrellisFilm(trellis, state, in_full)
