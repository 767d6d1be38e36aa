"""Inputs with nothing in them score nothing, and idle changes change no score."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

import fnnfast
from fnnfast import datasets, metrics


@pytest.fixture(scope="module")
def lorenz():
    return datasets.lorenz(5000)


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def test_a_clock_is_no_embedding(lorenz):
    clock = np.arange(5000)
    scores = metrics.compare(lorenz.states, clock, scores=["simp", "homol", "proc", "dtw", "nn"])
    assert max(scores.values()) < 0.05
    assert metrics.forecast_skill(lorenz.observed, clock, 1) < 0.05
    assert metrics.simplex_score(lorenz.states, lorenz.states) > 0.8


def test_noise_is_no_embedding(lorenz):
    scores = metrics.compare(lorenz.states, noise(5000, 100))
    assert scores.pop("corr") < 0.2  # it only tends to zero, as the noise's dimension grows
    assert max(scores.values()) < 0.05


def test_white_noise_cannot_be_forecast():
    x, model = noise(3000), fnnfast.DelayEmbedding(3, delay=10)
    z = model.fit_transform(x)
    assert metrics.forecast_skill(x[model.offset_ :], z, [1, 10, 20]).max() < 0


def test_columns_of_zeros_change_no_score(lorenz):
    z = fnnfast.ETDEmbedding(3).fit_transform(lorenz.observed)
    plain, padded = (metrics.compare(lorenz.states[9:], c) for c in (z, np.c_[z, 0 * z, 0 * z + 1]))
    assert padded == pytest.approx(plain, abs=1e-6)


@pytest.mark.parametrize("n", [5000, 12_000])
def test_homology_is_steady_over_seeds(n):
    run = datasets.lorenz(n)
    z = fnnfast.ETDEmbedding(10).fit_transform(run.observed)
    scores = [metrics.homology_score(run.states[9:], z, seed=seed) for seed in range(4)]
    assert min(scores) > 0.1
    assert np.std(scores) < 0.05


def test_oversampling_leaves_the_correlation_dimension_alone():
    found = metrics.correlation_dimension(datasets.lorenz(50_000, dt=0.002).states)
    assert found.dimension == pytest.approx(2.05, abs=0.1)
    assert found.interval[0] < 2.05 < found.interval[1]
    assert f"{found.dimension:.2f}" in str(found)


def test_smoothed_noise_has_no_low_dimension():
    found = metrics.correlation_dimension(gaussian_filter1d(noise(5000, 6), 20, axis=0))
    assert found.dimension is None or found.dimension > 5


@pytest.mark.parametrize("case", ["line", "circle", "rounded Hénon", "noisy Lorenz", "two points"])
def test_a_correlation_dimension_is_right_or_withheld(case, lorenz):
    angles = np.linspace(0, 2 * np.pi, 1000, endpoint=False)
    points, truth = {
        "line": (np.c_[angles, angles], 1),
        "circle": (np.c_[np.cos(angles), np.sin(angles)], 1),
        "rounded Hénon": (datasets.henon(5000).states.round(2), 1.22),
        "noisy Lorenz": (lorenz.states + 0.05 * lorenz.states.std(0) * noise(5000, 3), 2.1),
        "two points": (np.arange(100) % 2, 0),
    }[case]
    found = metrics.correlation_dimension(points)
    if found.dimension is None:
        assert "no range of radii" in str(found)
    else:
        assert found.dimension == pytest.approx(truth, rel=0.07)
