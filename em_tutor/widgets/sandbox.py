"""`sandbox`: change the start or the data, and see the run again at once."""

from collections.abc import Iterable
from functools import partial
from itertools import count
from typing import Any

import ipywidgets

from em_tutor.analysis.adjustable import check_adjustable
from em_tutor.analysis.truths import hidden_truth, simulated, tidy
from em_tutor.core.parameters import ZEROS, Slot, wholly
from em_tutor.data import Data
from em_tutor.data.typed import MOST_TYPED, as_text, can_be_typed, from_text
from em_tutor.engine.fit import fit_or_stop, fit_quietly
from em_tutor.engine.trace import Trace
from em_tutor.explaining.mixture import MixtureNarrator
from em_tutor.explaining.narrator import narrator_for
from em_tutor.export.code import run_code
from em_tutor.families import is_built_in
from em_tutor.language import N_, tr
from em_tutor.language.wording import at_controls
from em_tutor.models.mixtures.mixture_model import MixtureModel
from em_tutor.player.films import RunFilm
from em_tutor.widgets.controls import Message, row, set_visible, with_label
from em_tutor.widgets.screen import Screen
from em_tutor.widgets.sliders import ParameterSliders
from em_tutor.widgets.wiring import Wiring

MOST_COMPONENTS = 8
KEPT = "covariance_type", "answers"  # by a new guess


