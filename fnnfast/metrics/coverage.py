"""S_nn: do points keep their neighbours, at every neighbourhood size?"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .clouds import BLOCK_PAIRS, Array, as_clouds, sample_rows


def neighbor_score(
    truth: ArrayLike, embedding: ArrayLike, *, max_rows: int | None = 500, seed: int = 0
) -> float:
    """Score the overlap κ(k) of each point's k nearest neighbours in the two clouds.

    The score is the mean over k = 1 .. n-2 of ``(κ(k) - c) / (k - c)``, where
    ``c = k² / (n - 1)`` is the overlap expected by chance.

    Parameters
    ----------
    truth : array_like of shape (n, d)
    embedding : array_like of shape (n, L)
    max_rows : int or None
        Size of the random subsample. Time grows with its square, and memory linearly.
    seed : int
        Picks the subsample.

    Returns
    -------
    float
        1 if every neighbour keeps its rank; about 0 for unrelated clouds.
    """
    y, z = as_clouds(truth, embedding)
    rows = sample_rows(len(y), max_rows, seed)
    y, z, n = y[rows], z[rows], len(rows)
    joined = np.zeros(n, dtype=np.int64)
    for block in np.array_split(np.arange(n), min(n, 1 + n * n // BLOCK_PAIRS)):
        # A pair is shared from the larger of its two ranks on, so one sort serves every k.
        joined += np.bincount(np.maximum(_ranks(y, block), _ranks(z, block)).ravel(), minlength=n)
    k = np.arange(1, n - 1)
    shared, chance = np.cumsum(joined[k]) / n, k**2 / (n - 1)
    return float(np.mean((shared - chance) / (k - chance)))


def _ranks(cloud: Array, block: NDArray[np.int64]) -> NDArray[np.intp]:
    """Rank all points by distance from each row of the block: itself first, ties by index."""
    from scipy.spatial.distance import cdist

    distances = cdist(cloud[block], cloud, "sqeuclidean")
    distances[np.arange(len(block)), block] = -1
    order = distances.argsort(axis=1, kind="stable")
    ranks = np.empty_like(order)
    np.put_along_axis(ranks, order, np.arange(len(cloud)), axis=1)
    return ranks
