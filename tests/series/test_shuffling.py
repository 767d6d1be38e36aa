import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from fnnfast import datasets
from fnnfast.series import classify, match_ends, surrogates

METHODS = ["iaaft", "phase", "shuffle"]


@pytest.fixture(scope="module")
def lorenz():
    return datasets.lorenz(1500).states


def amplitudes(x):
    return abs(np.fft.rfft(x - x.mean()))


def test_iaaft_keeps_the_values_and_the_spectrum_but_not_the_dynamics(lorenz):
    x = match_ends(lorenz[:, 0])
    copies = surrogates(x, 3)
    assert copies.shape == (3, len(x))
    assert len(np.unique(copies, axis=0)) == 3
    for copy in copies:
        np.testing.assert_array_equal(np.sort(copy), np.sort(x))
        error = np.linalg.norm(amplitudes(copy) - amplitudes(x)) / np.linalg.norm(amplitudes(x))
        assert error < 0.02
        assert classify(copy).verdict == "noise"


@pytest.mark.parametrize("n", [200, 201])
def test_new_phases_keep_the_spectrum_exactly(n, lorenz):
    x = lorenz[:n, 2]
    (copy,) = surrogates(x, 1, "phase")
    np.testing.assert_allclose(abs(np.fft.rfft(copy)), abs(np.fft.rfft(x)))
    assert copy.mean() == pytest.approx(x.mean())
    assert abs(copy - x).max() > x.std()


def test_a_shuffle_keeps_no_memory(lorenz):
    (copy,) = surrogates(lorenz[:, 0], 1, "shuffle")
    assert abs(np.corrcoef(copy[1:], copy[:-1])[0, 1]) < 0.1


@pytest.mark.parametrize("method", METHODS)
def test_channels_keep_their_correlations(method, lorenz):
    (copy,) = surrogates(lorenz * [1e-9, 1, 1e9], 1, method)
    np.testing.assert_allclose(np.corrcoef(copy.T), np.corrcoef(lorenz.T), atol=0.05)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 40), max_size=3), st.floats(0, 1), st.sampled_from(METHODS))
def test_gaps_and_values_stay_in_their_trials(lengths, missing, method):
    random = np.random.default_rng(0)
    trials = [random.normal(size=(n, 2)) for n in [30, *lengths]]
    for trial in trials:
        trial[random.random(trial.shape) < missing] = np.nan
    (copies,) = surrogates(trials, 1, method)
    for trial, copy in zip(trials, copies, strict=True):
        np.testing.assert_array_equal(np.isnan(copy), np.isnan(trial))
        if method != "phase":
            np.testing.assert_array_equal(np.sort(copy, axis=0), np.sort(trial, axis=0))


@pytest.mark.parametrize("method", ["phase", "iaaft"])
@pytest.mark.parametrize(
    "noise", [([1], [1, -0.9]), signal.butter(4, 0.1)], ids=["rough", "smooth"]
)
def test_gaps_make_surrogates_no_smoother_and_no_rougher(method, noise):
    def roughness(x):
        return np.nanmean(np.diff(x) ** 2, axis=-1) / np.nanvar(x, axis=-1)

    alarms, ratios = 0, []
    for random in map(np.random.default_rng, range(20)):
        x = match_ends(signal.lfilter(*noise, random.normal(size=1200))[200:])
        x[random.random(len(x)) < 0.05] = np.nan
        others = roughness(surrogates(x, 19, method, seed=random))
        alarms += roughness(x) > others.max()
        ratios.append(others.mean() / roughness(x))
    assert alarms <= 3
    assert np.mean(ratios) == pytest.approx(1, abs=0.025)


def test_the_seed_decides(lorenz):
    x = lorenz[:100, 0]
    np.testing.assert_array_equal(surrogates(x, 2, seed=1), surrogates(x, 2, seed=1))
    assert (surrogates(x, 2, seed=1) != surrogates(x, 2, seed=2)).any()


def test_matched_ends_leave_a_whole_number_of_periods():
    x = np.sin(2 * np.pi * np.arange(1013) / 50)
    trimmed, short = match_ends([x, x[:5]])
    assert len(trimmed) % 50 == 0
    assert len(trimmed) >= 0.8 * len(x)
    assert len(short) == 5


@pytest.mark.parametrize(
    ("options", "message"),
    [({"n": 0}, "at least 1"), ({"n": 10**9}, "at most"), ({"method": "aaft"}, "one of")],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        surrogates(np.arange(100), **options)
