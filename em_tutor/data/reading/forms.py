"""A filled answer form, as a spreadsheet or an online form saves it. Every cell stays text."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from em_tutor.data.reading.cells import Cells
from em_tutor.data.reading.grids import decoded, sheet_names, text_cells, workbook_cells
from em_tutor.data.reading.tables import content_of
from em_tutor.language import refusal
from em_tutor.language.numerals import as_ascii

MOST_ROWS = 5000
HEADERS = {  # in any language, in lower case and without punctuation
    "sheet": r"((what is )?your )?(work ?)?sheet( ?(code|number|no|id))?"  # not shown
    r"|(练习|试)?卷(编?号)?",
    "name": r"((what is )?your |full |first |last |given |family |student )?"  # not shown
    r"(sur|fore)?name ?\d?|student( ?(id|number|no))?|([你您]的|学生)?(姓名|学号)",
    "contact": r"e ?mail( address)?|username|id|(电子)?邮箱",
    "answer": r"(?:q|question|answer|a|第|问?题)? ?0*(\d{1,2})(?:[ 题答].*)?",
}
MONTHS = ["jan|ene", "f[eé][bv]", "m[aä]r|mrz", "a[pbv]r", "ma[yi]|mei", "jun|juin", "jul|juil"]
MONTHS += ["aug|ago|aoû", "sep", "o[ck]t", "nov", "d[eéi][cz]"]


class Response(NamedTuple):
    line: int
    name: str
    sheet: str
    answers: dict[int, str]  # by the question's number
    others: dict[str, str]  # such as a timestamp, by their headers
    stray: list[str]  # the cells that have no header


def read_form(source: Any) -> list[Response]:
    """Every row under the header that is not empty; of a workbook, on every sheet that has one."""
    content, found = content_of(source), None
    if content[:4] == b"PK\x03\x04":
        grids = [workbook_cells(content, name, []) for name in sheet_names(content) or [""]]
    else:
        grids = _text_grids(decoded(content) if content else "")
    for cells in grids:
        if (top := _header_row(cells)) is not None:
            found = [*(found or []), *_responses(cells, top)]
    if found is None:
        raise refusal(
            "No row is a header with the columns Sheet and Q1. Start from the form that "
            "em-tutor worksheet writes, or give your columns those titles."
        )
    if not 0 < len(found) <= MOST_ROWS:
        raise refusal(
            "The form has {n:,} rows under its header, but it needs 1 to {most:,}.",
            n=len(found),
            most=MOST_ROWS,
        )
    return found


def _text_grids(text: str) -> list[Cells]:
    """The separator is the one that shows the header, since fractions and blanks would mislead."""
    broken = None
    for mark in [*(mark for mark in "\t;,|" if mark in text), None]:
        try:
            cells = text_cells(text, mark, None, [])[0]
        except ValueError as error:  # quotes look broken under the wrong separator
            broken = broken or error
        else:
            if _header_row(cells) is not None:
                return [cells]
    if broken:
        raise broken
    return []


def _role(header: str) -> int | str:
    """A question's number, one of HEADERS, or nothing."""
    words = " ".join(re.findall(r"[^\W_]+", as_ascii(header).casefold()))
    # An online form numbers all its fields: "1、姓名", "3. Q1".
    if (numbered := re.fullmatch(r"\d+ (\D.*)", words)) and (own := _role(numbered[1])):
        return own
    for role, pattern in HEADERS.items():
        if found := re.fullmatch(pattern, words):
            return int(found[1]) if role == "answer" else role
    return ""


def _header_row(cells: Cells) -> int | None:
    return next((i for i, row in enumerate(cells.text) if {"sheet", 1} <= {*map(_role, row)}), None)


def _responses(cells: Cells, top: int) -> Iterator[Response]:
    header = cells.text[top].tolist()
    roles = list(map(_role, header))
    for role, n in Counter(roles).items():
        if n > 1 and (role == "sheet" or isinstance(role, int)):
            first, second, *_ = (h for h, r in zip(header, roles, strict=True) if r == role)
            raise refusal(
                "The columns {a!r} and {b!r} mean the same. Delete or rename one.",
                a=first,
                b=second,
            )
    for line, row in zip(cells.line[top + 1 :, 0], cells.text[top + 1 :].tolist(), strict=True):
        if row == header:  # as when two classes' files are joined
            continue
        named = list(zip(roles, header, row, strict=True))
        name, contact = (
            " ".join(dict.fromkeys(cell for role, _, cell in named if role == wanted and cell))
            for wanted in ("name", "contact")
        )
        yield Response(
            int(line),
            name or contact,
            row[roles.index("sheet")],
            {role: cell for role, _, cell in named if isinstance(role, int)},
            {title: cell for role, title, cell in named if title and role in ("", "contact")},
            [cell for _, title, cell in named if cell and not title],
        )


def fractions_behind(text: str) -> list[str]:
    """If this is a date, the fractions that a spreadsheet would have turned into it."""
    text = re.sub(r"[ t]0?0:00(:00)?$", "", text.casefold())
    if parts := re.fullmatch(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?", text):
        year, a, b = parts.groups()
    elif parts := re.fullmatch(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)", text):
        a, _, b, year = parts.groups()
    elif parts := re.fullmatch(r"(\d\d?)月(\d\d?)日", text):
        year, a, b = "", *parts.groups()
    elif parts := re.fullmatch(r"(\d{4})年(\d\d?)月", text):
        year, a, b = *parts.groups(), parts[1][2:]
    else:
        parts = re.fullmatch(r"(\d\d?)?[-./ ]*([^\W\d]{3,9})[-./ ]*(\d\d(?:\d\d)?|\d)?", text)
        month = parts and next((n for n, m in enumerate(MONTHS, 1) if re.match(m, parts[2])), 0)
        if not (parts and month and (parts[1] or parts[3])):
            return []
        a, b, year = str(month), parts[1] or parts[3][-2:], parts[1] and parts[3]
    pairs = [(int(a), int(b)), (int(b), int(a))]
    if year and 1 in pairs[0]:  # 3/47 is taken for the first of March, 1947
        pairs.append((max(pairs[0]), int(year) % 100))
    return list(dict.fromkeys(f"{above}/{below}" for above, below in sorted(pairs) if below))
