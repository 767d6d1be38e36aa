import numpy as np
import pytest

from fnnfast import datasets


def test_smoothing_is_a_local_cubic_fit():
    x = np.random.default_rng(0).normal(size=100)
    smoothed = datasets.smooth(x, keep_every=10)
    assert smoothed.shape == (10,)
    assert smoothed[3] == pytest.approx(np.polyfit(np.arange(-7, 8), x[23:38], 3)[-1])


def test_detrending_removes_a_ramp_and_keeps_a_cycle():
    t = np.arange(500)
    cycle = np.sin(2 * np.pi * t / 25)
    flat = datasets.detrend(np.c_[cycle + 0.1 * t, 7 - cycle], 75)
    np.testing.assert_allclose(flat[40:-40], np.c_[cycle, -cycle][40:-40], atol=1e-9)


@pytest.mark.parametrize("step", [datasets.smooth, datasets.detrend])
def test_bad_input_is_named(step):
    with pytest.raises(ValueError, match="only 10"):
        step(np.arange(10), 15)
    with pytest.raises(ValueError, match="inf at row 20"):
        step(np.r_[np.arange(20), np.inf], 15)


@pytest.mark.parametrize("step", [datasets.smooth, datasets.detrend])
def test_gaps_stay_where_they_are_and_trials_stay_apart(step):
    x = np.random.default_rng(0).normal(size=200)
    gappy = np.where(np.arange(200) // 10 == 9, np.nan, x)
    result, other, empty = step([gappy, x, x[:0]], 15)
    np.testing.assert_array_equal(np.isnan(result), np.isnan(gappy))
    np.testing.assert_allclose(np.delete(result - other, np.s_[80:110]), 0, atol=1e-12)
    assert empty.shape == (0,)
