"""The answers that right working can give when its numbers are rounded on the way.

Each kind of question is worked here as it would be by hand, in every way of rounding each stage.
Fine roundings may be mixed freely, so they give a band. Coarse ones would make that band wide
enough to hold plain mistakes, so they give only the single values that they lead to.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from em_tutor.core.domains import PositiveDefinite, Simplex
from em_tutor.core.floats import no_float_warnings
from em_tutor.core.frozen import Array
from em_tutor.core.parameters import Slot
from em_tutor.core.protocol import REFUSALS
from em_tutor.data.rows import Rows
from em_tutor.explaining.mixture import ROWS_SEARCHED
from em_tutor.practice.slips import Case
from em_tutor.practice.slips.mixtures import MixtureCase

PLACES = (2, 3, 4)
FINE, COARSE, TOO_COARSE = 3, 2, 1  # the significant figures that a rounding keeps
EXACT = 99
MOST_SUMMED = 20  # distinct rows; with more, the learner works from the sums and not from each γ
SLACK = 0.003  # relative: what a stage or two, rounded to three figures, usually cost
MOST_MIXED = 60  # numbers, each of which may be rounded in a way of its own

# The learner's accepted answers for one snapshot: by parameter, row, or expectation's name.
Answers = Mapping[Any, float]
Inputs = Callable[[int], list[Array]]  # the numbers that working starts from, to so many figures


class _OnDemand:
    """Most answers are settled before these values are needed."""

    def __init__(self, find: Callable[[], Array]) -> None:
        self.find = cache(no_float_warnings(find))

    def __iter__(self) -> Iterator[float]:
        return iter(self.find().tolist())

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.array(self.find(), dtype)


class RoundedResults(NamedTuple):
    """Where right working can end."""

    low: float
    high: float
    coarse: Array | _OnDemand  # from numbers rounded to two figures
    too_coarse: Array | _OnDemand  # from numbers of which rounding left one figure


def roundings(values: Array, figures: int, axis: int | None = None) -> list[Array]:
    """The values as they are, and each way of rounding them that keeps so many figures.

    The numbers along `axis` are added together, so only the largest of them need keep its figures.
    """
    if figures == EXACT:
        return [values]
    own = _exponent(values)
    largest = own if axis is None else own.max(axis, keepdims=True)
    ways: list[tuple[Any, Any]] = [(places, largest + 1 + places >= figures) for places in PLACES]
    for kept in range(max(figures, 2), max(figures + 2, 5)):
        # Nobody takes 12.4 for 12 and expects to be right, though 0.0124 is often written 0.012.
        ways.append((kept - 1 - own, (own < 0) | (kept > COARSE) | (figures == TOO_COARSE)))
    places, allowed = np.empty((2, len(ways), *values.shape))
    for i, way in enumerate(ways):
        places[i], allowed[i] = way
    # A half may go either way, and a number may be a half only as the screen shows it.
    shown = _round(values, max(figures, 3) - own)
    starts = np.array([values * (1 - 1e-13), values * (1 + 1e-13), shown * (1 + 1e-13)])
    found = {values.tobytes(): values}
    for down, up, from_screen in np.where(
        allowed, _round(starts[:, None], places), values
    ).swapaxes(0, 1):
        choices = [down, up, from_screen]
        if axis is not None and down.tobytes() != up.tobytes():
            place = np.indices(values.shape)[axis] % 3
            choices += [np.where(ups >> place & 1, up, down) for ups in range(1, 7)]
        found |= {choice.tobytes(): choice for choice in choices}
    return list(found.values())


def _exponent(values: Array) -> Array:
    return np.floor(np.log10(np.abs(values).clip(1e-280, 1e280)))


def _round(values: Array, places: Array | int) -> Array:
    return np.rint(values * 10.0**places) / 10.0**places


def _each(values: Array, figures: int, axis: int | None = None) -> Array:
    """Every rounding of every entry along the first axis. The entries along `axis` are added."""
    values = np.asarray(values, float)
    return _each_of(values.tobytes(), values.shape, figures, axis)


@lru_cache(1024)  # most ways of working share most of their stages
def _each_of(content: bytes, shape: tuple[int, ...], figures: int, axis: int | None) -> Array:
    every = np.concatenate(roundings(np.frombuffer(content).reshape(shape), figures, axis))
    if every.ndim == 1:
        return np.unique(every)
    entries = every.reshape(len(every), -1).view(f"V{every[0].nbytes}").ravel().tolist()
    return np.frombuffer(b"".join(dict.fromkeys(entries))).reshape(-1, *shape[1:])


def _offset_figures(values: Array, scales: Array) -> int:
    """The leading figures that only say how far from zero the values lie, as 17 does in 172 ± 3."""
    return int(np.fmin(np.log10(1 + np.abs(values / np.where(scales, scales, np.inf)).max()), 8))


@no_float_warnings
def _rounded_results(
    inputs: Inputs,
    work: Callable[[Array, int], Any],
    slack: Callable,
    offset: int = 0,
    finish: Callable[[list[Any], int], list[Array]] = lambda found, figures: found,
) -> RoundedResults:
    """`work` rounds each stage to so many figures, and `slack` allows for rounding inside one.

    `finish` does any last stages for all the starts at once, which is quicker.
    """

    def results(starts: list[Array], figures: int) -> Array:
        found = []
        for start in {start.tobytes(): start for start in starts}.values():
            with suppress(*REFUSALS):  # a user's model may refuse rounded numbers
                found.append(work(start, figures))
        values = np.concatenate([np.zeros(0), *map(np.ravel, finish(found, figures))])
        return np.unique(values[np.isfinite(values)])

    # The band's ends come from rounding each input in whichever direction pushes the same way.
    exact, *_ = starts = inputs(FINE)
    least, most, rises = np.min(starts, axis=0), np.max(starts, axis=0), np.zeros(exact.shape, bool)
    for entry in np.flatnonzero(least != most)[:MOST_MIXED]:
        alone = np.arange(exact.size).reshape(exact.shape) == entry
        down, up = (results([np.where(alone, end, exact)], EXACT)[:1] for end in (least, most))
        rises.flat[entry] = up.sum() > down.sum()
    starts += [np.where(rises, most, least), np.where(rises, least, most)]
    fine = results(starts, FINE + offset)
    low, high = fine.min(initial=np.inf), fine.max(initial=-np.inf)
    if high - low > 1e-12 * abs(high):
        low, high = low - slack(low), high + slack(high)
    coarse = _OnDemand(lambda: results(inputs(COARSE), min(COARSE + offset, 4)))
    too_coarse = _OnDemand(lambda: results(inputs(TOO_COARSE), TOO_COARSE))
    return RoundedResults(low, high, coarse, too_coarse)


def _flat(arrays: Mapping[str, Any]) -> Array:
    return np.concatenate([np.ravel(array) for array in arrays.values()])


def _shaped(flat: Array, like: Mapping[str, Any]) -> dict[str, Any]:
    pieces = np.split(flat, np.cumsum([np.size(array) for array in like.values()]))
    return {n: piece.reshape(np.shape(like[n]))[()] for n, piece in zip(like, pieces, strict=False)}


def _completed(values: Array) -> Array:
    """With the last along the first axis worked out as 1 less the others."""
    return np.concatenate([values[:-1], np.maximum(1 - values[:-1].sum(axis=0, keepdims=True), 0)])


def _parameters(model: Any, answers: Answers, offset: int, figures: int) -> list[Array]:
    """All of them in one array, in each form that the learner may have them."""
    typed = {slot: value for slot, value in answers.items() if isinstance(slot, Slot)}
    exact, own = _flat(model.arrays), _flat(model.setting(typed).arrays)
    domains = {name: declared.domain for name, declared in model.declared.items()}
    spreads = [isinstance(domain, Simplex | PositiveDefinite) for domain in domains.values()]
    no_offset = np.repeat(spreads, [array.size for array in model.arrays.values()])
    ways = product(roundings(exact, figures), roundings(exact, figures + offset))
    found = [np.where(no_offset, plain, finer) for plain, finer in ways]
    found += [np.where(np.isin(own, list(typed.values())), own, start) for start in found]
    for name, split in ((n, d.split) for n, d in domains.items() if isinstance(d, Simplex)):
        for arrays in [_shaped(start, model.arrays) for start in found]:
            completed = np.hstack([_completed(part.T).T for part in split(arrays[name])])
            found.append(_flat(arrays | {name: completed}))
    return found


# Any model: its own steps, on rounded numbers.


def data_offset(rows: Rows) -> int:
    return _offset_figures(rows.centre, rows.spread)


def from_parameters(case: Case, step: Callable, slack: float, answers: Answers) -> RoundedResults:
    """`step` takes a model to an expectation or to ℓ."""
    model, inputs = case.model, partial(_parameters, case.model, answers, data_offset(case.rows))
    return _widened(
        case, inputs, lambda x: step(model.with_arrays(_shaped(x, model.arrays))), slack
    )


def from_expectations(case: Case, names: list[str], slot: Slot, answers: Answers) -> RoundedResults:
    """`names` has one for each entry of the expectations."""

    def inputs(figures: int) -> list[Array]:
        found = roundings(_flat(case.expected), figures + data_offset(case.rows))
        return found + [np.array(list(map(answers.get, names, start))) for start in found]

    def step(start: Array) -> float:
        return case.m_step(_shaped(start, case.expected))[slot.array][slot.index]

    return _widened(case, inputs, step, SLACK)


def from_sums(case: Case, sums: Array) -> RoundedResults:
    """The total of all but the last, over the last."""
    offset = data_offset(case.rows)
    return _widened(
        case,
        lambda figures: roundings(sums, figures + offset),
        lambda x: x[:-1].sum() / x[-1],
        SLACK,
    )


def from_stages(starts: list[Array], step: Callable, offset: int) -> RoundedResults:
    """`step` is the last stage of some working. It starts from any of these; the first is exact."""
    return _rounded_results(
        lambda figures: [way for start in starts for way in roundings(start, figures + offset)],
        lambda start, _: step(start),
        lambda value: abs(value) * SLACK / 10**offset,
    )


def _widened(case: Case, inputs: Inputs, step: Callable, slack: float) -> RoundedResults:
    """The stages inside a model's own step cannot be rounded, so a relative slack stands in."""
    low, high, *others = _rounded_results(inputs, lambda start, _: step(start), lambda _: 0)
    slack /= 10 ** data_offset(case.rows)
    return RoundedResults(low - slack * abs(low), high + slack * abs(high), *others)


