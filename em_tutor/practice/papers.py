"""The quiz's questions as they are set on paper, and how each follows from earlier answers.

A sheet asks for every number that a later question is worked from, so that a marker can rework
that question from the student's own.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from em_tutor import families
from em_tutor.core.domains import Simplex
from em_tutor.core.frozen import Array
from em_tutor.core.parameters import Slot
from em_tutor.engine.k_means import squared_distances
from em_tutor.engine.trace import Trace
from em_tutor.explaining.narrator import narrator_for
from em_tutor.explaining.working import Working, number
from em_tutor.language import tr
from em_tutor.language.numerals import decimal, is_exact, listing, subscript
from em_tutor.practice.chain_questions import TOTAL
from em_tutor.practice.questions import Question, WrongAnswers, entry_of, wrong_answers
from em_tutor.practice.slips import Case


class Route(NamedTuple):
    """One way to an answer: `work` takes the answers to the tasks whose keys are `needs`."""

    needs: Sequence[Any]
    work: Callable[[Array], float]
    slips: Callable[[Array], WrongAnswers] = lambda numbers: []


class Task(NamedTuple):
    key: Any
    symbol: str
    question: Question
    routes: Sequence[Route] = ()


class Paper:
    """For any model, in terms of its own named expectations."""

    def __init__(self, trace: Trace) -> None:
        self.narrator: Any = narrator_for(trace)
        self.ask = families.find(type(trace.history), "questions")(self.narrator)
        self.narrator.parameter = cache(self.narrator.parameter)  # a question reads it twice
        self.trace, self.rows, self.start = trace, self.narrator.rows, trace[0].model

    def givens(self) -> list[str]:
        seen = tr("The observations, in order: {values}.", values=self.observations())
        return [
            seen,
            tr("The start: {parameters}.", parameters=listing(self.start_values())),
            *(tr("You are given {constant}.", constant=constant) for constant in self.constants()),
        ]

    def constants(self) -> list[str]:
        degrees = [f"ν = {in_full(self.start.degrees)}"] if hasattr(self.start, "degrees") else []
        return [*degrees, *map(str, self.narrator.given_constants())]

    def observations(self) -> str:
        rows = range(len(self.rows))
        return tr("; ").join(self.narrator.given_row(i) or f"x[{i}] = {self._row(i)}" for i in rows)

    def _row(self, i: int) -> str:
        values = ", ".join(map(in_full, self.rows.x[:, i]))
        return values if self.rows.width == 1 else f"({values})"

    def start_values(self) -> list[str]:
        own = self.narrator
        return [f"{own.symbol(slot)} = {in_full(own.value(slot, 0))}" for slot in self.slots()]

    def slots(self) -> list[Slot]:
        return list(self.narrator.slots())

    def tasks(self) -> Iterator[Task]:
        yield from self.e_step()
        yield from map(self.parameter, self.asked_slots())
        yield self.score()

    def drafts(self) -> Iterator[Task]:
        """Tasks with their answers and slips alone, which are quick to find and may rule it out."""
        return iter(())

    # The E-step.

    @cached_property
    def examples(self) -> list[Any]:
        """The expectations that depend on the parameters."""
        shift = np.pi / 300  # with a round number here, another round number would stay put
        moved = self.start.with_arrays({n: 0.9 * a + shift for n, a in self.start.arrays.items()})
        other = self.ask.case(0).e_step(moved)
        return [
            slot
            for slot, value in self.narrator.entries(0)
            if not np.isclose(value, np.asarray(other[slot.array])[slot.index], 1e-12, 0)
        ]

    def e_step(self) -> Iterator[Task]:
        return (Task(slot, slot.name, self.ask.expectation(0, slot)) for slot in self.examples)

    def expected_from(self, numbers: Array) -> Any:
        expected = {name: np.array(values, float) for name, values in self.ask.expected(0).items()}
        for slot, value in zip(self.examples, numbers, strict=True):
            expected[slot.array][slot.index] = value
        return expected

    # The M-step.

    def asked_slots(self) -> list[Slot]:
        return self.ask.free

    def parameter(self, slot: Slot) -> Task:
        symbol, examples, slots = self.narrator.symbol(slot), self.examples, self.asked_slots()
        earlier, n = slots[: slots.index(slot)], len(examples)
        others, pick = (
            [each for each in earlier if each.array != slot.array],
            partial(entry_of, slot),
        )

        def case_from(numbers: Array) -> Case:
            """Any numbers after the expectations are new parameters, which are taken as found."""
            case = replace(self.ask.case(0), expected=self.expected_from(numbers[:n]))
            if len(numbers) == n:
                return case
            model = self.start.setting(dict(zip(others, numbers[n:], strict=True)))
            held = {each.array: np.ones(model.arrays[each.array].shape, bool) for each in others}
            return replace(case, model=model, held={**case.held, **held})

        def work(numbers: Array) -> float:
            case = case_from(numbers)
            return pick(case.m_step(case.expected))

        routes = [Route(examples, work, lambda own: wrong_answers("M", case_from(own), pick))]
        if others:
            routes.append(Route([*examples, *others], work))
        if isinstance(self.start.domain_of(slot), Simplex):
            shares = [each for each in earlier if each.array == slot.array]
            if len(shares) + 1 == self.start.arrays[slot.array].size:
                routes.append(Route(shares, lambda numbers: 1 - numbers.sum()))
        # The quiz may give the sums, which on paper would give the E-step away.
        prompt = tr(self.ask.update_prompt, symbol=symbol, meaning=self.narrator.meaning(slot))
        return Task(slot, symbol, replace(self.ask.parameter(0, slot), prompt=prompt), routes)

    def score(self) -> Task:
        def case_from(numbers: Array) -> Case:
            return replace(self.ask.case(0), model=self.model_from(numbers), previous=self.start)

        route = Route(
            self.asked_slots(),
            lambda numbers: self.ask.case(0).log_likelihood(self.model_from(numbers)),
            lambda numbers: wrong_answers("ℓ", case_from(numbers), float),
        )
        prompt = tr("What is ℓ under your new parameters?")
        return Task("ℓ", "ℓ", replace(self.ask.likelihood(0), prompt=prompt), [route])

    def model_from(self, numbers: Array) -> Any:
        return self.trace[1].model.setting(dict(zip(self.asked_slots(), numbers, strict=True)))


class GenePaper(Paper):
    """After an error the frequencies need not sum to 1, and a student works on regardless."""

    def parameter(self, slot: Slot) -> Task:
        def counted(numbers: Array) -> float:
            return entry_of(slot, self.start.m_step(self.counts, self.expected_from(numbers)))

        first, *others = (task := super().parameter(slot)).routes
        return task._replace(routes=[first._replace(work=counted), *others])

    def score(self) -> Task:
        def as_they_are(numbers: Array) -> float:
            return self.start.with_arrays({"frequencies": numbers}).log_probability(self.counts)

        [route] = (task := super().score()).routes
        return task._replace(routes=[route._replace(work=as_they_are), route])

    @property
    def counts(self) -> Array:
        return self.rows.x[0]


class MixturePaper(Paper):
    """Of two components: the E-step is the first one's share of each kind of row."""

    def observations(self) -> str:
        seen = list(map(self.ask.observed, range(len(self.rows))))
        return (tr("; ") if {*",，、"} & {*"".join(seen)} else tr(", ")).join(seen)

    def constants(self) -> list[str]:
        return []

    @cached_property
    def examples(self) -> list[Any]:
        return self.narrator.examples

    def e_step(self) -> Iterator[Task]:
        for i in self.examples:
            yield Task(
                i, self.narrator.gamma_symbol(subscript(i + 1), 0), self.ask.expectation(0, i)
            )

    def drafts(self) -> Iterator[Task]:
        case = self.ask.case(0)
        for slot in self.asked_slots():
            slips = wrong_answers("M", case, partial(entry_of, slot))
            draft = Question(2, "", "", self.trace[1].model[slot], Working("", []), [], None, slips)
            yield Task(slot, self.narrator.symbol(slot), draft)

    def by_row(self, values: Array) -> Array:
        """From one for each example."""
        kinds = self.rows.distinct()[1]
        return values[np.argsort(kinds[self.examples])][kinds]

    def expected_from(self, numbers: Array) -> Any:
        gamma = self.by_row(numbers)
        return np.array([gamma, 1 - gamma])


