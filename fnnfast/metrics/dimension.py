"""S_dim: does the embedding spread its variance over as many units as the truth?"""

import numpy as np
from numpy.typing import ArrayLike

from fnnfast._arrays import Floats

from .clouds import as_clouds


def dimension_score(truth: ArrayLike, embedding: ArrayLike) -> float:
    """Score ``1 - |u - v|² / |u|²`` for the sorted column variances u and v.

    Each is divided by its largest entry. Unlike the other scores, this one
    changes when a cloud is rotated.

    Parameters
    ----------
    truth : array_like of shape (n, d)
    embedding : array_like of shape (n, L)

    Returns
    -------
    float
        At most 1; negative when many surplus units are active.
    """
    u, v = map(_variance_profile, as_clouds(truth, embedding).padded())
    return float(1 - np.sum((u - v) ** 2) / np.sum(u**2))


def _variance_profile(cloud: Floats) -> Floats:
    variances = np.sort(cloud.var(axis=0))
    return variances / variances[-1]
