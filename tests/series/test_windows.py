import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fnnfast.series.windows import sliding_windows, window_starts


def test_the_last_window_ends_on_the_last_sample():
    windows = sliding_windows(np.arange(10.0)[:, None], 3)
    assert len(windows) == 8
    assert windows[-1, :, 0].tolist() == [7, 8, 9]


@given(st.integers(1, 5), st.integers(1, 4), st.integers(1, 3), st.integers(1, 6))
def test_windows_are_a_view_of_the_right_samples(taps, lag, channels, rows):
    series = np.random.default_rng(0).normal(size=((taps - 1) * lag + rows, channels))
    windows = sliding_windows(series, taps, lag)
    expected = [[series[i + j * lag] for j in range(taps)] for i in range(rows)]
    np.testing.assert_array_equal(windows, expected)
    assert np.shares_memory(windows, series)


def test_no_window_spans_two_trajectories():
    assert window_starts([4, 3, 5], 3).tolist() == [0, 1, 4, 7, 8, 9]
