"""Questions made from a trace: a number or a direction before each half-step."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import partial
from inspect import getattr_static
from itertools import groupby, islice
from typing import Any

import numpy as np

from em_tutor import families
from em_tutor.core.domains import Domain, Positive, PositiveDefinite, Probability, Simplex
from em_tutor.core.memoising import memoised
from em_tutor.core.model import Model
from em_tutor.core.parameters import Slot
from em_tutor.data.rows import Rows
from em_tutor.engine.stops import still_moving
from em_tutor.explaining.narrator import Narrator
from em_tutor.explaining.parts import ResultOnly
from em_tutor.explaining.working import Line, Working, equals, number, outcome, vector
from em_tutor.language import N_, tr
from em_tutor.language.numerals import clauses, count, labelled, sentences, subscript, superscript
from em_tutor.practice import rounding
from em_tutor.practice.rounding import Answers, RoundedResults
from em_tutor.practice.slips import Case, Slip, slip_results
from em_tutor.practice.slips.mixtures import MixtureCase
from em_tutor.practice.slips.smoothing import SmoothedCase

BY_HAND = 8  # rows, or columns: no more are shown, or worked by hand
MOST_GIVEN = 24  # parameters, or expectations
UNDERFLOW = 1e-99  # on a calculator
CANCELLED = 1e-12  # what floats leave of numbers near 1 whose sum is 0
DIRECTIONS = {
    "rise": N_("From {value}, {symbol} will rise."),
    "fall": N_("From {value}, {symbol} will fall."),
    "stay": N_("From {value}, {symbol} will stay."),
}

WrongAnswers = list[tuple[Slip, float]]
Accepted = Mapping[int, Answers]  # by snapshot


@dataclass(frozen=True)
class Question:
    position: int  # the half-step that it comes before
    topic: str
    prompt: str
    answer: float | str  # a number, or one of DIRECTIONS
    working: Working
    hints: Sequence[str]  # the formula, then the numbers in it
    about: tuple[int, Any] | None = None  # its snapshot, and its key in `Answers`
    slips: WrongAnswers = field(default_factory=list)
    # Given the learner's earlier answers: where rounded working can end, if right and if not.
    rounded: Callable[[Accepted], RoundedResults] | None = None
    rounded_slips: Callable[[Accepted], WrongAnswers] = field(default=lambda accepted: [])
    zero: float = UNDERFLOW  # 0 is right for an answer as small as this

    @property
    def result(self) -> str:
        return str(self.working.lines[-1]).strip()


class ModelQuestions:
    """For any model, in terms of its own named expectations. Each can be worked from `givens`."""

    case_type = Case
    likelihood_hint = N_("{formula}.")
    direction_prompt = N_("In M-step {step}, will {symbol}, {meaning}, rise, fall or stay?")
    update_prompt = N_("What will the M-step make {symbol}, {meaning}?")

    def __init__(self, narrator: Any) -> None:
        self.narrator, self.trace, self.rows = narrator, narrator.trace, narrator.rows
        self.cache: dict[Any, Any] = {}
        self.free = [
            s for s in narrator.typical_slots if not narrator.is_held(s) and self._is_free(s)
        ]
        self.few_rows = max(len(self.trace.data), self.rows.width) <= BY_HAND

    def _is_free(self, slot: Slot) -> bool:
        """Of two weights, one settles the other."""
        model = self.trace.model
        simplex = isinstance(model.domain_of(slot), Simplex)
        return not (simplex and model.arrays[slot.array].shape[-1] == slot.index[-1] + 1 <= 2)

    def over(self, iterations: int) -> Iterator[Question]:
        steps, free = len(self.trace) - 1, self.free
        for t in range(min(iterations, max(steps, 1))):
            examples = self.examples(t)
            two = examples[:: max(len(examples) // 2, 1)][:2]
            chosen = [examples[t % len(examples)]] if t and examples else two
            yield from (self.expectation(t, example) for example in chosen)
            if t == steps or not free:
                return
            yield self.direction(t, free[t % len(free)])
            if t == 0:
                asked = filter(partial(self.can_update, t), self.asked_for())
                yield from (self.parameter(t, slot) for slot in asked)
                if self.can_score():
                    yield self.likelihood(t)

    def asked_for(self) -> list[Slot]:
        """The parameters of the first M-step: all if they are few, or the first of each kind."""
        firsts = [next(slots) for _, slots in groupby(self.free, lambda slot: slot.array)]
        return self.free if len(self.free) <= 3 else firsts

    @memoised
    def case(self, t: int) -> Any:
        trace, previous = self.trace, self.trace[t - 1].model if t else None
        return self.case_type(trace[t].model, self.rows, self.expected(t), trace.held, previous)

    def update_case(self, t: int, slot: Slot) -> Any:
        return self.case(t)

    def expected(self, t: int) -> Any:
        return self.narrator.expected(t)

    # What the learner is given, and what can be worked from it.

    def givens(self, t: int, after_e_step: bool) -> list[Working]:
        narrator, digits = self.narrator, self.digits()
        values = [
            Line(narrator.symbol(s), "", equals(narrator.value(s, t), digits), "", s.component)
            for s in islice(narrator.slots(), MOST_GIVEN)
        ]
        parameters = Working(tr("The parameters, θ{t}", t=superscript(t)), values)
        return [parameters, *(w for w in self.other_givens(t, after_e_step) if w.lines)]

    def digits(self) -> int:
        return self.narrator.digits + rounding.data_offset(self.rows)

    def other_givens(self, t: int, after_e_step: bool) -> Iterator[Working]:
        model, rows, digits = self.trace[t].model, self.trace.data.rows, self.digits()
        names = [name for name in dir(model) if not (hasattr(Model, name) or name in model.arrays)]
        own = {name: getattr_static(model, name) for name in names}
        lines = [Line(n, "", equals(v, 6)) for n, v in own.items() if isinstance(v, int | float)]
        for name, value in own.items():
            if isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind == "f":
                lines.append(Line(name, "", f"≈ {vector(value.tolist(), digits + 2)}"))
        yield Working(tr("The model's constants"), lines + self.narrator.given_constants())
        lines = [self._row(rows, i) for i in range(len(rows) if self.few_rows else 0)]
        yield Working(tr("The data"), lines or [Line("n", "", f"= {len(self.rows):,}")])
        if after_e_step and _few(self.narrator.entries(t)):
            lines = [Line(s.name, "", equals(v, digits)) for s, v in self.narrator.entries(t)]
            yield Working(tr("The expectations"), lines)

    def _row(self, rows: Rows, i: int) -> Line:
        if rows.frequencies is None and (named := self.narrator.given_row(i)):
            return Line(named, "", "")
        x, digits = rows.x[:, i].tolist(), self.digits() + 2
        value = equals(x[0], digits) if len(x) == 1 else f"= {vector(x, digits)}"
        if rows.frequencies is None:
            return Line(f"x[{i}]", "", value)
        return Line("x", "", tr("{row}, {times}", row=value, times=count(rows.counts[i], "time")))

    def _follows(self, t: int, slot: Slot, step: Callable, row: int | None = None) -> bool:
        """From the givens and this row: the step gives the same if the unseen rows are replaced."""
        if self.few_rows or not _few(self.narrator.slots()):
            return _few(self.narrator.slots())
        case, every, x = self.case(t), np.arange(len(self.rows)), self.rows.x[0]
        others = [self.rows[np.where(every == row, every, i)] for i in (x.argmin(), x.argmax())]
        with suppress(Exception), warnings.catch_warnings(action="ignore"):  # on such odd data
            found = [
                entry_of(slot, step(replace(case, rows=rows))) for rows in (self.rows, *others)
            ]
            return np.allclose(found, found[0], rtol=1e-9, atol=0)
        return False

    def _row_of(self, t: int, slot: Slot) -> int | None:
        """The row that an expectation's entry belongs to, if that can be shown."""
        by_row = np.shape(self.expected(t)[slot.array])[:1] == (len(self.rows),)
        return slot.index[0] if by_row and self.rows.width <= BY_HAND else None

    def examples(self, t: int) -> list[Any]:
        """Two entries of each expectation, of those that EM changes if it changes any."""
        now, last = (dict(islice(self.narrator.entries(u), 2000)) for u in (t, len(self.trace) - 1))
        changing = [slot for slot, value in now.items() if value != last.get(slot)] or now
        firsts = (s for _, each in groupby(changing, lambda s: s.array) for s in islice(each, 2))
        return [
            slot
            for slot in islice(firsts, BY_HAND)
            if self._follows(t, slot, lambda case: case.e_step(case.model), self._row_of(t, slot))
        ]

    def can_update(self, t: int, slot: Slot) -> bool:
        given = _few(self.narrator.entries(t))
        return given and self._follows(t, slot, lambda case: case.m_step(case.expected))

    def can_score(self) -> bool:
        few = self.few_rows and len(self.rows.distinct()[0]) <= 4
        return few and _few(self.narrator.slots(), 8)  # or θ would not be written out

    # The questions.

    def expectation(self, t: int, slot: Any) -> Question:
        working, case = self.narrator.expectation(t, slot.array), self.case(t)
        steps, results = working.lines[: -working.results], working.lines[-working.results :]
        value, entry = entry_of(slot, case.expected), partial(entry_of, slot)
        line = next(
            (r for r in results if r.name == slot.name), Line(slot.name, "", outcome(value))
        )
        lines = [*steps, replace(line, formula=results[0].formula)]
        prompt = tr("What will E-step {step} make {name}?", step=t + 1, name=slot.name)
        unlisted = len(self.rows) > BY_HAND or self.trace.data.frequencies is not None
        if unlisted and (i := self._row_of(t, slot)) is not None:
            prompt = sentences(prompt, tr("Its row is {row}.", row=self._row(self.rows, i)))
        rounded = partial(
            rounding.from_parameters, case, lambda model: entry(case.e_step(model)), rounding.SLACK
        )
        return Question(
            2 * t + 1,
            tr("the E-step"),
            prompt,
            value,
            replace(working, lines=lines, results=1),
            hints_for(lines, self.formula(lines)),
            (t, slot.name),
            wrong_answers("E", case, entry),
            lambda accepted: rounded(accepted[t]),
            zero=cancelled(self.rows),
        )

    def formula(self, lines: Sequence[Line]) -> str:
        formula, steps = lines[-1].formula, clauses(*(line.formula for line in lines[:-1]))
        hint = N_("{formula}, where {steps}.") if steps else N_("{formula}.")
        return tr(hint, formula=formula, steps=steps)

    def direction(self, t: int, slot: Slot) -> Question:
        narrator, old, new = self.narrator, self.trace[t].model, self.trace[t + 1].model
        moved = still_moving(old, old.setting({slot: new[slot]})).any()
        answer = ("fall" if new[slot] < old[slot] else "rise") if moved else "stay"
        names = {"symbol": narrator.symbol(slot), "meaning": narrator.meaning(slot)}
        # Only the direction: the number itself may be the next question.
        said = tr(DIRECTIONS[answer], value=number(old[slot], narrator.digits), **names)
        prompt = tr(self.direction_prompt, step=t + 1, **names)
        working, hint = Working(tr("Which way"), [Line(said, "", "")]), self.direction_hint(t, slot)
        return Question(2 * t + 2, tr("which way the M-step goes"), prompt, answer, working, [hint])

    def direction_hint(self, t: int, slot: Slot) -> str:
        return self.formula(self.narrator.parameter(t, slot).lines)

    def parameter(self, t: int, slot: Slot) -> Question:
        narrator, case = self.narrator, self.update_case(t, slot)
        working = narrator.parameter(t, slot)

        def rounded(accepted: Accepted) -> RoundedResults:
            names = [entry.name for entry, _ in narrator.entries(t)]
            return rounding.from_expectations(case, names, slot, accepted[t])

        return Question(
            2 * t + 2,
            tr("the M-step"),
            tr(self.update_prompt, symbol=narrator.symbol(slot), meaning=narrator.meaning(slot)),
            narrator.value(slot, t + 1),
            working,
            hints_for(working.lines, self.formula(working.lines)),
            (t + 1, slot),
            wrong_answers("M", case, partial(entry_of, slot)),
            rounded,
            zero=cancelled(self.rows, self.trace.model.domain_of(slot)),
        )

    def likelihood(self, t: int) -> Question:
        lines, new = [self.narrator.likelihood(t + 1)], self.trace[t + 1]
        case = replace(self.case(t), model=new.model, previous=self.trace[t].model)
        prompt = N_("With the new parameters, {theta}, what is the log-likelihood ℓ?")
        return Question(
            2 * t + 2,
            tr("the log-likelihood"),
            tr(prompt, theta=self.narrator.theta(t + 1)),
            new.log_likelihood,
            Working(tr("The log-likelihood"), lines),
            hints_for(lines, tr(self.likelihood_hint, formula=lines[0].formula)),
            None,
            wrong_answers("ℓ", case, float),
            lambda accepted: self.rounded_likelihood(case, accepted[t + 1]),
            zero=CANCELLED,
        )

    def rounded_likelihood(self, case: Case, answers: Answers) -> RoundedResults:
        return rounding.from_parameters(case, case.log_likelihood, rounding.SLACK / 3, answers)