# A mixture, whose stages are known.


def _offset_of(model: Any) -> int:
    return _offset_figures(_flat(model.arrays), _flat(model.parameter_scales))


def responsibility(case: Case, i: int, answers: Answers) -> RoundedResults:
    def work(start: Array, figures: int) -> Array:
        products, _ = _parts(case.model, case.rows[[i]], start, figures)
        parts = _each(products, figures, axis=1)[..., 0]
        return parts[:, 0] / np.array(roundings(parts.sum(axis=1), figures))

    inputs = partial(_parameters, case.model, answers, _offset_of(case.model))
    # Each part may be out by half a unit in its third figure.
    return _rounded_results(inputs, work, lambda gamma: 0.01 * gamma * abs(1 - gamma))


def mixture_likelihood(case: Case, answers: Answers) -> RoundedResults:
    rows = case.rows.occurring().merged()

    def finish(found: list[tuple[Array, Array]], figures: int) -> list[Array]:
        by_units = defaultdict(list)
        for parts, log_units in found:
            by_units[tuple(log_units)].append(parts)
        sums = {
            units: _each(np.concatenate(parts), figures, axis=1).sum(axis=1)
            for units, parts in by_units.items()
        }
        logs = (np.log(_each(each, figures)) + units for units, each in sums.items())
        return [rows.total(_each(each, max(figures, FINE))) for each in logs]

    inputs = partial(_parameters, case.model, answers, _offset_of(case.model))
    work = partial(_parts, case.model, rows)
    return _rounded_results(inputs, work, lambda _: 0.002 * rows.size**0.5, finish=finish)


