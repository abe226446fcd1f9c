"""Text for a small picture: its fonts, its width, and shorter forms of names and numbers."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from matplotlib import font_manager, get_data_path
from matplotlib.ft2font import FT2Font

from em_tutor.language.numerals import decimal, score

SIZE = 9.0  # points
PIXELS_IN_A_POINT = 96 / 72  # here and in every width, the pixels are those of CSS
BOLD = 1.15  # how much wider bold text is
OWN_FONT = "DejaVu Sans"  # matplotlib brings it
HANZI = "em-tutor Hanzi"  # the common Chinese characters, which the package brings  # not shown
CJK_FONTS = (
    "Noto Sans CJK SC",  # not shown
    "Noto Sans CJK JP",  # not shown
    "Source Han Sans SC",  # not shown
    "Microsoft YaHei",  # not shown
    "PingFang SC",  # not shown
    "Hiragino Sans GB",  # not shown
    "WenQuanYi Zen Hei",  # not shown
    "SimHei",
    "Yu Gothic",  # not shown
    "Malgun Gothic",  # not shown
    "Apple SD Gothic Neo",  # not shown
    "NanumGothic",
    "Arial Unicode MS",  # not shown
)


def families(text: str) -> list[str]:
    """matplotlib's own font, the package's, and then every CJK font on the system.

    Finding and opening them is slow, so text that does not need them goes without.
    """
    foreign = {letter for letter in text if _advance(letter) is None} - {"\n"}
    if not foreign:
        return [OWN_FONT]
    if all(map(_hanzi().get_char_index, map(ord, foreign))):
        return [OWN_FONT, HANZI]
    return all_families()


def all_families() -> list[str]:
    _hanzi()  # which makes it known to matplotlib
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return [OWN_FONT, HANZI, *(name for name in CJK_FONTS if name in installed)]


@cache
def _hanzi() -> FT2Font:
    """It has one weight, which stands for bold too."""
    path = str(Path(__file__).with_name("fonts") / "hanzi.ttf")
    font_manager.fontManager.addfont(path)
    fonts = font_manager.fontManager.ttflist
    fonts.append(replace(fonts[-1], weight=700))
    return FT2Font(path)


@cache
def _own_font() -> FT2Font:
    font = FT2Font(str(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")))
    font.set_size(100, 72)
    return font


@lru_cache(4096)
def _advance(letter: str) -> float | None:
    """A letter's width in ems, if matplotlib's own font has it."""
    font = _own_font()
    if not font.get_char_index(ord(letter)):
        return None
    return font.load_char(ord(letter)).linearHoriAdvance / 2**16 / 100


def width(text: str, size: float = SIZE) -> float:
    """Of the longest line, without the cost of laying it out. A CJK letter is one em wide."""
    ems = ([_advance(letter) for letter in line] for line in text.split("\n"))
    longest = max(sum(1 if em is None else em for em in line) for line in ems)
    return longest * size * PIXELS_IN_A_POINT


def shortened(name: str, room: float, among: Iterable[str] = (), size: float = SIZE) -> str:
    """The name, or as much as fits of its start and of where it differs from those it is among."""
    name = " ".join(name.split())
    if width(name, size) <= room:
        return name
    others = {" ".join(other.split()) for other in among} - {name}
    forks = {0, *(_fork(name, other) for other in others)}
    after = np.arange(len(name))[:, None] - list(forks)
    # Letters are kept outwards from each fork, and mostly those that follow it.
    order = np.where(after >= 0, after, -2.5 * after).min(axis=1).argsort(kind="stable").tolist()
    text = "…"
    for letters in range(1, len(name)):
        if width(longer := _elided(name, order[:letters]), size) > room:
            break
        text = longer
    return text


def _fork(name: str, other: str) -> int:
    """The first place in a name at which the other differs, or else its last."""
    unlike = (i for i, letter in enumerate(name) if letter != other[i : i + 1])
    return next(unlike, len(name) - 1)


def _elided(name: str, kept: Sequence[int]) -> str:
    text, reached = "", 0
    for place in [*sorted(kept), len(name)]:
        skipped, reached = name[reached:place], place + 1
        text += ("…" if len(skipped) > 1 else skipped) + name[place:reached]
    return text


def numerals(values: Sequence[float], digits: int = 4) -> list[str]:
    """The numbers in one form: with an exponent, if they are large and that makes them shorter."""
    largest = max(map(abs, values), default=0)
    if not 1e5 <= largest < np.inf:
        return [decimal(value, digits) for value in values]
    places = max(digits - len(f"{largest:.0f}"), 0)
    plain = [np.format_float_positional(value, places, trim="-") for value in values]
    powers = [
        np.format_float_scientific(value, digits - 1, trim="-", exp_digits=1) if value else "0"
        for value in values
    ]
    powers = [text.replace("+", "").replace(".e", "e") for text in powers]
    brief = largest >= 1e6 and max(map(len, powers)) < max(map(len, plain))
    return [text.replace("-", "−") for text in (powers if brief else plain)]


def numeral(value: float, digits: int = 4) -> str:
    return numerals([value], digits)[0]


def brief_score(value: float, decimals: int) -> str:
    """A log-likelihood in at most nine figures."""
    spare = 9 - len(f"{abs(value):.0f}")
    return score(value, min(decimals, spare)) if spare >= 0 else numeral(value, 6)
