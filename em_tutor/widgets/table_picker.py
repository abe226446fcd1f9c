"""The first half of `explore`: upload, paste or pick a table, and see how it was read."""

import io
from pathlib import Path
from typing import Any

import ipywidgets
from pandas import DataFrame

from em_tutor.data import datasets
from em_tutor.data.reading.grids import sheet_names
from em_tutor.data.reading.tables import content_of, read_both
from em_tutor.explaining.overviews import preview
from em_tutor.export.code import Source
from em_tutor.language import N_, tr, tr_as
from em_tutor.language.numerals import sentences
from em_tutor.widgets.controls import Message, dropdown, row, set_visible, with_label
from em_tutor.widgets.screen import Displayed
from em_tutor.widgets.wiring import Wiring

BUNDLED = {
    "old_faithful": N_("old faithful"),
    "penguins": N_("penguins"),
    "galton_heights": N_("galton heights"),
    "saxony_families": N_("saxony families"),
    "coupon_households": N_("coupon households"),
    "digits_binary": N_("digits binary"),
    "new_york_air": N_("new york air"),
    "ethanol_engine": N_("ethanol engine"),
}


class TablePicker(Displayed):
    """`table` is the one on show, and None whenever there is none."""

    table: Any = None
    source: Source | None = None  # none for a table that needed no reading
    reading: Any = None  # the options with which it was read

    def __init__(self) -> None:
        super().__init__()
        self.wiring = wiring = Wiring()
        self.preview, self.notes = ipywidgets.HTML(), Message()
        self.upload = ipywidgets.FileUpload(description=tr("Upload"))
        self.bundled = dropdown(tr("or pick"), {"": "…"} | {n: tr(BUNDLED[n]) for n in BUNDLED})
        self.pasted = with_label(ipywidgets.Textarea, tr("or paste cells"), "340px", rows=4)
        self.clear = wiring.button(tr("Clear"), self._forget)
        marks = {",": tr("comma"), ";": tr("semicolon"), "\t": tr("tab"), "|": tr("bar")}
        automatic: dict[Any, str] = {"": tr("automatic")}
        self.options = {  # by read_table's arguments
            "separator": dropdown(tr("Separator"), {**automatic, **marks, " ": tr("spaces")}),
            "decimal": dropdown(tr("Decimal mark"), {**automatic, ".": "1.5", ",": "1,5"}),
            "header": dropdown(tr("Header"), {**automatic, True: tr("yes"), False: tr("no")}),
            "sheet": dropdown(tr_as("of a workbook", "Sheet"), automatic),
        }
        self._offer_options()
        wiring.on([self.upload], self._uploaded)
        wiring.on([self.bundled], self._picked)
        wiring.on([self.pasted], self._pasted)
        wiring.on(options := list(self.options.values()), self._read)
        self.sources = [row(self.upload, self.bundled, self.pasted, self.clear), row(*options)]

    def table_changed(self) -> None:
        raise NotImplementedError

    def take_given(self, given: str | Path | DataFrame) -> None:
        if hasattr(given, "iloc"):
            table = DataFrame(given).rename(columns=str).reset_index(drop=True)
            self._take(table, table)
        else:
            self._load(Source(str(given), content_of(given), on_disk=True))

    def _forget(self, keeping: ipywidgets.Widget | None = None) -> None:
        """Nothing of one table may carry over to the next."""
        for control in (self.bundled, self.pasted, *self.options.values()):
            if control is not keeping:
                control.value = ""
        self.source = None
        self._offer_options()
        self._take(None, None)

    def _uploaded(self) -> None:
        # The control is emptied, or the same file a second time would be no change.
        if isinstance(files := self.upload.value, dict):  # as ipywidgets 7 has them
            files = [{"name": name, **files.pop(name)} for name in list(files)]
        else:
            self.upload.value = ()
        for file in files:
            self._forget()
            self._load(Source(Path(file["name"]).name, bytes(file["content"])))

    def _pasted(self) -> None:
        self._forget(keeping=self.pasted)
        if self.pasted.value.strip():
            self._load(Source("pasted.txt", self.pasted.value))

    def _picked(self) -> None:
        self._forget(keeping=self.bundled)
        if name := self.bundled.value:
            table = getattr(datasets, name)()
            self._take(table, table)

    def _load(self, source: Source) -> None:
        self.source = source
        self._offer_options()
        self._read()

    def _offer_options(self) -> None:
        """Only those that have a bearing on this source."""
        content = self.source.content if self.source else ""
        sheets = sheet_names(content) if isinstance(content, bytes) else []
        self.options["sheet"].options = [(tr("automatic"), ""), *zip(sheets, sheets, strict=True)]
        self.options["sheet"].value = ""
        offered = [not sheets, True, True, bool(sheets)]
        for control, has_a_bearing in zip(self.options.values(), offered, strict=True):
            set_visible(control, has_a_bearing and self.source is not None)

    def _read(self) -> None:
        self._take(None, None)
        self.reading = {name: own.value for name, own in self.options.items() if own.value != ""}
        if self.source:
            content = self.source.content
            file = io.StringIO(content) if isinstance(content, str) else io.BytesIO(content)
            self._take(*read_both(file, **self.reading))

    def _take(self, table: Any, typed: Any) -> None:
        self.table, self.typed = table, typed
        self.preview.value = "" if table is None else preview(table)._repr_html_()
        notes = [] if table is None else table.attrs.get("notes", [])
        uploaded = self.source and isinstance(self.source.content, bytes)
        self.notes.say(sentences(*notes), lead=self.source.name if self.source and uploaded else "")
        self.table_changed()
