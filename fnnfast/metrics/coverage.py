"""S_nn: do points keep their neighbours, at every neighbourhood size?"""

import numpy as np
from numpy.typing import ArrayLike

from fnnfast._arrays import Indices
from fnnfast.neighbors import Library
from fnnfast.series.theiler import theiler_window

from .clouds import as_clouds

_PAIRS_AT_A_TIME = 2**16


def neighbor_score(
    truth: ArrayLike,
    embedding: ArrayLike,
    *,
    max_rows: int | None = 500,
    theiler: int | None = None,
    seed: int = 0,
) -> float:
    """Score the overlap κ(k) of each point's k nearest neighbours in the two clouds.

    A point with m others outside its Theiler window scores the mean over k = 1 .. m-1 of
    ``(κ(k) - c) / (k - c)``, where ``c = k² / m`` is the overlap expected by chance.

    Parameters
    ----------
    truth : array_like of shape (n, d)
    embedding : array_like of shape (n, L)
    max_rows : int or None
        Size of the random subsample. Time grows with its square, and memory linearly.
    theiler : int, optional
        Rows this close in time are not neighbours. By default chosen from the truth.
    seed : int
        Picks the subsample.

    Returns
    -------
    float
        The mean over the points: 1 if every neighbour keeps its rank, about 0 for unrelated clouds.
    """
    y, z, times, recording = as_clouds(truth, embedding).sample(max_rows, seed)
    n, theiler = len(y), theiler_window(recording, theiler)
    libraries = Library(y, times, theiler), Library(z, times, theiler)
    harmonic = np.r_[0, np.cumsum(1 / np.arange(1, n))]
    scores = []
    for block in np.array_split(np.arange(n), min(n, 1 + n * n // _PAIRS_AT_A_TIME)):
        # A pair is shared from the larger of its two ranks on, so one sort serves every k.
        joined = np.maximum(*(_ranks(library, block) for library in libraries))
        others = np.count_nonzero(joined, axis=1)
        joined, m = joined[others > 1], others[others > 1]
        # The sum of 1 / (k - c) = 1 / k + 1 / (m - k), from that rank to m - 1.
        gains = harmonic[m - 1, None] - harmonic[joined - 1] + harmonic[m[:, None] - joined]
        scores.append((gains.sum(axis=1, where=joined > 0) - m * harmonic[m - 1]) / (m - 1) + 1)
    if not sum(map(len, scores)):
        raise ValueError(f"too few rows lie outside a Theiler window of {theiler}")
    return float(np.concatenate(scores).mean())


def _ranks(library: Library, block: Indices) -> Indices:
    """Rank all rows from 1, by distance from each of the block; 0 inside the Theiler window."""
    n = len(library)
    ranks = np.zeros((len(block), n + 1), np.int64)  # the last column takes the missing rows' -1
    np.put_along_axis(ranks, library.nearest(n - 1, block)[1], np.arange(1, n), axis=1)
    return ranks[:, :n]