class MixtureQuestions(ModelQuestions):
    """The E-step is Bayes' rule for one row, and with many rows an M-step's sums are given."""

    case_type = MixtureCase
    whole_variance = N_("the variance of all the data")
    likelihood_hint = N_("{formula}, where P(xᵢ) is the sum of every component's part.")
    direction_prompt = N_(
        "Look at the shares. In M-step {step}, will {symbol}, {meaning}, rise, fall or stay?"
    )

    def __init__(self, narrator: Any) -> None:
        super().__init__(narrator)
        if self.trace.penalty:
            self.update_prompt = N_("What will the smoothed M-step make {symbol}, {meaning}?")

    def update_case(self, t: int, slot: Slot) -> Any:
        case = self.case(t)
        if not self.trace.penalty:
            return case

        def ratio(counts: Any) -> tuple[float, float]:
            if isinstance(part := self.narrator.part(slot), ResultOnly):
                return np.nan, np.nan
            return part.ratio(counts, slot, t)

        given = (getattr(case, each.name) for each in fields(case))
        return SmoothedCase(*given, problem=self.trace.problem, slot=slot, ratio=ratio)

    def expected(self, t: int) -> Any:
        return self.narrator.posterior(t, self.rows)

    def digits(self) -> int:
        return self.narrator.digits

    def observed(self, i: int) -> str:
        return self.narrator.emission.in_words(i) or self.narrator.emission.in_numbers(i)

    def described(self, i: int) -> str:
        return self.narrator.with_label(i, self.narrator.emission.describe(i))

    def row_line(self, i: int) -> str:
        seen = self.narrator.with_label(i, self.observed(i))
        row, counted = labelled(f"x{subscript(i + 1)}", seen), self.rows.counts[i]
        return row if counted == 1 else tr("{row}, {n} times", row=row, n=number(counted))

    def other_givens(self, t: int, after_e_step: bool) -> Iterator[Working]:
        lines = []
        for i in range(len(self.rows) if len(self.rows) <= BY_HAND else 0):
            row, tag, gamma = self.row_line(i), subscript(i + 1), self.expected(t)[0, i]
            known = f"{self.narrator.gamma_symbol(tag, 0)} {equals(gamma)}"
            lines.append(Line(f"{row};", "", known) if after_e_step else Line(row, "", ""))
        if penalty := self.trace.penalty:
            yield Working(tr("The smoothing"), self._smoothing(penalty))
        yield Working(tr("The data"), lines)

    def _smoothing(self, penalty: Any) -> list[Line]:
        lines, model = [Line("α", "", equals(penalty.alpha))], self.trace.model
        if penalty.weights:
            formula = tr("rows added to each component, for the weights")
            lines.append(Line("weights", "", equals(penalty.weights), formula))
        if any(
            isinstance(own.domain, Positive | PositiveDefinite) for own in model.declared.values()
        ):
            variances, formula = (self.rows.spread**2).tolist(), tr(self.whole_variance)
            value = equals(*variances) if len(variances) == 1 else f"≈ {vector(variances)}"
            lines.append(Line("s²", "", value, formula))
        return lines

    def smoothing_hint(self, slot: Slot) -> str:
        """What is added to this parameter's sums."""
        domain, narrator = self.trace.model.domain_of(slot), self.narrator
        if not narrator.is_penalised(slot):
            return tr("Smoothing adds nothing to this one's sums.") if self.trace.penalty else ""
        if narrator.part(slot) is narrator.switch:
            return tr("Every component gets the same number of imaginary rows.")
        if isinstance(domain, Simplex):
            return tr("Every outcome gets α imaginary counts.")
        if isinstance(domain, Probability):
            return tr("A coin gets α imaginary heads and α tails, which is 2α tosses.")
        hint = N_(
            "A component gets α imaginary observations of variance s², which add αs² to a "
            "variance's sum."
        )
        pooled = self.case(0).pooled(slot) > 1
        return sentences(tr(hint), tr("Add those before you pool the sums.") if pooled else "")

    def examples(self, t: int) -> list[Any]:
        return [i for i in self.narrator.examples if self.rows.counts[i]]

    def can_update(self, t: int, slot: Slot) -> bool:
        return True

    def can_score(self) -> bool:
        return len(self.rows) <= BY_HAND and len(self.examples(0)) <= 4

    def expectation(self, t: int, i: Any) -> Question:
        narrator, case, working = self.narrator, self.case(t), self.narrator.observation(t, i)
        name, seen = narrator.gamma_symbol(subscript(i + 1), 0), self.described(i)
        lines = working.lines[: [line.name for line in working.lines].index(name) + 1]
        prompt = N_(
            "Observation {number} is {seen}. What is {gamma}, the share of it that Bayes' rule "
            "gives to {component}?"
        )
        return Question(
            2 * t + 1,
            tr("the E-step"),
            tr(prompt, number=i + 1, seen=seen, gamma=name, component=narrator.names[0]),
            float(case.model.infer(self.rows[[i]])[0][0, 0]),
            replace(working, lines=lines, results=1),
            hints_for(lines, self.formula(lines)),
            (t, i),
            wrong_answers("E", case, lambda responsibilities: responsibilities[0, i]),
            lambda accepted: rounding.responsibility(case, i, accepted[t]),
        )

    def direction_hint(self, t: int, slot: Slot) -> str:
        hint = N_(
            "The M-step moves a parameter to an average in which each row counts by its share."
        )
        return sentences(tr(hint), self.smoothing_hint(slot))

    def plain_sums(self, t: int, slot: Slot) -> list[Line]:
        """An update's lines, up to any smoothing and the division."""
        smoothed = self.update_case(t, slot).sums_of(slot.array).extra_below > 0
        return self.narrator.parameter(t, slot).lines[: -3 if smoothed else -1]

    def update_hint(self, slot: Slot, lines: Sequence[Line], sums: int) -> str:
        """The formulas of the lines after the first `sums`."""
        return sentences(self.formula(lines[sums:]), self.smoothing_hint(slot))

    def parameter(self, t: int, slot: Slot) -> Question:
        question, case, given = super().parameter(t, slot), self.update_case(t, slot), ""
        sums, lines = self.plain_sums(t, slot), question.working.lines
        if len(self.rows) > BY_HAND or (slot.component and case.model.k > 2):
            listed = tr(", ").join(f"{line.name} {line.result}" for line in sums)
            given = tr(
                "The sums are {sums}, and n = {n}.", sums=listed, n=number(self.rows.size, 13)
            )
        summed = not isinstance(self.narrator.part(slot), ResultOnly)

        def rounded_slips(accepted: Accepted) -> WrongAnswers:
            cases = rounding.rounded_cases(case, accepted[t])[1:]
            return [pair for c in cases for pair in wrong_answers("M", c, partial(entry_of, slot))]

        return replace(
            question,
            prompt=sentences(question.prompt, given),
            hints=hints_for(lines, self.update_hint(slot, lines, len(sums))),
            rounded=lambda own: rounding.mixture_parameter(case, slot, summed, own[t], own[t + 1]),
            rounded_slips=rounded_slips,
        )

    def rounded_likelihood(self, case: Case, answers: Answers) -> RoundedResults:
        return rounding.mixture_likelihood(case, answers)


