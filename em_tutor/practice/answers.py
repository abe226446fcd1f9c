"""Reading a typed number. The text is parsed and walked, never run."""

import ast
import math
import operator
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal

from em_tutor.language import N_, refusal
from em_tutor.language.numerals import as_ascii

UNREADABLE = N_("“{text}” is not a number that I can read. Try 0.36, 4/11, 36% or 0.2/(0.2+0.35).")
INFINITE = N_("“{text}” has no finite value. Check for a division by 0.")
LONGEST = 200
OPERATIONS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
FUNCTIONS = {"ln": math.log, "log": math.log, "exp": math.exp, "sqrt": math.sqrt}
SPELLINGS = str.maketrans("×·÷⁄,[]", "**//.()") | {ord("^"): "**", ord("√"): "sqrt"}
NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
HABITS = [  # of writing by hand
    (r"\b(np|math)\.|(\.\.\.)+$", ""),
    (r"(?<=[\d)])\s*x\s*(?=[\d(.])", "*"),
    (rf"(ln|log|exp|sqrt)\s*({NUMBER})", r"\1(\2)"),
    (r"(?<=[\d)])\s*(?=\(|ln|log|exp|sqrt)", "*"),
]


@dataclass(frozen=True)
class Typed:
    value: float
    precision: float  # how far from `value` the number that it stands for may be
    figures: int  # significant ones

    def fits(self, number: float) -> bool:
        """To the precision typed; but one figure must be exact, and six are enough."""
        room = self.precision * (self.figures > 1)
        return abs(self.value - number) <= max(room * (1 + 1e-9), 2e-6 * abs(number))

    def fits_any(self, numbers: Iterable[float]) -> bool:
        return any(map(self.fits, numbers))

    def fits_between(self, low: float, high: float) -> bool:
        return low <= high and self.fits(min(max(self.value, low), high))


def read(text: str) -> Typed:
    """0.36, 0,36, 36%, 4/11 or 0.2/(0.2+0.35)."""
    plain = as_ascii(text.strip().removesuffix("。")).replace("²", "^2").replace("³", "^3")
    if "÷" in plain or " / " in plain:  # in 1/54 ÷ 1/6, each tight fraction is one number
        plain = re.sub(r"(?<![\d./^])(\d+/\d+)(?![\d./^])", r"(\1)", plain)
    plain = unicodedata.normalize("NFKC", plain).lower().translate(SPELLINGS)
    plain = re.split("[=≈~]", plain)[-1].strip()
    for written, meant in HABITS:
        plain = re.sub(written, meant, plain[: LONGEST + 1])
    if not plain:
        raise refusal("Type a number first, such as 0.36, 4/11 or 36%.")
    try:
        if len(plain) > LONGEST:
            raise SyntaxError
        value = _value(ast.parse(re.sub(rf"({NUMBER})\s*%", r"(\1/100)", plain), mode="eval").body)
        if not math.isfinite(value):
            raise OverflowError
    except (SyntaxError, KeyError):
        raise refusal(UNREADABLE, text=text[:40]) from None
    except (ArithmeticError, ValueError):
        raise refusal(INFINITE, text=text[:40]) from None
    if single := re.fullmatch(rf"[-+]?\s*({NUMBER})\s*(%?)", plain):
        _, digits, exponent = Decimal(single[1]).as_tuple()
        unit = 10.0 ** min(int(exponent) - 2 * bool(single[2]), 300)
        return Typed(value, unit / 2, len(digits))
    # A fraction is exact. Decimals inside a calculation may have been rounded on the way.
    figures = [len(Decimal(n).as_tuple().digits) for n in re.findall(r"\d*\.\d+", plain)]
    relative = 1e-5 if not figures else 4e-3 if max(figures) <= 3 else 1e-3
    return Typed(value, abs(value) * relative, 6)


def _value(node: ast.expr) -> float:
    match node:
        case ast.Constant(int() | float() as number) if not isinstance(number, bool):
            return float(number)
        case ast.BinOp(left, operation, right):
            return OPERATIONS[type(operation)](_value(left), _value(right))
        case ast.UnaryOp(sign, operand):
            return OPERATIONS[type(sign)](_value(operand))
        case ast.Call(ast.Name(name), [argument], []):
            return FUNCTIONS[name](_value(argument))
    raise SyntaxError
