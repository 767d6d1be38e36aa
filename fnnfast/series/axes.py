"""Covariances and their principal axes."""

from collections.abc import Iterable

import numpy as np

from fnnfast.series.checks import Series

RANK_CUTOFF = 1e-12  # of the largest variance; below it lies the covariance's own rounding


def moments(chunks: Iterable[Series]) -> tuple[Series, Series]:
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


def principal_axes(covariance: Series) -> tuple[Series, Series]:
    """Return the variances that exceed rounding, largest first, and their axes as rows."""
    variances, axes = np.linalg.eigh(covariance)
    kept = variances > RANK_CUTOFF * max(variances[-1], 0)
    return variances[kept][::-1], axes.T[kept][::-1]


def whitening(covariance: Series) -> Series:
    """Return the rows that map data of this covariance to uncorrelated units of variance 1."""
    variances, axes = principal_axes(covariance)
    return axes / np.sqrt(variances)[:, None]
