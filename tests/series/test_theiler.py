import numpy as np
import pytest
from scipy.signal import lfilter

from fnnfast import datasets
from fnnfast.series import choose_theiler


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


@pytest.mark.parametrize("period", [40, 400])
@pytest.mark.parametrize("level", [0, 1])
def test_a_cycle_gets_about_half_a_period_under_any_noise(period, level):
    x = np.sin(2 * np.pi * np.arange(20_000) / period) + level * noise(20_000)
    assert choose_theiler(x) == pytest.approx(0.55 * period, rel=0.15)


def test_an_autoregression_gets_three_decay_times():
    x = lfilter([1], [1, -np.exp(-1 / 30)], noise(100_000, 3), axis=0)
    assert choose_theiler(x) == pytest.approx(90, rel=0.15)


def test_maps_white_noise_and_constants_get_one():
    for x in (datasets.henon(2000).states, noise(2000), noise(20), np.ones(50), [1.0]):
        assert choose_theiler(x) == 1


def test_drift_gets_a_tenth_of_the_samples():
    assert choose_theiler(np.arange(3000)) == 300
    assert choose_theiler(noise(3000).cumsum()) > 200


def test_the_window_is_a_time_whatever_the_sampling_gaps_trials_and_units():
    states = datasets.lorenz(30_000, dt=0.002).states
    window = choose_theiler(states)
    assert 10 * choose_theiler(states[::10]) == pytest.approx(window, rel=0.2)
    gappy = np.where(noise(*states.shape) > 1, np.nan, states * [1e200, 1, 1e-200])
    trials = np.split(gappy, 30)
    assert choose_theiler(trials) == pytest.approx(window, rel=0.2)
    assert choose_theiler(trials[::-1]) == choose_theiler(trials)
