"""S_homol: does the embedding have the truth's loops?"""

import numpy as np
from numpy.typing import ArrayLike

from ..series.checks import check_count
from .clouds import Array, as_clouds, sample_rows

MAX_ROWS = 2000
# Ripser works in float32, so a shorter-lived loop is rounding.
_MIN_LIFETIME = 1e-5


def homology_score(
    truth: ArrayLike, embedding: ArrayLike, *, max_rows: int = 400, seed: int = 0
) -> float:
    """Score ``1 - W(Y, Z) / W(Y, no loops)``, W the Wasserstein distance of H₁ diagrams.

    The score is noisy: compare means over several seeds.

    Parameters
    ----------
    truth : array_like of shape (n, d)
    embedding : array_like of shape (n, L)
    max_rows : int
        Size of the random subsample, at most 2000: the cost is up to cubic in it.
    seed : int
        Picks the subsample.

    Returns
    -------
    float
        At most 1. If the truth has no loops, 1 when the embedding has none either,
        and otherwise 0.
    """
    if check_count(max_rows, "max_rows") > MAX_ROWS:
        raise ValueError(
            f"max_rows must be at most {MAX_ROWS} for homology, not {max_rows}"
        )
    y, z = as_clouds(truth, embedding)
    rows = sample_rows(len(y), max_rows, seed)
    true_loops, loops = _loops(y[rows]), _loops(z[rows])
    if not len(true_loops):
        return float(not len(loops))

    from persim import wasserstein

    return float(
        1 - wasserstein(true_loops, loops) / wasserstein(true_loops, np.empty((0, 2)))
    )


def _loops(cloud: Array) -> Array:
    """Birth and death of each loop in the Vietoris-Rips filtration."""
    from ripser import ripser
    from scipy.spatial.distance import cdist

    diagram = ripser(cdist(cloud, cloud), maxdim=1, distance_matrix=True)["dgms"][1]
    return diagram[diagram[:, 1] - diagram[:, 0] > _MIN_LIFETIME]
