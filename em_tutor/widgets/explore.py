"""`explore`: from your own table to a replay."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ipywidgets
from pandas import DataFrame

from em_tutor.analysis import tables
from em_tutor.analysis.columns import fittable_columns, numeric_columns, preselected, tosses_in
from em_tutor.engine.trace import Trace
from em_tutor.explaining.narrator import narrator_for
from em_tutor.explaining.overviews import parameter_table, preview
from em_tutor.export.code import reading_code, table_code
from em_tutor.export.spreadsheets import table_csv
from em_tutor.language import N_, plural, tr
from em_tutor.language.numerals import sentences
from em_tutor.player.film import Frame
from em_tutor.player.films import RunFilm
from em_tutor.widgets.controls import Message, discard, dropdown, row, set_visible, with_label
from em_tutor.widgets.replay import Replay
from em_tutor.widgets.table_picker import TablePicker

COUNTED = {  # the bundled tables of coins: heads, tosses and frequencies
    "saxony_families": ("boys", 12, "families"),
    "coupon_households": ("campaigns_redeemed", "campaigns_received", ""),
}
LINES = {"ethanol_engine": ("richness", "nox")}  # those of lines: y, and its covariate
MODELS = {
    "gaussians": N_("gaussians"),
    "coins": N_("coins"),
    "classes": N_("classes"),
    "lines": N_("lines"),
}
COVARIANCES = {
    "full": N_("full"),
    "diag": N_("diagonal"),
    "tied": N_("tied"),
    "spherical": N_("spherical"),
}
STARTS = 10


class Explorer(TablePicker):
    trace: Trace | None = None  # the latest fit of the table on show
    suggestion: Trace | None = None
    suggested: tuple[str, int] | None = None  # the model and K, as last set for the learner
    replay: Replay | None = None

    def __init__(self, path: str | Path | DataFrame | None) -> None:
        super().__init__()
        self.advice, self.endings, self.code, self.passed_over = (Message() for _ in range(4))
        self.choices, self.parameters = self._choice_controls(), ipywidgets.HTML()
        label = tr("Download the table with its responsibilities")
        self.download, self.replays = self.wiring.button(label, self._download), ipywidgets.VBox()
        results = [self.endings, self.replays, row(self.download), self.parameters, self.code]
        self.results = ipywidgets.VBox(results)
        self.table_changed()
        table = *self.sources, self.preview, self.notes
        self.lay_out(*table, self.choices, self.wiring.message, self.results)
        if path is not None:
            self.wiring.attempt(lambda: self.take_given(path))

    def _choice_controls(self) -> ipywidgets.Widget:
        self.columns = with_label(ipywidgets.SelectMultiple, tr("Columns"), "290px", rows=4)
        self.tosses = with_label(ipywidgets.Text, tr("Tosses"), "230px", continuous_update=False)
        self.tosses.placeholder = tr("a number or a column")
        self.frequencies = dropdown(tr("Frequencies"), {}, "230px")
        keep = tr(
            "Keep them: EM uses the values they have, and takes the rest as missing at random"
        )
        drop = tr("Leave them out: only the complete rows are fitted")
        self.missing, options = Message(), [(keep, False), (drop, True)]
        self.drop = with_label(ipywidgets.RadioButtons, "", options=options, value=None)
        self.model = dropdown(tr("Model"), {model: tr(name) for model, name in MODELS.items()})
        self.covariates = with_label(ipywidgets.SelectMultiple, tr("Covariates"), "290px", rows=4)
        self.covariance_type = dropdown(
            tr("Covariances"), {t: tr(n) for t, n in COVARIANCES.items()}
        )
        for name in "columns", "covariates", "model":
            self.wiring.labels[name] = getattr(self, name).description
        self.k = with_label(ipywidgets.BoundedIntText, "K", "90px", min=1, max=20)
        self.fit = self.wiring.button(tr("Fit"), self._fit, button_style="primary")
        self.fit.add_class("em-once")
        columns = [self.columns, self.covariates, self.tosses, self.frequencies]
        self.wiring.on(columns, self._suggest)
        self.wiring.on([self.drop, self.covariance_type], self._advise)
        self.wiring.on([self.model], self._model_changed)
        self.wiring.on([self.k], self._withdraw_results, quick=True)
        data = row(*columns[:2], ipywidgets.VBox(columns[2:]))
        model = row(self.model, self.covariance_type, self.k, self.fit)
        return ipywidgets.VBox(
            [data, self.passed_over, self.missing, self.drop, self.advice, model]
        )

    def table_changed(self) -> None:
        self.trace = self.suggestion = None
        self._withdraw_results()
        set_visible(self.choices, self.table is not None)
        if self.table is None:
            return
        chosen, reasons = preselected(self.table)
        heads, tosses, frequencies = COUNTED.get(self.bundled.value, (None, "", ""))
        self.columns.options = fittable_columns(self.table)
        self.columns.rows = min(max(len(self.columns.options), 3), 8)
        numeric = numeric_columns(self.table)
        self.frequencies.options = [(tr("none"), ""), *((name, name) for name in numeric)]
        self.columns.value, self.frequencies.value = [heads] if heads else chosen, frequencies
        self.tosses.value, self.drop.value = str(tosses), None
        self.covariates.options, self.covariates.rows = numeric, self.columns.rows
        self.model.value = "gaussians"
        self.covariance_type.value = "full"
        self.covariates.value = ()
        if line := LINES.get(self.bundled.value):
            self.model.value = "lines"
            self.columns.value = line[:1]
            self.covariates.value = line[1:]
        self._suggest([] if heads else reasons)

    def _model_changed(self) -> None:
        """Lines take the last column for y and the others for covariates, and give those back."""
        model, columns, covariates = self.model.value, self.columns.value, self.covariates.value
        self._offer_choices()
        if model == "lines":
            numeric = [name for name in columns[:-1] if name in self.covariates.options]
            self.columns.value, self.covariates.value = columns[-1:], numeric
            self._suggest()
        elif covariates:
            both = [name for name in self.columns.options if name in (*columns, *covariates)]
            self.columns.value, self.covariates.value, self.suggested = both, (), None
            self._advise()
        else:
            self._withdraw_results()

    def _offer_choices(self) -> None:
        """Those that have a bearing on this model."""
        set_visible(self.covariates, self.model.value == "lines")
        set_visible(self.covariance_type, self.model.value == "gaussians")

    def _for_guess(self, model: str) -> dict[str, Any]:
        kind = self.covariance_type.value
        return {"covariance_type": kind} if model == "gaussians" and kind != "full" else {}

    def _withdraw_results(self) -> None:
        """They belong to other choices than those now on show."""
        set_visible(self.results, False)
        old, self.replay, self.replays.children = self.replay, None, ()
        if old:
            discard(old)

    def _chosen(self, model: str | None = None) -> tables.ChosenColumns:
        tosses, counts = tosses_in(self.table, self.tosses.value.strip()), self.frequencies.value
        columns, keep = self.columns.value, self.drop.value is False
        if self.model.value == "lines":
            model = "lines"
        given = tosses, counts or None, model, keep, self.covariates.value
        return tables.ChosenColumns(self.table, columns, *given)

    def _suggest(self, reasons: Sequence[str] = ()) -> None:
        """`reasons` are why some columns were not chosen for the learner."""
        self.passed_over.say(sentences(tr("Not chosen:"), *reasons[:6]) if reasons else "")
        self.suggested = self.model.value, self.k.value
        self._advise()

    def _advise(self) -> None:
        """The model and K follow the suggestion, unless the learner has set others."""
        self._withdraw_results()
        self._offer_choices()
        self.advice.say()
        self._ask_about_missing(chosen := self._chosen())
        model, why = tables.suggested_model(data := chosen.data())
        if follows := self.suggested == (self.model.value, self.k.value):
            self.model.value, self.suggested = model, (model, self.k.value)  # the trial may refuse
            self._offer_choices()
        self.suggestion, reason = tables.suggested_fit(data, model, **self._for_guess(model))
        if follows:
            self.k.value = self.suggestion.model.k
            self.suggested = model, self.k.value
        self.advice.say(sentences(why, reason, *chosen.notes), lead=tr("Suggested:"))

    def _ask_about_missing(self, chosen: tables.ChosenColumns) -> None:
        set_visible(self.drop, (n := int(chosen.incomplete.sum())) > 0)
        question = plural(
            "{n:,} row has a missing value. Until you choose, the suggestion leaves it out.",
            "{n:,} rows have a missing value. Until you choose, the suggestion leaves them out.",
            n,
            n=n,
        )
        said = question if self.drop.value is None else sentences(*chosen.notes_on_missing)
        self.missing.say(said if n else "")

    def _fit(self) -> None:
        self._withdraw_results()
        model, k = self.model.value, self.k.value
        chosen, options = self._chosen(model), self._for_guess(model)
        if self.drop.value is None:
            chosen.check_complete(tr("Choose whether to keep such rows or to leave them out."))
        found = tables.fitted(chosen.data(), model, k, STARTS, **options)
        self.chosen, self.trace = chosen, found.best
        self.parameters.value = parameter_table(self.trace)._repr_html_()
        self.endings.say(found.summary)
        table = reading_code(self.source, self.bundled.value, self.reading)
        self.code.say(table_code(chosen, table, model, k, STARTS, **options), "code")
        self.replay = Replay(self.trace, None, "run")
        self.replay.player.show(self.replay.film, self.replay.film.last)
        self.replays.children = [self.replay]
        set_visible(self.results, True)

    def _download(self) -> None:
        if self.replay:
            table = table_csv(self.replay.trace, self.chosen, self.typed)
            self.replay.player.offer("responsibilities.csv", table)

    def poster(self) -> Frame | None:
        if not (trace := self.trace or self.suggestion):
            return None
        film = RunFilm(narrator_for(trace))
        return film.frame(film.last if self.trace else 0)

    def summary(self) -> list[str]:
        if self.table is None:
            return [self.wiring.message.text]
        said = (self.notes, self.passed_over, self.advice, self.wiring.message)
        return [preview(self.table).title, *(message.text for message in said if message.text)]


def explore(path: str | Path | DataFrame | None = None) -> Explorer:
    """Upload, paste or pick a table, choose its columns, and fit. `.trace` is the latest fit."""
    return Explorer(path)
