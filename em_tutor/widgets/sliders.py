"""A slider and a number box for each parameter of a model."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice

import ipywidgets

from em_tutor.core.parameters import Slot
from em_tutor.explaining.mixture import MixtureNarrator
from em_tutor.language import tr
from em_tutor.widgets.controls import discard, dropdown, is_at, row, set_visible, with_label
from em_tutor.widgets.wiring import Wiring

AT_ONCE = 6  # more than this, and the sliders show one component at a time
FOR_A_COMPONENT = 12


class ParameterSlider(ipywidgets.HBox):
    def __init__(self, symbol: str, span: tuple[float, float]) -> None:
        step = 10.0 ** math.floor(math.log10((span[1] - span[0]) / 100) + 1e-9)
        low = step * math.ceil(span[0] / step - 1e-9)
        high = step * math.floor(span[1] / step + 1e-9)
        width = f"{160 + 7 * max(len(symbol) - 3, 0)}px"
        self.decimals = max(-round(math.log10(step)), 0)
        self.slider = with_label(
            ipywidgets.FloatSlider, symbol, width, min=low, max=high, step=step, readout=False
        )
        self.box = with_label(ipywidgets.FloatText, symbol, "84px", step=None)
        self.box.add_class("em-unlabelled")  # the label is there for screen readers
        self.slider.layout.margin = "2px 0"
        super().__init__([self.slider, self.box])


class ParameterSliders(ipywidgets.VBox):
    """Calls `changed(slot, value)` when the learner sets a parameter."""

    children: Sequence[ipywidgets.Widget]

    def __init__(self, wiring: Wiring, changed: Callable[[Slot, float], None]) -> None:
        super().__init__()
        self.wiring, self.changed = wiring, changed
        self.sliders: dict[str, ParameterSlider] = {}
        self.spans: dict[Slot, tuple[float, float]] = {}

    def show(self, narrator: MixtureNarrator) -> None:
        """Follow the start of this run, with new sliders only if its shape or data need them."""
        self.start = start = narrator.trace[0].model
        rows = start.arrange(narrator.trace.data)
        spans = {slot: start.range_of(slot, rows) for slot in _adjustable(narrator)}
        if spans != self.spans:
            self._build(narrator, spans)
        self.wiring.labels |= {slot.name: narrator.symbol(slot) for slot in spans}
        with self.wiring.muted():
            for slot in spans:
                control = self.sliders[slot.name]
                control.slider.value = start[slot]
                control.box.value = float(f"{start[slot]:.{control.decimals + 2}f}") or start[slot]

    def _build(self, narrator: MixtureNarrator, spans: dict[Slot, tuple[float, float]]) -> None:
        old, self.spans, self.sliders = self.children, spans, {}
        for slot, span in spans.items():
            control = self.sliders[slot.name] = ParameterSlider(_short(narrator.symbol(slot)), span)
            self.wiring.on([control.slider], partial(self._slid, slot, control))
            self.wiring.on([control.box], partial(self._typed, slot, control))
        self.component = dropdown(tr("Adjust"), dict(enumerate(narrator.names)))
        set_visible(self.component, len(spans) > AT_ONCE)
        self.component.observe(lambda _: self._filter(), "value")
        self._filter()
        self.children = [row(self.component, *self.sliders.values())]
        for child in old:
            discard(child)

    def _filter(self) -> None:
        for slot in self.spans:
            shown = len(self.spans) <= AT_ONCE or slot.component == self.component.value
            set_visible(self.sliders[slot.name], shown)

    def _slid(self, slot: Slot, control: ParameterSlider) -> None:
        if not is_at(control.slider, self.start[slot]):
            self.changed(slot, round(control.slider.value, control.decimals))

    def _typed(self, slot: Slot, control: ParameterSlider) -> None:
        self.changed(slot, control.box.value)


def _short(symbol: str) -> str:
    """Cut in the middle, since the end may be all that tells two apart."""
    return symbol if len(symbol) <= 30 else f"{symbol[:15]}…{symbol[-14:]}"


def _adjustable(narrator: MixtureNarrator) -> list[Slot]:
    """Not a weight that the others settle, and no more of a component than there is room for."""
    k, taken, slots = narrator.model.k, Counter[int | None](), []
    for slot in islice(narrator.slots(), 100_000):
        settled = slot.array in narrator.model.switch.declared and slot.component == k - 1 < 2
        if not settled and taken[slot.component] < FOR_A_COMPONENT:
            taken[slot.component] += 1
            slots.append(slot)
    return slots
