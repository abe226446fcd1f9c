"""Printable problem sheets, a different one for each seed, each with its worked key."""

import hashlib
import json
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import count, tee
from typing import Any

import numpy as np

from em_tutor.core import checks
from em_tutor.core.parameters import Slot
from em_tutor.engine.trace import Trace
from em_tutor.language import N_, refusal, tr
from em_tutor.language.markup import Table, render
from em_tutor.language.numerals import as_typed, clauses, decimal, labelled, listing
from em_tutor.practice.papers import Paper, Task
from em_tutor.practice.problems import KINDS
from em_tutor.practice.questions import Question, WrongAnswers

TITLE = N_("{problem}: one iteration of EM (sheet {seed})")
SEEDS = 1000  # each has candidates of its own, so no two of these share a variant
SCRAMBLE = 1_000_003  # a prime, so that multiplying by it visits every candidate once
CODE = re.compile(r"(?P<kind>.*?)[-\s_]*(?:own[-\s_]*(?P<own>[0-9a-f]{6})|(?P<seed>[0-9]{1,9}))")


@dataclass(frozen=True, repr=False)
class Worksheet:
    kind: str
    seed: int
    paper: Paper
    tasks: tuple[Task, ...]
    numbers: str = ""  # as JSON, if they are the lecturer's own

    @property
    def trace(self) -> Trace:
        return self.paper.trace

    @property
    def questions(self) -> tuple[Question, ...]:
        return tuple(task.question for task in self.tasks)

    @property
    def code(self) -> str:
        """What a student copies to the answer form. Other numbers would have another."""
        own = f"own-{hashlib.sha256(self.numbers.encode()).hexdigest()[:6]}"
        return f"{self.kind}-{own if self.numbers else self.seed}"

    @property
    def title(self) -> str:
        title = N_("{problem}: one iteration of EM") if self.numbers else TITLE
        return tr(title, problem=tr(KINDS[self.kind].title), seed=self.seed)

    @property
    def story(self) -> str:
        return tr(KINDS[self.kind].story)

    @property
    def givens(self) -> list[str]:
        return self.paper.givens()

    def wrong_answers(self, question: Question) -> str:
        found = {slip.name: value for slip, value in reversed(_wrong_answers(question))}
        return clauses(*(labelled(decimal(found[name], 3), tr(name)) for name in reversed(found)))

    @property
    def hidden_slips(self) -> list[str]:
        """The symbols of the questions at which a slip gives nearly the right number."""
        gap, usual = KINDS[self.kind].gap, set[str]().union(*_always_harmless(self.kind).values())
        return [
            task.symbol
            for task in self.tasks
            if not _apart(task.question, gap) or _harmless(task.question) - usual
        ]

    @property
    def html(self) -> str:
        """The sheet as a whole page, ready to print."""
        return pages([self], key=False)

    @property
    def key(self) -> str:
        """The worked answers, as a separate page."""
        return pages([self], key=True)

    def __repr__(self) -> str:
        tasks = (f"{n}. {question.prompt}" for n, question in enumerate(self.questions, 1))
        return "\n".join([self.title, self.story, *self.givens, *tasks])

    def _repr_html_(self) -> str:
        return render("worksheet.html", sheet=self, key=False)


def pages(sheets: Sequence[Worksheet], key: bool) -> str:
    """One HTML file, with each sheet on a new page."""
    return render("worksheets.html", sheets=sheets, key=key)


def answer_table(sheets: Sequence[Worksheet], write: Callable[[float], str]) -> Table:
    """One line a sheet. A column has its symbol, if that is the same on them all."""
    header = [tr("Sheet")]
    for n, tasks in enumerate(zip(*(sheet.tasks for sheet in sheets), strict=True), 1):
        symbol, *others = {task.symbol for task in tasks}
        header.append(f"Q{n}" if others else f"Q{n} {symbol}")
    rows = [[s.code, *(write(float(q.answer)) for q in s.questions)] for s in sheets]
    return Table(tr("Answers: {problem}", problem=tr(KINDS[sheets[0].kind].title)), header, rows)


