"""All seven scores in one call."""

from collections.abc import Callable, Iterable
from functools import partial

from numpy.typing import ArrayLike

from .correlation import correlation_score
from .coverage import neighbor_score
from .dimension import dimension_score
from .dtw import dtw_score
from .homology import homology_score
from .procrustes import procrustes_score
from .simplex import simplex_score


def compare(
    truth: ArrayLike,
    embedding: ArrayLike,
    *,
    scores: Iterable[str] | None = None,
    horizon: int = 20,
    theiler: int | None = None,
    seed: int = 0,
) -> dict[str, float]:
    """Score an embedding against the true states, row for row.

    Parameters
    ----------
    truth : array_like of shape (n, d)
    embedding : array_like of shape (n, L)
    scores : iterable of str, optional
        The keys to compute; by default all.
    horizon : int
        For :func:`simplex_score`.
    theiler : int, optional
        Rows this close in time are not neighbours. By default chosen from the truth.
    seed : int
        Picks the rows of the scores that subsample.

    Returns
    -------
    dict
        ``"simp"``, ``"corr"``, ``"homol"``, ``"proc"``, ``"dtw"``, ``"nn"`` and ``"dim"``,
        each at most 1.
    """
    scorers: dict[str, Callable[[ArrayLike, ArrayLike], float]] = {
        "simp": partial(simplex_score, horizon=horizon, theiler=theiler),
        "corr": partial(correlation_score, theiler=theiler, seed=seed),
        "homol": partial(homology_score, seed=seed),
        "proc": procrustes_score,
        "dtw": dtw_score,
        "nn": partial(neighbor_score, theiler=theiler, seed=seed),
        "dim": dimension_score,
    }
    keys = [scores] if isinstance(scores, str) else list(scorers if scores is None else scores)
    if unknown := [key for key in keys if key not in scorers]:
        raise ValueError(f"no score is named {unknown[0]!r}; choose from {', '.join(scorers)}")
    return {key: scorers[key](truth, embedding) for key in keys}
