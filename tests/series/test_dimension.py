import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from bench.noise.signals import NOISES
from fnnfast.datasets import lorenz
from fnnfast.series import estimate_delay, estimate_dimension


@pytest.fixture(scope="module")
def lorenz_run():
    return lorenz(12_000)


def kennel_by_full_matrix(x, delay, n_dimensions, theiler):
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    rows = np.arange(len(x) - n_dimensions * delay)
    fractions = []
    for m in range(1, n_dimensions + 1):
        points = np.hstack([x[rows + i * delay] for i in range(m)])
        distances = cdist(points, points)
        distances[abs(rows[:, None] - rows) <= theiler] = np.inf
        near = distances.min(axis=1)
        jump = np.linalg.norm(x[rows + m * delay] - x[distances.argmin(axis=1) + m * delay], axis=1)
        fractions.append(
            np.mean((jump > 10 * near) | (np.hypot(near, jump) > 2 * x.shape[1] ** 0.5))
        )
    return fractions


@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.integers(1, 3), st.integers(1, 6), st.integers(0, 15))
def test_the_curve_equals_a_full_matrix_search(seed, channels, delay, theiler):
    x = np.random.default_rng(seed).normal(size=(300, channels)).cumsum(axis=0)
    estimate = estimate_dimension(x, delay, max_dimension=4, theiler=theiler)
    expected = kennel_by_full_matrix(x, delay, 4, theiler)
    np.testing.assert_allclose(estimate.false_fractions, expected, atol=0.005)


def test_lorenz_needs_three(lorenz_run):
    estimate = estimate_dimension(lorenz_run.observed)
    assert estimate.dimension == 3
    assert estimate.delay == estimate_delay(lorenz_run.observed).delay
    assert estimate.false_fractions.shape == (10,)


def test_the_full_state_needs_one_copy(lorenz_run):
    assert estimate_dimension(lorenz_run.states, max_dimension=2).dimension == 1


def test_a_repeated_channel_adds_nothing(lorenz_run):
    x = lorenz_run.observed
    assert estimate_dimension(np.c_[x, x], max_dimension=4).dimension == 3


def test_the_henon_map_needs_two():
    x = [0.1, 0.1]
    for _ in range(2000):
        x.append(1 - 1.4 * x[-1] ** 2 + 0.3 * x[-2])
    estimate = estimate_dimension(x, max_dimension=4)
    assert (estimate.delay, estimate.dimension) == (1, 2)


def test_a_long_series_is_sampled_for_queries():
    assert estimate_dimension(np.sin(0.1 * np.arange(11_000)), max_dimension=2).dimension == 2


def test_ties_from_quantisation_are_not_false(lorenz_run):
    assert estimate_dimension(np.round(lorenz_run.observed), max_dimension=5).dimension in (3, 4)
    assert estimate_dimension([0, 1, 0, -1] * 200).dimension == 2


@pytest.mark.parametrize("draw", ["normal", "uniform", "three levels", "two levels"])
def test_white_noise_never_unfolds(draw):
    rng = np.random.default_rng(0)
    x = {
        "normal": rng.normal(size=1500),
        "uniform": rng.uniform(size=1500),
        "three levels": rng.integers(3, size=1500),
        "two levels": rng.integers(2, size=1500),
    }[draw]
    assert estimate_dimension(x).dimension is None


def test_the_threshold_picks_from_the_curve(lorenz_run):
    assert estimate_dimension(lorenz_run.observed, max_dimension=3, threshold=0.5).dimension == 2


def test_dimensions_with_too_few_windows_are_skipped(lorenz_run):
    fractions = estimate_dimension(lorenz_run.observed[:176], delay=30).false_fractions
    assert len(fractions) == 3
    assert np.isfinite(fractions).all()


def test_a_theiler_window_that_leaves_no_neighbours_is_an_error(lorenz_run):
    with pytest.raises(ValueError, match=r"20 samples, and needs at least 50"):
        estimate_dimension(lorenz_run.observed[:20], delay=1, theiler=20)


@pytest.mark.parametrize(
    "option", [{"delay": 0}, {"max_dimension": 0}, {"threshold": 5}, {"theiler": -1}, {"rtol": 0}]
)
def test_a_bad_option_is_named(lorenz_run, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        estimate_dimension(lorenz_run.observed, **option)


@pytest.mark.parametrize(
    "kind", ["random walk", "AR(2), 1.9 and -0.95", "low-passed", "Lorenz x, phases shuffled"]
)
def test_smooth_noise_gets_no_dimension_and_the_reason(kind):
    estimate = estimate_dimension(NOISES[kind](3000, np.random.default_rng(0)))
    assert (estimate.dimension, estimate.verdict) == (None, "noise")
    assert "cannot be told from noise" in str(estimate)


def test_kennels_test_alone_is_fooled_by_smooth_noise():
    x = NOISES["low-passed"](3000, np.random.default_rng(0))
    assert estimate_dimension(x, 4, noise_test=False).dimension is not None
    assert estimate_dimension(x, 4).dimension is None


def test_78_samples_are_too_short_to_tell(lorenz_run):
    for x in (lorenz_run.observed[:78], np.arange(78.0) ** 2):
        estimate = estimate_dimension(x)
        assert (estimate.dimension, estimate.verdict) == (None, "undecided")
        assert "too short to tell" in str(estimate)


@pytest.mark.parametrize("period", [20, 37, 50, 100, 133.3, 1000])
def test_three_periods_of_a_sine_need_two(period):
    assert estimate_dimension(np.sin(2 * np.pi * np.arange(3 * period) / period)).dimension == 2


@pytest.mark.parametrize("n", [1000, 2000, 5000])
def test_lorenz_y_needs_three(n):
    assert estimate_dimension(lorenz(n).states[:, 1]).dimension == 3


def test_a_cycle_on_a_steep_trend_needs_two():
    t = np.arange(740)
    with pytest.warns(UserWarning, match="trend"):
        estimate = estimate_dimension(np.sin(2 * np.pi * t / 12) + 0.1 * t)
    assert (estimate.delay, estimate.dimension) == (3, 2)
    assert str(estimate).startswith("Without its trend")


def test_short_trials_in_any_order_give_what_the_whole_run_does():
    x = lorenz(60_000, dt=0.002).observed
    trials = np.split(x, 200)
    estimate, backwards = estimate_dimension(trials), estimate_dimension(trials[::-1])
    assert estimate.delay == pytest.approx(92, abs=15)
    assert estimate.dimension == 3
    np.testing.assert_array_equal(backwards.false_fractions, estimate.false_fractions)


def test_a_long_gap_parts_a_series_as_trials_do(lorenz_run):
    first, second = lorenz_run.observed[:1500], lorenz_run.observed[5000:6000]
    joined = estimate_dimension(np.r_[first, np.full(100, np.nan), second], 4, theiler=10)
    apart = estimate_dimension([first, second, second[:0]], 4, theiler=10)
    np.testing.assert_allclose(joined.false_fractions, apart.false_fractions, atol=1e-3)


def test_scattered_gaps_change_no_answer(lorenz_run):
    x = lorenz_run.observed[:5000].copy()
    x[np.random.default_rng(0).random(len(x)) < 0.15] = np.nan
    assert estimate_dimension(x).dimension == 3


def test_too_many_coordinates_are_refused(lorenz_run):
    with pytest.raises(ValueError, match="max_dimension=5000"):
        estimate_dimension(lorenz_run.observed, max_dimension=5000)
    with pytest.raises(ValueError, match="1000 channels"):
        estimate_dimension(np.eye(1000))