def _parts(model: Any, rows: Rows, start: Array, figures: int) -> tuple[Array, Array]:
    """Weight × density (… × K × n), in each way of rounding the densities.

    A row whose parts would underflow has them in units of a power of ten, whose log is also given.
    """
    model = model.with_arrays(_shaped(start, model.arrays))
    logs = model.emission.log_density_given_known(rows)
    log_units = np.minimum(np.ceil(logs.max(axis=0) / np.log(10)) + 100, 0) * np.log(10)
    densities = _each(np.exp(logs - log_units)[None], figures, axis=1)
    return model.weights[:, None] * densities, log_units


def rounded_cases(case: MixtureCase, answers: Answers) -> list[MixtureCase]:
    """The M-step's givens: first exact, and then with γ in each form that the learner has it."""
    if len(case.rows[:ROWS_SEARCHED].distinct()[0]) > MOST_SUMMED:
        return [case]
    first, kinds = case.rows.distinct()
    found = roundings(case.expected[:, first], COARSE, axis=0)
    typed = {kinds[i]: value for i, value in answers.items() if isinstance(i, int)}
    if (case.expected % 1).any():  # hard labels take no notice of the γ that was asked for
        found += [np.vstack([[*map(typed.get, range(len(first)), g[0])], g[1:]]) for g in found]
    distinct = {gamma.round(14).tobytes(): gamma for gamma in [*found, *map(_completed, found)]}
    return [replace(case, rows=case.rows.merged(), expected=g) for g in distinct.values()]


