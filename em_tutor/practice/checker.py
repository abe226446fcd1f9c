"""`check`: try a learner's E- and M-step, and say exactly what is wrong."""

from __future__ import annotations

import inspect
import traceback
import warnings
from collections.abc import Callable
from itertools import permutations
from typing import Any

import numpy as np

from em_tutor import checks
from em_tutor.frozen import Array
from em_tutor.numerals import as_typed, nested
from em_tutor.practice.report import Finding, Report
from em_tutor.practice.slips import Case, Slip, slipped
from em_tutor.practice.tasks import TASKS, Task

LOG_SUM_EXP = (
    "It is right, but it underflows far from the means: there every density rounds to 0, and "
    "γ is 0/0. The cure is log-sum-exp. Work with a = log weight + log density, subtract each "
    "row's own largest a, and only then take exp and normalise. The ratios are unchanged, and the "
    "largest term is exactly 1."
)


class Fault(Exception):
    """The function gave nothing that can be compared with the right result."""


def check(
    model: type,
    e_step: Callable[..., Any] | None = None,
    m_step: Callable[..., Any] | None = None,
) -> Report:
    """Try your own functions for `ThreeCoins` or one-dimensional `GaussianMixture`.

    ThreeCoins: `e_step(x, pi, p, q)` gives n values of γ, `m_step(x, gamma)` gives (pi, p, q).
    GaussianMixture: `e_step(x, weights, means, variances)` gives n × K, and `m_step(x, gamma)`
    gives (weights, means, variances).
    """
    if not isinstance(model, type) or model not in TASKS:
        raise ValueError(
            f"The first argument is {as_typed(model)}, but it must be em.ThreeCoins or "
            "em.GaussianMixture, without brackets."
        )
    given = {step: f for step, f in (("E", e_step), ("M", m_step)) if f is not None}
    if not given:
        raise ValueError("There is nothing to check. Pass e_step=, m_step= or both.")
    trials = {}
    for step, function in given.items():
        name = f"{step.lower()}_step"
        checks.instance(function, Callable, name, f"{name}={name}, without brackets")
        trials[step] = Trial(TASKS[model], step, function)
    findings = tuple(trial.finding() for trial in trials.values())
    return Report(findings, TASKS[model], {step: trial.run for step, trial in trials.items()})


