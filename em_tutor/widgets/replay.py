"""`replay`: step through a run, and pick what to see worked out."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import ipywidgets

from em_tutor.engine.trace import Trace
from em_tutor.explaining.arithmetic import Selection
from em_tutor.explaining.bound import shows_bound
from em_tutor.explaining.chain import ChainNarrator
from em_tutor.explaining.narrator import narrator_for
from em_tutor.export.exporting import exported, selection_for
from em_tutor.language import tr
from em_tutor.language.numerals import glossed
from em_tutor.player.films import BoundFilm, RunFilm
from em_tutor.player.trellis_film import TrellisFilm
from em_tutor.player.views import check_view
from em_tutor.widgets.by_hand import ByHandControls
from em_tutor.widgets.controls import dropdown, row, set_visible, with_label
from em_tutor.widgets.screen import Screen
from em_tutor.widgets.trellis_controls import TrellisControls
from em_tutor.widgets.wiring import Wiring

MOST_LISTED = 24  # observations; more are picked by number
MOST_PARAMETERS = 400
BY_NUMBER = "number"


class Replay(Screen):
    by_hand: ByHandControls | None = None
    trellis: TrellisControls | None = None

    def __init__(self, trace: Trace, columns: Sequence[str | int] | None, view: str) -> None:
        self.trace, self.narrator = trace, (narrator := narrator_for(trace))
        check_view(narrator, view)
        self.pair = (0, 1) if columns is None else narrator.axes(columns)
        views = {"run": tr("the run"), "bound": tr("the lower bound")}
        if isinstance(narrator, ChainNarrator):
            self.trellis, views["trellis"] = TrellisControls(narrator), tr("the trellis")
        if not (shows_bound(trace) or view == "bound"):
            del views["bound"]
        self.view = dropdown(tr("Show"), views, value=view)
        set_visible(self.view, len(views) > 1)
        self.picker = dropdown(tr("Arithmetic of"), _choices(narrator))
        self.picker.layout.max_width = "330px"
        n = len(narrator.rows)
        self.number = with_label(ipywidgets.BoundedIntText, tr("Number"), "150px", min=1, max=n)
        self.axes = [
            dropdown(label, dict(enumerate(name[:24] for name in names)), value=j)
            for (label, names), j in zip(narrator.axis_choices.items(), self.pair, strict=False)
        ]
        files = {".html": tr("web page"), ".gif": tr("animation"), ".pdf": tr("slides")}
        files |= {".png": tr("picture"), ".svg": tr("vector picture")}
        files[".csv"] = tr("table of γ") if narrator.names else tr("table of expectations")
        self.saver = dropdown(tr("Save"), {"": tr("as …"), **files})
        self.wiring, own = Wiring(self._restore), [self.trellis] if self.trellis else []
        self.wiring.on([self.saver], self._save)
        self.controls = row(self.view, self.picker, self.number, row(*self.axes, *own), self.saver)
        super().__init__(self._film())
        self.choices = [self.view, self.picker, self.number, *self.axes]
        self.choices += self.trellis.children if self.trellis else []
        self.wiring.on(self.choices, self._show, quick=True)
        if self.trellis:
            self.player.on_click(lambda *at: self.wiring.attempt(lambda: self._open(*at), True))
        self._keep_choices(self.film)
        self.lay_out(self.controls, self.wiring.message, self.player)

    def _film(self, usually: Selection = "step") -> RunFilm:
        """The film that the controls ask for. Those that have no part in it are hidden."""
        bound, by_number = self.view.value == "bound", self.picker.value == BY_NUMBER
        run = self.view.value == "run"
        for control in (self.picker, *self.axes):
            set_visible(control, run)
        set_visible(self.number, by_number and run)
        if self.trellis:
            set_visible(self.trellis, not (run or bound))
            if not (run or bound):
                return self.trellis.film(in_full=usually == "everything")
        # These are made only when first shown, since every control delays the first picture.
        if bound and len(self.narrator.names) > 1 and not self.by_hand:
            self.by_hand = ByHandControls(self.narrator, self.wiring, self, self._given_by_hand)
            self.controls.children = [*self.controls.children[:-1], self.by_hand, self.saver]
        if self.by_hand:
            set_visible(self.by_hand, bound)
            self.by_hand.follow()
        if bound:
            return BoundFilm(self.narrator, self.by_hand.given if self.by_hand else {})
        across, up = (*(axis.value for axis in self.axes), *self.pair)[:2]
        selection = self.number.value - 1 if by_number else self.picker.value
        return RunFilm(self.narrator, usually if selection == "step" else selection, (across, up))

    def _show(self, position: int | None = None) -> None:
        """The trellis has a timeline of its own, so a change of view keeps only the parameters."""
        if self.trellis and (self.view.value == "trellis") != isinstance(self.film, TrellisFilm):
            if self.view.value == "trellis":
                self.trellis.snapshot.value, position = self.position // 2, 0
            else:
                position = 2 * self.trellis.snapshot.value
        self._keep_choices(film := self._film())
        self.player.show(film, position)

    def _keep_choices(self, film: object) -> None:
        self.chosen = [control.value for control in self.choices]
        self.player.clickable = isinstance(film, TrellisFilm)

    def _restore(self) -> None:
        for control, value in zip(self.choices, self.chosen, strict=True):
            control.value = value
        self._film()

    def _open(self, state: int, place: float, line: float) -> None:
        """Go to the arithmetic of the number that was clicked."""
        if self.trellis and isinstance(film := self.film, TrellisFilm):
            self.trellis.state.value = state
            self._show(film.position_of(self.position, place, line))

    def _save(self) -> None:
        suffix, self.saver.value = self.saver.value, ""
        content = exported(self._film(selection_for(suffix)), suffix, self.position)
        self.player.offer(f"em-run{suffix}", content)

    def _given_by_hand(self) -> None:
        self.player.show(self._film(), max(self.position, 1))


def _choices(narrator: Any) -> dict[Any, str]:
    choices: dict[Any, str] = {"step": tr("this step")}
    if hasattr(narrator, "observation"):
        n, noun = len(narrator.rows), tr(narrator.row_noun)
        describe = (narrator.emission if narrator.names else narrator).describe
        if n > MOST_LISTED:
            choices[BY_NUMBER] = tr("any {noun}, by number", noun=noun)
        else:
            for i, seen in enumerate(map(describe, range(n))):
                choices[i] = tr("{noun} {i}: {seen}", noun=noun, i=i + 1, seen=seen)[:48]
    for slot in islice(narrator.slots(), MOST_PARAMETERS):
        choices[slot] = glossed(narrator.symbol(slot), narrator.meaning(slot))[:64]
    choices["likelihood"] = narrator.score_name
    return choices


def replay(trace: Trace, columns: Sequence[str | int] | None = None, view: str = "run") -> Replay:
    """A widget that steps through the run, or with `view="bound"` through its lower bound.

    `view="trellis"` fills in α, β, γ, ξ and Viterbi's path for a hidden Markov model's sequence.
    `columns` picks the two that a scatter opens on.
    """
    return Replay(trace, columns, view)
