"""From text, or a workbook, to lines of cells."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable
from typing import Any
from zipfile import ZipFile

from em_tutor.files.cells import SAMPLE, is_number

MOST_CELLS = 10_000_000
MARKDOWN = re.compile(r"\n(```.*|[-=+|: \t]*(---|===|:-)[-=+|: \t]*)$", re.M)  # a fence or a rule
FORMULA = rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v>%b</v>)?</c>'

Lines = dict[int, list[Any]]  # the cells of each line that is not empty, by its number from 1


def sheet_lines(content: bytes, name: str) -> Lines:
    from openpyxl import load_workbook

    def cell(value: Any) -> Any:
        if isinstance(value, int | float):
            return float(value)
        return "" if value is None else str(value).strip().removesuffix(" 00:00:00")

    parts = ZipFile(io.BytesIO(content))
    sheet = load_workbook(io.BytesIO(content), read_only=True, data_only=True)[name]
    if not hasattr(sheet, "values"):  # a chart
        return {}
    # A program that leaves the calculating to Excel writes no result, or writes 0 and says so.
    blank = b"0?" if b'fullCalcOnLoad="1"' in parts.read("xl/workbook.xml") else b""
    xml = parts.read(sheet._worksheet_path)
    if b"</f>" in xml and (found := re.search(FORMULA % blank, xml)):
        raise ValueError(
            f"Cell {found[1].decode()} of the sheet {name!r} has a formula that was never "
            "calculated. Open the workbook in a spreadsheet, recalculate, and save it again."
        )
    sheet.reset_dimensions()  # some programs record them wrongly
    return _kept(enumerate((list(map(cell, row)) for row in sheet.values), 1))


def text_lines(text: str, separator: str | None, decimal: str | None) -> tuple[Lines, str]:
    """The lines, and their separator: "" if there is one column."""
    if hint := re.match(r'"?sep=(.)"?[ \t,;]*$', text, re.M):  # as Excel reads it
        separator, text = separator or hint[1], text[hint.end() :]
    text = re.sub(r'" +(?=[,;|\t\n]|$)', '"', MARKDOWN.sub("\n", "\n" + text)[1:])
    if separator is None:
        separator = _separator(text[:1_000_000].split("\n")[:SAMPLE], decimal)
    source = io.StringIO(text if separator else re.sub('(?m)^""$', "NA", text)).readlines()
    lines = _cut(source, separator)
    if separator in ("\t", " ") and len(set(map(len, lines.values())) - {1}) > 1:
        # Columns lined up by eye have runs of tabs or spaces between them, and no empty cell.
        aligned = _cut([re.sub("\t+|  +", "\t", line.strip()) for line in source], "\t", False)
        widths = list(map(len, aligned.values()))
        lines = aligned if set(widths) - {1} == {widths[len(widths) // 2]} else lines
    return lines, separator


def _cut(source: Iterable[str], separator: str, strict: bool = True) -> Lines:
    source = map(str.strip, source) if separator == " " else source
    reader = csv.reader(source, delimiter=separator or "\x1f", skipinitialspace=True, strict=strict)
    try:
        return _kept((reader.line_num, list(map(str.strip, cells))) for cells in reader)
    except csv.Error as error:
        raise ValueError(f"The quoting is broken ({error}). Remove the stray quote.") from None


def _kept(rows: Iterable[tuple[int, list[Any]]]) -> Lines:
    lines, widest = {}, 0
    for number, cells in rows:
        if cells.count("") < len(cells):
            lines[number] = cells
        if number * (widest := max(widest, len(cells))) > MOST_CELLS:
            raise ValueError(f"The limit is {MOST_CELLS:,} cells. Delete unused rows and columns.")
    return lines


def _separator(opening: list[str], decimal: str | None) -> str:
    """Of those that cut most lines, the one that leaves most in numbers. Spaces come last."""
    say = [len(re.findall(r"\d", line)) / len(line) + 0.05 if line else 0 for line in opening]
    merits: dict[str, tuple[int, int]] = {}
    for mark in filter("".join(opening).__contains__, "\t;|, "):
        cut = {n: cells for n, cells in _cut(opening, mark, False).items() if len(cells) > 1}
        most = mark not in ", " and 2 * len(cut) >= len(say) - say.count(0)
        if not most and 2 * sum(say[n - 1] for n in cut) < sum(say):  # prose has few digits
            continue
        if (merits and mark == " ") or (not merits and _in_numbers(mark, opening, decimal)):
            continue
        numbers = [cell for cells in list(cut.values())[-20:] for cell in cells if is_number(cell)]
        if numbers or mark != " " or min(map(len, cut.values())) > 2:  # Ann Lee is one cell
            merits[mark] = len("".join(numbers)), len(cut)
    return max(merits, key=merits.__getitem__, default="")


def _in_numbers(mark: str, opening: list[str], decimal: str | None) -> bool:
    """Whether a line such as 3,6 or 62 171 is one number. The header's width tells."""
    lines = [line.strip() for line in opening if line.strip()]
    parts = ([p for p in line.split(" ") if "," in p and mark == ","] or [line] for line in lines)
    whole = [mark in ", " and all(is_number(p, unit=True) for p in own) for own in parts]
    if sum(whole) <= 0.7 * sum(bool(re.match(r"[-+]?\d", line)) for line in lines):
        return False
    header = lines[whole.index(True) - 1] if not whole[0] else ""
    if mark == "," and header.count(",") > header.count(", "):
        return False
    body = [line for line, fits in zip(lines, whole, strict=True) if fits]
    uneven = any(mark not in line or re.search(rf"{mark}0\d", line) for line in body)
    unit = len({line.split()[-1] for line in body}) == 1 and not body[0][-1].isdigit()
    if uneven or unit or (header and mark not in header) or (mark == "," and decimal):
        return True
    if (
        mark == " "
        and header
        and len(set(map(len, _cut([header, body[0]], mark, False).values()))) == 1
    ):
        return False
    raise ValueError(
        f"{body[0]!r} could be one number or two, and no header tells which. Give the separator: "
        f"{mark!r} for two, or ';' for one."
    )
