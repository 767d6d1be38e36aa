"""S_simp: do neighbours in the embedding share a future? (Sugihara and May, 1990)"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fnnfast._checks import check_count
from fnnfast.neighbors import Library
from fnnfast.series.recording import Recording
from fnnfast.series.theiler import theiler_window

from .clouds import normalized, paired

Horizons = int | Sequence[int] | NDArray[np.integer]

_VALUES_AT_A_TIME = 2**20


def simplex_score(
    truth: ArrayLike,
    embedding: ArrayLike,
    horizon: Horizons = 20,
    *,
    neighbors: int | None = None,
    theiler: int | None = None,
) -> Any:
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
        By default the corners of a simplex: one more than the columns that vary.
    theiler : int, optional
        Rows within this many steps of i are not its neighbours. By default chosen from the
        truth, and at least the longest horizon, so that none lies on the stretch to forecast.

    Returns
    -------
    float, or ndarray with one score per horizon
        At most 1; 0 is no better than forecasting the mean.
    """
    return _skill(*paired(truth, embedding), horizon, neighbors, theiler)


def forecast_skill(
    series: Any,
    embedding: Any,
    horizon: Horizons = 20,
    *,
    neighbors: int | None = None,
    theiler: int | None = None,
) -> Any:
    """Score forecasts of the observed series itself, for data with no ground truth.

    This is :func:`simplex_score` with each channel of ``series`` standardised.

    Parameters
    ----------
    series : array_like of shape (n,) or (n, channels)
        Row for row with the embedding: the last sample of each row's window.
    embedding : array_like of shape (n, L)
    horizon, neighbors, theiler
        As in :func:`simplex_score`.

    Returns
    -------
    float, or ndarray with one score per horizon

    Examples
    --------
    >>> x = fnnfast.datasets.lorenz(3000).observed
    >>> model = fnnfast.ETDEmbedding(3).fit(x)
    >>> forecast_skill(x[model.offset_ :], model.transform(x), horizon=10) > 0.9
    True
    """
    y, z = paired(series, embedding, "series")
    return _skill(y.standardized(), z, horizon, neighbors, theiler)


def _skill(
    y: Recording, z: Recording, horizon: Horizons, neighbors: int | None, theiler: int | None
) -> Any:
    horizons = [check_count(h, "horizon", 0) for h in np.ravel(horizon).tolist()]
    if not horizons:
        raise ValueError("horizon is empty")
    longest = max(horizons)
    targets, cloud = normalized(y, y.complete), normalized(z, z.complete)
    varying = int(cloud.any(axis=0).sum())
    k = varying + 1 if neighbors is None else check_count(neighbors, "neighbors")
    theiler = theiler_window(y, theiler, at_least=longest)

    # For each horizon, the row of `targets` that follows each row of the cloud.
    positions = np.flatnonzero(z.complete)
    target_at = np.r_[np.where(y.complete, y.complete.cumsum() - 1, -1), -1]
    futures = np.array([target_at[y.moved(positions, h)] for h in horizons])
    usable = (futures >= 0).all(axis=0)
    futures, times = futures[:, usable], z.times[positions[usable]]
    too_close = times.searchsorted(times + theiler, "right") - times.searchsorted(times - theiler)
    if len(times) - too_close.max(initial=0) < k:
        raise ValueError(
            f"too few rows: {len(positions)}, but horizon {longest} with {k} neighbours and a "
            f"Theiler window of {theiler} needs {longest + k + 2 * theiler + 1} in a row"
        )

    library, errors = Library(cloud[usable], times, theiler), np.zeros(len(horizons))
    values = len(times) * k * (3 + targets.shape[1])
    for rows in np.array_split(np.arange(len(times)), 1 + values // _VALUES_AT_A_TIME):
        nearest = library.nearest(k, rows)[1].T
        for i, future in enumerate(futures):
            guess = targets.take(future.take(nearest), axis=0).mean(axis=0)
            errors[i] += np.square(guess - targets[future[rows]]).sum()
    skill = 1 - errors / len(times)
    return skill if np.ndim(horizon) else float(skill[0])
