"""What `check` found, and the run that the learner's own functions make."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from em_tutor.core.frozen import Array
from em_tutor.data.rows import Rows
from em_tutor.engine.fit import fit_quietly
from em_tutor.engine.problem import Problem, Step, StepFailed
from em_tutor.engine.rules import Plain
from em_tutor.engine.trace import Trace
from em_tutor.language import refusal, tr
from em_tutor.language.markup import Table, render
from em_tutor.language.numerals import labelled, nested
from em_tutor.models.mixtures.mixture_model import MixtureModel
from em_tutor.practice.checker.calling import Call, Outcome
from em_tutor.practice.slips.mixtures import MixtureCase
from em_tutor.practice.tasks import Task

ITERATIONS = 12


class Finding(NamedTuple):
    call: Call
    passed: bool
    text: str
    example: Outcome | None = None

    def headline(self) -> str:
        return f"{'✓' if self.passed else '✗'} {self.call.name}"

    def code(self, example: Outcome) -> str:
        given = self.call.task.arguments(self.call.step, example.case)
        return f"{self.call.name}({_as_code(given.items())})"

    def caption(self, code: str) -> str:
        if self.passed:
            return tr("Try it on {code}", code=code)
        return tr("The smallest case that fails is {code}", code=code)

    def table(self, example: Outcome) -> Table:
        labels = [tr("γ for x = {x}", x=nested(x)) for x in example.case.rows.x[0]]
        columns = {
            tr("value"): labels if self.call.step == "E" else self.call.task.parameters,
            tr("expected"): map(nested, example.expected),
        }
        if example.actual is not None:
            columns[tr("yours")] = map(nested, example.actual)
        return Table("", list(columns), list(zip(*columns.values(), strict=True)))

    def __str__(self) -> str:
        lines = [labelled(self.headline(), self.text)]
        if self.example:
            lines.append(self.caption(self.code(self.example)))
            lines += [] if self.passed else repr(self.table(self.example)).splitlines()[1:]
        return "\n  ".join(lines)


@dataclass(frozen=True, repr=False)
class Report:
    task: Task
    findings: dict[str, Finding]  # by step, "E" or "M"

    @property
    def passed(self) -> bool:
        return all(finding.passed for finding in self.findings.values())

    def runs(self) -> dict[str, Trace]:
        """The true run and the one that your functions make, ready for `compare`."""
        for call, passed, why, example in self.findings.values():
            if not passed and example and example.fault:
                raise refusal("Your {name} cannot make a run yet. {why}", name=call.name, why=why)
        start, x = self.task.demonstration
        calls = {step: finding.call for step, finding in self.findings.items()}
        rule = LearnersSteps(self.task, calls, Rows(np.array([x], float)))
        return {
            tr("true EM"): fit_quietly(start, x, iterations=ITERATIONS),
            tr("yours"): fit_quietly(start, x, iterations=ITERATIONS, rule=rule),
        }

    def __repr__(self) -> str:
        return "\n".join(map(str, self.findings.values()))

    def _repr_html_(self) -> str:
        return render("report.html", findings=self.findings.values())


@dataclass(frozen=True)
class LearnersSteps(Plain):
    """EM with the learner's functions in place of either step. ℓ is always the true one."""

    task: Task
    calls: dict[str, Call]
    rows: Rows  # one for each observation, as their functions expect

    def posterior(self, model: MixtureModel, rows: Rows) -> Array:
        case = MixtureCase(model, rows, super().posterior(model, rows))
        return self.task.responsibilities(self._result("E", case))

    def steps(self, model: Any, problem: Problem) -> Iterator[Step]:
        while True:
            yield self.e_step(model, problem)
            case = MixtureCase(model, self.rows, self.posterior(model, self.rows))
            values = self._result("M", case)
            try:
                model = type(model)(*values)
            except ValueError as error:
                code = _as_code(zip(self.task.parameters, values, strict=True))
                raise StepFailed(tr("Its parameters are no model: {code}", code=code)) from error

    def _result(self, step: str, case: MixtureCase) -> Array:
        if not (call := self.calls.get(step)):
            return self.task.expected(step, case)
        if (outcome := call.attempt(case)).actual is None:
            raise StepFailed(tr("Your {name} failed. {why}", name=call.name, why=outcome.fault))
        return outcome.actual


def _as_code(arguments: Iterable[tuple[str, Array]]) -> str:
    return ", ".join(f"{name}={nested(value)}" for name, value in arguments)
