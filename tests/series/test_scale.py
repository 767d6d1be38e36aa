import numpy as np
import pytest

from fnnfast import datasets
from fnnfast.series.scale import estimate_scale


def heartbeats(period=500, beats=40, jitter=0.08):
    """Narrow spikes, each with a low, wide wave after it, at uneven times."""
    rng = np.random.default_rng(0)
    times = np.cumsum(period * (1 + jitter * rng.standard_normal(beats)))
    since = (np.arange(period * beats)[:, None] - times) / period
    x = (np.exp(-((since / 0.015) ** 2)) + 0.2 * np.exp(-(((since - 0.3) / 0.07) ** 2))).sum(1)
    return x / x.std()


def pulse(period=500, beats=40):
    phase = 2 * np.pi * np.arange(period * beats) / period
    phase += np.sin(phase / 9)
    x = np.sin(phase) + 0.4 * np.sin(2 * phase)
    return x / x.std()


def with_gaps(x, t):
    return np.where((np.random.default_rng(1).random(len(x)) < 0.1) | (t % 5000 < 700), np.nan, x)


NUISANCES = {
    "none": lambda x, t: x,
    "hum": lambda x, t: x + np.sin(2 * np.pi * t / 8.33),
    "wander": lambda x, t: x + 2 * np.sin(2 * np.pi * t / 4300),
    "drift": lambda x, t: x + 10 * t / len(t),
    "noise": lambda x, t: x + np.random.default_rng(1).standard_normal(len(t)),
    "a wild sample": lambda x, t: np.where(t == 777, 300, x),
    "gaps": with_gaps,
    "trials": lambda x, t: [part + 3 * i for i, part in enumerate(np.array_split(x, 6))],
    "a channel of noise": lambda x, t: np.c_[np.random.default_rng(1).random(len(t)), x],
}


@pytest.mark.parametrize("nuisance", NUISANCES)
@pytest.mark.parametrize("signal", [heartbeats, pulse])
def test_the_beat_is_found(signal, nuisance):
    x = signal()
    scale = estimate_scale(NUISANCES[nuisance](x, np.arange(len(x))))
    assert scale.cycle == pytest.approx(500, rel=0.12)
    assert scale.is_rhythmic


@pytest.mark.parametrize("period", [4, 12, 75, 3000])
def test_a_sine_has_its_period(period):
    x = np.sin(2 * np.pi * np.arange(max(5000, 8 * period)) / period + 0.3)
    assert estimate_scale(x).cycle == pytest.approx(period, rel=0.003)


@pytest.mark.filterwarnings("error")
def test_flat_pauses_between_bursts_are_no_swings():
    x = np.tile(np.r_[np.tile(np.hanning(40), 5), np.zeros(400)], 8)
    assert estimate_scale(x).cycle == pytest.approx(40, rel=0.05)


def test_a_beat_of_two_unlike_swings_is_one_cycle():
    phase = 2 * np.pi * np.arange(6000) / 100
    assert estimate_scale(np.sin(2 * phase) + 0.7 * np.sin(phase)).cycle == pytest.approx(100, 0.03)


@pytest.mark.parametrize("step", [1, 5, 20])
def test_lorenz_turns_in_the_same_time_at_any_sampling(step):
    scale = estimate_scale(datasets.lorenz(40_000, dt=0.002).observed[::step])
    assert 0.6 < scale.cycle * step * 0.002 < 1.1  # One turn about a wing takes about 0.75.
    assert not scale.is_rhythmic


def test_the_order_of_trials_hardly_matters():
    trials = np.array_split(pulse(), 7)
    assert estimate_scale(trials[::-1]).cycle == pytest.approx(estimate_scale(trials).cycle, 0.05)


@pytest.mark.parametrize("n", [3, 20, 300, 5000])
def test_noise_has_no_rhythm(n):
    noise = np.random.default_rng(n).standard_normal(n)
    assert not estimate_scale(noise).is_rhythmic
    assert n < 300 or estimate_scale(noise).cycle == 2
    assert n < 300 or not estimate_scale(noise.cumsum()).is_rhythmic


@pytest.mark.parametrize("seed", range(10))
def test_a_map_turns_at_once(seed):
    assert estimate_scale(datasets.henon(2000, seed=seed).observed).cycle == 2
    assert estimate_scale(datasets.logistic(10_000, r=4, seed=seed).observed).cycle == 2
