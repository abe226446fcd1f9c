"""Every case in reference_cases.json, whose values come from exact or 40-digit arithmetic."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import em_tutor as em
from tests.examples import quietly
from tests.models.poisson import PoissonMixture

REFERENCE = json.loads((Path(__file__).parents[1] / "reference_cases.json").read_text("utf-8"))
MODELS = vars(em) | {"PoissonMixture": PoissonMixture}
CASES = REFERENCE["cases"]


def those_with(*keys):
    def has(value, keys):
        return not keys or (keys[0] in value and has(value[keys[0]], keys[1:]))

    cases = [case for case in CASES if has(case["expected"], keys)]
    return pytest.mark.parametrize("case", cases, ids=lambda case: case["id"])


def run(case, **options):
    data = case["data"]
    if "file" in data:
        table = em.datasets.old_faithful()[data["columns"]]
        data = {"x": table.squeeze(axis="columns")}
    for role in ("rule", "penalty"):
        if settings := dict(case[role] or {}):
            settings |= {"shuffle": False} if settings["name"] == "Online" else {}
            options[role] = getattr(em, settings.pop("name"))(**settings)
    model = MODELS[case["model"]](**case["start"])
    return quietly(model, em.Data(**data), hold=case["hold"], **options)


def assert_matches(snapshot, expected, tolerance):
    for name, value in expected.items():
        owner = snapshot if hasattr(em.Snapshot, name) or name in vars(snapshot) else snapshot.model
        assert np.shape(getattr(owner, name)) == np.shape(value), name
        assert_allclose(getattr(owner, name), value, rtol=0, atol=tolerance, err_msg=name)


@those_with("iterations")
def test_every_listed_snapshot(case):
    expected = case["expected"]["iterations"]
    trace = run(case, iterations=max(map(int, expected)))
    for t, values in expected.items():
        assert_matches(trace[int(t)], values, case["tolerance"]["iterations"])


@those_with("exact")
def test_the_exact_fractions(case):
    trace = run(case, iterations=max(map(int, case["expected"]["exact"])))
    as_float = np.vectorize(lambda text: float(Fraction(text)))
    for t, values in case["expected"]["exact"].items():
        assert_matches(trace[int(t)], {name: as_float(v) for name, v in values.items()}, 1e-13)


@those_with("limit")
def test_the_limit(case):
    trace = run(case, iterations=case["expected"]["iterations_to_limit"])
    assert_matches(trace[-1], case["expected"]["limit"], case["tolerance"]["limit"])


@those_with("verdict")
def test_the_default_stop_reaches_the_verdict_and_the_height(case):
    trace, expected = run(case), case["expected"]
    assert trace.verdict.kind == expected["verdict"]
    if "component" in expected.get("facts", {}):
        assert trace.verdict.component == expected["facts"]["component"]
    if limit := expected.get("limit"):
        height = limit.get("objective", limit["log_likelihood"])
        assert trace[-1].objective == pytest.approx(height, abs=1e-9 * trace.data.size)


@those_with("facts", "first_gain_below")
def test_small_gain_stops_at_the_first_small_gain(case):
    for tolerance, t in case["expected"]["facts"]["first_gain_below"].items():
        trace = run(case, stop=em.SmallGain(float(tolerance)))
        assert (trace[-1].iteration, trace.verdict.kind) == (t, "unfinished")


@those_with("facts", "bic")
def test_bic(case):
    trace, facts = run(case), case["expected"]["facts"]
    assert trace.free_parameters == facts["n_parameters"]
    assert trace.bic == pytest.approx(facts["bic"], abs=1e-5)
