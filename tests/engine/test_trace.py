import copy
import pickle
import tracemalloc

import numpy as np
import pytest
from pytest import approx

import em_tutor as em
from tests.examples import RUNS, five, gaussians, saxony, threes

COPIES = [lambda x: x, copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]


@pytest.mark.parametrize("duplicate", COPIES)
@pytest.mark.parametrize("name", ["saxony", "faithful"])
def test_nothing_in_a_trace_can_be_made_writeable(name, duplicate):
    original = RUNS[name]()
    trace, snapshot = duplicate(original), duplicate(original[1])
    assert trace == original and snapshot == original[1]
    arrays = [trace.log_likelihoods, trace.data.x, snapshot.responsibilities]
    for model in (trace.model, snapshot.model, duplicate(trace.model)):
        arrays += model.parameters.values()
    for array in arrays:
        while isinstance(array, np.ndarray):
            with pytest.raises(ValueError):
                array.setflags(write=True)
            array = array.base
        assert isinstance(array, bytes)


def test_no_attribute_can_be_set_or_deleted():
    trace = five()
    owners = [(trace, "verdict"), (trace[0], "model"), (trace.model, "p"), (trace.data, "tosses")]
    for owner, name in [*owners, (trace.verdict, "kind"), (trace.model, "new")]:
        with pytest.raises(AttributeError):
            setattr(owner, name, 1)
        with pytest.raises(AttributeError):
            delattr(owner, name)


def test_changing_the_callers_arrays_changes_nothing():
    x, probs = np.array([1.0, 0, 1, 1, 0]), np.array([0.6, 0.3])
    trace = em.fit(em.CoinMixture([0.5, 0.5], probs), x)
    x[:], probs[:] = 0, 0.5
    assert trace[0].responsibilities[:2, 0] == approx([2 / 3, 4 / 11])


def test_a_trace_is_a_sequence():
    trace = five()
    assert [snapshot.iteration for snapshot in trace] == [0, 1, 2]
    assert trace[1:] == (trace[1], trace[-1])
    with pytest.raises(IndexError, match="no snapshot 3: this trace has 0 to 2"):
        trace[3]


def test_the_frame_has_a_row_for_each_snapshot():
    frame = threes(iterations=2).to_frame()
    assert list(frame.columns) == ["pi", "p", "q", "log_likelihood", "objective"]
    assert list(frame.loc[1, ["pi", "p", "q"]]) == approx([26 / 45, 21 / 26, 6 / 19])


def test_reprs_are_short():
    assert repr(five()[1].model) == "ThreeCoins(pi=0.5455, p=0.7333, q=0.44)"
    trace = saxony()
    assert repr(trace.data) == "Data(13 rows; boys; 12 tosses; 6,115 observations)"
    assert max(len(repr(thing)) for thing in (trace, trace[5], trace.model)) < 200
    for thing in (trace, trace[5], trace.model):
        assert 2 < thing._repr_html_().count("<tr>") < 12


def test_a_trace_does_not_grow_with_rows_times_steps():
    start = gaussians([0, 1], 1)
    data = start.sample(100_000)
    tracemalloc.start()
    trace = em.fit(start, data, iterations=50)
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    one_set_of_responsibilities = trace[0].responsibilities.nbytes
    assert kept < one_set_of_responsibilities / 10
    assert peak < 2 * one_set_of_responsibilities
