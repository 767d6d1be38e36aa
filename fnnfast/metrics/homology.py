"""S_homol: does the embedding have the truth's loops?"""

import numpy as np
from numpy.typing import ArrayLike

from fnnfast._arrays import Floats
from fnnfast._checks import check_count

from .clouds import as_clouds, sample_rows

LANDMARKS = 300
MAX_LANDMARKS = 2000
_CANDIDATES = 10_000
SMALLEST_SCALE = 0.25  # of the cloud's radius. Finer loops are mostly gaps between landmarks.


def homology_score(
    truth: ArrayLike, embedding: ArrayLike, *, max_rows: int = LANDMARKS, seed: int = 0
) -> float:
    """Score ``1 - W(Y, Z) / W(Y, no loops)``, W the Wasserstein distance of H₁ diagrams.

    Each cloud is reduced to evenly spread landmarks, and loops are followed from a quarter of
    its radius up. Otherwise chance holes in the sample would outweigh the attractor's own.

    Parameters
    ----------
    truth : array_like of shape (n, d)
    embedding : array_like of shape (n, L)
    max_rows : int
        The number of landmarks, at most 2000: the cost is up to cubic in it.
    seed : int
        Picks the 10,000 rows of a longer series that the landmarks are chosen from.

    Returns
    -------
    float
        At most 1. If the truth has no loops, 1 when the embedding has none either,
        and otherwise 0.
    """
    y, z, *_ = as_clouds(truth, embedding)
    return diagram_score(loop_diagram(y, max_rows, seed), loop_diagram(z, max_rows, seed))


def loop_diagram(cloud: Floats, max_rows: int = LANDMARKS, seed: int = 0) -> Floats:
    """Return the birth and death of each loop of a centred cloud of total variance 1."""
    from ripser import ripser
    from scipy.spatial.distance import cdist

    count = check_count(max_rows, "max_rows", maximum=MAX_LANDMARKS)
    landmarks = _farthest_points(cloud[sample_rows(len(cloud), _CANDIDATES, seed)], count)
    diagram = ripser(cdist(landmarks, landmarks), maxdim=1, distance_matrix=True)["dgms"][1]
    return diagram[diagram[:, 1] > SMALLEST_SCALE].clip(min=SMALLEST_SCALE)


def diagram_score(true_loops: Floats, loops: Floats) -> float:
    """Return :func:`homology_score` from two results of :func:`loop_diagram`."""
    from persim import wasserstein

    if not len(true_loops):
        return float(not len(loops))
    return float(1 - wasserstein(true_loops, loops) / wasserstein(true_loops, np.empty((0, 2))))


def _farthest_points(cloud: Floats, count: int) -> Floats:
    """Start at the outermost row, and keep adding the one farthest from all those picked."""
    norms, columns = np.square(cloud).sum(axis=1), np.ascontiguousarray(-2 * cloud.T)
    picked, gaps = [norms.argmax()], np.full(len(cloud), np.inf)
    while len(picked) < min(count, len(cloud)):
        np.minimum(gaps, cloud[picked[-1]] @ columns + norms + norms[picked[-1]], out=gaps)
        picked.append(gaps.argmax())
    return cloud[picked]
