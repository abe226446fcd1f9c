"""From a table to a fit: which columns, which model, and how many components.

`explore` and `em-tutor fit` both work through this.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from em_tutor.data import Data
from em_tutor.engine.choose_k import Choice, compare_ks
from em_tutor.engine.restarts import Restarts, restart_quietly
from em_tutor.engine.stops import SmallGain
from em_tutor.engine.survey import surveyable
from em_tutor.engine.trace import Trace
from em_tutor.files.sheets import as_csv, with_responsibilities
from em_tutor.models.coin_mixtures import CoinMixture
from em_tutor.models.gaussian_mixture import GaussianMixture
from em_tutor.models.model import Model
from em_tutor.numerals import count, decimal, listing

if TYPE_CHECKING:
    from pandas import DataFrame, Series

MODELS: dict[str, type[Model]] = {"gaussians": GaussianMixture, "coins": CoinMixture}
IDENTIFIER = re.compile(
    r"(?i)(^|[\W_])(id|idx|index|no|nr|key|code|zip|phone)\.?$|^(#|id[\W_])|编号|序号|学号|(?-i:[a-z]I[dD]$)"
)
FEW_VALUES = 6  # a Gaussian would collapse onto one of so few
MOST_SUGGESTED = 6


def numeric_columns(table: DataFrame) -> list[str]:
    return [
        name for name in table if table[name].dtype.kind in "biuf" and table[name].notna().any()
    ]


def column_named(table: DataFrame, name: str) -> str:
    """The column, whatever the case and spacing in which it was typed."""
    alike = [own for own in table if own.casefold().split() == name.casefold().split()]
    if name in table or len(alike) == 1:
        return name if name in table else alike[0]
    raise ValueError(
        f"There is no column {name!r}. Choose from {listing(map(repr, table.columns[:20]))}."
    )


def tosses_in(table: DataFrame, typed: str) -> str | int | None:
    return int(typed) if typed.isdecimal() else column_named(table, typed) if typed else None


def preselected(table: DataFrame) -> tuple[list[str], list[str]]:
    """The columns worth fitting, and why each of the other numeric ones is not."""
    reasons = {name: _objection(name, table[name].dropna()) for name in numeric_columns(table)}
    kinds = {name: table[name].nunique() for name, reason in reasons.items() if not reason}
    measured = [name for name, values in kinds.items() if values > FEW_VALUES]
    yes_no = [name for name in kinds if table[name].dropna().isin([0, 1]).all()]
    chosen = (
        yes_no if len(yes_no) > max(2, 2 * len(measured)) else measured or yes_no or list(kinds)
    )
    unlike = "is not yes or no" if chosen is yes_no else "has few values"
    return chosen, [f"{name} {reasons[name] or unlike}" for name in reasons if name not in chosen]


def _objection(name: str, values: Series) -> str:
    if values.nunique() == 1:
        return "is constant"
    whole = not (values % 1).any() and values.nunique() > 2
    counts_up = values.is_unique and np.ptp(values) == len(values) - 1 and len(values) > 15
    return "looks like an id" * bool(whole and (IDENTIFIER.search(name) or counts_up))


@dataclass(frozen=True, eq=False)
class Analysis:
    table: DataFrame
    columns: Sequence[str]
    tosses: str | int | None = None  # a column's name, or one number
    frequencies: str | None = None
    drop_missing: bool = False

    @property
    def used(self) -> list[str]:
        named = [name for name in (self.tosses, self.frequencies) if isinstance(name, str)]
        return list(dict.fromkeys([*self.columns, *named]))

    @property
    def incomplete(self) -> Series:
        return self.table[self.used].isna().any(axis="columns")

    def result(self, trace: Trace, typed: DataFrame) -> bytes:
        """The whole table as CSV, with the responsibilities. What was not fitted stays as typed."""
        table = typed.copy()
        table[self.used] = self.table[self.used]
        return as_csv(with_responsibilities(trace, _numbered(table)))

    def data(self, mend: str) -> Data:
        """`mend` says how the user can choose to leave incomplete rows out."""
        if not self.columns:
            raise ValueError("No column is chosen. Choose at least one column of numbers.")
        if (missing := int(self.incomplete.sum())) and not self.drop_missing:
            first = int(self.incomplete.to_numpy().argmax())
            name = self.table[self.used].iloc[first].isna().idxmax()
            raise ValueError(
                f"{count(missing, 'row has', 'rows have')} a missing value; the first is {name!r} "
                f"in row {first + 1} of the data. Fill them in, or {mend}."
            )
        rows = _numbered(self.table)[~self.incomplete.to_numpy()]
        for name in (name for name in self.used if rows[name].dtype.kind not in "biuf"):
            notes = [note for note in self.table.attrs.get("notes", []) if repr(name) in note]
            why = (
                notes[0]
                if notes
                else f"Column {name!r} holds text, such as {rows[name].iloc[0]!r}."
            )
            raise ValueError(f"{why} Mend that, or choose columns of numbers.")
        tosses = rows[self.tosses] if isinstance(self.tosses, str) else self.tosses
        return Data(
            rows[list(self.columns)], tosses, rows[self.frequencies] if self.frequencies else None
        )

    def code(self, source: str, model: str, k: int, starts: int, seed: int = 0) -> str:
        """Python that does the same, given the expression that reads the table."""
        lines = [
            *["import io"] * ("io.StringIO" in source),
            "import em_tutor as em",
            f"table = {source}",
        ]
        if self.incomplete.any():
            lines.append(f"table = table.dropna(subset={self.used!r})")
        data = f"table[{list(self.columns)!r}]"
        named = {"tosses": self.tosses, "frequencies": self.frequencies}
        extras = [
            f"{n}={f'table[{v!r}]' if isinstance(v, str) else v}" for n, v in named.items() if v
        ]
        lines.append(f"data = em.Data({', '.join([data, *extras])})")
        call = f"em.{MODELS[model].__name__}, data, k={k}, starts={starts}, seed={seed}"
        return "\n".join([*lines, f"trace = em.restarts({call}).best", "em.replay(trace)"])


def _numbered(table: DataFrame) -> DataFrame:
    """With the rows counted from 1, as people count them."""
    return table.set_axis(range(1, len(table) + 1))


def suggested_model(data: Data) -> tuple[str, str]:
    if data.tosses is not None:
        return "coins", "Coins, because the values count heads out of so many tosses."
    if np.isin(data.x, (0, 1)).all():
        return "coins", "Coins (latent classes), because every value is yes or no."
    return "gaussians", "Gaussians, because the values are measurements."


def suggested_fit(data: Data, model: str) -> tuple[Trace, str]:
    """From a quick trial: a few starts at each K, on a sample if the table is large."""
    family = MODELS[model]
    some = surveyable(family.guess(data, 1), data)
    ks = range(1, min(MOST_SUGGESTED, len(family.guess(some, 1).arrange(some).kinds())) + 1)
    found: dict[int, Restarts] = {}
    for k in ks:
        found |= compare_ks(family, some, [k], 4, 0, {"stop": SmallGain(1e-6 * some.size)})
        fits = Choice(found).fits
        if fits and k >= min(fits, key=lambda k: fits[k].bic) + 2:
            break
    best = Choice(found).best
    others = [fit.bic - best.bic for fit in fits.values() if fit is not best]
    margin = f" (by {decimal(min(others), 2)})" if others else ""
    sample = f" on {len(some):,} of the rows" * (some is not data)
    return best, (
        f"K = {best.model.k}, because it had the lowest BIC{margin} in a quick trial{sample} of "
        f"K = 1 to {max(found)}."
    )


def fitted(data: Data, model: str, k: int, starts: int, seed: int = 0) -> Restarts:
    return restart_quietly(MODELS[model], data, k, starts, seed, {})
