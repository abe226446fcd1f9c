"""Which columns of a table are worth fitting."""

import re
from collections.abc import Sequence

import numpy as np
from pandas import DataFrame, Series, to_datetime

from em_tutor.analysis.tables import is_category
from em_tutor.data.answers import MOST_ANSWERS
from em_tutor.language import N_, refusal, tr
from em_tutor.language.numerals import listing

IDENTIFIER = re.compile(
    r"(^|[\W_])(id|idx|no|nr|number|key|code|zip|phone)\.?$|^(#|id[\W_]|unnamed: \d)"
    r"|^(row )?index$|nummer$|[编序学]号|(?-i:[a-z]I[dD]$)",
    re.IGNORECASE,
)
FEW_VALUES = 6  # a Gaussian would collapse onto one of so few


def numeric_columns(table: DataFrame) -> list[str]:
    return [
        name for name in table if table[name].dtype.kind in "biuf" and table[name].notna().any()
    ]


def fittable_columns(table: DataFrame) -> list[str]:
    """The columns of numbers, and those of words that repeat, which may answer a question."""
    numeric = set(numeric_columns(table))
    return [name for name in table if name in numeric or _has_answers(table[name])]


def _has_answers(column: Series) -> bool:
    words = column.dropna().astype(str).nunique()
    return column.dtype.kind not in "mM" and 1 < words < min(column.count(), MOST_ANSWERS + 1)


def _has_two_answers(column: Series) -> bool:
    return column.dropna().astype(str).nunique() == 2 < column.count()


def column_named(table: DataFrame, name: str) -> str:
    """The column, whatever the case and spacing in which it was typed."""
    alike = [own for own in table if own.casefold().split() == name.casefold().split()]
    if name in table or len(alike) == 1:
        return name if name in table else alike[0]
    message = N_("There is no column {name!r}. Choose from {choices}.")
    raise refusal(message, name=name, choices=listing(map(repr, table.columns[:20])))


def columns_named(table: DataFrame, typed: str | None) -> list[str]:
    """Those between the commas, unless the whole is one column's name."""
    names = [] if not typed else [typed] if typed in table else typed.split(",")
    names = [n for name in names for n in ([name] if name in table else re.split("[，、]", name))]
    return list(dict.fromkeys(column_named(table, name) for name in names))


def tosses_in(table: DataFrame, typed: str) -> str | int | None:
    return int(typed) if typed.isdecimal() else column_named(table, typed) if typed else None


def preselected(table: DataFrame) -> tuple[list[str], list[str]]:
    """The columns worth fitting, and why each other numeric or empty one is not."""
    numeric = numeric_columns(table)
    reasons = {name: _why_not_data(name, table[name].dropna(), list(table)) for name in numeric}
    sizes = {
        name: table[name].nunique() for name in fittable_columns(table) if not reasons.get(name)
    }
    others = [name for name in sizes if name in numeric]
    measured = [name for name in others if sizes[name] > FEW_VALUES]
    items = [name for name in sizes if _has_two_answers(table[name])]
    enough = max(2, 2 * len(measured)) if measured else 1 if set(others) - set(items) else 0
    chosen = items if len(items) > enough else measured or others
    unlike = N_("{name} is not yes or no.") if chosen is items else N_("{name} has few values.")
    if categories := _survey(table, list(sizes), measured, items):
        chosen, unlike = categories, N_("{name} has too many values to be a category.")
        reasons = dict.fromkeys(sizes, "") | reasons
    reasons |= {name: N_("{name} has no value.") for name in table if table[name].isna().all()}
    return chosen, [tr(why or unlike, name=n) for n, why in reasons.items() if n not in chosen]


def _survey(table: DataFrame, names: list[str], measured: list[str], items: list[str]) -> list[str]:
    """The categories, if they far outnumber the measurements and are not mostly yes/no items."""
    categories = [name for name in names if is_category(table[name])]
    measurements = set(measured) - set(categories)
    most = len(categories) > (max(2, 2 * len(measurements)) if measurements else 1)
    return categories if most and 2 * len(set(categories) - set(items)) >= len(categories) else []


def _why_not_data(name: str, column: Series, names: Sequence[str]) -> str:
    values, distinct = column.to_numpy(float), column.nunique()
    if distinct == 1:
        return N_("{name} is constant.")
    if distinct == 2 or not np.isfinite(values).all() or (values % 1).any():
        return ""
    if values.min() > 1800_00_00 and values.max() < 2200_00_00:
        days = to_datetime(values.astype(int).astype(str), format="%Y%m%d", errors="coerce")
        if days.notna().all():
            return N_("{name} looks like a date.")
    unique, steps = distinct == len(values), np.diff(values)
    shuffled = unique and len(values) > 15 and np.ptp(values) == len(values) - 1
    # Row numbers rise by one, except where rows were deleted. Sorted measurements have ties.
    rising = (steps > 0).all() and len(values) > (4 if values[0] in (0, 1) else 15)
    counts_up = rising and np.mean(steps == 1) > (0.9 if 1 < values[0] < 100 else 0.6)
    # "Page number" names an id, and "Number" or "Clutch number" a count, whose values repeat.
    named = IDENTIFIER.search(name) and (
        distinct > 0.9 * len(values) or "number" not in name.lower()
    )
    unnamed = [n for n in names if n.startswith("column ")]  # not shown: read_table's own names
    row_names = unique and name == "column 1" and len(unnamed) < len(names)
    numbering = (shuffled or counts_up or row_names) and len(names) > 1  # alone, they are the data
    return N_("{name} looks like an id.") if named or numbering else ""
