import numpy as np
import pytest

from bench.motion import peers

SINE = np.sin(np.arange(5000) / 7)


def test_a_forecast_is_valid_until_its_first_large_error():
    errors = np.array([[0, 0], [0.6, 0.4], [0, 0.4], [0, -0.6], [0, 0]])
    assert peers.valid_steps(errors, np.zeros_like(errors)) == 2


def test_parroting_goes_on_past_the_end_of_its_library():
    copied = peers.parrot(SINE[:500], SINE[:2000], 1500)
    assert np.abs(copied - SINE[2000:3500]).max() < 0.1


def test_the_echo_state_network_carries_on_a_sine(monkeypatch):
    pytest.importorskip("reservoirpy")
    monkeypatch.setattr(peers, "UNITS", 100)
    starts = np.array([4100, 4321])
    truth = SINE[starts + np.arange(300)[:, None]]
    assert peers.valid_steps(peers.echo_state(SINE, 4000, starts), truth) == 300


def test_the_best_filter_removes_most_of_the_noise():
    noisy = SINE + 0.1 * np.random.default_rng(0).normal(size=len(SINE))
    assert 0.02 < peers.savitzky_golay(noisy, SINE) < 0.04
