"""S_proc: how close do the clouds come under rotation, reflection and scaling?"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fnnfast._arrays import Floats

from .clouds import Clouds, as_clouds


def procrustes_score(truth: ArrayLike, embedding: ArrayLike) -> float:
    """Score ``1 - |r Z P - Y| / |Y|`` at the best orthogonal P and scale r.

    Parameters
    ----------
    truth : array_like of shape (n, d)
    embedding : array_like of shape (n, L)

    Returns
    -------
    float
        From 0 (unrelated) to 1 (the same shape).
    """
    y, aligned = aligned_clouds(as_clouds(truth, embedding))
    return float(1 - np.linalg.norm(aligned - y) / np.linalg.norm(y))


def procrustes_align(truth: ArrayLike, embedding: ArrayLike) -> Any:
    """Move, turn, mirror and scale an embedding onto the truth, by least squares.

    Parameters
    ----------
    truth : array_like of shape (n, d)
    embedding : array_like of shape (n, L)

    Returns
    -------
    ndarray of shape (n, max(d, L)), or a list of them
        The first d columns are in the truth's coordinates and units. A row that is missing
        from either input is NaN.
    """
    clouds = as_clouds(truth, embedding)
    recording, (_, aligned) = clouds.recording, aligned_clouds(clouds)
    rows = np.searchsorted(recording.times, clouds.times)
    target = recording.samples[rows]
    result = np.full((len(recording), aligned.shape[1]), np.nan)
    result[rows] = aligned * np.sqrt(target.var(axis=0).sum())
    result[:, : recording.channels] += target.mean(axis=0)
    return recording.per_trial(result)


def aligned_clouds(clouds: Clouds) -> tuple[Floats, Floats]:
    """Return the scaled, padded truth Y and the embedding's best fit to it, ``r Z P``."""
    y, z = clouds.padded()
    left, singular_values, right = np.linalg.svd(z.T @ y / len(y))
    return y, z @ (singular_values.sum() * left @ right)
