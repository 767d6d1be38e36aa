"""S_homol: does the embedding have the truth's loops?"""

import numpy as np
from numpy.typing import ArrayLike

from ..series.checks import check_count
from .clouds import Array, as_cloud, as_clouds, sample_rows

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
    return diagram_score(*(loop_diagram(c, max_rows, seed) for c in as_clouds(truth, embedding)))


def loop_diagram(points: ArrayLike, max_rows: int = 400, seed: int = 0) -> Array:
    """Return the birth and death of each loop of a cloud scaled to total variance 1."""
    from ripser import ripser
    from scipy.spatial.distance import cdist

    if check_count(max_rows, "max_rows") > MAX_ROWS:
        raise ValueError(f"max_rows must be at most {MAX_ROWS} for homology, not {max_rows}")
    cloud = as_cloud(points, "points")
    cloud = cloud[sample_rows(len(cloud), max_rows, seed)]
    diagram = ripser(cdist(cloud, cloud), maxdim=1, distance_matrix=True)["dgms"][1]
    return diagram[diagram[:, 1] - diagram[:, 0] > _MIN_LIFETIME]


def diagram_score(true_loops: Array, loops: Array) -> float:
    """Return :func:`homology_score` from two results of :func:`loop_diagram`."""
    from persim import wasserstein

    if not len(true_loops):
        return float(not len(loops))
    return float(1 - wasserstein(true_loops, loops) / wasserstein(true_loops, np.empty((0, 2))))
