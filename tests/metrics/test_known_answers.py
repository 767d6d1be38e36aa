import math
import tracemalloc

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from fnnfast import datasets, metrics

KEYS = ["simp", "corr", "homol", "proc", "dtw", "nn", "dim"]


@pytest.fixture(scope="module")
def lorenz():
    return datasets.lorenz(5000).states


def circle(n, turns=1):
    angles = 2 * np.pi * turns * np.arange(n) / n
    return np.c_[np.cos(angles), np.sin(angles)]


def test_a_moved_mirrored_padded_copy_scores_one(lorenz):
    copy = np.c_[np.zeros(5000), 100 - 7 * lorenz[:, ::-1]]
    scores = metrics.compare(lorenz, copy, horizon=0, theiler=0)
    assert list(scores) == KEYS
    assert scores == pytest.approx(dict.fromkeys(KEYS, 1), abs=2e-3)


def test_shuffled_rows_keep_the_shape_and_lose_the_pairing(lorenz):
    scores = metrics.compare(lorenz, np.random.default_rng(0).permutation(lorenz))
    assert scores["dim"] == pytest.approx(1)
    assert scores["corr"] > 0.98
    assert scores["simp"] == pytest.approx(-1 / 4, abs=0.05)  # a centroid of 4 random rows
    assert max(abs(scores["proc"]), abs(scores["nn"])) < 0.05


def test_correlation_dimensions(lorenz):
    plane = np.random.default_rng(0).uniform(size=(3000, 2)) @ [[1, 0, 1], [0, 1, 1]]
    ring = circle(10**5)[np.random.default_rng(0).choice(10**5, 1500)]
    for points, dimension in (ring, 1), (plane, 2), (lorenz, 2.05):
        assert metrics.correlation_dimension(points).dimension == pytest.approx(dimension, abs=0.1)
    assert metrics.correlation_score(plane, plane[:, 0]) == pytest.approx(2 / 3, abs=0.03)


def test_repeated_points_leave_the_correlation_dimension_alone():
    points = np.random.default_rng(0).uniform(size=(600, 2))
    once, repeated = (metrics.correlation_dimension(np.tile(points, (n, 1))) for n in (1, 3))
    assert repeated.dimension == pytest.approx(once.dimension, abs=0.05)


def test_gaps_are_skipped_and_trials_are_pooled(lorenz):
    z = np.tanh(lorenz / 30)
    gappy = np.where(np.arange(5000)[:, None] % 1000 < 20, np.nan, z)
    scores = metrics.compare(np.split(lorenz, 2), np.split(gappy, 2))
    assert scores == pytest.approx(metrics.compare(lorenz, z), abs=0.05)
    np.testing.assert_array_equal(
        np.isnan(metrics.procrustes_align(lorenz, gappy)), np.isnan(gappy)
    )


def test_correlation_sum_leaves_out_self_pairs():
    assert metrics.correlation_sum([0, 1, 3], 1.5) == pytest.approx(1 / 3)


def test_dimension_score_by_hand():
    # Variances (1, 1) against (1, 1/4).
    assert metrics.dimension_score(circle(8), circle(8) * (1, 2)) == pytest.approx(1 - 0.75**2 / 2)


def test_homology_with_and_without_loops():
    ring, line = circle(60), np.outer(np.arange(60), (1, 2, 3))
    assert metrics.homology_score(ring, line) == pytest.approx(0)
    assert metrics.homology_score(line, ring) == 0
    assert metrics.homology_score(line, line**2) == 1
    assert 0.1 < metrics.homology_score(ring, ring * (1, 0.5)) < 0.9


def test_forecast_skill_tells_an_unfolded_cycle_from_a_folded_one():
    cycle = circle(2000, 20 * 2**0.5)
    assert metrics.forecast_skill(cycle[:, 0], cycle) > 0.99
    assert metrics.forecast_skill(cycle[:, 0], cycle[:, 0]) < 0.1


@pytest.mark.parametrize(
    ("train", "test", "step", "channel", "expected"),
    [
        ("lorenz", "lorenz", 10, 0, (0.92, 0.95, 0.23, 0.29, 0.45, 0.60)),
        ("pendulum_train", "pendulum_test", 1, 3, (0.23, 0.86, 0.05, 0.09, 0.07, 0.94)),
        ("ecosystem", "ecosystem", 1, 0, (0.70, 0.96, 0.16, 0.23, 0.22, 0.60)),
        ("torus", "torus", 1, 0, (1.00, 0.98, 0.41, 0.40, 0.51, 0.70)),
        ("rossler", "rossler", 1, 0, (1.00, 1.00, 0.53, 0.65, 0.58, 0.68)),
    ],
)
def test_reference_scores_of_eigen_time_delay_coordinates(
    data_dir, train, test, step, channel, expected
):
    a, b = (
        np.loadtxt(data_dir / f"{name}.csv.gz", delimiter=",").T[::step] for name in (train, test)
    )
    axes = np.linalg.eigh(np.cov(sliding_window_view(a[:, channel], 10)[:5000].T))[1]
    embedding = sliding_window_view(b[:, channel], 10)[-5000:] @ axes
    scores = metrics.compare(
        b[:-9][-5000:], embedding, scores=[k for k in KEYS if k != "homol"], theiler=0
    )
    assert list(scores.values()) == pytest.approx(expected, abs=0.05)


def test_memory_is_far_below_one_distance_matrix(lorenz):
    y = lorenz[:2500]
    metrics.compare(y[:100], y[:100])  # imports are not the scores' memory
    tracemalloc.start()
    metrics.neighbor_score(y, y, max_rows=None)
    metrics.correlation_score(y, y, max_rows=None)
    metrics.simplex_score(y, y, theiler=500)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(y) ** 2 / 5


def test_a_regularly_sampled_flat_torus_has_two_dimensions():
    found = metrics.correlation_dimension(datasets.two_torus(8000).states)
    assert found.dimension == pytest.approx(2, abs=0.2)


def test_a_thin_band_scales_below_its_width():
    def jerk(x, speed, push):
        return speed, push, -0.6 * push - speed + abs(x) - 1

    def circuit(x, speed, push):
        return speed, push, -push - x - 1e-9 * (math.exp(speed / 0.026) - 1)

    for equations, start in ((jerk, (0.01, 0.01, 0.01)), (circuit, (0.1, 0.3, 0.1))):
        found = metrics.correlation_dimension(
            datasets.integrate(equations, start, 8000, 0.3).states
        )
        assert 1.3 < found.dimension < 2.2  # An uneven density lowers it from the 2.05 of the set.
