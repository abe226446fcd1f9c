"""`landscape`: the likelihood over one or two parameters, and where EM goes from each point."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import ipywidgets

from em_tutor.analysis.adjustable import check_adjustable
from em_tutor.analysis.likelihood_grid import (
    IN_FULL,
    LikelihoodGrid,
    ideal_rounds,
    plane_of,
    subsample,
    with_constraints,
)
from em_tutor.core.model import Model
from em_tutor.engine.fit import fit_or_stop, fit_quietly
from em_tutor.engine.progress import watched
from em_tutor.engine.trace import Trace
from em_tutor.explaining.narrator import narrator_for
from em_tutor.language import N_, tr, tr_as
from em_tutor.language.numerals import count
from em_tutor.player.film import Film
from em_tutor.player.films import LandscapeFilm, RunFilm
from em_tutor.widgets.controls import Message, dropdown, row, set_visible, with_label
from em_tutor.widgets.screen import Screen
from em_tutor.widgets.wiring import Wiring, attended, reason, when_idle

MOST_CHOICES = 200
MOST_TOSSES = 30
TURN = 0.06  # seconds for which the maps are worked on at a time


class Landscape(Screen):
    """Slow maps are first shown unfinished, and are worked out whenever the kernel is idle."""

    trace: Trace  # the run from the start that is picked

    def __init__(
        self, model: Model, data: Any, over: Sequence[str] | None, hold: Iterable[str]
    ) -> None:
        check_adjustable(model, "landscape", any_model=True)
        checked = fit_quietly(model, data, hold=hold, iterations=0)
        self.hold, self.data = checked.hold, subsample(model, checked.data)
        self.start = model = with_constraints(model, self.data, self.hold)
        self.sampled = self.data is not checked.data
        narrator, plane = narrator_for(checked), plane_of(model, over)
        symbols = {s: narrator.symbol(s) for s in (*islice(narrator.slots(), MOST_CHOICES), *plane)}
        labels = zip((tr("Across"), tr("Up")), plane, strict=False)
        self.axes = [dropdown(label, symbols, value=slot) for label, slot in labels]
        self.boxes = [
            with_label(ipywidgets.FloatText, tr_as("start", "from"), "135px") for _ in plane
        ]
        given = (narrator.emission.tosses_per_round or 0) if narrator.names else 0
        self.given_tosses = given  # 0 unless the rows are rounds of as many tosses each
        limits = {"min": 1, "max": max(MOST_TOSSES, given), "value": given or 1}
        self.tosses = with_label(ipywidgets.BoundedIntText, tr("Tosses"), "120px", **limits)
        set_visible(self.tosses, given > 0)
        self.view = dropdown(tr("Show"), {True: tr("landscape"), False: tr("the run")})
        self.wiring = wiring = Wiring(self._follow)
        wiring.labels |= {slot.name: symbol for slot, symbol in symbols.items()}
        self.attended, self.refining, self.progress = attended(), False, Message()
        film = self._run(model, *self._grid())
        super().__init__(film, film.last)
        wiring.on([*self.axes, self.tosses], lambda: self._show(self.start, *self._grid()))
        wiring.on([*self.boxes, self.view], lambda: self._pick([box.value for box in self.boxes]))
        self.player.on_click(lambda *click: wiring.attempt(lambda: self._clicked(*click)))
        pairs = (control for pair in zip(self.axes, self.boxes, strict=True) for control in pair)
        self.lay_out(
            row(*pairs, self.tosses, self.view), wiring.message, self.player, self.progress
        )
        self._refine_later()

    def _grid(self) -> tuple[LikelihoodGrid, str]:
        """What the controls ask for, and a note on its data."""
        plane, data, tosses = tuple(axis.value for axis in self.axes), self.data, self.tosses.value
        if len(set(plane)) < len(plane) and hasattr(self, "grid"):
            plane = self.grid.plane[::-1]  # the other axis takes this one's old place
        note = tr("All is on a sample of {n:,} rows.", n=len(data)) if self.sampled else ""
        if self.given_tosses not in (0, tosses):
            data = ideal_rounds(fit_or_stop(self.start, data, self.hold).model, data.size, tosses)
            note = N_("The data are now what the fitted coins would give, on average, in {tosses}.")
            note = tr(note, tosses=count(tosses, "toss"))
        grid = LikelihoodGrid(self.start, data, plane, self.hold)
        for job in grid.unfinished if self.attended else ():
            job.advance(TURN)  # which is enough for most maps of coins
            if not job.finished:
                break
        return grid, note

    def _run(self, start: Model, grid: LikelihoodGrid, note: str) -> Film:
        """Nothing is kept until all of it has worked, so that a refusal changes nothing."""
        trace, on_maps = fit_or_stop(start, grid.data, grid.still_held), self.view.value
        narrator = narrator_for(trace)
        detail = grid.so_far() if self.attended else IN_FULL
        film = LandscapeFilm(narrator, grid, note, detail) if on_maps else RunFilm(narrator)
        self.trace, self.grid, self.note = trace, grid, note
        self.shown_tosses, self.on_maps = self.tosses.value, on_maps
        self._follow()
        return film

    def _follow(self) -> None:
        """Bring every control into line with the maps and the run on show."""
        parts = zip(self.axes, self.boxes, self.grid.plane, self.grid.edges, strict=True)
        with self.wiring.muted():
            for axis, box, slot, (low, high) in parts:
                axis.value, box.value = slot, float(f"{self.trace[0].model[slot]:.12g}")
                box.step = float(f"{(high - low) / 100:.1g}")
            self.tosses.value, self.view.value = self.shown_tosses, self.on_maps

    def _show(self, start: Model, grid: LikelihoodGrid, note: str) -> None:
        film = self._run(start, grid, note)
        self.player.show(film, film.last)
        self._refine_later()

    def _refine_later(self) -> None:
        if not (self.attended and (jobs := self.grid.unfinished)):
            self.progress.say()
            return
        text = N_("Working out where the starts end: {share:.0%} of them so far.")
        text = text if self.grid.so_far().surface else N_("Working out the surface: {share:.0%}.")
        self.progress.say(tr(text, share=10 * jobs[0].done // jobs[0].total / 10))
        self._ask_for_a_turn()

    def _ask_for_a_turn(self) -> None:
        if not self.refining:
            self.refining = True
            when_idle(self._take_a_turn)

    def _take_a_turn(self) -> None:
        self.refining = False
        if not self.comm:
            return
        try:
            with watched(lambda *_: None):  # there is no cell to show a bar in
                self._refine()
        except KeyboardInterrupt:  # which was meant for a cell
            self._ask_for_a_turn()
        except Exception as error:
            self.progress.say(reason(error), "error", tr("The maps could not be finished."))

    def _refine(self) -> None:
        """Work on whichever maps are now chosen, and show any that is newly finished."""
        for job in self.grid.unfinished[:1]:
            job.advance(TURN)
        film, detail = self.film, self.grid.so_far()
        if isinstance(film, LandscapeFilm) and film.detail != detail:
            finer = LandscapeFilm(film.narrator, self.grid, self.note, detail)
            self.player.show(finer, same_run=True)
        if not self.grid.unfinished:
            self.store_again()
        self._refine_later()

    def _pick(self, point: Sequence[float]) -> None:
        start = self.start.changed(dict(zip(self.grid.plane, point, strict=True)))
        self._show(start, self.grid, self.note)

    def _clicked(self, panel: int, *point: float) -> None:
        if panel < 2 and self.on_maps:
            steps = zip(point, (box.step for box in self.boxes), strict=False)
            self._pick([round(round(value / step) * step, 12) for value, step in steps])


def landscape(
    model: Model, data: Any, over: Sequence[str] | None = None, hold: Iterable[str] = ()
) -> Landscape:
    """ℓ `over` one or two parameters, and a map of where each start ends. A click picks one."""
    return Landscape(model, data, over, hold)
