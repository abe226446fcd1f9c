import json
import os
from pathlib import Path

import numpy as np
import pytest

import em_tutor as em
from tests.examples import RUNS, five, threes
from tests.models.poisson import DEATHS, PoissonMixture

# Written by the first release, and kept for good: never regenerate them.
VERSION_1 = sorted(Path(__file__).with_name("version_1").glob("*.json"))


@pytest.mark.parametrize("name", RUNS)
def test_what_loads_equals_what_was_saved(name, tmp_path):
    trace = RUNS[name]()
    em.save(trace, tmp_path / "run.json")
    loaded = em.load(tmp_path / "run.json")
    assert loaded == trace and repr(loaded) == repr(trace)
    assert loaded[-1].responsibilities.tobytes() == trace[-1].responsibilities.tobytes()
    assert not loaded.scores.flags.writeable
    json.loads((tmp_path / "run.json").read_text("ascii"), parse_constant=pytest.fail)


@pytest.mark.parametrize("path", VERSION_1, ids=lambda path: path.stem)
def test_version_1_still_opens_and_means_the_same(path):
    trace = em.load(path)
    options = {"rule": trace.rule, "penalty": trace.penalty, "hold": trace.hold}
    again = em.fit(trace[0].model, trace.data, iterations=len(trace) - 1, **options)
    np.testing.assert_allclose(again.objectives, trace.objectives, rtol=1e-10)
    np.testing.assert_allclose(again[-1].responsibilities, trace[-1].responsibilities, atol=1e-8)


def test_version_1_has_every_model_rule_and_penalty():
    traces = list(map(em.load, VERSION_1))
    assert len({type(part) for t in traces for part in (t.model, t.rule, t.penalty) if part}) == 14


@pytest.mark.parametrize(
    "spoil, message",
    [
        (lambda text: text[: len(text) // 2], "is damaged"),
        (lambda text: text.replace("AAAA", "AAAB", 1), "is damaged"),
        (lambda text: "[1, 2]", "not a saved trace"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2, from a newer"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(spoil, message, tmp_path):
    em.save(five(), path := tmp_path / "run.json")
    path.write_text(spoil(path.read_text()))
    with pytest.raises(ValueError, match=message):
        em.load(path)


def test_a_failed_write_leaves_the_old_file_whole(tmp_path, monkeypatch):
    em.save(five(), path := tmp_path / "run.json")
    with pytest.raises(ValueError, match="PoissonMixture is your own code"):
        em.save(em.fit(PoissonMixture([1], [2]), DEATHS), path)

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left.*run\.json"):
        em.save(threes(), path)
    assert em.load(path) == five() and list(tmp_path.iterdir()) == [path]
