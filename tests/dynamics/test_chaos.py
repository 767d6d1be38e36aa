"""What passes for chaos and is not, and chaos that is easy to miss."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from bench.chaos.impostors import (
    IMPOSTORS,
    pulses,
    ringing,
    shifted,
    smooth_noise,
    spiked,
    strange_but_not_chaotic,
)
from bench.chaos.maps import MAPS
from bench.noise.signals import NOISES, with_noise
from fnnfast import Recording, datasets, estimate_dimension, intrinsic_dimension
from fnnfast.dynamics import classify, lyapunov


def generators(count):
    return map(np.random.default_rng, range(500, 500 + count))


def orbit(name, n, seed=0):
    return MAPS["tuning"][name].observed(n, np.random.default_rng(seed))


def assert_chaos(result, truth):
    assert result.is_positive, result
    assert result.interval[0] <= truth <= result.interval[1], result


@pytest.mark.parametrize(("count", "size"), [(1, 5), (5, 10)])
def test_a_few_spikes_carry_no_verdict(count, size):
    for random in generators(10):
        x = Recording(spiked(smooth_noise(3000, random), random, count, size))
        assert x.verdict == "noise"
        assert intrinsic_dimension(x).dimension is None


DISTORTIONS = {
    "clipped": lambda random: smooth_noise(3000, random).clip(-1.5, 1.5),
    "half rectified": lambda random: smooth_noise(3000, random).clip(0),
    "fully rectified": lambda random: abs(smooth_noise(3000, random)),
    "shifted": lambda random: shifted(NOISES["AR(1), 0.9"](3000, random), random, 2, 7),
}


@pytest.mark.parametrize("kind", DISTORTIONS)
def test_distorted_noise_is_no_chaos_and_has_no_dimension(kind):
    for random in generators(10):
        x = Recording(DISTORTIONS[kind](random))
        assert not lyapunov(x).is_positive
        assert intrinsic_dimension(x).dimension is None
        assert estimate_dimension(x).dimension is None


@pytest.mark.parametrize("noise", [0, 0.02])
def test_random_pulses_are_nonlinear_but_no_chaos(noise):
    for random in generators(5):
        result = lyapunov(with_noise(pulses(3000, random, ringing(15, 12), 40, 6), noise, random))
        assert result.classification.verdict == "nonlinear"
        assert result.interval[0] <= 0 < result.exponent


def test_a_cycle_of_uneven_pace_is_no_chaos_and_is_told_why():
    make = IMPOSTORS["tuning"]["cycles of uneven pace"]
    results = [lyapunov(make(3000, random)) for random in generators(8)]
    assert not any(result.is_positive for result in results)
    assert any("as under random kicks" in str(result) for result in results)


@pytest.mark.parametrize("n", [1000, 5000])
def test_a_strange_attractor_need_not_be_chaotic(n):
    for random in generators(2):
        result = lyapunov(strange_but_not_chaotic(n, random))
        assert result.interval[0] <= 0 <= result.interval[1]


@pytest.mark.parametrize("n", [100, 120, 140])
@pytest.mark.parametrize(("name", "truth"), [("logistic", 0.635), ("Ricker", 0.384)])
def test_a_short_map_has_an_exponent_with_a_wider_interval(name, truth, n):
    short, long = lyapunov(orbit(name, n)), lyapunov(orbit(name, 1000))
    assert_chaos(short, truth)
    assert np.ptp(short.interval) > np.ptp(long.interval)


def test_short_noise_is_undecided_and_seldom_nonlinear():
    verdicts = [classify(make(100, r)).verdict for make in NOISES.values() for r in generators(5)]
    assert "noise" not in verdicts
    assert verdicts.count("undecided") >= 0.95 * len(verdicts)


@pytest.mark.parametrize("n", [1000, 4000])
@pytest.mark.parametrize(
    ("name", "truth"), [("tent", math.log(2)), ("Holmes", 0.595), ("logistic, three bands", 0.126)]
)
def test_kinks_slow_switches_and_bands_hide_no_exponent(name, truth, n):
    assert_chaos(lyapunov(orbit(name, n)), truth)


@pytest.mark.parametrize("n", [2000, 3000, 4000])
def test_more_channels_lose_nothing(n):
    run = datasets.lorenz(n, beta=8 / 3)
    result = lyapunov(run.states, run.dt)
    assert_chaos(result, 0.9056)
    assert result.exponent == pytest.approx(0.9056, rel=0.15)


def test_the_exponent_is_one_estimator_whatever_the_verdict():
    random = np.random.default_rng(0)
    cycle = with_noise(datasets.van_der_pol(2000).observed, 0.05, random)
    kicked = IMPOSTORS["tuning"]["cycles of uneven pace"](2000, random)
    inputs = orbit("Hénon", 500), cycle, kicked, random.normal(size=500), random.normal(size=100)
    results = [lyapunov(x, force=True) for x in inputs]
    assert len({result.classification.verdict for result in results}) == 4
    assert [result.is_positive for result in results] == [True, False, False, False, False]
    for x, result in zip(inputs, results, strict=True):
        assert result.exponent == pytest.approx(np.median(result.estimates))
        assert lyapunov(x).exponent in (None, result.exponent)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(12, 200), st.floats(0, 0.4), st.integers(1, 4), st.sampled_from([1, 8, 1e6]))
def test_any_short_series_has_an_ordered_interval_or_a_reason(n, missing, trials, levels):
    x = (orbit("Hénon", n) * levels).round()
    x[2:][np.random.default_rng(n).random(n - 2) < missing] = np.nan
    result = lyapunov(np.array_split(x, trials), force=True)
    assert result.reason or result.interval[0] <= result.exponent <= result.interval[1]


@pytest.mark.parametrize("name", ["pendulum_train", "pendulum_test"])
def test_chaos_with_no_arrow_of_time_is_not_noise(data_dir, name):
    channels = np.loadtxt(data_dir / f"{name}.csv.gz", delimiter=",")
    assert [classify(x).verdict for x in channels] == ["nonlinear"] * 4


def test_the_sunspots_rhythm_is_named(peer):
    peer("statsmodels")
    from statsmodels.datasets import sunspots

    x = sunspots.load_pandas().data["SUNACTIVITY"]
    for result in map(classify, (x, x[:150], x[-200:])):
        assert "rhythm of about 11 samples" in str(result)
        assert (result.p_value <= 0.05) == result.has_dynamics
    assert not lyapunov(x, force=True).is_positive


@pytest.mark.parametrize("name", ["santafe_laser.npy", "electrochemical.csv.gz"])
def test_measured_chaos_is_chaos_whole_halved_and_resampled(data_dir, name):
    path = data_dir / "more" / name
    x = (np.load(path) if name.endswith("npy") else np.loadtxt(path)).ravel().astype(float)
    whole = lyapunov(x)
    resampled = {dt: signal.resample_poly(x - x.mean(), 2, int(2 * dt)) for dt in (0.5, 1.5)}
    for dt, part in [
        *((1, half) for half in np.array_split(x, 2)),
        (2, x[::2]),
        *resampled.items(),
    ]:
        assert_chaos(lyapunov(part, dt), whole.exponent)
    assert whole.is_positive
