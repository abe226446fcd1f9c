"""The extension point: a mixture of any family, from its log-density and its M-step."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from em_tutor import checks
from em_tutor.data import Data, dense
from em_tutor.frozen import Array, freeze
from em_tutor.models import starts
from em_tutor.models.model import Model, arranged
from em_tutor.models.parts import Emission
from em_tutor.models.rows import Rows
from em_tutor.models.weights import Weights
from em_tutor.numerals import count, listing

Blocks = list[tuple[Array, Array]]  # x (d × n) and the counted responsibilities (… × K × n)


class Mixture(Model):
    """Subclass this, annotate each parameter, and write `log_density` and `m_step`.

    Every parameter is an array with one entry, or one row, for each component. The weights are
    looked after for you. `x` is a flat array for one column of data, and n × d for more.
    """

    emission: Own

    def log_density(self, x: Array) -> Array:
        """log P(x | component): n × K."""
        raise ValueError(f"{type(self).__name__} needs a method log_density(self, x).")

    def m_step(self, x: Array, gamma: Array) -> Mapping[str, Any]:
        """The new parameters by name. `gamma` (n × K) already counts repeated rows."""
        raise ValueError(f"{type(self).__name__} needs a method m_step(self, x, gamma).")

    def draw(self, components: Array, random: np.random.Generator) -> Array:
        """Optional, for `sample`: one observation from each of these components."""
        raise ValueError(f"To sample, give {type(self).__name__} a draw(self, components, random).")

    def __init__(self, weights: Any, *values: Any, **named: Any) -> None:
        switch, names = Weights.checked(weights), self._names()
        given = dict(zip(names, values, strict=False)) | named
        if not names or given.keys() != set(names) or len(values) + len(named) != len(names):
            raise ValueError(
                f"{type(self).__name__} takes {listing(['weights', *names])}. Each parameter is "
                "declared in the class by a line such as `rates: np.ndarray`."
            )
        arrays = [checks.numbers(given[name], name) for name in names]
        for name, array in zip(names, arrays, strict=True):
            if array.shape[:1] != switch.weights.shape:
                raise ValueError(
                    f"{name} has shape {array.shape}, but there are "
                    f"{count(len(switch.weights), 'component')}. Give one entry for each component."
                )
        super().__init__(switch, Own(type(self), tuple(arrays), arrays[0].ndim))

    def __getattr__(self, name: str) -> Any:
        if name == "weights" and isinstance(vars(self).get("switch"), _Unseen):
            raise ValueError(
                f"{type(self).__name__} uses self.weights, but the weights are looked after for "
                "you. Leave them out of log_density and m_step."
            )
        return super().__getattr__(name)

    @classmethod
    def _names(cls) -> list[str]:
        own = cls.__mro__[: cls.__mro__.index(Mixture)][::-1]
        names = dict.fromkeys(name for base in own for name in base.__annotations__)
        return [name for name in names if name != "weights"]

    @classmethod
    def guess(cls, data: Any, k: int = 2, seed: int = 0, method: str = "k-means++") -> Self:
        """Group the rows, blur the groups a little, and take one M-step."""
        rows = arranged(Own, Data.of(data))
        _, nearest = starts.groups(rows.x, rows.counts, k, seed, method)
        shares = 0.9 * (nearest == np.arange(k)[:, None]) + 0.1 / k
        blank = object.__new__(cls)
        vars(blank)["switch"] = _Unseen(np.full(k, 1 / k))
        try:
            values = _new_values(blank, rows.x, rows.weigh(shares))
        except AttributeError as error:
            raise ValueError(
                f"{cls.__name__}.m_step needs old parameters ({error}), so it cannot make a first "
                "guess. Write a classmethod guess(cls, data, k, seed, method) of your own."
            ) from error
        return cls(np.full(k, 1 / k), **values)


class _Unseen(Weights):
    """Inside the user's methods there is a K but no weights: neither step has any use for them."""

    @property
    def arrays(self) -> dict[str, Array]:
        return {}


