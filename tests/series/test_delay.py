import tracemalloc

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from fnnfast.datasets import lorenz
from fnnfast.series import choose_delay, estimate_delay


def sine(period, n=5000, noise=0.0, seed=0):
    wave = np.sin(2 * np.pi * np.arange(n) / period)
    return wave + noise * np.random.default_rng(seed).normal(size=n)


def autoregression(phi, n):
    return lfilter([1], [1, -phi], np.random.default_rng(0).normal(size=n))


@pytest.mark.parametrize("period", [8.16, 40, 200, 1000])
def test_a_sine_gets_a_quarter_period(period):
    assert estimate_delay(sine(period)).delay == pytest.approx(period / 4, rel=0.15)


@pytest.mark.parametrize("period", [200, 1000])
def test_a_noisy_sine_is_stable_over_seeds(period):
    delays = [estimate_delay(sine(period, noise=0.1, seed=seed)).delay for seed in range(10)]
    np.testing.assert_allclose(delays, period / 4, rtol=0.2)


def test_lorenz_gets_its_known_delay():
    run = lorenz(20_000)
    assert 0.14 <= estimate_delay(run.observed).delay * run.dt <= 0.22
    assert 0.10 <= estimate_delay(run.states).delay * run.dt <= 0.22


def test_the_shallow_valley_of_lorenz_is_found_in_most_short_runs():
    stretches = lorenz(60_000, dt=0.02).observed.reshape(30, -1)
    assert sum(8 <= estimate_delay(x).delay <= 15 for x in stretches) >= 25


@pytest.mark.filterwarnings("ignore:no minimum")
def test_the_curve_follows_the_formula_for_a_gaussian_process():
    curve = estimate_delay(autoregression(0.8, 50_000), max_delay=8).mutual_information
    lags = np.arange(1, 9)
    np.testing.assert_allclose(curve[1:], -0.5 * np.log(1 - 0.8 ** (2 * lags)), atol=0.03)


def test_a_curve_that_dies_away_gets_the_delay_where_it_does():
    assert 12 <= estimate_delay(autoregression(0.9, 20_000)).delay <= 25


def test_maps_and_white_noise_get_one():
    logistic = [0.3]
    for _ in range(2000):
        logistic.append(3.99 * logistic[-1] * (1 - logistic[-1]))
    assert estimate_delay(logistic).delay == 1
    assert estimate_delay(np.random.default_rng(0).normal(size=2000)).delay == 1


def test_a_flow_under_heavy_noise_is_not_taken_for_a_map():
    assert 30 <= estimate_delay(sine(200, n=20_000, noise=1.0)).delay <= 65


def test_no_minimum_in_range_is_said():
    with pytest.warns(UserWarning, match="no minimum .* 1 to 20; raise max_delay"):
        estimate = estimate_delay(sine(1000), max_delay=20)
    assert estimate.delay is None
    assert len(estimate.mutual_information) == 21


@pytest.mark.filterwarnings("error")
def test_a_ramp_needs_little_memory_and_still_gets_a_usable_delay():
    tracemalloc.start()
    with pytest.warns(UserWarning, match="no minimum"):
        estimate_delay(np.arange(500))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**22
    assert 1 <= choose_delay(np.arange(500)) <= 500 // 3


def test_a_million_points_with_a_long_period():
    assert estimate_delay(sine(40_000, n=10**6)).delay == pytest.approx(10_000, rel=0.15)


def test_a_spike_or_a_constant_channel_changes_little():
    x = sine(200, noise=0.1)
    clean = estimate_delay(x).delay
    assert estimate_delay(np.c_[np.ones_like(x), x]).delay == clean
    x[100] = 1e4
    assert estimate_delay(x).delay == pytest.approx(clean, abs=3)


@pytest.mark.parametrize("convert", [list, pd.Series, pd.DataFrame, torch.tensor, np.int32])
def test_every_container_gives_the_same_curve(convert):
    x = np.round(100 * sine(37.3, n=500))
    np.testing.assert_array_equal(
        estimate_delay(convert(x)).mutual_information, estimate_delay(x).mutual_information
    )


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.floats(20, 120), st.integers(-600, 600))
def test_units_do_not_matter(period, exponent):
    x = sine(period, n=1500, noise=0.05)
    assert estimate_delay(x * 2.0**exponent).delay == estimate_delay(x).delay


@pytest.mark.parametrize(
    ("x", "max_delay", "error", "message"),
    [
        (np.ones(100), None, ValueError, "constant"),
        ([1, 2, 3], None, ValueError, "3 samples"),
        (np.eye(3, 1000), None, ValueError, "time runs down the rows"),
        (sine(20), 0, ValueError, "max_delay"),
        (sine(20), 2.5, TypeError, "max_delay"),
    ],
)
def test_bad_input(x, max_delay, error, message):
    with pytest.raises(error, match=message):
        estimate_delay(x, max_delay)


@pytest.mark.parametrize("n", [1000, 2000, 5000])
def test_lorenz_y_gets_its_first_dip(n):
    for y in lorenz(5 * n).states[:, 1].reshape(5, n):
        assert 3 <= estimate_delay(y).delay <= 6


@pytest.mark.parametrize("power", [1, 2])
def test_a_cycle_on_a_steep_trend_keeps_its_delay_and_the_trend_is_named(power):
    x = sine(12, n=740, noise=0.1) + 100 * np.linspace(0, 1, 740) ** power
    with pytest.warns(UserWarning, match="a trend holds 99% of the variance"):
        estimate = estimate_delay(x)
    assert estimate.delay == choose_delay(x) == 3
    assert estimate.trend > 0.99


@pytest.mark.filterwarnings("ignore:no minimum")
def test_a_random_walk_and_one_cycle_have_no_trend():
    walks = np.random.default_rng(0).normal(size=(20, 1000)).cumsum(axis=1)
    assert all(estimate_delay(x, 2).trend is None for x in [*walks, sine(1000, 1000, 0.05)])


def test_gaps_change_little():
    x = sine(200, noise=0.1)
    gappy = np.where(np.random.default_rng(0).random(len(x)) < 0.4, np.nan, x)
    gappy[1000:2500] = np.nan
    assert estimate_delay(gappy).delay == pytest.approx(50, abs=8)
    x[::2] = np.nan
    assert estimate_delay(x).delay == pytest.approx(50, abs=8)


def test_no_pair_spans_two_trials():
    # Joined, each value would be followed by itself.
    values = np.random.default_rng(0).normal(size=3001)
    with pytest.warns(UserWarning, match="no minimum"):
        curve = estimate_delay(list(np.c_[values[:-1], values[1:]])).mutual_information
    assert curve[1] < 0.03
    with pytest.raises(ValueError, match="its longest trial has 1 samples"):
        estimate_delay(list(values[:100, None]))
