"""Lines of arithmetic, and how the numbers in them are written."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from em_tutor.explaining.number_forms import in_one_form, is_simple
from em_tutor.language import tr
from em_tutor.language.numerals import count, decimal, elided, fraction, is_exact, superscript

MOST_TERMS = 6  # a longer sum shows its first few terms
FIRST_TERMS = 3
NO_SUBSCRIPTS = str.maketrans("", "", "₀₁₂₃₄₅₆₇₈₉")  # so that γ₂'s formula is the same as γ₁'s


@dataclass(frozen=True)
class Line:
    """name = numbers = result, under the formula that it is an instance of."""

    name: str
    numbers: str
    result: str  # with its sign: "= 2/3 ≈ 0.6667"
    formula: str = ""
    component: int | None = None

    def __post_init__(self) -> None:
        numbers, result = in_one_form(self.numbers, self.result)
        object.__setattr__(self, "numbers", numbers)
        object.__setattr__(self, "result", result)

    @property
    def lead(self) -> str:
        tight = f"= {self.numbers.replace(' / ', '/')} "  # so never 7 / 4 = 7/4
        repeats = self.result == f"= {self.numbers}" or f"{self.result} ".startswith(tight)
        repeats |= not self.numbers
        return self.name if repeats else f"{self.name} = {self.numbers}"

    def __str__(self) -> str:
        return f"{self.lead} {self.result}".rstrip()

    def of_component(self, k: int) -> Line:
        """One of K lines alike, of which only the first needs the formula."""
        return replace(self, component=k, formula="" if k else self.formula)


@dataclass(frozen=True)
class Working:
    """The lines that lead to a result. The last line, or the last few, are that result."""

    title: str
    lines: Sequence[Line]
    note: str = ""
    results: int = 1  # how many lines

    def without_formulas(self) -> Working:
        return replace(self, lines=[replace(line, formula="") for line in self.lines])


def each_formula_once(workings: Iterable[Working]) -> list[Working]:
    """Workings alike, of which a later one gives only the formulas that are new."""
    given: set[str] = set()
    result = []
    for working in workings:
        general = [line.formula.translate(NO_SUBSCRIPTS) for line in working.lines]
        pairs = zip(working.lines, general, strict=True)
        lines = [replace(line, formula="") if formula in given else line for line, formula in pairs]
        given.update(general)
        result.append(replace(working, lines=lines))
    return result


@dataclass(frozen=True)
class Section:
    heading: str
    workings: list[Working]
    note: str = ""


def likewise(left: int, noun: str = "more row") -> str:  # not shown
    """The note on those that are not worked out, if there are any."""
    return tr("And likewise for {rows}.", rows=count(left, noun)) if left > 0 else ""


def number(value: float, digits: int = 4) -> str:
    """A short decimal if that is exact, else a short fraction if that is, else rounded."""
    if is_exact(value, digits + 2):
        return decimal(value, digits + 2)
    return fraction(value) or decimal(value, digits)


def factor(value: float, digits: int = 4) -> str:
    """A number that is safe next to ×, / or −."""
    text = number(value, digits)
    return f"({text})" if "/" in text or text.startswith("−") else text


def bracketed(symbol: str) -> str:
    """1−π, made safe next to another symbol."""
    return f"({symbol})" if "−" in symbol else symbol


def power(base: str, exponent: float) -> str:
    if exponent == 1:
        return base
    return (f"({base})" if "e" in base else base) + superscript(int(exponent))


def equals(value: float, digits: int = 4) -> str:
    """The right-hand side of an intermediate result."""
    exact = is_exact(value, digits + 2) or fraction(value)
    return f"{'=' if exact else '≈'} {number(value, digits)}"


def outcome(value: float, digits: int = 4) -> str:
    """The right-hand side of a final result: as a fraction while that is short, and a decimal."""
    ratio = fraction(value)
    rounded = f"{'=' if is_exact(value, digits) else '≈'} {decimal(value, digits)}"
    return f"= {ratio} {rounded}" if ratio and "/" in ratio else rounded


def from_log(log_value: float, write: Callable[[float], str] = number) -> str:
    """A probability or density that the engine holds as a logarithm, however small it is."""
    if abs(log_value) < 700 or math.isinf(log_value):
        return write(math.exp(log_value))
    exponent, rest = divmod(log_value / math.log(10), 1)
    sign = "≈ " if write is equals else ""
    return f"{sign}{decimal(10**rest)}e{exponent:.0f}".replace("-", "−")


def vector(values: Sequence[float], digits: int = 4) -> str:
    """(6/11, 11/15, 11/25): in fractions if one needs it and all are simple, else in decimals."""
    short, ratios = [is_exact(v, digits + 2) for v in values], [fraction(v) for v in values]
    texts = [decimal(v, digits + 2 * whole) for v, whole in zip(values, short, strict=True)]
    if all(map(is_simple, ratios)) and not all(short):
        texts = list(map(str, ratios))
    return f"({', '.join(elided(texts[:8], len(texts)))})"


def rows_shown(n: int) -> int:
    return n if n <= MOST_TERMS else FIRST_TERMS


def series(terms: Sequence[str], n: int, joint: str = " + ", noun: str = "term") -> str:
    """The first terms of a sum or product of n."""
    return joint.join(terms) + (f"{joint}… ({count(n, noun)})" if n > len(terms) else "")