class LinePaper(MixturePaper):
    def asked_slots(self) -> list[Slot]:
        """Both lines, each slope before its intercept."""
        weight, _, a1, b1, a2, b2, *variances = self.slots()
        return [weight, b1, a1, b2, a2, *variances]

    def parameter(self, slot: Slot) -> Task:
        task = super().parameter(slot)
        if slot.index[1:] != (0,):
            return task

        def intercept(numbers: Array) -> float:
            shares = self.expected_from(numbers[:-1])[slot.index[0]]
            return shares @ (y - numbers[-1] * x) / shares.sum()

        (x,), (y,) = self.rows.covariates, self.rows.x
        slope = self.start.slot(slot.array, (slot.index[0], 1))
        return task._replace(routes=[*task.routes, Route([*self.examples, slope], intercept)])


class KMeansPaper(MixturePaper):
    def slots(self) -> list[Slot]:
        return [slot for slot in self.narrator.slots() if slot.array == "means"]

    asked_slots, drafts = slots, Paper.drafts

    def observations(self) -> str:
        return tr(", ").join(map(self._row, range(len(self.rows))))

    def e_step(self) -> Iterator[Task]:
        for i in self.examples:
            yield Task(i, f"d{subscript(i + 1)}²", self.ask.expectation(0, i))

    def expected_from(self, numbers: Array) -> Any:
        """A point is in the cluster whose squared distance was given, or else in the nearest."""
        centres, chosen = self.start.emission.means, []
        for i, given in zip(self.examples, numbers, strict=True):
            distances = squared_distances(centres, self.rows[[i]])
            chosen.append(np.where(np.isclose(distances, given), -1, distances).argmin())
        return np.eye(len(centres))[self.by_row(np.array(chosen))].T

    def parameter(self, slot: Slot) -> Task:
        task = super().parameter(slot)
        return task._replace(routes=[Route(*task.routes[0][:2])])

    def score(self) -> Task:
        n = len(self.examples)

        def work(numbers: Array) -> float:
            own = self.expected_from(numbers[:n]).argmax(axis=0)
            centres = self.model_from(numbers[n:]).emission.means
            return squared_distances(centres[own], self.rows).sum()

        prompt = tr("With the same clusters and your new centres, what is the distortion J?")
        route = Route([*self.examples, *self.asked_slots()], work)
        return Task("J", "J", replace(self.ask.likelihood(0), prompt=prompt), [route])


