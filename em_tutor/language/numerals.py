"""Numbers written for people."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from em_tutor.language import N_, derived, plural, tr
from em_tutor.language.nouns import NOUNS

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_FULL_WIDTH = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
_ASCII = _FULL_WIDTH | str.maketrans("−–—‐。、【】\u3000", "----.,[] ")
_EXACT = 1e-13


def subscript(number: int) -> str:
    return str(number).translate(_SUBSCRIPTS)


def superscript(number: int) -> str:
    return str(number).translate(_SUPERSCRIPTS)


def literal(value: float, digits: int = 4) -> str:
    """A rounded Python literal. From 100 up it keeps two decimals, however large it is."""
    if 100 <= abs(value) < 1e13:
        digits = max(digits, len(str(int(abs(value)))) + 2)
    return f"{value + 0.0:.{digits}g}".replace("e-0", "e-")


def exact(value: Any) -> str:
    """A number, or nested lists of them, as Python that reads back unchanged."""
    if isinstance(value, str):
        return repr(str(value))
    if isinstance(value, list | tuple) or np.ndim(value):
        return f"[{', '.join(map(exact, value))}]"
    return repr(float(value) + 0.0).removesuffix(".0")


def decimal(value: float, digits: int = 4) -> str:
    """A rounded number for prose, with a real minus sign."""
    return literal(value, digits).replace("-", "−")


def score(value: float, decimals: int = 6) -> str:
    """A log-likelihood: its decimals matter equally at any size."""
    return f"{round(value, decimals) + 0.0:.{decimals}f}".replace("-", "−").replace("inf", "∞")


def as_typed(value: object) -> str:
    """A value as its owner would recognise it in an error message."""
    if isinstance(value, np.generic):
        value = value.item()
    return f"{value:.15g}" if isinstance(value, float) else repr(value)[:60]


def as_ascii(typed: str) -> str:
    """With the digits, signs and punctuation of a Chinese keyboard or a word processor respelt."""
    return typed.translate(_ASCII)


def is_exact(value: float, digits: int = 4) -> bool:
    """Whether `decimal` loses nothing of this value."""
    return math.isclose(float(literal(value, digits)), value, rel_tol=_EXACT)


@lru_cache(4096)
def fraction(value: float) -> str | None:
    """The short fraction that this float is, if it is one."""
    if not abs(value) < 1000:
        return None
    ratio = Fraction(value).limit_denominator(999)
    if abs(ratio.numerator) < 1000 and math.isclose(ratio, value, rel_tol=_EXACT):
        return str(ratio).replace("-", "−")
    return None


def nested(values: ArrayLike, most: int = 8) -> str:
    """An array as nested lists of rounded literals, cut short where it is long."""
    array = np.asarray(values, None if isinstance(values, np.ndarray) else object)
    if array.ndim == 0:
        return repr(str(values)) if isinstance(values, str) else literal(float(array))
    if array.size > 4 * most:
        return f"<{' × '.join(map(str, array.shape))} array>"
    return f"[{', '.join(nested(item, most) for item in array)}]"


def count(number: float, noun: str) -> str:
    """'1 step', '3,500 steps'."""
    amount = f"{number:,.0f}" if number == int(number) else decimal(number)
    return plural(*NOUNS[noun], number, n=amount)


def listing(words: Iterable[str], joint: str = "and") -> str:
    """'a, b and c', or with "or" as the joint, 'a, b or c'."""
    *others, last = words
    template = N_("{others} and {last}") if joint == "and" else N_("{others} or {last}")
    return tr(template, others=joined(tr(", "), others), last=last) if others else last


def elided(first: Sequence[str], n: int) -> list[str]:
    """The first few of n things, and then … if there are more."""
    return [*first, "…"] if n > len(first) else list(first)


def sentences(*parts: str | None) -> str:
    """Those that there are, as a paragraph."""
    first, *rest = [*filter(None, parts)] or [""]
    return reduce(lambda so_far, more: tr("{so_far} {more}", so_far=so_far, more=more), rest, first)


def clauses(*parts: str) -> str:
    """Those that there are, between semicolons."""
    return joined(tr("; "), filter(None, parts))


def labelled(label: str, text: str) -> str:
    return tr("{label}: {text}", label=label, text=text)


def glossed(name: str, gloss: str) -> str:
    return tr("{name}, {gloss}", name=name, gloss=gloss)


def capitalised(name: str) -> str:
    """To begin a sentence."""
    return derived(lambda text: text[:1].upper() + text[1:], name)


def joined(joint: str, parts: Iterable[str]) -> str:
    return derived(lambda joint, *parts: joint.join(parts), joint, *parts)
