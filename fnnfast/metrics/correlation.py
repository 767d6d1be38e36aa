"""S_corr and the correlation dimension (Grassberger and Procaccia, 1983)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..series.checks import as_series
from .clouds import BLOCK_PAIRS, Array, as_cloud, as_clouds, sample_rows

_SCORE_QUANTILES = (0.005, 0.1)
_CURVE_POINTS = 12
# A float's leading bits are its logarithm: dropping the rest leaves 256 bins per octave.
_DROPPED_BITS = 44
# At unit variance, squared distances under the first bound are repeats of one point,
# and none reaches the second.
_FIRST_BIN, _BINS = np.array([1e-12, 1e18]).view(np.int64) >> _DROPPED_BITS


@dataclass(frozen=True, eq=False)
class CorrelationDimension:
    """A correlation dimension, and the curve that it is the log-log slope of.

    Attributes
    ----------
    dimension : float
    radii : ndarray of shape (12,)
        In the units of the points.
    sums : ndarray of shape (12,)
        The share of pairs closer than each radius.
    """

    dimension: float
    radii: Array
    sums: Array


def correlation_dimension(
    points: ArrayLike,
    *,
    quantiles: tuple[float, float] = (0.0005, 0.01),
    max_rows: int | None = 2000,
    seed: int = 0,
) -> CorrelationDimension:
    """Estimate how fast the share of close pairs grows with their distance.

    Pairs of coincident points are left out, as a point's pair with itself is.

    Parameters
    ----------
    points : array_like of shape (n, d)
    quantiles : (float, float)
        The range of the fit, as shares of all pairs. Lower it for many clean
        points, and raise it above the scale of any noise.
    max_rows : int or None
        Size of the random subsample. Time grows with its square, and memory linearly.
    seed : int
        Picks the subsample.

    Returns
    -------
    CorrelationDimension
    """
    if len(quantiles) != 2 or not 0 < quantiles[0] < quantiles[1] <= 1:
        raise ValueError(f"quantiles must be (low, high), 0 < low < high <= 1, not {quantiles}")
    original = as_series(points, "points")
    cloud = as_cloud(original, "points")
    fit = _fit(cloud[sample_rows(len(cloud), max_rows, seed)], quantiles, "points")
    unit = np.ptp(original, axis=0).max() / np.ptp(cloud, axis=0).max()
    return CorrelationDimension(fit.dimension, unit * fit.radii, fit.sums)


def correlation_score(
    truth: ArrayLike,
    embedding: ArrayLike,
    *,
    max_rows: int | None = 1500,
    seed: int = 0,
) -> float:
    """Score ``1 - |a - b| / (a + b)`` for the clouds' correlation dimensions a and b.

    Both are fitted between the pair-distance quantiles 0.005 and 0.1.

    Parameters
    ----------
    truth : array_like of shape (n, d)
    embedding : array_like of shape (n, L)
    max_rows, seed
        As in :func:`correlation_dimension`.

    Returns
    -------
    float
        From 0 to 1.
    """
    y, z = as_clouds(truth, embedding)
    rows = sample_rows(len(y), max_rows, seed)
    a = _fit(y[rows], _SCORE_QUANTILES, "truth").dimension
    b = _fit(z[rows], _SCORE_QUANTILES, "embedding").dimension
    return 1 - abs(a - b) / (a + b)


def correlation_sum(points: ArrayLike, radius: ArrayLike) -> Array:
    """Count exactly the share of pairs of different rows that lie within a radius.

    Parameters
    ----------
    points : array_like of shape (n, d)
    radius : float or array_like of shape (m,)

    Returns
    -------
    float, or ndarray of shape (m,)
    """
    from scipy.spatial import KDTree

    tree, radii = (
        KDTree(as_series(points, "points")),
        np.asarray(radius, dtype=np.float64),
    )
    if tree.n < 2:
        raise ValueError("points has too few rows: a pair needs 2")
    if not (radii >= 0).all():
        raise ValueError(f"radius must be at least 0, not {radius!r}")
    return (tree.count_neighbors(tree, radii) - tree.n) / (tree.n * (tree.n - 1))


def _fit(cloud: Array, quantiles: tuple[float, float], name: str) -> CorrelationDimension:
    counts = _pair_histogram(cloud, quantiles[1])
    bins = _FIRST_BIN + np.flatnonzero(counts[_FIRST_BIN:])
    below = np.r_[0, np.cumsum(counts[bins])]
    if below[-1] * quantiles[0] < 1:
        raise ValueError(
            f"{name} has too few distinct rows for a correlation dimension: they make "
            f"{below[-1]} pairs, and the quantile {quantiles[0]} needs {1 / quantiles[0]:.0f}"
        )
    sums = np.geomspace(*quantiles, _CURVE_POINTS)
    ranks = sums * below[-1]
    at = np.searchsorted(below, ranks) - 1
    if at[0] == at[-1]:
        raise ValueError(f"{name} has collapsed to a few points: its closest pairs are equally far")
    low, high = _lower_edges(bins[at]), _lower_edges(bins[at] + 1)
    radii = np.sqrt(low + (high - low) * (ranks - below[at]) / counts[bins[at]])
    return CorrelationDimension(float(np.polyfit(np.log(radii), np.log(sums), 1)[0]), radii, sums)


def _pair_histogram(cloud: Array, share: float) -> NDArray[np.int64]:
    """Count the pairs' squared distances into logarithmic bins, a block at a time.

    Pairs beyond the closest `share` of them may be put in the last bin.
    """
    n, norms = len(cloud), np.square(cloud).sum(axis=1)
    # |a - b|² = |a|² - 2 a·b + |b|² as one product; its rounding stays under the first bin.
    left, right = np.c_[-2 * cloud, norms, np.ones(n)], np.c_[cloud, np.ones(n), norms]
    counts = np.zeros(_BINS, dtype=np.int64)
    height = min(n, max(8, BLOCK_PAIRS // n))
    later = np.triu(np.ones((height, height)), 1)
    ceiling, near_pairs = np.inf, share * n * (n - 1) / 2
    for block, first in enumerate(range(0, n, height), start=1):
        squared = left[first : first + height] @ right[first:].T
        size = len(squared)
        squared[:, :size] *= later[:size, :size]
        near = np.abs(squared.ravel().compress(squared.ravel() < ceiling))
        np.add.at(counts, near.view(np.int64) >> _DROPPED_BITS, 1)
        counts[-1] += squared.size - near.size
        if block.bit_count() == 1:
            enough = np.searchsorted(np.cumsum(counts[_FIRST_BIN:]), near_pairs)
            ceiling = _lower_edges(np.array([_FIRST_BIN + enough + 1]))[0]
    return counts


def _lower_edges(bins: NDArray[np.int64]) -> Array:
    return (bins << _DROPPED_BITS).view(np.float64)
