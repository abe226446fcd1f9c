"""What every emission provides. An emission says what each hidden choice produces."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Container
from typing import Any, ClassVar, Self

import numpy as np

from em_tutor.data import Data
from em_tutor.frozen import Array, Frozen
from em_tutor.models.rows import Rows

NONE = np.zeros(0, int)


class Part(Frozen):
    """A switch or an emission: a frozen dataclass whose fields are its parameters.

    Each parameter has the K components along one axis. Axes before that one (written … in the
    shapes) run many models at once.
    """

    def __post_init__(self) -> None:
        """A part made inside the loop is not frozen; `with_arrays` gives a copy that is."""

    @property
    def arrays(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def with_arrays(self, arrays: dict[str, Array]) -> Self:
        """A copy with the parameters of its own that `arrays` names replaced."""
        mine = {name: arrays.get(name, value) for name, value in self.arrays.items()}
        changed = object.__new__(type(self))
        changed.__setstate__(self.__getstate__() | mine)
        return changed

    @property
    def free_parameters(self) -> dict[str, int]:
        """How many numbers each parameter leaves to be fitted."""
        return {name: array.size for name, array in self.arrays.items()}

    @property
    def scales(self) -> dict[str, Array]:
        """What a change in each parameter is compared with, so that units do not matter."""
        return {name: np.abs(array) for name, array in self.arrays.items()}

    def put(self, array: Array, name: str, index: tuple[int, ...], value: Array | float) -> None:
        """Set one entry in a copy of a parameter, and any others that must follow it."""
        array.T[index[::-1]] = np.transpose(value)

    def range_of(self, name: str, index: tuple[int, ...], rows: Rows) -> tuple[float, float]:
        """The values of one entry that are worth trying."""
        values = np.append(self.arrays[name], rows.x.mean())
        return min(2 * values.min(), 0), max(2 * values.max(), 1e-3)


class Emission(Part, ABC):
    noun: ClassVar[str] = "component"

    # The mathematics.

    @abstractmethod
    def log_density(self, rows: Rows) -> Array:
        """log P(row | component), as a new … × K × n array."""

    @abstractmethod
    def statistics(self, rows: Rows, responsibilities: Array, totals: Array) -> Any:
        """All that the M-step needs of these rows. Those of two blocks add up with `+`.

        `totals` is the sum of each component's responsibilities.
        """

    @abstractmethod
    def maximise(self, statistics: Any, held: Container[str]) -> Self:
        """The parameters that fit the statistics best."""

    @abstractmethod
    def draw(self, choices: Array, tosses: Array | None, random: np.random.Generator) -> Array:
        """An observation from each chosen component: n × d."""

    def invent(self, rows: Rows, random: np.random.Generator) -> Self:
        """Another emission of this shape, for data like these, whose components lie apart."""
        arrays = {n: a * random.uniform(0.6, 1.4, a.shape) for n, a in self.arrays.items()}
        return self.with_arrays(arrays)

    # What it accepts.

    @classmethod
    @abstractmethod
    def arrange(cls, data: Data) -> Rows:
        """The rows for the E-step. Refuses data that this emission cannot produce."""

    @classmethod
    def check_learnable(cls, data: Data, rows: Rows, held: Container[str]) -> None:
        """Refuses data that can be scored but not fitted."""

    @property
    def width(self) -> int | None:
        """The number of columns that it produces, if that is fixed."""
        return None

    # How it can go wrong.

    @property
    def rounding(self) -> float:
        """How far rounding alone can move a parameter in one step, as a share of its scale."""
        return 0.0

    @property
    def handful(self) -> int:
        """A component that rests on fewer rows than this may be an accident of the sample."""
        return 6

    def collapsed(self, rows: Rows) -> Array:
        """The components that have shrunk to nothing, as flat indices into … × K."""
        return NONE

    def describe_collapse(self, component: int, data: Data, rows: Rows) -> str:
        """What a collapsed component has shrunk onto."""
        raise NotImplementedError

    def pinned(self) -> dict[str, Array]:
        """Which entries of which parameters sit on a boundary that EM cannot leave."""
        return {}

    def too_little_to_tell(self, rows: Rows, free_parameters: int) -> str | None:
        """Why no number of rows like these could settle that many parameters, if that is so."""
        return None


def staggered(shape: tuple[int, ...], random: np.random.Generator) -> Array:
    """K × d numbers between 0 and 1, of which each column has one in each of K equal bands."""
    bands = random.permuted(np.indices(shape)[0], axis=0)
    return (bands + random.uniform(0.25, 0.75, shape)) / shape[0]