class ChainPaper(Paper):
    """Of two states: all of α and β, and then all that the first state's update needs."""

    def observations(self) -> str:
        return tr(", ").join(map(self._row, range(len(self.rows))))

    def constants(self) -> list[str]:
        return []

    def tasks(self) -> Iterator[Task]:
        ask, length, states = self.ask, len(self.rows), (0, 1)
        yield from self.entries("α", product(range(length), states))
        last = [("α", length - 1, k) for k in states]
        yield Task(TOTAL, "P(x)", ask.total(), [Route(last, np.sum)])
        yield from self.entries("β", product(range(length - 2, -1, -1), states))
        yield from self.entries("γ", product(range(length), [0]))
        yield from self.entries("ξ", product(range(length - 1), [0], [1]))

        gamma, xi = (
            [("γ", i, 0) for i in range(length)],
            [("ξ", i, 0, 1) for i in range(length - 1)],
        )
        heads, n = self.rows.x[0], length - 1
        routes = {
            ("initial", (0,)): Route(gamma[:1], np.sum),
            ("transitions", (0, 1)): Route(xi + gamma[:n], lambda x: x[:n].sum() / x[n:].sum()),
            ("probs", (0, 0)): Route(gamma, lambda shares: shares @ heads / shares.sum()),
        }
        for slot in self.narrator.slots():
            if route := routes.get((slot.array, slot.index)):
                yield Task(slot, self.narrator.symbol(slot), ask.parameter(slot), [route])

    def entries(self, table: str, indices: Any) -> Iterator[Task]:
        """Only the first says what the table is."""
        for place, index in enumerate(indices):
            question = self.ask._entry(table, index)
            name = question.working.lines[-1].name
            if place:
                question = replace(question, prompt=tr("What is {name}?", name=name))
            yield Task((table, *index), name, question, [self.route(table, index)])

    def route(self, table: str, index: tuple[int, ...]) -> Route:
        products, last = self.ask._products(table, *index), len(self.rows) - 1
        keys = [key for each in products for key, _ in each if key and key[:2] != ("β", last)]
        keys += [TOTAL] if table in "γξ" else []
        return Route(keys, partial(_sum_of_products, products, keys))


def _sum_of_products(products: Any, keys: list[Any], numbers: Array) -> float:
    own = dict(zip(keys, numbers, strict=True))
    total = sum(np.prod([own.get(key, value) for key, value in each]) for each in products)
    return total / own.get(TOTAL, 1)


def in_full(value: float) -> str:
    """A given number is never rounded so far that working from it would go wrong."""
    return decimal(value, 10) if is_exact(value, 10) else number(value, 8)
