import pickle
import weakref

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fnnfast import datasets, dynamics
from fnnfast.series.pooling import split_at_long_gaps
from fnnfast.series.recording import Recording


def test_trials_are_laid_end_to_end_and_far_apart_in_time():
    recording = Recording.of([np.arange(3.0), np.empty(0), np.arange(2.0)])
    assert recording.samples[:, 0].tolist() == [0, 1, 2, 0, 1]
    assert [len(trial) for trial in recording.trials] == [3, 0, 2]
    steps = np.diff(recording.times)
    assert steps[[0, 1, 3]].tolist() == [1, 1, 1]
    assert steps[2] > 10**9
    later = recording.later(np.arange(5), 1)[:, 0]
    np.testing.assert_array_equal(later, [1, 2, np.nan, 1, np.nan])
    np.testing.assert_array_equal(recording.later(np.arange(5), -2)[2:, 0], [0, np.nan, np.nan])


def test_named_channels_are_matched_across_trials():
    first = pd.DataFrame({"a": [1.0, 2, 3], "b": [4.0, 5, 6]})
    recording = Recording.of([first, first[["b", "a"]]])
    np.testing.assert_array_equal(*recording.trials)
    with pytest.raises(ValueError, match=r"x\[1\] has the channels \['a', 'c'\]"):
        Recording.of([first, first.rename(columns={"b": "c"})])


def test_every_mark_of_a_missing_value_is_a_gap():
    nullable = pd.DataFrame({"a": pd.array([1, None, 3], "Int64"), "b": [1.0, 2, 3]})
    masked = np.ma.masked_equal([1, -1, 3], -1)
    for x in (nullable, masked, [1, None, 3], [1, np.nan, 3]):
        assert Recording.of(x).complete.tolist() == [True, False, True]


@pytest.mark.parametrize("unit", [1e-300, 1, 1e300])
def test_standardizing_skips_gaps_and_drops_constant_channels(unit):
    x = np.array([[1, 7], [np.nan, 7], [3, 7]]) * unit
    samples = Recording.of(x).standardized().samples
    np.testing.assert_allclose(samples, [[-1], [np.nan], [1]])


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([np.nan, np.nan], "x has only gaps"),
        ([[1, np.nan], [2, np.nan], [3, np.nan]], "column 1 of x has only gaps"),
        ([2, np.nan, 2], "constant"),
        ([1, np.inf], "inf at row 1"),
        ([np.ones((5, 2)), np.ones((4, 3))], "has 2 channels, but x.1. has 3"),
    ],
)
def test_errors_name_the_cause(x, message):
    with pytest.raises(ValueError, match=message):
        Recording.of(x).standardized()


def test_it_keeps_a_copy_that_cannot_change():
    x = np.sin(np.arange(1000) / 5)
    recording = Recording(x)
    x[:] = 0
    assert recording.verdict == "periodic"
    with pytest.raises(ValueError, match="read-only"):
        recording.samples[0] = 1


def test_it_brings_its_dt():
    run = datasets.lorenz(3000)
    recording = Recording(run.observed, run.dt, "s")
    exponent = dynamics.lyapunov(recording)
    assert exponent.exponent == dynamics.lyapunov(run.observed, run.dt).exponent
    assert " per s " in str(exponent)
    assert dynamics.lyapunov(recording, dt=1).exponent == pytest.approx(exponent.exponent * run.dt)
    assert dynamics.divergence([recording[:1500], recording[1500:]]).times[1] == run.dt
    with pytest.raises(ValueError, match="dt must be above 0"):
        Recording(run.observed, 0)


def test_channels_and_stretches_are_recordings():
    frame = pd.DataFrame({"a": [1.0, 2, 3, 5], "b": [4.0, 5, 6, 8]})
    recording = Recording([frame, frame[:2]], dt=0.5)
    part = recording["b"][2:]
    assert (part.dt, part.labels, part.lengths.tolist()) == (0.5, ("b",), [2, 2])
    assert np.asarray(part).tolist() == [6, 8, 4, 5]
    for key in ("c", 0, slice(None, None, 2), slice(9, None)):
        with pytest.raises(KeyError, match=r"not among \['a', 'b'\]"):
            recording[key]


def test_what_it_remembers_survives_a_pickle_and_keeps_nothing_alive():
    recording = Recording(datasets.henon(400).observed)
    skill, verdict = dynamics.simplex(recording).skill, dynamics.classify(recording)
    assert dynamics.classify(recording) is verdict
    assert dynamics.classify(recording, seed=1) is not verdict
    copy = pickle.loads(pickle.dumps(recording))
    assert copy.memory.keys() == recording.memory.keys()
    assert dynamics.simplex(copy).skill == skill
    alive = weakref.ref(recording)
    del recording
    assert alive() is None


@given(
    st.lists(st.tuples(st.integers(1, 60), st.integers(0, 200)), min_size=1, max_size=8),
    st.integers(0, 400),
)
def test_parting_at_long_gaps_keeps_every_sample_and_every_step(runs, cut):
    x = np.concatenate([np.r_[np.ones(n), np.full(gap, np.nan)] for n, gap in runs])
    x *= np.arange(len(x))
    parted = split_at_long_gaps(Recording.of(np.split(x, [cut])))
    assert parted.samples[parted.complete, 0].tolist() == x[~np.isnan(x)].tolist()
    for trial in parted.trials:
        assert not np.isnan(trial[[0, -1]]).any()
        assert trial[-1, 0] - trial[0, 0] == len(trial) - 1
        assert not trial[0, 0] < cut <= trial[-1, 0]


def test_scattered_gaps_part_nothing():
    x = np.where(np.random.default_rng(0).random(5000) < 0.7, np.nan, np.arange(5000))
    assert len(split_at_long_gaps(Recording(x)).lengths) == 1


@pytest.mark.filterwarnings("error")
def test_holes_in_dates_are_pointed_out():
    days, months = (pd.date_range("2024", periods=50, freq=step) for step in ("B", "MS"))
    for index in (days, months.to_period(), pd.DatetimeIndex(months.to_numpy(), tz="UTC")):
        x = pd.Series(np.arange(50.0), index)
        assert [len(Recording(x.iloc[:n])) for n in (1, 2, 50)] == [1, 2, 50]
    with pytest.warns(UserWarning, match="dates of the series have holes"):
        Recording(x.drop(x.index[[10, 11]]))
