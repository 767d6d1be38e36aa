"""Covariances and their principal axes."""

from collections.abc import Iterable

import numpy as np

from fnnfast._arrays import ROUNDING, Floats


def moments(chunks: Iterable[Floats]) -> tuple[Floats, Floats]:
    """Return the mean and population covariance of rows that arrive in chunks."""
    count, origin, total, products = 0, np.zeros(()), np.zeros(()), np.zeros(())
    for chunk in chunks:
        if not count:  # sums about a point near the mean do not cancel
            origin = chunk.mean(axis=0)
        shifted = chunk - origin
        count += len(chunk)
        total, products = total + shifted.sum(axis=0), products + shifted.T @ shifted
    mean = total / count
    return origin + mean, products / count - np.outer(mean, mean)


def principal_axes(covariance: Floats, least: float = ROUNDING**2) -> tuple[Floats, Floats]:
    """Return the variances from ``least`` times the largest, in falling order, and their axes."""
    variances, axes = np.linalg.eigh(covariance)
    kept = (variances > least * max(variances[-1], 0)) | (least == 0)
    return variances[kept][::-1], axes.T[kept][::-1]


def whitening(covariance: Floats) -> Floats:
    """Return the rows that map data of this covariance to uncorrelated units of variance 1."""
    variances, axes = principal_axes(covariance)
    return axes / np.sqrt(variances)[:, None]
