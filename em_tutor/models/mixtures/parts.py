"""The two parts of a mixture: a switch makes the hidden choice, and an emission what is seen."""

from abc import ABC, abstractmethod
from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import repeat
from operator import add
from typing import Any, ClassVar, Self

import numpy as np

from em_tutor.core.declarations import Parameter
from em_tutor.core.frozen import Array
from em_tutor.core.parameters import Declared
from em_tutor.data import Data, dense, refuse_empty_columns
from em_tutor.data.rows import Rows
from em_tutor.language import N_, refusal
from em_tutor.models.kernels.logs import normalise

NONE = np.zeros(0, int)
ALIKE = 0.02  # the most by which the chances of twins, or their logs, may differ


@dataclass
class Counts:
    """Sufficient statistics. Those of two blocks of rows add, and so does a pseudo-count."""

    def __add__(self, other: Self | float) -> Self:
        others = vars(other).values() if isinstance(other, Counts) else repeat(other)
        return type(self)(*map(add, vars(self).values(), others))

    def __mul__(self, factor: float) -> Self:
        return type(self)(*(part * factor for part in vars(self).values()))


class Part(Declared):
    """A frozen dataclass whose fields are its parameters, each declared by `parameter`."""

    def __init_subclass__(cls) -> None:
        own = {name: value for name, value in vars(cls).items() if isinstance(value, Parameter)}
        inherited = (getattr(base, "_declared", {}) for base in cls.__bases__[::-1])
        cls._declared = {name: each for base in inherited for name, each in base.items()} | own
        for name in own:  # or the dataclass would take it for a default
            delattr(cls, name)

    def __post_init__(self) -> None:
        """A part made inside the loop is not frozen; `with_arrays` gives a copy that is."""

    @classmethod
    def checked(cls, **given: Any) -> Self:
        """From a user's values, each checked against its domain."""
        return cls(**{n: cls._declared[n].domain.checked(value, n) for n, value in given.items()})

    def score(self, statistics: Any) -> dict[str, Array]:
        """Optional, for quicker standard errors: the slope of Q along each of its entries."""
        raise NotImplementedError

    def remark(self, rows: Rows) -> str:
        """Anything that the reader of a verdict should know about this part of the fit."""
        return ""


class Switch(Part, ABC):
    noun: ClassVar[str] = ""  # what it calls a component, if the emission should not say
    independent: ClassVar[bool] = True  # each row's choice is made on its own

    @abstractmethod
    def log_weights(self, rows: Rows) -> Array:
        """log P(component): … × K × n, or … × K × 1 if it is the same for every row."""

    def ordered(self, rows: Rows) -> Rows:
        """In the order in which `infer` is quickest. Sums over the rows do not depend on it."""
        return rows

    def infer(self, log_density: Array, rows: Rows) -> tuple[Array, Array, Any]:
        """Bayes' rule: γ = weight × density / Σ weight × density.

        Gives γ (… × K × n), the log of that sum (… × n), and for a chain its expected transitions.
        """
        responsibilities, log_evidence = normalise(self.log_weights(rows) + log_density)
        return responsibilities, log_evidence[..., 0, :], None

    def statistics(self, rows: Rows, responsibilities: Array, totals: Array, pairs: Any) -> Any:
        """All that the M-step needs of these rows. `pairs` is the third result of `infer`."""
        return totals

    @abstractmethod
    def maximise(self, statistics: Any) -> Self: ...

    @abstractmethod
    def draw(self, rows: Rows, random: np.random.Generator) -> Array:
        """A hidden choice for each row."""

    @property
    def k(self) -> int:
        return next(iter(self.arrays.values())).shape[-1]

    def check(self, data: Data) -> None:
        """Refuses data that lack what the switch needs."""

    # For the verdict.

    def tells_apart(self, pair: tuple[int, int], rows: Rows) -> bool:
        """Whether two components that emit alike would still be more than one component."""
        return False

    def why_unidentified(self, emission: "Emission", rows: Rows, unknowns: int) -> str | None:
        """Why no number of rows like these could settle that many parameters, if that is so."""
        return None


