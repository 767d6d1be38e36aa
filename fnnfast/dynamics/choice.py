"""Choose among forecasters by their past errors, without being fooled by luck."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from fnnfast._arrays import Floats, Indices

LEADERS = 4
MIN_BLOCKS, MAX_BLOCKS = 3, 12
HORIZONS_PER_BLOCK = 1.5
CONFIDENCE = 0.99
MAX_BAND = 16


class Chooser:
    """Shares out a forecast among plain models and their rivals, band after band of steps.

    The first model is plain, and stays unless another clearly beats it. Rivals that have done so
    at a nearer step need no new proof: far steps hold too few separate forecasts to give one.
    """

    def __init__(self, is_plain: NDArray[np.bool_]) -> None:
        self._is_plain, self._is_proven = is_plain, False
        self._latest: Floats | None = None

    def choose(self, errors: Floats, horizons: float) -> tuple[int, Floats]:
        """Return the plain model to use, and every model's share in each step of the next band.

        ``errors`` is (models, forecasts in order of time, steps), and they span ``horizons``
        times the longest step. Shares glide from the last band's, so the forecast has no jump.
        """
        blocks = min(int(horizons / HORIZONS_PER_BLOCK), MAX_BLOCKS, errors.shape[1])
        # Later forecasts count for more: the fits behind them knew nearly as much as today's.
        errors = errors * np.linspace(0, 1, errors.shape[1] + 1)[1:, None] ** 2
        totals = np.einsum("mfs,mfs->m", errors, errors) + 1e-30
        plain = int(np.where(self._is_plain, totals, np.inf).argmin())
        plain = plain if _clearly_beats(errors[plain], errors[0], blocks) else 0

        # The single best of many owes much to luck, and the mean of the best few does not.
        rivals = np.flatnonzero(~self._is_plain)
        leaders = rivals[totals[rivals].argsort()[:LEADERS]]
        weights = (totals[leaders[0]] / totals[leaders]) ** 2
        weights /= weights.sum()
        rival = np.tensordot(weights, errors[leaders], 1)
        self._is_proven |= _clearly_beats(rival, errors[plain], blocks)
        shares = np.zeros(len(errors))
        if self._is_proven:  # The blend of least error (Bates and Granger, 1969).
            apart = errors[plain] - rival
            best = np.vdot(errors[plain], apart) / (np.vdot(apart, apart) + 1e-30)
            shares[leaders] = weights * np.clip(best, 0, 1)
        shares[plain] = 1 - shares.sum()

        before, self._latest = shares if self._latest is None else self._latest, shares
        return plain, np.linspace(before, shares, errors.shape[2] + 1, axis=1)[:, 1:]


def bands(steps: Indices) -> Iterator[slice]:
    """Split steps into runs that share a choice: 1, 2, 3 to 4, 5 to 8, and so on."""
    start = 0
    while start < len(steps):
        width = min(max(1, int(steps[start]) - 1), MAX_BAND)
        yield slice(start, start + width)
        start += width


def _clearly_beats(errors: Floats, others: Floats, blocks: int) -> bool:
    """Errors that are close in time go together, so the evidence is counted in blocks."""
    if blocks < MIN_BLOCKS:
        return False
    edges = np.arange(blocks) * len(errors) // blocks
    own, other = (
        np.add.reduceat(np.square(e).sum(axis=1), edges) + 1e-30 for e in (errors, others)
    )
    gains = np.log(other / own)  # so that one wild block cannot hide a steady lead
    return bool(
        gains.mean() > stdtrit(blocks - 1, CONFIDENCE) * gains.std(ddof=1) / np.sqrt(blocks)
    )
