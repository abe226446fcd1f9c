"""A model is a switch and an emission. The E-step and the M-step are here."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from types import MappingProxyType
from typing import Any, NamedTuple, Self

import numpy as np

from em_tutor import checks
from em_tutor.data import Data
from em_tutor.frozen import Array, Frozen, freeze
from em_tutor.markup import Table
from em_tutor.models.emission import NONE, Emission, Part
from em_tutor.models.matrices import limits_allowed
from em_tutor.models.rows import Rows
from em_tutor.models.weights import Weights
from em_tutor.numerals import as_typed, count, listing, nested

Held = Mapping[str, Array]  # for each held array of a part, which of its K components are held
NOTHING_HELD: Held = MappingProxyType({})
Assign = Callable[[Array, Rows], Array]  # from Bayes' responsibilities to the ones to be used


@dataclass
class Expectation:
    """What one pass over the data finds."""

    log_likelihood: Array  # …
    totals: Array  # … × K, each component's total responsibility
    statistics: Any  # the emission's

    def __add__(self, other: Expectation) -> Expectation:
        return Expectation(
            self.log_likelihood + other.log_likelihood,
            self.totals + other.totals,
            self.statistics + other.statistics,
        )


class Slot(NamedTuple):
    """One number among the parameters."""

    name: str  # as a user would write it: "p", "means[1]"
    array: str  # the part's array that holds it
    index: tuple[int, ...]  # type: ignore[assignment]  # its place there; the component is first


@dataclass(frozen=True, eq=False, repr=False)
class Model(Frozen):
    switch: Weights
    emission: Emission
    flat: bool = False  # the parameters came as plain lists, for data of one column

    def __post_init__(self) -> None:
        vars(self).update(vars(self.with_arrays({})))

    # EM itself.

    @limits_allowed
    def expect(self, rows: Rows, assign: Assign | None = None) -> Expectation:
        """The E-step: share each row among the components, and total up what each receives."""

        def of(block: Rows) -> Expectation:
            responsibilities, log_evidence = self.switch.infer(self.emission.log_density(block))
            if assign:
                responsibilities = assign(responsibilities, block)
            counted = block.weigh(responsibilities)
            totals = counted.sum(axis=-1)
            statistics = self.emission.statistics(block, counted, totals)
            return Expectation(block.total(log_evidence), totals, statistics)

        return reduce(add, map(of, rows.blocks(self.k)))

    @limits_allowed
    def maximise(self, expected: Expectation, held: Held = NOTHING_HELD) -> Self:
        """The M-step: fit each part as if the shares were real counts."""
        switch = self.switch.maximise(expected.totals)
        emission = self.emission.maximise(expected.statistics, held)
        fitted = self.with_parts(switch, emission)
        if not held:
            return fitted
        old, new = self.arrays, fitted.arrays
        return fitted.with_arrays(
            {name: np.where(held[name], old[name], new[name]) for name in held}
        )

    @limits_allowed
    def infer(self, rows: Rows) -> tuple[Array, Array]:
        """The E-step's view of every row: the responsibilities (K × n) and log P(row)."""
        views = (self.switch.infer(self.emission.log_density(b)) for b in rows.blocks(self.k))
        responsibilities, log_evidence = zip(*views, strict=True)
        return np.concatenate(responsibilities, axis=-1), np.concatenate(log_evidence, axis=-1)

    def shares(self, rows: Rows) -> Array:
        """The responsibilities alone. An impossible row (of frequency 0) is no evidence."""
        responsibilities = self.infer(rows)[0]
        return np.where(np.isnan(responsibilities), self.weights[:, None], responsibilities)

    def refit(self, rows: Rows, responsibilities: Array, held: Held = NOTHING_HELD) -> Self:
        """The M-step from any responsibilities (K × n), right or wrong."""
        counted = rows.weigh(responsibilities)
        totals = counted.sum(axis=-1)
        statistics = self.emission.statistics(rows, counted, totals)
        return self.maximise(Expectation(np.array(np.nan), totals, statistics), held)

    @limits_allowed
    def joint(self, rows: Rows) -> Array:
        """weight × P(row | component): K × n."""
        return np.exp(self.switch.log_joint(self.emission.log_density(rows)))

    # What users ask of a model.

    def log_likelihood(self, data: Any) -> float:
        """ℓ: the natural log of the probability of the data, summed over observations."""
        total = float(self.expect(self.arrange(Data.of(data))).log_likelihood)
        return -np.inf if np.isnan(total) else total  # an impossible row has 0/0 for its shares

    def responsibilities(self, data: Any) -> Array:
        """P(component | row): n × K, read-only."""
        data = Data.of(data)
        self.arrange(data)
        rows = Rows.of(data)
        impossible = ~np.isfinite(self.infer(rows)[1]) & (rows.counts > 0)
        mend = (
            f"{self!r} gives it probability 0. Move the parameters off 0 and 1, "
            "or nearer to the data."
        )
        checks.refuse(impossible, data.x, data.place, mend)
        return freeze(self.shares(rows).T)

    def sample(self, n: int, seed: int = 0, tosses: Any = None) -> Data:
        """n observations made as the model says: pick a component, then draw from it."""
        return self.simulate(n, seed, tosses)[0]

    def simulate(self, n: int, seed: int = 0, tosses: Any = None) -> tuple[Data, Array]:
        """A sample, and the hidden choice behind each of its rows."""
        random = np.random.default_rng(checks.whole_number(seed, "seed"))
        choices = self.switch.draw(checks.whole_number(n, "n", 1, 10**8), random)
        rounds = None if tosses is None else Data(choices, tosses).tosses
        x = self.emission.draw(choices, rounds, random)
        data = Data(x[:, 0] if self.flat else x, rounds)
        self.arrange(data)
        return data, freeze(choices)

    @classmethod
    def guess(cls, data: Any, k: int = 2, seed: int = 0, method: str = "k-means++") -> Self:
        """A sensible start with k components, by "k-means++" or at "random"."""
        raise NotImplementedError(f"{cls.__name__} has no guess: pass fit a start of your own.")

    # Its parameters.

    @property
    def k(self) -> int:
        return self.switch.weights.shape[-1]

    @property
    def weights(self) -> Array:
        return self.switch.weights.view()

    @property
    def component_names(self) -> list[str]:
        return [f"{self.emission.noun} {k + 1}" for k in range(self.k)]

    @property
    def arrays(self) -> dict[str, Array]:
        return self.switch.arrays | self.emission.arrays

    @property
    def parameters(self) -> dict[str, Any]:
        """The constructor's arguments."""
        shape = (self.k,) if self.flat else None
        return {name: array.reshape(shape or array.shape) for name, array in self.arrays.items()}

    def slot(self, array: str, index: tuple[int, ...]) -> Slot:
        return Slot(checks.indexed(array)(index[:1] if self.flat else index), array, index)

    def slots(self) -> Iterator[Slot]:
        for name, array in self.arrays.items():
            yield from (self.slot(name, index) for index in np.ndindex(array.shape))

    def __getitem__(self, slot: Slot) -> float:
        return float(self.arrays[slot.array][slot.index])

    def with_parts(self, switch: Weights, emission: Emission) -> Self:
        changed = object.__new__(type(self))
        changed.__dict__.update(switch=switch, emission=emission, flat=self.flat)
        return changed

    def with_arrays(self, arrays: dict[str, Array]) -> Self:
        """A frozen copy with some arrays replaced, unchecked."""
        return self.with_parts(self.switch.with_arrays(arrays), self.emission.with_arrays(arrays))

    def setting(self, values: Mapping[Slot, Array | float]) -> Self:
        """This model with some numbers set, unchecked; a stack of models if they are arrays."""
        batch = np.broadcast_shapes(*map(np.shape, values.values()))
        arrays = {n: np.broadcast_to(a, batch + a.shape).copy() for n, a in self.arrays.items()}
        for slot, value in values.items():
            self._owner(slot).put(arrays[slot.array], slot.array, slot.index, value)
        return self.with_arrays(arrays)

    def changed(self, slot: Slot, value: float) -> Self:
        """This model with one number set, checked as the constructor checks."""
        if slot.array == "weights":
            checks.probabilities(value, slot.name)
        return type(self)(**self.setting({slot: value}).parameters)

    def range_of(self, slot: Slot, rows: Rows) -> tuple[float, float]:
        """The values of one number that are worth trying on these rows."""
        return self._owner(slot).range_of(slot.array, slot.index, rows)

    def _owner(self, slot: Slot) -> Part:
        return self.switch if slot.array in self.switch.arrays else self.emission

    @classmethod
    def for_k(cls, k: int) -> type[Model]:
        """The class that is this model with k components."""
        return cls

    def collapsed(self, rows: Rows, held: Held) -> Array:
        """The components that have collapsed. A held covariance is the user's own affair."""
        return NONE if "covariances" in held else self.emission.collapsed(rows)

    def stack(self, models: Sequence[Model]) -> Self:
        """Models like this one as a single model, whose arrays have a new first axis."""
        each = [model.arrays for model in models]
        return self.with_arrays({name: np.array([a[name] for a in each]) for name in self.arrays})

    def pick(self, which: int | slice | Array) -> Self:
        """One model, or some, out of a stack."""
        return self.with_arrays({name: array[which] for name, array in self.arrays.items()})

    def holding(self, names: Iterable[str]) -> Held:
        """Which entries of which arrays these parameters are."""
        held: dict[str, Array] = {}
        for name in names:
            if not isinstance(name, str) or name not in self.parameters:
                raise ValueError(
                    f"hold names {as_typed(name)}, but {type(self).__name__} has no such "
                    f"parameter. Choose from {listing(map(repr, self.parameters))}."
                )
            array, mask = self._entries_of(name)
            held[array] = mask | held.get(array, False)
        return held

    def _entries_of(self, parameter: str) -> tuple[str, Array]:
        return parameter, np.ones(self.arrays[parameter].shape, bool)

    def free_parameters(self, held: Held = NOTHING_HELD) -> int:
        free = self.switch.free_parameters | self.emission.free_parameters
        return round(sum(n * (1 - np.mean(held.get(name, 0))) for name, n in free.items()))

    def arrange(self, data: Data) -> Rows:
        """The rows for the E-step, once the data are known to suit this model."""
        width = self.emission.width
        if width not in (None, data.width):
            raise ValueError(
                f"x has {count(data.width, 'column')}, but this {type(self).__name__} describes "
                f"{width}. Give x one row for each observation, and the model one value for each "
                "column."
            )
        return arranged(type(self.emission), data)

    # How it shows.

    def __repr__(self) -> str:
        arguments = (f"{name}={nested(value)}" for name, value in self.parameters.items())
        return f"{type(self).__name__}({', '.join(arguments)})"

    def _repr_html_(self) -> str:
        arrays = self.arrays
        rows = [
            [name, *(nested(array[k].squeeze()) for array in arrays.values())]
            for k, name in enumerate(self.component_names)
        ]
        return Table(type(self).__name__, ["component", *arrays], rows)._repr_html_()


def arranged(emission: type[Emission], data: Data) -> Rows:
    if emission not in data.layouts:
        data.layouts[emission] = emission.arrange(data)
    return data.layouts[emission]
