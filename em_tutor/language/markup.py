"""HTML from templates, which escape every value, and tables that also read as plain text."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any
from unicodedata import east_asian_width

from em_tutor.language import current, tr
from em_tutor.language.numerals import count
from em_tutor.language.palette import COLOURS

if TYPE_CHECKING:
    from jinja2 import Environment


@cache
def _templates() -> Environment:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("em_tutor.language"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(colours=COLOURS, tr=tr, count=count, language=current)
    return environment


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)


class Tabled(ABC):
    """A result that shows as its table."""

    @abstractmethod
    def table(self) -> Table: ...

    def __repr__(self) -> str:
        return repr(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()


@dataclass(frozen=True, repr=False)
class Table:
    """A titled table of text, with notes under it."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()

    def without_empty_notes(self) -> Table:
        """Without its last column, if that says nothing."""
        if any(row[-1] for row in self.rows):
            return self
        return replace(self, header=self.header[:-1], rows=[row[:-1] for row in self.rows])

    def __repr__(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(map(_columns, column)) for column in zip(*lines, strict=True)]
        body = ["  ".join(map(_to_the_right, line, widths)).rstrip() for line in lines]
        return "\n".join([self.title, *body, *self.notes])

    def _repr_html_(self) -> str:
        return render("table.html", table=self)


def _columns(text: str) -> int:
    """In a terminal, where a Chinese character takes two."""
    return len(text) + sum(east_asian_width(letter) in "WF" for letter in text)


def _to_the_right(text: str, width: int) -> str:
    return text.rjust(width - _columns(text) + len(text))
