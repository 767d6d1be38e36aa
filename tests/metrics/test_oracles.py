"""Each score against a slow version written straight from its formula."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import procrustes
from scipy.spatial.distance import cdist, pdist

from fnnfast import metrics

quick = settings(max_examples=15, deadline=None, derandomize=True)


@st.composite
def clouds(draw):
    """Two related random walks, so that neighbours in time are close."""
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    n, d, width = draw(st.integers(70, 110)), draw(st.integers(1, 4)), draw(st.integers(1, 5))
    y = rng.normal(size=(n, d)).cumsum(axis=0)
    return y + 50, 3 * y @ rng.normal(size=(d, width)) + rng.normal(size=(n, width))


def padded(cloud):
    return np.c_[cloud, np.zeros((len(cloud), 5 - cloud.shape[1]))]


@quick
@given(clouds())
def test_procrustes(pair):
    y, z = pair
    _, fitted, disparity = procrustes(padded(y), padded(z))
    assert metrics.procrustes_score(y, z) == pytest.approx(1 - disparity**0.5)
    expected = fitted * np.linalg.norm(y - y.mean(axis=0)) + padded(y).mean(axis=0)
    d = y.shape[1]
    np.testing.assert_allclose(metrics.procrustes_align(y, z)[:, :d], expected[:, :d])


@quick
@given(clouds())
def test_dtw(pair):
    y, z = (cloud[:40] for cloud in procrustes(*map(padded, pair))[:2])
    total = np.full((41, 41), np.inf)
    total[0, 0] = 0
    for (i, j), cost in np.ndenumerate(cdist(y, z)):
        total[i + 1, j + 1] = cost + min(total[i, j], total[i, j + 1], total[i + 1, j])
    expected = 1 - total[-1, -1] / np.linalg.norm(y, axis=1).sum()
    assert metrics.dtw_score(*pair, max_rows=40) == pytest.approx(expected)


@pytest.mark.parametrize(("n", "theiler"), [(3, 0), (40, 0), (40, 25), (270, 7)])
def test_neighbor_coverage(n, theiler):
    y, noise = np.random.default_rng(n).normal(size=(2, n, 3))
    scores = []
    for i in range(n):
        others = np.flatnonzero(abs(np.arange(n) - i) > theiler)
        p, q = (cdist(c[[i]], c[others])[0].argsort().tolist() for c in (y, y + noise))
        if (m := len(others)) > 1:
            shared = {k: len(set(p[:k]).intersection(q[:k])) for k in range(1, m)}
            scores.append(np.mean([(s - k * k / m) / (k - k * k / m) for k, s in shared.items()]))
    assert metrics.neighbor_score(y, y + noise, theiler=theiler) == pytest.approx(np.mean(scores))


def slow_simplex(y, z, horizon, k, theiler, usable):
    distances, t = cdist(z[:usable], z[:usable]), np.arange(usable)
    distances[abs(t - t[:, None]) <= theiler] = np.inf
    forecast = y[distances.argsort(axis=1)[:, :k] + horizon].mean(axis=1)
    return 1 - ((forecast - y[t + horizon]) ** 2).sum(axis=1).mean() / y.var(axis=0).sum()


@quick
@given(clouds(), st.integers(0, 20), st.integers(0, 20))
def test_simplex(pair, horizon, theiler):
    y, z = pair
    expected = slow_simplex(y, z, horizon, z.shape[1] + 1, theiler, len(y) - horizon)
    assert metrics.simplex_score(y, z, horizon, theiler=theiler) == pytest.approx(expected)


@quick
@given(clouds())
def test_forecast_skill_at_several_horizons(pair):
    y, z = pair
    expected = [slow_simplex(y / y.std(axis=0), z, h, 3, 9, len(y) - 9) for h in (1, 9, 4)]
    with_constant = np.c_[y, np.full(len(y), 0.1)]
    np.testing.assert_allclose(
        metrics.forecast_skill(with_constant, z, [1, 9, 4], neighbors=3, theiler=9), expected
    )


@pytest.mark.parametrize(("n", "scale"), [(300, 1e-9), (777, 1.0), (1000, 1e9)])
def test_correlation_curve(n, scale):
    points = scale * (np.random.default_rng(n).normal(size=(n, 3)) + 1000)
    distances = pdist(points)[pdist(np.arange(n)[:, None]) > 5]
    found = metrics.correlation_dimension(points, quantiles=(0.005, 0.1), theiler=5)
    np.testing.assert_allclose(found.sums, np.geomspace(0.005, 0.1, 12))
    radii = np.quantile(distances, found.sums)
    np.testing.assert_allclose(found.radii, radii, rtol=0.02)
    exact = [np.mean(distances <= radius) for radius in found.radii]
    np.testing.assert_allclose(metrics.correlation_sum(points, found.radii, theiler=5), exact)
    slope = np.polyfit(np.log(radii), np.log(found.sums), 1)[0]
    assert found.dimension == pytest.approx(slope, rel=0.005)


@quick
@given(clouds(), st.integers(0, 5))
def test_simplex_never_reaches_across_a_gap_or_a_trial(pair, horizon):
    y, z = pair
    y[[20, 21]], z[50] = np.nan, np.nan
    trial, t = np.arange(len(y)) >= 35, np.arange(len(y) - horizon)
    t = t[(trial[t] == trial[t + horizon]) & ~np.isnan(z[t, 0] + y[t + horizon, 0])]
    distances = cdist(z[t], z[t])
    distances[(abs(t - t[:, None]) <= 4) & (trial[t] == trial[t, None])] = np.inf
    errors = y[t[distances.argsort(axis=1)[:, :3]] + horizon].mean(axis=1) - y[t + horizon]
    expected = 1 - (errors**2).sum(axis=1).mean() / np.nanvar(y, axis=0).sum()
    found = metrics.simplex_score(
        *(np.split(c, [35]) for c in pair), horizon, neighbors=3, theiler=4
    )
    assert found == pytest.approx(expected)
