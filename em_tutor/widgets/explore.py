"""`explore`: from your own table to a replay."""

from __future__ import annotations

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets
from pandas import DataFrame
from PIL.Image import Image

from em_tutor import datasets
from em_tutor.engine.progress import watched
from em_tutor.engine.trace import Trace
from em_tutor.explaining.narrators import narrator_for
from em_tutor.files import analysis
from em_tutor.files.analysis import Analysis
from em_tutor.files.sheets import preview
from em_tutor.files.tables import read_both
from em_tutor.numerals import count
from em_tutor.player.films import RunFilm
from em_tutor.widgets.controls import Message, Wiring, button, discard, labelled, row, set_visible
from em_tutor.widgets.replay import Replay
from em_tutor.widgets.screen import Displayed

BUNDLED = (
    "old_faithful", "penguins", "galton_heights", "saxony_families", "coupon_households",
    "digits_binary",
)  # fmt: skip
COUNTED = {  # the bundled tables of coins: heads, tosses and frequencies
    "saxony_families": ("boys", 12, "families"),
    "coupon_households": ("campaigns_redeemed", "campaigns_received", ""),
}
STARTS = 10
LONGEST_QUOTED = 600  # characters of pasted cells that the code repeats


class Explorer(Displayed):
    trace: Trace | None = None  # the latest fit

    def __init__(self, path: str | Path | DataFrame | None) -> None:
        self.wiring = Wiring()
        self.table: Any = None
        self.replay: Replay | None = None
        self.reread: Callable[[], None] = lambda: None
        self.problem, self.notes, self.advice, self.code = (Message() for _ in range(4))
        self.preview, self.endings = ipywidgets.HTML(), Message()
        sources, self.choices = self._source_controls(), self._choice_controls()
        self.results = ipywidgets.VBox()
        set_visible(self.choices, False)
        super().__init__(
            [*sources, self.preview, self.notes, self.choices, self.problem, self.results]
        )
        if hasattr(path, "iloc"):
            table = DataFrame(path).rename(columns=str).reset_index(drop=True)
            self._attempt(lambda: self._take(table, table, "your_table"))()
        elif path is not None:
            self._attempt(lambda: self._read(lambda: path, repr(str(path))))()

    def _source_controls(self) -> list[ipywidgets.Widget]:
        self.upload = ipywidgets.FileUpload(accept=".csv,.tsv,.txt,.xlsx", description="Upload")
        names = [("…", ""), *((name.replace("_", " "), name) for name in BUNDLED)]
        self.bundled = labelled(ipywidgets.Dropdown, "or pick", options=names)
        self.pasted = labelled(ipywidgets.Textarea, "or paste cells", "310px", rows=1)
        marks = [("automatic", ""), ("1.5", "."), ("1,5", ",")]
        self.decimal = labelled(ipywidgets.Dropdown, "Decimals", options=marks)
        headers = [("automatic", ""), ("yes", True), ("no", False)]
        self.header = labelled(ipywidgets.Dropdown, "Header", options=headers)
        self.wiring.on(self.upload, self._attempt(self._uploaded))
        self.wiring.on(self.bundled, self._attempt(self._picked))
        self.wiring.on(self.pasted, self._attempt(self._paste))
        for control in (self.decimal, self.header):
            self.wiring.on(control, self._attempt(lambda: self.reread()))
        return [row(self.upload, self.bundled, self.pasted), row(self.decimal, self.header)]

    def _choice_controls(self) -> ipywidgets.Widget:
        self.columns = labelled(ipywidgets.SelectMultiple, "Columns", "290px", rows=4)
        self.tosses = labelled(ipywidgets.Text, "Tosses", "230px", continuous_update=False)
        self.tosses.placeholder = "a number or a column"
        self.frequencies = labelled(ipywidgets.Dropdown, "Frequencies", "230px")
        self.drop = labelled(ipywidgets.Checkbox, "", indent=False)
        self.model = labelled(ipywidgets.Dropdown, "Model", options=list(analysis.MODELS))
        self.k = labelled(ipywidgets.BoundedIntText, "K", "90px", min=1, max=20)
        self.fit = button("Fit", self._attempt(self._fit), button_style="primary")
        self.bar = labelled(ipywidgets.IntProgress, "Starts", "230px", max=STARTS)
        self.download = button("Download the table with its responsibilities", self._download)
        set_visible(self.bar, False)
        for control in (self.columns, self.tosses, self.frequencies, self.drop):
            self.wiring.on(control, self._attempt(self._suggest))
        counts = ipywidgets.VBox([self.tosses, self.frequencies])
        return ipywidgets.VBox(
            [
                row(self.columns, counts, self.drop),
                self.advice,
                row(self.model, self.k, self.fit, self.bar),
            ]
        )

    def _attempt(self, action: Callable[[], None]) -> Callable[[], None]:
        def attempt() -> None:
            with self.wiring.muted(), self.problem.explaining():
                action()

        return attempt

    def _uploaded(self) -> None:
        files = self.upload.value
        if isinstance(files, dict):  # as ipywidgets 7 has them
            files = [{"name": name, **file} for name, file in files.items()]
        for file in files:
            self._read(partial(io.BytesIO, bytes(file["content"])), repr(file["name"]))

    def _paste(self) -> None:
        if text := self.pasted.value:
            if len(text) <= LONGEST_QUOTED:
                self._read(lambda: io.StringIO(text), f"io.StringIO({text!r})")
            else:
                self._read(lambda: io.StringIO(text), "'pasted.txt'", "  # save your cells as this")

    def _read(self, source: Callable[[], Any], written: str, remark: str = "") -> None:
        self.reread = lambda: self._read(source, written, remark)
        chosen = {"decimal": self.decimal.value, "header": self.header.value}
        options = {name: value for name, value in chosen.items() if value != ""}
        extras = "".join(f", {name}={v!r}" for name, v in options.items())
        self.bundled.value = ""
        self._take(*read_both(source(), **options), f"em.read_table({written}{extras}){remark}")

    def _picked(self) -> None:
        if name := self.bundled.value:
            self.reread = lambda: None
            table = getattr(datasets, name)()
            self._take(table, table, f"em.datasets.{name}()", COUNTED.get(name))

    def _take(
        self, table: Any, typed: Any, source: str, counted: tuple[str, Any, Any] | None = None
    ) -> None:
        self.table, self.typed, self.source = table, typed, source
        chosen, passed_over = analysis.preselected(table)
        heads, tosses, frequencies = counted or (None, "", "")
        self.columns.options = numeric = analysis.numeric_columns(table)
        self.columns.rows = min(max(len(numeric), 3), 8)
        self.frequencies.options = [("none", ""), *((name, name) for name in numeric)]
        self.columns.value, self.frequencies.value = [heads] if heads else chosen, frequencies
        self.tosses.value, self.drop.value = str(tosses), False
        self.preview.value = preview(table)._repr_html_()
        left_out = f"Not chosen: {'; '.join(passed_over[:6])}." * bool(passed_over and not heads)
        self.notes.say(" ".join([*table.attrs.get("notes", []), left_out]).strip())
        set_visible(self.choices, True)
        self._suggest()

    def _analysis(self, drop_missing: bool) -> Analysis:
        tosses = analysis.tosses_in(self.table, self.tosses.value.strip())
        return Analysis(
            self.table, self.columns.value, tosses, self.frequencies.value or None, drop_missing
        )

    def _suggest(self) -> None:
        self.advice.say()
        plan = self._analysis(drop_missing=True)
        missing = int(plan.incomplete.sum())
        self.drop.description = f"Leave out the {count(missing, 'row')} with missing values"
        set_visible(self.drop, missing > 0)
        data = plan.data("")
        self.model.value, why = analysis.suggested_model(data)
        self.suggestion, reason = analysis.suggested_fit(data, self.model.value)
        self.k.value = self.suggestion.model.k
        self.advice.say(f"{why} {reason}", lead="Suggested:")

    def _fit(self) -> None:
        plan = self._analysis(self.drop.value)
        data = plan.data("tick the box to leave them out")
        self.bar.value = 0
        set_visible(self.bar, True)
        with watched(lambda done: setattr(self.bar, "value", done)):
            found = analysis.fitted(data, self.model.value, self.k.value, STARTS)
        set_visible(self.bar, False)
        self.trace, old = found.best, self.replay
        self.result = partial(plan.result, self.trace, self.typed)
        self.replay = Replay(self.trace, None, "run")
        self.replay.player.show(self.replay.film, self.replay.film.last)
        self.endings.say(found.summary)
        self.code.say(plan.code(self.source, self.model.value, self.k.value, STARTS), "code")
        self.results.children = [self.endings, self.replay, row(self.download), self.code]
        if old:
            discard(old)

    def _download(self) -> None:
        assert self.replay
        self.replay.player.offer("responsibilities.csv", self.result())

    def poster(self) -> Image | None:
        if not self.advice.value:
            return None
        film = RunFilm(narrator_for(self.trace or self.suggestion))
        return film.picture(film.last)


def explore(path: str | Path | DataFrame | None = None) -> Explorer:
    """Upload, paste or pick a table, choose its columns, and fit. `.trace` is the latest fit."""
    return Explorer(path)
