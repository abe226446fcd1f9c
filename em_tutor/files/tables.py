"""`read_table`: a spreadsheet as people really save it."""

from __future__ import annotations

import io
import zlib
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

import numpy as np

from em_tutor.files.cells import BLANKS, as_text, decided
from em_tutor.files.grids import sheet_lines, text_lines
from em_tutor.files.outline import Outline
from em_tutor.files.summaries import labelled, summary_rows
from em_tutor.files.writing import as_path, protect
from em_tutor.numerals import listing

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_BYTES = 50_000_000  # of text, and of a workbook's sheets once unpacked
MOST_NOTES = 6  # of one kind
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "gb18030"]
NO_FIGURES = bytes.maketrans(b"0123456789.,;", b" " * 13)  # they would drown the few words
DAMAGE = BadZipFile, KeyError, OSError, SyntaxError, EOFError, zlib.error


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


@np.errstate(over="ignore", invalid="ignore")  # a cell may be 1e999
def read_both(
    source: Any,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
) -> tuple[DataFrame, DataFrame]:
    """The table, and its cells as they were typed."""
    from pandas import DataFrame

    if decimal not in (None, ".", ",") or len(separator or "") > 1 or separator in ('"', "\n"):
        raise ValueError("Give '.' or ',' as the decimal mark, and one character as the separator.")
    grid = _outline(_content(source), separator, decimal, sheet)
    given, body = grid.split(header)
    kept = [j for j, name in enumerate(given) if name or grid.filled[body, j].any()]
    cells, both, missing = (a[body][:, kept] for a in (grid.cells, grid.readings, grid.missing))
    lines, note = grid.lines[body], grid.notes.append
    values = decided(cells, both, grid.separator, lines, decimal)
    words = np.isnan(values) & ~missing
    # The first column names the rows if it holds text or counts up.
    naming = len(kept) > 1 and (np.diff(values[np.isfinite(values[:, 0]), 0]) == 1).all()
    unnamed = naming & ((cells[:, 0] == "") | grid.word[body, kept[0]])
    named = np.array([[False] * len(body), *map(labelled, cells.T[words.any(axis=0)])]).max(axis=0)
    summaries, doubtful = summary_rows(values[:, int(naming) :], named, unnamed)
    if len(summaries) > MOST_NOTES:
        note(f"Skipped {len(summaries):,} summary rows. The last {MOST_NOTES} are listed.")
    for i in summaries[-MOST_NOTES:]:
        note(f"Skipped line {lines[i]}, which summarises other rows: “{grid.text(body[i])}”.")
    for i in doubtful[-MOST_NOTES:]:
        note(f"Kept line {lines[i]}: “{grid.text(body[i])}”. If it is a summary, delete it.")
    rows, columns = np.delete(np.arange(len(body)), summaries), dict[str, Any]()
    for j, place in enumerate(kept):
        name, numbers = " ".join(given[place].split()) or f"column {j + 1}", values[rows, j]
        while name in columns:
            name += f" ({j + 1})"
        if not len(odd := rows[words[rows, j]]):
            whole = (np.abs(numbers) < 2**53).all() and not (numbers % 1).any()
            columns[name] = numbers.astype(np.int64) if whole else numbers
            continue
        columns[name] = [None if cell in BLANKS else as_text(cell) for cell in cells[rows, j]]
        if grid.numeric[place]:
            note(f"Column {name!r} is kept as text: line {lines[odd[0]]} has {cells[odd[0], j]!r}.")
    table = DataFrame(columns)
    table.attrs["notes"] = grid.notes
    return table, DataFrame(cells[rows], columns=list(columns), dtype=object)


def sheet_names(content: bytes) -> list[str]:
    """A workbook's visible sheets, even if they cannot be read. Any other file has none."""
    try:
        with ZipFile(io.BytesIO(content)).open("xl/workbook.xml") as part:
            sheets = ElementTree.fromstring(part.read(MOST_BYTES)).iterfind(".//{*}sheet")
    except DAMAGE:
        return []
    return [s.attrib["name"] for s in sheets if s.get("state", "visible") == "visible"]


def _content(source: Any) -> bytes | str:
    if hasattr(source, "read"):
        protect(getattr(source, "name", ""))
        _check_size(len(content := source.read(MOST_BYTES + 1)))
        return content
    path = as_path(source)
    try:
        _check_size(path.stat().st_size)
        with path.open("rb") as file:
            return _content(file)
    except OSError as error:
        raise ValueError(
            f"Cannot read {path}: {error.strerror}. Check its name and folder."
        ) from None


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise ValueError(
            f"The table is {size / 1e6:,.0f} MB, and the limit is {MOST_BYTES // 10**6} MB. "
            "Keep fewer rows and columns, or read it with pandas."
        )


def _outline(
    content: Any, separator: str | None, decimal: str | None, sheet: str | None
) -> Outline:
    if content[:4] == b"\xd0\xcf\x11\xe0":
        raise ValueError("This is an old .xls file, or is locked. Save it as .xlsx or as CSV.")
    if content[:4] == b"PK\x03\x04":
        return _sheet(content, sheet)
    if not isinstance(content, str):
        import chardet

        words = b" ".join(dict.fromkeys(content.translate(NO_FIGURES).split()))
        code = chardet.detect(words, include_encodings=ENCODINGS, max_bytes=MOST_BYTES)["encoding"]
        if not code or "\0" in (content := content.decode(code, "replace")):
            raise ValueError("This is not text in UTF-8, UTF-16, Windows-1252 or GBK. Save as CSV.")
    text = content.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return Outline(*text_lines(text, separator, decimal), text)


def _sheet(content: bytes, chosen: str | None) -> Outline:
    """The chosen sheet, or else the first that has numbers on two lines."""
    names, outlines = sheet_names(content), []
    listed = listing(map(repr, names or [""]))
    try:
        _check_size(sum(part.file_size for part in ZipFile(io.BytesIO(content)).infolist()))
        for name in [chosen] if chosen else names or [""]:
            if lines := sheet_lines(content, name):
                outlines.append(outline := Outline(lines, "", ""))
                if len(names) > 1 and not chosen:
                    outline.notes.append(f"Read the sheet {name!r}, of {listed}.")
                if outline.number.any(axis=1).sum() > 1:
                    return outline
    except TypeError as error:
        mend = "Open it in a spreadsheet, and save it again."
        raise ValueError(f"The workbook's formatting is malformed. {mend}") from error
    except DAMAGE as error:
        if names and chosen not in (None, *names):
            raise ValueError(f"There is no sheet {chosen!r}. Choose from {listed}.") from None
        raise ValueError("This is not a whole .xlsx workbook. Save it again, or as CSV.") from error
    return max(outlines or [Outline({}, "", "")], key=lambda outline: outline.cells.size)
