"""The languages, and what is particular to writing Chinese."""

import re
from functools import cache
from gettext import GNUTranslations, NullTranslations
from pathlib import Path
from typing import Any

LANGUAGES = {"en": "English", "zh": "中文"}  # not shown: each in its own words
ENGLISH = NullTranslations()


@cache
def catalogue_of(code: str) -> NullTranslations:
    if code == "en":
        return ENGLISH
    with Path(__file__).with_name(f"{code}.mo").open("rb") as file:
        return Chinese(file)


def code_in(catalogue: NullTranslations) -> str:
    return catalogue.info().get("language", "en")


def folder_of(code: str, top: Path) -> Path:
    """Where a language's lessons or pages are. The English are at the top."""
    return top if code == "en" else top / code


class Chinese(GNUTranslations):
    def gettext(self, message: str) -> str:
        return ChineseTemplate(super().gettext(message)) if message else ""

    def ngettext(self, one: str, many: str, n: int) -> str:
        return ChineseTemplate(super().ngettext(one, many, n))


class ChineseTemplate(str):
    """A space stands between Chinese and a number or a symbol, but never between two Chinese words
    or beside full-width punctuation. So it depends on a field's value whether the spaces round it
    stay. Those inside the value are the user's, and always do."""

    HAN, MARKS = "[\u4e00-\u9fff]", "[\u3001-\u303f\uff01-\uff5e“”]"
    SPACE = "\ufdd0"  # a noncharacter, which stands for a space that may go
    BY_A_FIELD = r"(?<=\}) | (?=\{)"
    NEEDLESS = f"(?<={HAN}){SPACE}(?={HAN})|(?<={MARKS}){SPACE}|{SPACE}(?={MARKS})"

    def format_map(self, fields: Any) -> str:
        if not fields:
            return str(self).format()
        filled = re.sub(self.BY_A_FIELD, self.SPACE, self).format_map(fields)
        return re.sub(self.NEEDLESS, "", filled).replace(self.SPACE, " ")
