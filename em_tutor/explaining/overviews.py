"""Tables to take in at a glance: a table's first and last rows, and a fit's parameters."""

from collections.abc import Iterator, Sequence
from typing import Any

from pandas import DataFrame

from em_tutor.analysis.errors import MOST_PARAMETERS, standard_errors
from em_tutor.analysis.information import passes_for
from em_tutor.analysis.maximum import Unavailable
from em_tutor.analysis.tables import MODELS, numbered
from em_tutor.core.covariance_domains import Spherical
from em_tutor.core.domains import Domain, PositiveDefinite, Probability, Simplex
from em_tutor.core.frozen import Array
from em_tutor.data import Data
from em_tutor.engine.trace import Trace
from em_tutor.explaining.narrator import narrator_for
from em_tutor.language import N_, tr
from em_tutor.language.markup import Table
from em_tutor.language.numerals import as_typed, count, listing, literal, sentences
from em_tutor.models.mixtures.latent_classes import LatentClasses
from em_tutor.models.mixtures.regression_mixture import RegressionMixture

FIRST_ROWS, LAST_ROWS, MOST_COLUMNS = 4, 3, 8  # of a preview
MOST_WORK = 5e8  # numbers that the passes behind the standard errors may touch
HEADINGS = {  # what each domain holds in a mixture of coins or of Gaussians; the narrowest first
    Simplex: N_("weight"),
    Probability: N_("chance of {columns}"),
    Spherical: N_("variance of every column"),
    PositiveDefinite: N_("variance of {columns}"),
    Domain: N_("mean of {columns}"),
}


def preview(table: DataFrame) -> Table:
    """The first and the last rows, where a stray title or total would be, counted from 1."""
    ends = numbered(table.iloc[:, :MOST_COLUMNS])
    if cut := len(ends) > FIRST_ROWS + LAST_ROWS + 1:
        ends = ends.iloc[[*range(FIRST_ROWS), *range(-LAST_ROWS, 0)]]
    rows = [
        [(as_typed(cell) if isinstance(cell, float) else str(cell))[:20] for cell in row]
        for row in ends.astype(object).where(ends.notna(), "").itertuples(name=None)
    ]
    header = [tr("row"), *(str(name)[:20] for name in ends)]
    if cut:
        rows.insert(FIRST_ROWS, ["⋮"] * len(header))
    more = table.shape[1] - ends.shape[1]
    notes = [tr("Not shown: {columns}.", columns=count(more, "more column"))] if more else []
    title = listing([count(len(table), "row"), count(table.shape[1], "column")])
    return Table(title, header, rows, notes)


def parameter_table(trace: Trace) -> Table:
    """With a column for each component, if the data's columns can name the rows."""
    model, narrator, rows = trace.model, narrator_for(trace), []
    size = count(trace.data.size, "observation")
    title = N_("{model} on {size}, with {cells}") if trace.data.missing else N_("{model} on {size}")
    cells = count(trace.data.missing, "missing cell")
    name, kind = type(model).__name__, model.parameters.get("covariance_type")
    name = f"{name} ({kind})" if kind else name
    title = tr(title, model=name, size=size, cells=cells)
    if type(model) not in MODELS.values():
        for slot in narrator.slots():
            rows.append([narrator.symbol(slot), narrator.meaning(slot), literal(model[slot], 6)])
        return Table(title, [tr("parameter"), tr("meaning"), tr("value")], rows)
    errors, note = _errors_or_why_not(trace)
    if isinstance(model, LatentClasses):
        table = model.table()
        spreads = [row[2:] for row in errors.table().rows] if errors else []
    else:
        each = _of_lines if isinstance(model, RegressionMixture) else _by_column
        rows = [[name, *(literal(v, 6) for v in own)] for name, own in each(model, trace.data)]
        table = Table("", ["", *narrator.names], rows)
        spreads = [list(map(_rough, own)) for _, own in each(errors, trace.data)] if errors else []
    shown = list(map(_with_errors, table.rows, spreads)) if errors else table.rows
    return Table(title, table.header, shown, [note])


def _errors_or_why_not(trace: Trace) -> tuple[Any, str]:
    """A model that has the standard errors for its parameters, if they exist and come quickly."""
    free, size = trace.free_parameters, trace.model.k * trace.problem.rows.x.size
    if free <= MOST_PARAMETERS["information"] and passes_for(trace.model, free) * size > MOST_WORK:
        return None, tr("Standard errors would be slow on these data. Use em.standard_errors.")
    try:
        errors = standard_errors(trace).as_model
    except Unavailable as why:
        return None, sentences(tr("There are no standard errors."), why.reason)
    return errors, tr("After each ± is one standard error, from the observed information.")


def _rough(error: float) -> str:
    """To two figures, of which the second may be 0."""
    return f"{error:#.2g}" if 1e-4 <= error < 9.95 else literal(float(f"{error:.2g}"), 6)


def _with_errors(row: Sequence[str], errors: Sequence[str]) -> list[str]:
    """The last cells of a row are its estimates."""
    estimates = zip(row[-len(errors) :], errors, strict=True)
    return [*row[: -len(errors)], *(f"{value} ± {error}" for value, error in estimates)]


def _by_column(model: Any, data: Data) -> Iterator[tuple[str, Array]]:
    for slot in model.slots():
        own, domain = model.declared[slot.array].along("column", slot.index), model.domain_of(slot)
        if slot.component == 0 and list(own) == sorted(own):
            names = [data.columns[j] for j in dict.fromkeys(own)] or [""]
            heading = next(text for kind, text in HEADINGS.items() if isinstance(domain, kind))
            heading = N_("covariance of {columns}") if len(names) > 1 else heading
            yield tr(heading, columns=listing(names)), model.arrays[slot.array][:, *own]


def _of_lines(model: Any, data: Data) -> Iterator[tuple[str, Array]]:
    (y,) = data.columns
    slopes = [tr("slope on {column}", column=name) for name in data.covariate_names or ()]
    yield tr("weight"), model.weights
    yield from zip([tr("intercept of {y}", y=y), *slopes], model.coefficients.T, strict=True)
    yield tr("variance about the line"), model.variances
