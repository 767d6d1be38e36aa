"""Choose among forecasters by their past errors, without being fooled by luck."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from fnnfast._arrays import Floats

LEADERS = 4
MIN_BLOCKS, MAX_BLOCKS = 3, 12
HORIZONS_PER_BLOCK = 1.5
CONFIDENCE = 0.975


def choose(errors: Floats, is_linear: NDArray[np.bool_], horizons: float) -> tuple[int, Floats]:
    """Return the linear model to use, and every model's share in the forecast.

    ``errors`` is (models, forecasts in order of time, steps), and they span ``horizons`` times
    the longest step. The first model is linear, and stays unless another clearly beats it.
    """
    blocks = min(int(horizons / HORIZONS_PER_BLOCK), MAX_BLOCKS, errors.shape[1])
    totals = np.einsum("mfs,mfs->m", errors, errors) + 1e-30
    linear = int(np.where(is_linear, totals, np.inf).argmin())
    linear = linear if _clearly_beats(errors[linear], errors[0], blocks) else 0

    # The single best of many owes much to luck, and the mean of the best few does not.
    leaders = np.flatnonzero(~is_linear)[totals[~is_linear].argsort()[:LEADERS]]
    weights = (totals[leaders[0]] / totals[leaders]) ** 2
    weights /= weights.sum()
    rival = np.tensordot(weights, errors[leaders], 1)
    shares = np.zeros(len(errors))
    if _clearly_beats(rival, errors[linear], blocks):
        # Shares in inverse proportion to the squared errors (Bates and Granger, 1969).
        shares[leaders] = weights / (1 + np.square(rival).sum() / totals[linear])
    shares[linear] = 1 - shares.sum()
    return linear, shares


def _clearly_beats(errors: Floats, others: Floats, blocks: int) -> bool:
    """Errors that are close in time go together, so the evidence is counted in blocks."""
    if blocks < MIN_BLOCKS:
        return False
    gains = (np.square(others) - np.square(errors)).sum(axis=1)
    gains = np.add.reduceat(gains, np.arange(blocks) * len(gains) // blocks)
    return bool(
        gains.mean() > stdtrit(blocks - 1, CONFIDENCE) * gains.std(ddof=1) / np.sqrt(blocks)
    )