def _questions_for(narrator: Narrator) -> ModelQuestions:
    return families.find(type(narrator.trace.history), "questions")(narrator)


def questions(narrator: Narrator, iterations: int) -> Iterator[Question]:
    return _questions_for(narrator).over(iterations)


def givens(narrator: Narrator, t: int, shared: bool) -> list[Working]:
    """What the learner has to work from: θᵗ, the data and, if `shared`, what the E-step found."""
    return _questions_for(narrator).givens(t, shared)


def cancelled(rows: Rows, domain: Domain | None = None) -> float:
    """What floats may leave of a 0 in a sum over these rows. A chance is no such difference."""
    if domain and domain.limits[0] == 0:
        return UNDERFLOW
    return CANCELLED * float(np.nanmin([1, np.max(np.abs(rows.centre) + rows.spread) or 1]))


def _few(values: Iterator[Any], most: int = MOST_GIVEN) -> bool:
    return next(islice(values, most, None), None) is None


def entry_of(slot: Slot, named: Mapping[str, Any]) -> float:
    return float(np.asarray(named[slot.array])[slot.index]) if slot.array in named else np.nan


def hints_for(lines: Sequence[Line], formula: str) -> list[str]:
    *steps, last = lines
    numbers = clauses(*map(str, steps), last.lead if last.numbers else "")
    return [formula, numbers] if numbers else [formula]


def wrong_answers(step: str, case: Case, pick: Callable[[Any], float]) -> WrongAnswers:
    values = ((slip, float(pick(result))) for slip, result in slip_results(case, step))
    return [(slip, value) for slip, value in values if np.isfinite(value)]
