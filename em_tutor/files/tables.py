"""`read_table`: a spreadsheet as people really save it."""

from __future__ import annotations

import io
import zipfile
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

from em_tutor.files import grids
from em_tutor.files.cells import Column, mostly_numbers, value
from em_tutor.files.grids import Grid, Line
from em_tutor.files.outline import LINES_SAMPLED, Outline
from em_tutor.files.writing import as_path

if TYPE_CHECKING:
    from pandas import DataFrame


def read_table(
    path: Any,
    *,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
) -> DataFrame:
    """A CSV, TSV or xlsx file, or an open one. The options settle what the file leaves in doubt.

    Missing values stay, as NaN. `attrs["notes"]` lists anything that was skipped or kept as text.
    """
    return read_both(path, separator, decimal, header, sheet)[0]


def read_both(
    path: Any,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
) -> tuple[DataFrame, DataFrame]:
    """The table, and its cells as they were typed."""
    from pandas import DataFrame

    if decimal not in (None, ".", ",") or len(separator or "") > 1:
        raise ValueError("decimal must be '.' or ',', and separator one character, such as ';'.")
    grid = grids.grid_of(_content(path), separator, decimal, sheet)
    if not grid.lines:
        raise ValueError("The table is empty. Save the sheet that has the data, and try again.")
    names, body = Outline(grid).split(header)
    columns = [
        Column(name, cells)
        for name, cells in zip(names, zip(*(line.cells for line in body), strict=True), strict=True)
    ]
    columns = [column for column in columns if column.name or column.distinct != [""]]
    _name(columns)
    marks = {next(iter(column.readings)) for column in columns if len(column.readings) == 1}
    table = DataFrame({c.name: _values(c, body, grid, decimal, marks) for c in columns})
    table.attrs["notes"] = grid.notes
    return table, DataFrame({column.name: column.cells for column in columns}, dtype=object)


def sheet_names(content: bytes) -> list[str]:
    """A workbook's visible sheets, even if they cannot be read. Any other file has none."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)).open("xl/workbook.xml") as part:
            sheets = ElementTree.fromstring(part.read(grids.MOST_BYTES)).iterfind(".//{*}sheet")
    except (zipfile.BadZipFile, KeyError, SyntaxError):
        return []
    return [s.attrib["name"] for s in sheets if s.get("state", "visible") == "visible"]


def _content(source: Any) -> bytes:
    if hasattr(source, "read"):
        content = source.read(grids.MOST_BYTES + 1)
        return content.encode() if isinstance(content, str) else content
    path = as_path(source)
    try:
        grids.check_size(path.stat().st_size)
        with path.open("rb") as file:
            return _content(file)
    except OSError as error:
        raise ValueError(
            f"Cannot read {path}: {error.strerror}. Check its name and folder."
        ) from None


def _name(columns: list[Column]) -> None:
    """Give each column a name of its own."""
    taken: set[str] = set()
    for number, column in enumerate(columns, 1):
        column.name = " ".join(column.name.split()) or f"column {number}"
        while column.name in taken:
            column.name += f" ({number})"
        taken.add(column.name)


def _values(
    column: Column, body: list[Line], grid: Grid, decimal: str | None, marks: set[str]
) -> Any:
    """`marks` are the decimal marks that other columns have shown beyond doubt."""

    def line_of(cell: Any) -> int:
        return body[column.cells.index(cell)].number

    if not column.readings or (decimal and decimal not in column.readings):
        if mostly_numbers(column.cells[:LINES_SAMPLED]):
            usual = decimal or max(
                ".,", key=lambda m: sum(value(c, m) is not None for c in column.distinct)
            )
            odd = next(cell for cell in column.distinct if value(cell, usual) is None)
            grid.notes.append(
                f"Column {column.name!r} is kept as text: line {line_of(odd)} has {odd!r}."
            )
        return column.texts()
    if decimal or not (cell := column.doubtful):
        return column.numbers(decimal or next(iter(column.readings)))
    if len(marks) == 1:
        return column.numbers(*marks)
    if grid.separator == "," and ("." in cell or column.has_bare_integers):
        return column.numbers(".")
    if "." in cell and grid.separator != ";" and not column.has_bare_integers:
        return column.numbers(".")
    readings = " or ".join(f"{reading[cell]:g}" for reading in column.readings.values())
    raise ValueError(
        f"Column {column.name!r} has {cell!r} on line {line_of(cell)}, which could be {readings}. "
        "Give the decimal mark, '.' or ','."
    )