class Sandbox(Screen):
    trace: Trace  # the current run

    def __init__(self, model: MixtureModel, data: Any, hold: Iterable[str] = ()) -> None:
        check_adjustable(model, "sandbox")
        checked = fit_quietly(model, data, hold=hold, iterations=0)  # a refusal here is of Python
        self.wiring = wiring = Wiring(lambda: self._follow_start(narrator_for(self.trace)))
        with at_controls(wiring.labels):
            self.trace = fit_or_stop(model, checked.data, checked.hold)
        self.family, self.names, self.seeds = type(model), model.names, count(1)
        self.hold, self.held = checked.hold, checked.held  # another K may lack some of the names
        self.starts = {model.k: model}  # the latest at each K, for the values that are held
        self.truth: MixtureModel | None = None
        self.known: MixtureModel | None = None  # the last truth to be revealed
        self.sliders = ParameterSliders(wiring, self._set)
        self.code, self.revealed = Message(), Message()
        box, labels = partial(with_label, ipywidgets.Text, continuous_update=False), wiring.labels
        self.values, self.frequencies = box(labels["x"]), box(labels["frequencies"], "300px")
        self.values.layout.flex = "1 1 300px"
        self.tosses = with_label(ipywidgets.IntText, labels["tosses"], "125px")
        most = max(MOST_COMPONENTS, model.k)
        self.k = with_label(ipywidgets.BoundedIntText, "K", "80px", min=1, max=most)
        self.shuffle = wiring.button(tr("New random start"), lambda: self._guess("random"))
        self.simulate = wiring.button(tr("Simulate from a hidden truth"), self._new_truth)
        self.reveal = wiring.button(tr("Reveal the truth"), self._reveal)
        film = self._follow(None)
        super().__init__(film, film.last)
        wiring.on([self.values, self.frequencies], self._new_values)
        wiring.on([self.tosses], self._new_tosses)
        wiring.on([self.k], lambda: self._guess("k-means++"))
        hint = Message()
        if film.narrator.emission.plotted_in_pairs and self.data.width > 1:
            self.player.on_click(lambda *click: wiring.attempt(lambda: self._clicked(*click)))
            hint.say(tr("Click the scatter to place the chosen component's mean."))
        above = row(self.values, self.frequencies, self.tosses, self.k, self.shuffle), self.sliders
        below = row(self.simulate, self.reveal, hint), self.revealed, self.code
        self.lay_out(*above, wiring.message, self.player, *below)

    @property
    def data(self) -> Data:
        return self.trace.data

    @property
    def start(self) -> MixtureModel:
        return self.trace[0].model

    def _refit(self, start: MixtureModel, data: Data, truth: MixtureModel | None) -> None:
        before, self.trace = self.trace, fit_or_stop(start, data, self._held_in(start))
        self.starts[start.k] = start
        self.truth, at_the_end = truth, self.position == self.film.last
        film = self._follow(before)
        self.player.show(film, film.last if at_the_end else None)

    def _held_in(self, start: MixtureModel) -> list[str]:
        """The names under which this model has what was held: π is "weights" among three coins."""
        if all(name in (*start.parameters, ZEROS) for name in self.hold):
            return list(self.hold)
        return sorted(wholly(self.held))

    def _follow_start(self, narrator: MixtureNarrator) -> None:
        """Refused data stay in their boxes, to be mended. Any other refused change is undone."""
        self.sliders.show(narrator)
        with self.wiring.muted():
            self.k.value = self.start.k

    def _follow(self, ghost: Trace | None) -> RunFilm:
        """Bring every control into line with the current run."""
        narrator, data = narrator_for(self.trace), self.data
        typed = can_be_typed(data)
        self._follow_start(narrator)
        with self.wiring.muted():
            too_long = tr("{data!r}: too long to edit", data=data)
            if data.x.size <= MOST_TYPED:
                too_long = tr("{data!r}: answers of several words cannot be edited", data=data)
            self.values.value = as_text(data.x) if typed else too_long
            if typed and data.frequencies is not None:
                self.frequencies.value = as_text(data.frequencies)
            self.tosses.value = narrator.emission.tosses_per_round or 1
        # No box has the covariates, so rows that have some cannot be added or taken away.
        self.values.disabled = not typed or data.covariates is not None
        self.reveal.disabled = self.truth is None
        set_visible(self.frequencies, typed and data.frequencies is not None)
        set_visible(self.tosses, narrator.emission.tosses_per_round is not None)
        self.code.say(run_code(self.trace), "code", tr("This run:"))
        self._compare_with_truth()
        return RunFilm(narrator, ghost=ghost)

    def _set(self, slot: Slot, value: float) -> None:
        self._refit(self.start.changed({slot: value}), self.data, self.truth)

    def _clicked(self, panel: int, across: float, up: float) -> None:
        """A click on the scatter moves the chosen component's mean there."""
        if panel == 0:
            k, declared = self.sliders.component.value, self.start.declared
            own = [slot for slot in self.sliders.spans if slot.component == k]
            mean = [slot for slot in own if declared[slot.array].axes == ("component", "column")]
            point = zip(mean, (across, up), strict=False)
            values = {slot: round(x, self.sliders.sliders[slot.name].decimals) for slot, x in point}
            self._refit(self.start.changed(values), self.data, self.truth)

    def _typed(self) -> Data:
        """The data as the boxes have them now, even if an earlier try at them was refused."""
        data, tosses = self.data, self.data.tosses
        if self.tosses.layout.display is None:
            tosses = self.tosses.value if self.tosses.value != 1 else None
        if self.values.disabled:
            return data.replacing(data.x, tosses, data.frequencies)
        counted = data.frequencies is not None
        frequencies = from_text(self.frequencies.value, 1) if counted else None
        return data.replacing(from_text(self.values.value, data.width), tosses, frequencies)

    def _new_values(self) -> None:
        self._refit(self.start, self._typed(), None)

    def _new_tosses(self) -> None:
        self._simulate(self.truth) if self.truth else self._new_values()

    def _guess(self, method: str) -> None:
        k = self.k.value
        options = {n: v for n, v in self.start.parameters.items() if n in KEPT}
        options = options if is_built_in(self.family) else {}
        start = tidy(self.family.for_k(k).guess(self.data, k, next(self.seeds), method, **options))
        if self.names:  # with the usual ones for any more components
            names = dict.fromkeys([*self.names, *start.component_names[len(self.names) :]])
            start = start.altered(_names=tuple(names)[:k] if len(names) >= k else None)
        if earlier := self.starts.get(k):
            start = start.keeping(earlier, earlier.holding(self._held_in(earlier)))
        self._refit(start, self.data, self.truth)

    def _new_truth(self) -> None:
        self._simulate(hidden_truth(self.start, self.data, next(self.seeds)))

    def _simulate(self, truth: MixtureModel) -> None:
        tosses = self.tosses.value if self.tosses.layout.display is None else None
        data = simulated(truth, tosses, next(self.seeds), self.data.covariates)
        self._refit(self.start, self.data.replacing(data.x, data.tosses, None), truth)

    def _reveal(self) -> None:
        self.known = self.truth
        self._compare_with_truth()

    def _compare_with_truth(self) -> None:
        self.revealed.say()
        if self.truth and self.truth is self.known:
            text = N_("{truth!r}. EM found {found!r}, perhaps in another order.")
            text = tr(text, truth=self.truth, found=self.trace.model)
            self.revealed.say(text, lead=tr("The truth:"))


def sandbox(model: MixtureModel, data: Any, hold: Iterable[str] = ()) -> Sandbox:
    """A replay whose start, data and K can be changed. `.trace` is the current run."""
    return Sandbox(model, data, hold)
