"""`read_table`: a spreadsheet as people really save it."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from em_tutor.data.files import as_path, cause_of, protect
from em_tutor.data.reading.cells import BLANKS, Cells, as_column, decimal_marks
from em_tutor.data.reading.grids import MOST_BYTES, check_size, decoded, text_cells, workbook_cells
from em_tutor.data.reading.outline import Outline
from em_tutor.data.reading.summaries import without_summaries
from em_tutor.language import refusal, tr

if TYPE_CHECKING:
    from pandas import DataFrame


def read_table(
    path: Any,
    *,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
) -> "DataFrame":
    """A CSV, TSV or xlsx file, or an open one. The options settle what the file leaves in doubt.

    Missing values stay, as NaN. `attrs["notes"]` lists anything that was skipped or kept as text.
    """
    return read_both(path, separator, decimal, header, sheet)[0]


def read_both(
    source: Any, separator: Any = None, decimal: Any = None, header: Any = None, sheet: Any = None
) -> tuple["DataFrame", "DataFrame"]:
    """The table, and its cells as they were typed."""
    from pandas import DataFrame

    if decimal not in (None, ".", ",") or len(separator or "") > 1 or separator in ('"', "\n"):
        raise refusal("Give '.' or ',' as the decimal mark, and one character as the separator.")
    content, notes = content_of(source), list[str]()
    if content[:4] == b"PK\x03\x04":
        cells, separator = workbook_cells(content, sheet, notes), ""
    else:
        text = content if isinstance(content, str) else decoded(content)
        cells, separator = text_cells(text, separator, decimal, notes)
    if not cells.line.size:
        raise refusal("The table is empty. Save the sheet that has the data, and try again.")
    with warnings.catch_warnings(action="ignore"):  # about 1e999, or a column with no number
        names, rows = Outline(cells, separator).table(header, notes)
        columns = _columns(names, without_summaries(rows, decimal, notes))
        marks = dict(zip(columns, decimal_marks(list(columns.values()), separator), strict=True))
        table = DataFrame({n: _values(n, columns[n], decimal or marks[n], notes) for n in columns})
    table.attrs["notes"] = notes
    return table, DataFrame({name: column.text for name, column in columns.items()}, dtype=object)


def content_of(source: Any) -> Any:
    if hasattr(source, "read"):
        protect(getattr(source, "name", ""))
        check_size(len(content := source.read(MOST_BYTES + 1)))
        return content
    try:
        check_size((path := as_path(source)).stat().st_size)
        with path.open("rb") as file:
            return content_of(file)
    except OSError as error:
        raise refusal(
            "Cannot read {path}: {why}. Check its name and folder.", path=path, why=cause_of(error)
        ) from None


def _columns(names: list[str], rows: Cells) -> dict[str, Cells]:
    """Each column under a name of its own, less those with neither a name nor a cell."""
    columns: dict[str, Cells] = {}
    for j in (j for j, name in enumerate(names) if name or any(rows.text[:, j])):
        name = " ".join(names[j].split()) or f"column {len(columns) + 1}"  # not shown
        while name in columns:
            name += f" ({len(columns) + 1})"
        columns[name] = as_column(rows.at(slice(None), j))
    return columns


def _values(name: str, column: Cells, mark: str | None, notes: list[str]) -> Any:
    if mark is None:
        cell = column.at(np.argmax(abs(column.point - column.comma) > 0))
        raise refusal(
            "Column {name!r} has {text!r} on line {line}, which could be {point:g} or {comma:g}. "
            "Give the decimal mark, '.' or ','.",
            name=name,
            **cell._asdict(),
        )
    numbers = column.numbers(mark)
    if not (words := np.isnan(numbers) & ~column.missing).any():
        whole = (np.abs(numbers) < 2**53).all() and not (numbers % 1).any()
        return numbers.astype(np.int64) if whole else numbers
    if np.isfinite(column.numbers()).any():
        fields = column.at(words.argmax())._asdict() | {"name": name}
        notes.append(tr("Column {name!r} is kept as text: line {line} has {text!r}.", **fields))
    return [None if text in BLANKS else text for text in column.text]
