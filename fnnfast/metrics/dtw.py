"""S_dtw: the Procrustes distance, forgiving shifts in time."""

import numpy as np
from numpy.typing import ArrayLike

from .clouds import as_clouds, row_count
from .procrustes import aligned_clouds


def dtw_score(truth: ArrayLike, embedding: ArrayLike, *, max_rows: int | None = 1000) -> float:
    """Score ``1 - DTW(r Z P, Y) / Σ|y_i|``, with Euclidean distance as the cost of a step.

    Parameters
    ----------
    truth : array_like of shape (n, d)
    embedding : array_like of shape (n, L)
    max_rows : int or None
        Align on every row, then warp only this many from the start. Time grows
        with its square, and memory linearly.

    Returns
    -------
    float
        At most 1; 0 is no better than staying at the truth's centre.
    """
    from dtaidistance import dtw_ndim

    clouds = aligned_clouds(as_clouds(truth, embedding))
    y, aligned = (cloud[: row_count(len(cloud), max_rows)] for cloud in clouds)
    baseline = np.linalg.norm(y, axis=1).sum()
    if baseline == 0:
        raise ValueError(f"truth stays at its centre for its first {len(y)} rows: raise max_rows")
    return float(1 - dtw_ndim.distance_fast(aligned, y, inner_dist="euclidean") / baseline)
