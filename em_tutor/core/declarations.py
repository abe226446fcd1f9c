"""Parameters as a class declares them: `rate: float`, or `rate: float = parameter("positive")`."""

import inspect
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_type_hints

from em_tutor.core.domains import DOMAINS, Domain, Index
from em_tutor.core.protocol import SIGNATURES
from em_tutor.language import refusal, tr
from em_tutor.language.numerals import as_typed, listing

METHODS = {*SIGNATURES, "log_density", "draw", "parameter_counts", "sample_size"}
METHODS |= {
    "log_likelihood",
    "responsibilities",
    "sample",
    "simulate",
}  # which the engine never calls


@dataclass(frozen=True)
class Parameter:
    domain: Domain = DOMAINS["real"]
    symbol: str = ""  # its letter in the arithmetic and the pictures, if not its name
    axes: tuple[str, ...] = ()  # what each index picks: "component", "column", "symbol" …
    meaning: str = ""  # what it is, in words, with the field {component} if it has one
    default: Any = None
    scalar: bool = False  # it was annotated as a float
    fitted: bool = True

    def along(self, axis: str, index: Index) -> Index:
        """The part of an index that lies along axes of this kind."""
        return tuple(i for kind, i in zip(self.axes, index, strict=False) if kind == axis)


def parameter(
    domain: str = "real", symbol: str = "", axes: Iterable[str] = (), meaning: str = ""
) -> Any:
    """Declares a parameter's domain: real, positive, probability, simplex or positive_definite."""
    if domain not in list(DOMAINS):
        raise refusal(
            "domain is {value}, but it must be {choices}.",
            value=as_typed(domain),
            choices=listing(map(repr, DOMAINS), "or"),
        )
    return Parameter(DOMAINS[domain], symbol, tuple(axes), meaning)


def setting() -> Any:
    """Declares an argument of the constructor that is kept as it is given, and never fitted."""
    return Parameter(fitted=False)


def declarations(family: type, root: type, given: Container[str] = ()) -> dict[str, Parameter]:
    """The annotated names, less the constants: a ClassVar, or a value that is no array.

    `root` is the class that the user subclasses, and `given` the names that it supplies.
    """
    declared: dict[str, Parameter] = {}
    taken = {*dir(root), *get_type_hints(root), "self"}
    for base in family.__mro__[: family.__mro__.index(root)][::-1]:
        if base is not family and issubclass(base, root):
            declared |= vars(base).get("_arguments", {})
            continue
        members, annotations = vars(base), inspect.get_annotations(base)
        built_in = base.__module__.startswith("em_tutor.")
        explicit = {name: value for name, value in members.items() if isinstance(value, Parameter)}
        for name, annotation in annotations.items():
            constant = members.get(name) is not None and "array" not in str(annotation).lower()
            if name in explicit or not (constant or "ClassVar" in str(annotation) or name in given):
                own = explicit.get(name) or declared.get(name, Parameter())
                declared[name] = replace(own, scalar=annotation in (float, "float"))
        declared |= {name: own for name, own in explicit.items() if name not in annotations}
        for name in declared.keys() & members.keys() - explicit.keys():
            declared[name] = replace(declared[name], default=members[name])
        # A method of the user's own would hide the engine's, unless it is one that is asked for.
        own_names = [
            name
            for name, value in members.items()
            if name[0] != "_" and not (hasattr(value, "__get__") and (built_in or name in METHODS))
        ]
        for name in (*declared, *own_names):
            if name not in given and (name in taken or name[0] == "_"):
                raise refusal(
                    "{model} declares {name}, but {root} keeps that name for its own use. "
                    "Choose another, such as {other}.",
                    model=family.__name__,
                    name=name,
                    root=root.__name__,
                    other=name.strip("_") + "_values",
                )
    return declared


def arguments(
    model: object,
    declared: Mapping[str, Parameter],
    values: Sequence[Any],
    named: Mapping[str, Any],
    first: Sequence[str] = (),
) -> dict[str, Any]:
    """A constructor's arguments by name, in the order declared, with the defaults filled in.

    `first` are those that come before the declared ones.
    """
    names = list(declared)
    given = {name: own.default for name, own in declared.items() if own.default is not None}
    given |= dict(zip(names, values, strict=False)) | dict(named)
    repeated = len(values) > len(names) or named.keys() & names[: len(values)]
    if not names or repeated or given.keys() != set(names):
        taken = listing([*first, *names]) if first or names else tr("no parameters")
        raise refusal(
            "{model} takes {names}. Each parameter is declared in the class by a line such as "
            "`rates: np.ndarray` or `theta: float`. With a value, as in `degrees: float = 4`, it "
            "is a constant and no argument.",
            model=type(model).__name__,
            names=taken,
        )
    return {name: given[name] for name in names}