def worksheet(
    kind: str = "coins", seed: int = 0, *, start: Mapping[str, Any] | None = None, data: Any = None
) -> Worksheet:
    """A problem to work by hand. `.html` prints; `.key` answers.

    The seed picks the numbers, unless `start` and `data` give your own.
    """
    if not isinstance(kind, str) or kind not in KINDS:
        kinds = listing(map(repr, KINDS), "or")
        raise refusal("kind is {x}, but it must be {kinds}.", x=as_typed(kind), kinds=kinds)
    seed, spec = checks.whole_number(seed, "seed"), KINDS[kind]
    if start is not None or data is not None:
        return _with_own_numbers(kind, start, data)
    size = math.prod(map(len, spec.choices))
    for number in count(seed % SEEDS * (size // SEEDS) + seed // SEEDS * 7):
        index, chosen = number * SCRAMBLE % size, []
        for options in spec.choices:
            index, place = divmod(index, len(options))
            chosen.append(options[place])
        trace = spec.run(*spec.numbers(*chosen))
        if len(trace) > 1:
            suits = partial(_suits, kind, paper := spec.paper(trace))
            if all(map(suits, paper.drafts())) and (tasks := _if_all(suits, paper.tasks())):
                break
    return Worksheet(kind, seed, paper, tasks)


def _if_all(suits: Callable[[Task], bool], tasks: Iterator[Task]) -> tuple[Task, ...]:
    """None is written after the first that does not suit."""
    tried, kept = tee(tasks)
    return tuple(kept) if all(map(suits, tried)) else ()


def _suits(kind: str, paper: Paper, task: Task) -> bool:
    """No slip comes near the right number, and that is not a half."""
    spec, answer = KINDS[kind], float(task.question.answer)
    clear = _apart(task.question, spec.gap) and not math.isclose(answer, 0.5)
    clear &= not (spec.every_slip_shows and _has_coincidence(kind, paper, task))
    return clear and spec.suits_paper(task.symbol, answer)


def _has_coincidence(kind: str, paper: Paper, task: Task) -> bool:
    """Whether a parameter stays where it was, or a slip that can matter here happens not to."""
    is_parameter = isinstance(task.key, Slot) and task.key.array in paper.start.arrays
    if is_parameter and math.isclose(paper.start[task.key], float(task.question.answer)):
        return True
    return not _harmless(task.question) <= _always_harmless(kind).get(task.symbol, set())


def _harmless(question: Question) -> set[str]:
    """The slips that give the right number."""
    right = float(question.answer)
    return {slip.name for slip, x in question.slips if slip.on_sheets and math.isclose(x, right)}


@cache
def _always_harmless(kind: str) -> dict[str, set[str]]:
    """By symbol. No slip with the transitions can touch α₁, for example."""
    example = _with_own_numbers(kind, KINDS[kind].start, KINDS[kind].data)
    return {task.symbol: _harmless(task.question) for task in example.tasks}


def _wrong_answers(question: Question) -> WrongAnswers:
    """The slips that touch this number at all."""
    usual = (pair for pair in question.slips if pair[0].on_sheets)
    return [pair for pair in usual if not math.isclose(pair[1], float(question.answer))]


def _apart(question: Question, gap: Callable[[float], float]) -> bool:
    answer = float(question.answer)
    return all(abs(value - answer) > gap(answer) for _, value in _wrong_answers(question))


@cache
def from_json(text: str | bytes) -> Worksheet:
    """The sheet whose `numbers` these are."""
    numbers = json.loads(text)
    return worksheet(numbers["kind"], start=numbers["start"] or {}, data=numbers["data"])


def _with_own_numbers(kind: str, start: Any, data: Any) -> Worksheet:
    spec = KINDS[kind]
    named = start if isinstance(start, Mapping) else {}
    given = {name: checks.numbers(values, name) for name, values in named.items()}
    if {n: v.shape for n, v in given.items()} != {n: np.shape(v) for n, v in spec.start.items()}:
        example = " ".join(f"{name}={_as_text(value)}" for name, value in spec.start.items())
        raise refusal(
            "For {kind}, the start needs these names, with as many numbers each: {example}",
            kind=kind,
            example=example,
        )
    x = checks.numbers([] if data is None else data, "data")
    if not x.ndim or x.shape[1:] != np.shape(spec.data)[1:] or not 2 <= len(x) <= spec.most_rows:
        raise refusal(
            "For {kind}, the data must be 2 to {most} observations, such as: {example}",
            kind=kind,
            most=spec.most_rows,
            example=_as_text(spec.data),
        )
    values = {name: given[name].tolist() for name in spec.start}
    trace = spec.run(x, *values.values())
    if len(trace) < 2:
        raise refusal("These numbers leave no step of EM to work. Choose another start.")
    paper = spec.paper(trace)
    numbers = json.dumps({"kind": kind, "start": values, "data": x.tolist()})
    return Worksheet(kind, 0, paper, tuple(paper.tasks()), numbers)


def _as_text(values: Any) -> str:
    rows = np.atleast_2d(values)
    return "; ".join(" ".join(map(as_typed, row)) for row in rows)