def mixture_parameter(
    case: MixtureCase, slot: Slot, summed: bool, answers: Answers, new_answers: Answers
) -> RoundedResults:
    """`summed` if it is one weighted sum over another. Otherwise only its result is known."""
    cases, (k, *columns), domain = (
        rounded_cases(case, answers),
        slot.index,
        case.model.domain_of(slot),
    )
    case, rows = cases[0], cases[0].rows
    *_, extra_above, extra_below = case.sums_of(slot.array)
    offset = 0 if isinstance(domain, Simplex) else _offset_of(case.model)
    summed &= case.pooled(slot) == 1

    def ratios(gamma: Array, figures: int) -> Array:
        def total(values: Array | float) -> Array:
            terms, by_hand = (gamma * values)[None], len(rows) <= MOST_SUMMED
            return _each(rows.total(_each(terms, figures, axis=1) if by_hand else terms), figures)

        def smoothed(sums: Array, extra: float) -> Array:
            if not extra:
                return sums
            return _each(np.add.outer(sums, _each(np.array([extra]), figures)).ravel(), figures)

        def average(values: Array, sizes: Array | None = None) -> Array:
            below = smoothed(total(1 if sizes is None else sizes), extra_below)
            return np.divide.outer(smoothed(total(values), extra_above), below).ravel()

        def means(j: int) -> Array:
            """The new mean as the learner may carry it: true, their own, or as typed."""
            known = [case.refitted[mean.array][k, j]]
            if mean.array not in case.held:
                known += [rows.total(gamma * rows.x[j]) / rows.total(gamma)]
            typed = new_answers.get(case.model.slot(mean.array, (k, j)), known[0])
            return np.union1d(_each(np.array(known), min(figures, FINE + offset)), typed)

        if isinstance(domain, Simplex):
            return smoothed(total(1), extra_above) / (rows.size + extra_below)
        if not isinstance(domain, PositiveDefinite):
            return average(rows.x[columns[0]], rows.tosses)
        mean = next(s for s in case.model.slots() if len(s.index) == 2)  # by component and column
        (a, b), x = columns, rows.x
        pairs = zip(means(a), means(a), strict=True) if a == b else product(means(a), means(b))
        centres = np.array(list(pairs))
        found = list(map(average, (x[a] - centres[:, :1]) * (x[b] - centres[:, 1:])))
        # The mean square less the squared mean magnifies any rounding, so it has no part in a band.
        if figures < FINE and mean.array not in case.held and not extra_below:
            found.append(np.subtract.outer(average(x[a] * x[b]), centres.prod(axis=1)).ravel())
        return np.concatenate(found)

    return _rounded_results(
        lambda _: [each.expected[k] if summed else each.expected for each in cases],
        ratios if summed else lambda gamma, _: case.m_step(gamma)[slot.array][slot.index],
        lambda value: abs(value) * 1e-3 / 10**offset,
        offset,
    )