class Trial:
    def __init__(self, task: Task, step: str, function: Callable[..., Any]) -> None:
        self.task, self.step, self.function = task, step, function
        self.name = f"{step.lower()}_step"
        self.x_type: type = float

    def finding(self) -> Finding:
        found = self._finding()
        if not found.passed and not any((case.rows.x % 1).any() for case in self.task.cases("E")):
            self.x_type = int  # right code may use a toss as an index
            again = self._finding()
            if again.passed or (again.ran and not found.ran):
                return again
            self.x_type = float
        return found

    def _finding(self) -> Finding:
        cases = self.task.cases(self.step)
        for case in cases:
            try:
                actual = self.run(case)
            except Fault as fault:
                return self._failure(case, str(fault), None)
            if not _agree(actual, self._expected(case)):
                slip = self._slip(cases)
                text = f"You {slip.name}. {slip.mend}" if slip else self._otherwise(case, actual)
                return self._failure(case, f"The result is wrong. {text}", actual)
        far = self.task.far_case() if self.step == "E" else None
        if far and not self._gives(far, self._expected(far)):
            return Finding(self.name, True, LOG_SUM_EXP, self._call(far))
        return Finding(self.name, True, f"It is right on all {len(cases) + bool(far)} cases.")

    def _otherwise(self, case: Case, actual: Array) -> str:
        expected, wanted = self._expected(case), list(self.task.arguments(self.step, case))
        declared = list(getattr(getattr(self.function, "__code__", None), "co_varnames", ()))
        if declared[: len(wanted)] != wanted and set(declared[: len(wanted)]) == set(wanted):
            return f"Its arguments come in another order: make it {self.name}({', '.join(wanted)})."
        if self.step == "M" and any(_agree(np.array(p), expected) for p in permutations(actual)):
            return f"The values are right, but their order must be {self.task.returns['M']}."
        if np.allclose(actual, expected, rtol=2e-3, atol=1e-3):
            return (
                f"It is close, but out by {np.abs(actual - expected).max():.1g}. Do not round, and "
                "add no small constant to a denominator."
            )
        return "It is none of the usual slips."

    def _expected(self, case: Case) -> Array:
        right = case.model.shares(case.rows) if self.step == "E" else case.refit()
        return self.task.plain(self.step, case, right)

    def _gives(self, case: Case, result: Array) -> bool:
        try:
            return _agree(self.run(case), result)
        except Fault:
            return False

    def _slip(self, cases: list[Case]) -> Slip | None:
        """The slip that explains the function's result on every case."""
        for ways in zip(
            *(slipped(self.step, case) for case in cases if case.model.k == 2), strict=True
        ):
            results = (
                self.task.plain(self.step, c, way[1]) for c, way in zip(cases, ways, strict=False)
            )
            pairs = [(c, r) for c, r in zip(cases, results, strict=False) if np.isfinite(r).all()]
            if pairs and all(self._gives(case, result) for case, result in pairs):
                return ways[0][0]
        return None

    def _call(self, case: Case) -> str:
        arguments = self.task.arguments(self.step, case)
        return f"{self.name}({', '.join(f'{n}={nested(v)}' for n, v in arguments.items())})"

    def _failure(self, case: Case, text: str, actual: Array | None) -> Finding:
        expected, names = self._expected(case), self.task.parameters
        rows = []
        for i, right in enumerate(expected):
            label = names[i] if self.step == "M" else f"γ for x = {nested(case.rows.x[0, i])}"
            rows.append((label, nested(right), "" if actual is None else nested(actual[i])))
        return Finding(self.name, False, text, self._call(case), tuple(rows))

    def run(self, case: Case) -> Array:
        """The function's result, in the shape of the right one."""
        arguments, before = (self.task.arguments(self.step, case) for _ in range(2))
        arguments["x"] = arguments["x"].astype(self.x_type)
        try:
            with warnings.catch_warnings(action="ignore"):
                returned = self.function(*arguments.values())
                returned = list(returned) if inspect.isgenerator(returned) else returned
        except Exception as error:
            raise Fault(self._explain(error, list(arguments))) from error
        for name, value in arguments.items():
            if not np.array_equal(value, before[name]):
                raise Fault(
                    f"It changes its input {name}, which the next step still needs. Work on a "
                    "copy: a -= b alters a, and a = a - b does not."
                )
        return self._shaped(returned, self._expected(case).shape)

    def _explain(self, error: Exception, names: list[str]) -> str:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        if not frames and isinstance(error, TypeError):
            return (
                f"It cannot be called as {self.name}({', '.join(names)}). Give it those arguments."
            )
        if isinstance(error, NotImplementedError):
            return "It is not written yet."
        where = f" at the line `{frames[0].line}`" if frames and frames[0].line else ""
        tip = " To divide rows by their sums, sum with keepdims=True." * ("broadcast" in str(error))
        return f"It stopped with {type(error).__name__}{where}: {str(error).strip()[:200]}{tip}"

    def _shaped(self, returned: Any, shape: tuple[int, ...]) -> Array:
        wanted = self.task.returns[self.step]
        if returned is None or returned is Ellipsis:
            raise Fault(f"It returns nothing yet. End it with a return of {wanted}.")
        try:
            parts = returned if self.step == "E" else [np.ravel(part) for part in returned]
            result = np.array(parts, float)
        except (TypeError, ValueError):
            seen = repr(returned) if len(repr(returned)) < 30 else f"a {type(returned).__name__}"
            raise Fault(f"It returns {seen}, where {wanted} is due.") from None
        squeezed = tuple(size for size in shape if size != 1)
        if result.squeeze().shape == squeezed:
            return result.reshape(shape)
        if self.step == "E" and result.shape == shape[::-1]:
            raise Fault("It returns K × n for n × K. Give each observation a row: add .T.")
        if self.step == "E" and result.shape == (shape[0], 2):
            only = (
                "Return only coin B's column." if len(shape) == 1 else "Here K is 3: allow any K."
            )
            raise Fault(f"It returns two columns, where {wanted} is due. {only}")
        seen = (
            f"{len(result)} things"
            if self.step == "M" and len(result) != 3
            else f"shape {result.shape}"
        )
        raise Fault(f"It returns {seen}, where {wanted} is due: here, shape {shape}.")


def _agree(actual: Array, expected: Array) -> bool:
    return np.allclose(actual, expected, rtol=1e-5, atol=1e-7)