class Emission(Part, ABC):
    noun: ClassVar[str] = N_("component")
    discrete: ClassVar[bool | None] = False  # its rows are counts, which repeat; None: they may be
    counts_outcomes: ClassVar[bool] = False  # its statistics are a count for each probability
    takes_gaps: ClassVar[bool] = False  # its rows may have NaN for a missing cell
    pooling: ClassVar[str] = ""  # anything more to be said of how `widened` pools the variances
    usual_length: ClassVar[int | None] = None  # of a sampled row, if rows have lengths
    if_impossible: ClassVar[str] = N_("Move the parameters off 0 and 1, or nearer to the data.")

    # The mathematics.

    @abstractmethod
    def log_density(self, rows: Rows) -> Array:
        """log P(row | component), as a new … × K × n array."""

    def log_density_given_known(self, rows: Rows) -> Array:
        """The same, but a row whose component is known is impossible under any other."""
        return rows.given_known(self.log_density(rows))

    @abstractmethod
    def statistics(self, rows: Rows, responsibilities: Array, totals: Array) -> Any:
        """All that the M-step needs of these rows. Those of two blocks add up with `+`.

        The responsibilities are already multiplied by the rows' frequencies; `totals` is their Σγ.
        """

    @abstractmethod
    def maximise(self, statistics: Any, held: Container[str]) -> Self:
        """The parameters that fit the statistics best."""

    @abstractmethod
    def draw(self, choices: Array, rows: Rows, random: np.random.Generator) -> Any:
        """An observation from each chosen component: n × d. `rows` has their tosses or sizes."""

    @property
    def by_products(self) -> bool:
        """Whether it works by matrix products alone, which like large blocks of rows."""
        return False

    def for_screening(self) -> "Emission":
        """The same, by arithmetic that is quicker for a stack of starts and may be less exact."""
        return self

    # For missing cells.

    def given(self, rows: Rows) -> Any:
        """What gives `log_density` and `statistics` for these rows, if the two share some work."""
        return self

    def filled(self, rows: Rows) -> Array | None:
        """What each component expects of the missing cells, if that is known: K × d × n."""
        return None

    def remark_on_gaps(self, rows: Rows, columns: Sequence[str]) -> str:
        """What the gaps leave unsettled, for any verdict."""
        return ""

    # What it accepts.

    @classmethod
    def read(cls, data: Data, *layout: Any) -> Rows:
        """Every row, as the E-step reads it. Refuses data that this emission cannot produce."""
        refuse_tosses(data)
        dense(data)
        return data.rows

    @property
    def layout(self) -> tuple[Any, ...]:
        """Whatever else `read` depends on."""
        return ()

    @property
    def width(self) -> int | None:
        """The number of columns that it produces, if that is fixed."""
        for name, own in self.declared.items():
            if own.axes[-1:] == ("column",):
                return self.arrays[name].shape[-1]
        return None

    @classmethod
    def check_learnable(cls, data: Data, rows: Rows, held: Container[str]) -> None:
        """Refuses data that can be scored but not fitted."""
        refuse_empty_columns(data, rows)

    # For the verdict.

    @property
    def minimum_rows(self) -> int:
        """A component that rests on fewer rows than this may be an accident of the sample."""
        return 6

    def can_be_spurious(self, held: Container[str]) -> bool:
        """Whether a component can gain height by narrowing onto a few rows. It needs `widened`."""
        return False

    def collapsed(self, rows: Rows, held: Container[str]) -> Array:
        """The components that have shrunk to nothing, as flat indices into … × K."""
        return NONE

    def collapsed_onto(self, component: int, data: Data, rows: Rows) -> str:
        raise NotImplementedError

    def outcomes(self, rows: Rows) -> float:
        """How many different rows there could be."""
        return np.inf

    def why_unidentified(self, rows: Rows, unknowns: int) -> str | None:
        """As the switch's, under fixed weights."""
        return None


def refuse_tosses(data: Data) -> None:
    if data.tosses is not None:
        raise refusal("The data have tosses, but only coins are tossed. Leave tosses out.")


def proportions(counts: Array, old: Array) -> Array:
    """Each row of counts over its total. A row that got nothing stays as it was."""
    totals = counts.sum(axis=-1, keepdims=True)
    return np.where(totals > 0, counts / totals, old)
