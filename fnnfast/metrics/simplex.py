"""S_simp: do neighbours in the embedding share a future? (Sugihara and May, 1990)"""

from collections.abc import Iterator, Sequence
from typing import overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..series.checks import check_count
from .clouds import BLOCK_PAIRS, Array, as_clouds

Indices = NDArray[np.intp]
Horizons = Sequence[int] | NDArray[np.integer]


@overload
def simplex_score(
    truth: ArrayLike,
    embedding: ArrayLike,
    horizon: int = ...,
    *,
    neighbors: int | None = ...,
    theiler: int = ...,
) -> float: ...
@overload
def simplex_score(
    truth: ArrayLike,
    embedding: ArrayLike,
    horizon: Horizons,
    *,
    neighbors: int | None = ...,
    theiler: int = ...,
) -> Array: ...
def simplex_score(
    truth: ArrayLike,
    embedding: ArrayLike,
    horizon: int | Horizons = 20,
    *,
    neighbors: int | None = None,
    theiler: int = 0,
) -> float | Array:
    """Score forecasts of the truth made from each row's neighbours in the embedding.

    Row ``i + horizon`` of the truth is forecast by the centroid of its rows
    ``j + horizon``, over the neighbours j of row i. The score is one minus the
    mean squared error over the truth's total variance.

    Parameters
    ----------
    truth : array_like of shape (n, d)
    embedding : array_like of shape (n, L)
    horizon : int or sequence of int
        Rows ahead. Several horizons share one search, over the rows that the
        longest one leaves.
    neighbors : int, optional
        By default L + 1, the corners of a simplex.
    theiler : int
        Rows within this many steps of i are not its neighbours.

    Returns
    -------
    float, or ndarray with one score per horizon
        At most 1; 0 is no better than forecasting the mean.
    """
    return _skill(*as_clouds(truth, embedding), horizon, neighbors, theiler)


@overload
def forecast_skill(
    series: ArrayLike,
    embedding: ArrayLike,
    horizon: int = ...,
    *,
    neighbors: int | None = ...,
    theiler: int | None = ...,
) -> float: ...
@overload
def forecast_skill(
    series: ArrayLike,
    embedding: ArrayLike,
    horizon: Horizons,
    *,
    neighbors: int | None = ...,
    theiler: int | None = ...,
) -> Array: ...
def forecast_skill(
    series: ArrayLike,
    embedding: ArrayLike,
    horizon: int | Horizons = 20,
    *,
    neighbors: int | None = None,
    theiler: int | None = None,
) -> float | Array:
    """Score forecasts of the observed series itself, for data with no ground truth.

    This is :func:`simplex_score` with each channel of ``series`` standardised,
    and with a Theiler window by default.

    Parameters
    ----------
    series : array_like of shape (n,) or (n, channels)
        Row for row with the embedding. If a row's window reaches ``horizon`` or
        more samples past that row, it already holds the answer.
    embedding : array_like of shape (n, L)
    horizon, neighbors
        As in :func:`simplex_score`.
    theiler : int, optional
        By default the longest horizon, so that no neighbour lies on the stretch
        that is being forecast.

    Returns
    -------
    float, or ndarray with one score per horizon
    """
    y, z = as_clouds(series, embedding, "series")
    spread = y.std(axis=0)
    return _skill(y[:, spread > 0] / spread[spread > 0], z, horizon, neighbors, theiler)


def _skill(
    y: Array,
    z: Array,
    horizon: int | Horizons,
    neighbors: int | None,
    theiler: int | None,
) -> float | Array:
    horizons = [check_count(h, "horizon", 0) for h in np.ravel(horizon).tolist()]
    if not horizons:
        raise ValueError("horizon is empty")
    longest = max(horizons)
    k = z.shape[1] + 1 if neighbors is None else check_count(neighbors, "neighbors")
    theiler = longest if theiler is None else check_count(theiler, "theiler", 0)
    if len(z) < (needed := longest + k + 2 * theiler + 1):
        raise ValueError(
            f"too few rows: {len(z)}, but horizon {longest} with {k} neighbours and a "
            f"Theiler window of {theiler} needs {needed}"
        )
    usable = len(z) - longest
    errors = np.zeros(len(horizons))
    for rows, nearest in _neighbors(z[:usable], k, theiler):
        errors += [np.sum((y[h:][nearest].mean(axis=1) - y[h:][rows]) ** 2) for h in horizons]
    skill = 1 - errors / usable / y.var(axis=0).sum()
    return skill if np.ndim(horizon) else float(skill[0])


def _neighbors(z: Array, k: int, theiler: int) -> Iterator[tuple[Indices, Indices]]:
    """Yield blocks of rows with their k nearest neighbours outside the Theiler window."""
    from scipy.spatial import KDTree

    tree = KDTree(z, leafsize=32, balanced_tree=False)
    pending = tree.indices  # in tree order, so that successive queries touch the same leaves
    always_enough = k + 2 * theiler + 1
    width = min(2 * k + 1, always_enough)
    # Few rows have many neighbours inside the window, so only those get a wider search.
    while len(pending):
        short = []
        for rows in np.array_split(pending, 1 + len(pending) * width // BLOCK_PAIRS):
            found = tree.query(z[rows], width)[1]
            allowed = np.abs(found - rows[:, None]) > theiler
            count = allowed.cumsum(axis=1)
            done = count[:, -1] >= k
            yield (
                rows[done],
                found[allowed & (count <= k) & done[:, None]].reshape(-1, k),
            )
            short.append(rows[~done])
        pending, width = np.concatenate(short), min(3 * width, always_enough)
