"""`em-tutor worksheet`: a set of problem sheets for a class, their answers, and a form."""

import csv
import io
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from em_tutor.cli.parser import Parser
from em_tutor.core import checks
from em_tutor.data.files import as_path, write
from em_tutor.data.typed import from_text
from em_tutor.language import refusal, tr
from em_tutor.language.markup import render
from em_tutor.language.numerals import as_ascii, decimal, fraction, is_exact, listing, literal
from em_tutor.practice.answers import read
from em_tutor.practice.problems import KINDS
from em_tutor.practice.worksheets import SEEDS, answer_table, pages, worksheet

WIDEST = 10  # questions; with more, a printed line has no room for fractions


def main(arguments: list[str]) -> None:
    options = _parser().parse_args(arguments)
    kind, first = options.kind, options.seed
    seeds = range(first, first + checks.whole_number(options.count, "--count", 1, SEEDS))
    if options.start is None and options.data is None:
        sheets, files = [worksheet(kind, seed) for seed in seeds], {}
        stem, codes = f"{kind}-{first}-to-{seeds[-1]}", [sheet.code for sheet in sheets]
    else:
        own = worksheet(kind, start=_start(options.start or "", kind), data=_data(options))
        sheets, files = [own], {".json": own.numbers.encode()}
        stem, codes = own.code, [own.code] * len(seeds)
        if own.hidden_slips:
            said = tr("A usual slip gives nearly the right {x}.", x=listing(own.hidden_slips))
            print(said, file=sys.stderr)
    questions = [f"Q{n}" for n in range(1, len(sheets[0].tasks) + 1)]
    form = [
        [tr("Name"), tr("Sheet"), *questions],
        *(["", code, *[""] * len(questions)] for code in codes),
    ]
    table = answer_table(sheets, lambda answer: literal(answer, 6))  # a fraction would be a date
    write_out = _as_fraction if len(questions) <= WIDEST else decimal
    files |= {
        "-sheets.html": pages(sheets, key=False).encode(),
        "-keys.html": pages(sheets, key=True).encode(),
        "-answers.html": render("answers.html", table=answer_table(sheets, write_out)).encode(),
        "-answers.csv": as_csv([table.header, *table.rows]),
        "-form.csv": as_csv(form),
    }
    paths = {options.folder / f"{stem}{ending}": content for ending, content in files.items()}
    for path, content in paths.items():
        if path.exists() and path.read_bytes() != content:
            raise refusal(
                "{path} exists and differs. Move it, or choose another --folder.", path=path
            )
    options.folder.mkdir(parents=True, exist_ok=True)
    for path, content in paths.items():
        write(path, content)
        print(path)


def as_csv(rows: Iterable[Sequence[Any]]) -> bytes:
    """UTF-8 with the mark that Excel needs."""
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode("utf-8-sig")


def _as_fraction(answer: float) -> str:
    ratio = not is_exact(answer) and fraction(answer)
    return f"{ratio} ≈ {decimal(answer)}" if ratio else decimal(answer)


def _numbers(text: str, example: Any) -> Any:
    """With as many axes as the example has, if they can be."""
    entries = from_text(text, np.shape(example)[1] if np.ndim(example) > 1 else 1)
    values = np.array([read(entry).value for entry in np.ravel(entries)]).reshape(np.shape(entries))
    return values[0] if len(values) == 1 and not np.ndim(example) else values


def _start(text: str, kind: str) -> dict[str, Any] | None:
    """From 'weights=0.3 0.7 means=2 5'."""
    before, *parts = re.split(r"([^\W\d]+)\s*=", as_ascii(text))
    names, examples = parts[::2], KINDS[kind].start
    if before.strip() or sorted(names) != sorted(examples):
        return None
    return {n: _numbers(values, examples[n]) for n, values in zip(names, parts[1::2], strict=True)}


def _data(options: Any) -> Any:
    return _numbers(options.data or "", KINDS[options.kind].data)


def _parser() -> Parser:
    about = tr("Write a different problem sheet for each student, their answers, and a form.")
    parser = Parser(prog="em-tutor worksheet", description=about)  # not shown
    add = parser.add_argument
    add("--kind", choices=KINDS, default="coins", help=tr("default: %(default)s"))
    add("--count", type=int, default=30, help=tr("students; default: %(default)s"))
    add("--seed", type=int, default=1, help=tr("of the first sheet; default: %(default)s"))
    add("--folder", type=as_path, default="em-worksheets", help=tr("default: %(default)s"))
    add = parser.add_argument_group(
        tr("one sheet for everybody, with your own numbers")
    ).add_argument
    add("--start", help=tr("such as {example}", example='"pi=0.4 p=0.6 q=0.7"'))
    add("--data", help=tr("such as {example}", example='"1 1 0 1 0"'))
    return parser