@dataclass(frozen=True, eq=False)
class Own(Emission):
    """Runs a `Mixture`'s methods as an emission."""

    family: type[Mixture]
    values: tuple[Array, ...]
    rank: int  # the axes of the first parameter, in a model that is not a stack
    discrete = None
    if_impossible = "Check that the start and the data are values that your log_density allows."
    caveat = "This verdict assumes that your m_step maximises; a wrong one can stop anywhere."

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state | {"values": tuple(map(freeze, state["values"]))})

    def __eq__(self, other: object) -> bool:
        same = isinstance(other, Own) and self.family is other.family
        return same and all(map(np.array_equal, self.values, vars(other)["values"]))

    @property
    def arrays(self) -> dict[str, Array]:
        return dict(zip(self.family._names(), self.values, strict=True))

    def with_arrays(self, arrays: dict[str, Array]) -> Own:
        values = tuple(freeze(arrays.get(name, old)) for name, old in self.arrays.items())
        return Own(self.family, values, self.rank)

    def stacked(self, parts: Sequence[Own]) -> dict[str, Array]:
        each = zip(*(part.values for part in parts), strict=True)
        return dict(zip(self.arrays, map(np.array, each), strict=True))

    def _each(self) -> Iterator[Own]:
        """The members of a stack. The user's methods know only one model at a time."""
        return (Own(self.family, values, self.rank) for values in zip(*self.values, strict=True))

    @property
    def _model(self) -> Mixture:
        model, k = object.__new__(self.family), len(self.values[0])
        vars(model).update(switch=_Unseen(np.full(k, 1 / k)), emission=self, flat=False)
        return model

    def log_density(self, rows: Rows) -> Array:
        if self.values[0].ndim > self.rank:
            return np.array([member.log_density(rows) for member in self._each()])
        found = np.array(self._model.log_density(_as_given(rows.x)), float)
        if found.shape != (wanted := (len(rows), len(self.values[0]))):
            raise ValueError(
                f"{self.family.__name__}.log_density returned shape {found.shape} where {wanted} "
                "was due. Return one row for each observation and one column for each component."
            )
        return np.ascontiguousarray(found.T)

    def statistics(self, rows: Rows, counted: Array, totals: Array) -> Blocks:
        return [(rows.x, counted)]

    def maximise(self, statistics: Blocks, held: Container[str]) -> Own:
        x, counted = (np.concatenate(part, axis=-1) for part in zip(*statistics, strict=True))
        if self.values[0].ndim > self.rank:
            pairs = zip(self._each(), counted, strict=True)
            members = [member.maximise([(x, own)], held).values for member, own in pairs]
            return Own(self.family, tuple(map(np.array, zip(*members, strict=True))), self.rank)
        new = _new_values(self._model, x, counted)
        for name, old in self.arrays.items():
            if new[name].shape != old.shape:
                raise ValueError(
                    f"{self.family.__name__}.m_step returned {name} of shape {new[name].shape} "
                    f"where {old.shape} was due. Sum over the rows with axis=0."
                )
        return self.with_arrays(new)

    def draw(self, choices: Array, rows: Rows, random: np.random.Generator) -> Array:
        return np.asarray(self._model.draw(choices, random))

    @classmethod
    def read(cls, data: Data, *layout: int) -> Rows:
        if data.tosses is not None:
            raise ValueError("A Mixture is not given tosses. Pass them as a second column of x.")
        dense(data)
        return Rows.of(data)


def _as_given(x: Array) -> Array:
    """A copy, so that the user's code cannot alter the data."""
    return (x[0] if len(x) == 1 else x.T).copy()


def _new_values(model: Mixture, x: Array, counted: Array) -> dict[str, Array]:
    returned, names = model.m_step(_as_given(x), counted.T.copy()), model._names()
    if not isinstance(returned, Mapping) or not all(name in returned for name in names):
        example = ", ".join(f'"{name}": …' for name in names)
        raise ValueError(
            f"{type(model).__name__}.m_step returned {type(returned).__name__}, but it must "
            f"return a dictionary with every parameter: {{{example}}}."
        )
    return {name: np.array(returned[name], float) for name in names}
