import numpy as np
import pandas as pd
import pytest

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
