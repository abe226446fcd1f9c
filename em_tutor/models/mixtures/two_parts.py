"""A mixture's bookkeeping: its parts' parameters as its own, and its data as its parts' rows."""

from collections.abc import Iterable, Mapping, Set
from typing import Any, Self

import numpy as np

from em_tutor.core import checks
from em_tutor.core.declarations import Parameter
from em_tutor.core.domains import Index, Scaling
from em_tutor.core.frozen import Array
from em_tutor.core.model import Model
from em_tutor.core.parameters import Held, Slot, Training
from em_tutor.data import Data, refuse_gaps
from em_tutor.data.columns import latest, word_order
from em_tutor.data.rows import Rows
from em_tutor.language import N_, plural, refusal, tr
from em_tutor.language.markup import Table
from em_tutor.language.numerals import count, nested, sentences
from em_tutor.models.mixtures.categorical import Categorical
from em_tutor.models.mixtures.parts import Emission, Switch
from em_tutor.models.mixtures.words import Words


class TwoParts(Model):
    switch: Switch
    emission: Emission
    flat: bool  # the emission's parameters came as plain lists, for data of one column
    _names: tuple[str, ...] | None = None  # private, since a user's class may have `names` too

    def __init__(
        self, switch: Switch, emission: Emission, flat: bool = False, names: Any = None
    ) -> None:
        vars(self).update(switch=switch.with_arrays({}), emission=emission.with_arrays({}))
        vars(self).update(flat=flat, training=Training(), _names=checked_names(names, switch.k))

    @classmethod
    def _declare(cls) -> None:
        """The parts do that."""

    def __getstate__(self) -> dict[str, Any]:
        fields = "switch", "emission", "flat", "training", "_names"
        return {name: vars(self)[name] for name in fields}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    # The parameters.

    @property
    def k(self) -> int:
        return self.switch.k

    @property
    def component_names(self) -> list[str]:
        return list(self._names or self._default_names())

    def _default_names(self) -> list[str]:
        noun = tr(self.switch.noun or self.emission.noun)
        return [tr("{noun} {number}", noun=noun, number=k + 1) for k in range(self.k)]

    @property
    def declared(self) -> Mapping[str, Parameter]:
        return {**self.switch.declared, **self.emission.declared}

    @property
    def arrays(self) -> dict[str, Array]:
        return self.switch.arrays | self.emission.arrays

    @property
    def parameters(self) -> dict[str, Any]:
        return self._arguments_given() | ({"names": self._names} if self._names else {})

    def _arguments_given(self) -> dict[str, Any]:
        shown = super().parameters
        return shown | {name: shown[name].ravel() for name in self.emission.declared if self.flat}

    @property
    def parameter_scales(self) -> dict[str, Array]:
        return self.switch.parameter_scales | self.emission.parameter_scales

    def parameter_scalings(self, rows: Rows) -> dict[str, Scaling]:
        return self.switch.parameter_scalings(rows) | self.emission.parameter_scalings(rows)

    @property
    def rounding_error(self) -> float:
        return self.emission.rounding_error

    def __getattr__(self, name: str) -> Any:
        if name == "names" and name not in self._declared:
            return self._names
        if name.startswith("_") or "switch" not in vars(self) or name not in self.parameters:
            return object.__getattribute__(self, name)  # raises Python's own error
        return self.parameters[name]

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self.parameters})

    def slot(self, array: str, index: Index) -> Slot:
        flat = self.flat and array in self.emission.declared
        return Slot(checks.subscripted(array, index[:1] if flat else index), array, index, index[0])

    def with_parts(self, switch: Switch, emission: Emission) -> Self:
        kept = {"flat": self.flat, "training": self.training, "_names": self._names}
        return self.assembled(switch=switch, emission=emission, **kept)

    def with_arrays(self, arrays: Mapping[str, Array]) -> Self:
        return self.with_parts(self.switch.with_arrays(arrays), self.emission.with_arrays(arrays))

    def _repr_html_(self) -> str:
        arrays = self.arrays
        rows = [
            [name, *(nested(a[k].squeeze()) if k < len(a) else "0" for a in arrays.values())]
            for k, name in enumerate(self.component_names)
        ]
        symbols = self.parameters.get("symbols") if self.emission.layout else None
        notes = [tr("The symbols are {symbols}.", symbols=nested(symbols))] if symbols else []
        return Table(type(self).__name__, [tr("component"), *arrays], rows, notes)._repr_html_()

    # From what users pass to what the E-step reads.

    def read(self, data: Any) -> Data:
        if isinstance(data, list) and data and all(hasattr(row, "to_frame") for row in data):
            from pandas import DataFrame

            data = DataFrame(data)  # rows that were taken from one still have their columns' names
        data = self._with_own_covariates(self._with_own_columns(Data.of(data)))
        if data.lengths is not None:
            seen = tr("x is a list of sequences.")
            if odd := int((data.lengths != data.lengths[0]).argmax()):
                message = N_("x[{i}] has length {length}, but x[0] has length {first}.")
                seen = tr(message, i=odd, length=data.lengths[odd], first=data.lengths[0])
            message = N_(
                "{seen} Give {model} rows of one length; for sequences, use HiddenMarkov or "
                "MarkovMixture."
            )
            raise refusal(message, seen=seen, model=type(self).__name__)
        return data

    def _with_own_columns(self, data: Data) -> Data:
        if type(self.emission) is Words:
            return data.with_columns(word_order(self.columns, data.names, data.sparse))
        return super().read(data)

    def _with_own_covariates(self, data: Data) -> Data:
        """Only a gate or a line reads them."""
        return data

    def fitted_to(self, data: Data) -> Self:
        absent: tuple[int, ...] = ()
        if isinstance(self.emission, Categorical):
            absent = tuple(np.flatnonzero(~self.emission.occurs(self.arrange(data))).tolist())
        covariates = latest(self.training.covariates, data.covariate_names)
        return self.altered(training=Training(latest(self.columns, data.names), covariates, absent))

    def arrange(self, data: Data) -> Rows:
        """The rows that occur, with repeats merged, once the data are known to suit this model."""
        if (width := self.emission.width) not in (None, data.width):
            message = N_(
                "x has {columns}, but this {model} describes {width}. Give x one row for each "
                "observation, and the model one value for each column."
            )
            columns = count(data.width, "column")
            raise refusal(message, columns=columns, model=type(self).__name__, width=width)
        self.switch.check(data)
        if data.known is not None and data.known.max() >= self.k:
            message = N_(
                "known includes {label}, but the model has {components}, counted from 0. Give it "
                "at least {least}; or if known counts from 1, subtract 1."
            )
            label, components = data.known.max(), count(self.k, "component")
            raise refusal(message, label=label, components=components, least=label + 1)
        return arranged(type(self.emission), data, *self.emission.layout)

    def rows_of(self, data: Data) -> Rows:
        """Every row, in the order given."""
        self.arrange(data)
        return data.layouts[type(self.emission), *self.emission.layout][0]

    def check_learnable(self, data: Data, held: Held) -> None:
        self.emission.check_learnable(data, self.arrange(data), held)

    def remark(self, data: Data) -> str:
        if not data.missing:
            return ""
        rows, said = self.rows_of(data), [super().remark(data)]
        if blank := int((rows.blank & ~rows.is_known).sum()):
            said.append(
                plural(
                    "{n} row has no value at all, and is not counted.",
                    "{n} rows have no value at all, and are not counted.",
                    blank,
                    n=format(blank, ","),
                )
            )
        return sentences(*said, self.emission.remark_on_gaps(self.arrange(data), data.columns))


def checked_names(given: Any, k: int) -> tuple[str, ...] | None:
    if given is None:
        return None
    listed = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping | Set)
    names = tuple(" ".join(str(name).split()) for name in given) if listed else ()
    message = N_(
        "{name} is {value}, but the model has {components}. List a different name for each, "
        "in order."
    )
    fits = len(set(names)) == len(names) == k and all(names)
    shown = list(names) if listed else given
    checks.require(fits, message, "names", shown, components=count(k, "component"))
    return names


def arranged(emission: type[Emission], data: Data, *layout: Any) -> Rows:
    if (key := (emission, *layout)) not in data.layouts:
        if not emission.takes_gaps:
            refuse_gaps(data)
        every = emission.read(data, *layout)
        rows = every.occurring()
        rows = rows.tallied() if rows.countable(emission.discrete) else rows.by_pattern()
        data.layouts[key] = every, rows
    return data.layouts[key][1]
