"""S_proc: how close do the clouds come under rotation, reflection and scaling?"""

import numpy as np
from numpy.typing import ArrayLike

from ..series.checks import as_series
from .clouds import Array, as_clouds, pad_to_one_width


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
    y, aligned = aligned_clouds(truth, embedding)
    return float(1 - np.linalg.norm(aligned - y) / np.linalg.norm(y))


def procrustes_align(truth: ArrayLike, embedding: ArrayLike) -> Array:
    """Move, turn, mirror and scale an embedding onto the truth, by least squares.

    Parameters
    ----------
    truth : array_like of shape (n, d)
    embedding : array_like of shape (n, L)

    Returns
    -------
    ndarray of shape (n, max(d, L))
        The first d columns are in the truth's coordinates and units.
    """
    target = as_series(truth, "truth")
    _, aligned = aligned_clouds(target, embedding)
    aligned *= np.sqrt(target.var(axis=0).sum())
    aligned[:, : target.shape[1]] += target.mean(axis=0)
    return aligned


def aligned_clouds(truth: ArrayLike, embedding: ArrayLike) -> tuple[Array, Array]:
    """Return the scaled, padded truth Y and the embedding's best fit to it, ``r Z P``."""
    y, z = pad_to_one_width(*as_clouds(truth, embedding))
    left, singular_values, right = np.linalg.svd(z.T @ y / len(y))
    return y, z @ (singular_values.sum() * left @ right)
