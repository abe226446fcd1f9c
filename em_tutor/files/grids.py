"""From a file's bytes to a grid of cells."""

from __future__ import annotations

import csv
import io
import re
import zipfile
from collections import Counter
from itertools import islice
from typing import Any, NamedTuple

from em_tutor.numerals import listing

MOST_BYTES = 50_000_000  # of text, and of a workbook's sheets once unpacked
MOST_CELLS = 10_000_000
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "gb18030"]
SEPARATORS = "\t;|,"  # the comma is last, as it may be a decimal mark
LINES_SAMPLED = 200
ONE_NUMBER = re.compile(r"[-+−]?[\d.' \u00a0\u202f]+(,[\d.]+)*(e[-+]?\d+)?", re.IGNORECASE)


class Line(NamedTuple):
    number: int  # in the file, from 1
    cells: list[Any]  # stripped text; or a workbook's own numbers, which need no reading


class Grid(NamedTuple):
    lines: list[Line]  # without the empty ones
    separator: str  # "" for a single column or a workbook
    notes: list[str]


def grid_of(content: bytes, separator: str | None, decimal: str | None, sheet: str | None) -> Grid:
    check_size(len(content))
    if content.startswith(b"PK\x03\x04"):
        return _workbook(content, sheet)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("This is an old .xls file, or is locked. Save it as .xlsx or as CSV.")
    import chardet

    words = b" ".join(
        dict.fromkeys(content.translate(None, b"0123456789.").replace(b",", b" ").split())
    )
    encoding = chardet.detect(words, include_encodings=ENCODINGS)["encoding"]
    if encoding is None or "\0" in (text := content.decode(encoding)):
        raise ValueError("This is not text in UTF-8, UTF-16, Windows-1252 or GBK. Save it as CSV.")
    if hint := re.match(r'"?sep=(.)"?\s*?[\r\n]', text):  # as Excel reads it
        separator, text = separator or hint[1], text[hint.end() - 1 :]
    separator = _separator(text, decimal) if separator is None else separator
    try:
        return Grid(_kept(_lines(text, separator, strict=True)), separator, [])
    except csv.Error as error:
        raise ValueError(
            f"The quoting is broken ({error}). Close or remove the stray quote."
        ) from None


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise ValueError(
            f"The table is {size / 1e6:,.0f} MB, and the limit is {MOST_BYTES // 10**6} MB. "
            "Read it with pandas, and pass fit the DataFrame."
        )


def _lines(text: str, separator: str, strict: bool = False) -> Any:
    padded = re.sub(r'" +(?=[,;|\t\r\n]|$)', '"', text) if '" ' in text else text
    file = io.StringIO(padded, newline="")
    reader = csv.reader(file, delimiter=separator or "\x1f", skipinitialspace=True, strict=strict)
    for cells in reader:
        quoted_blank = cells == [""] and not separator and padded.count('""')  # a missing value
        yield Line(reader.line_num, ["NA"] if quoted_blank else [cell.strip() for cell in cells])


def _kept(lines: Any) -> list[Line]:
    kept, cells = [], 0
    for line in lines:
        if (cells := cells + len(line.cells) + 1) > MOST_CELLS:
            raise ValueError(
                f"The table has over {MOST_CELLS:,} cells, which is the limit. Delete unused rows "
                "and columns, or read it with pandas."
            )
        if line.cells.count("") < len(line.cells):
            kept.append(line)
    return kept


def _separator(text: str, decimal: str | None) -> str:
    """The first that cuts most of the lines into the same number of cells, more than one."""
    opening = text[:1_000_000]
    for separator in SEPARATORS:
        try:
            lines = _kept(islice(_lines(opening, separator), LINES_SAMPLED))
        except csv.Error:
            continue
        widths = Counter(len(line.cells) for line in lines)
        several = sum(n for width, n in widths.items() if width > 1)
        if 2 * several >= len(lines) > 0 and max(widths) > 1:
            return "" if separator == "," and _commas_in_numbers(opening, decimal) else separator
    return ""


def _commas_in_numbers(text: str, decimal: str | None) -> bool:
    """Whether lines such as 3,6 are one number each, not two."""
    lines = [line.strip() for line in text.splitlines()[:LINES_SAMPLED] if line.strip()]
    numeric = [bool(ONE_NUMBER.fullmatch(line)) for line in lines]
    if True not in numeric or numeric[numeric.index(True) :].count(False) > len(lines) / 5:
        return False
    first, body = numeric.index(True), [line for line, n in zip(lines, numeric, strict=True) if n]
    if first:
        return "," not in lines[first - 1]  # the header has one name or two
    one_each = r"[^,.]*(\.\d{3})*(,\d+(e[-+]?\d+)?)?|[^,.]{1,4}(,\d{3})+(\.\d+)?"
    if not all(re.fullmatch(one_each, line) for line in body):
        return False
    if decimal or any("," not in line or re.search(r",0\d", line) for line in body):
        return True
    raise ValueError(
        f"The first line, {body[0]!r}, could be one number or two, and there is no header to tell. "
        "Add a header, or give the separator (',') or the decimal mark."
    )


def _workbook(content: bytes, sheet: str | None) -> Grid:
    from openpyxl import load_workbook

    try:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
        check_size(unpacked)
        book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        names = [page.title for page in book.worksheets if page.sheet_state == "visible"]
        if sheet is not None and sheet not in book.sheetnames:
            raise ValueError(
                f"There is no sheet {sheet!r}. Choose from {listing(map(repr, names))}."
            )
        for name in names if sheet is None else [sheet]:
            book[name].reset_dimensions()  # some programs record them wrongly
            rows = enumerate(book[name].iter_rows(values_only=True), 1)
            if lines := _kept(Line(number, list(map(_cell, row))) for number, row in rows):
                others = [f"Read the sheet {name!r}, of {listing(map(repr, names))}."]
                return Grid(lines, "", others * (len(names) > 1 and sheet is None))
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, EOFError) as error:
        raise ValueError("This is not a whole .xlsx workbook. Save it again, or as CSV.") from error
    return Grid([], "", [])


def _cell(value: Any) -> Any:
    if isinstance(value, int | float):
        return float(value)
    return "" if value is None else str(value).strip().removesuffix(" 00:00:00")
