"""Choose among forecasters by their past errors, without being fooled by luck."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from fnnfast._arrays import Floats, Indices

LEADERS, SELECTIVITY = 4, 12  # A leader with 6% more error has half the weight.
MIN_BLOCKS, MAX_BLOCKS = 3, 12
HORIZONS_PER_BLOCK = 1.5
CONFIDENCE = 0.99
LUCK = 0.1  # the share of the error that the best of many useless models can seem to save
DECISIVE = 2 / 3  # the share that shows a rule, which then holds for further steps too
MAX_BAND = 16


class Chooser:
    """Shares out a forecast among plain models and their rivals, band after band of steps.

    The first model is plain, and stays unless another clearly beats it. Rivals that have won by far
    at a nearer step need only keep a lead: far steps hold too few separate forecasts for a proof.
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
        errors = errors * np.linspace(0, 1, errors.shape[1] + 1)[1:, None]
        totals = np.einsum("mfs,mfs->m", errors, errors) + 1e-30
        plain = int(np.where(self._is_plain, totals, np.inf).argmin())
        plain = plain if _clearly_beats(errors[plain], errors[0], blocks) else 0

        # The single best of many owes much to luck, and the mean of the best few does not.
        rivals = np.flatnonzero(~self._is_plain)
        usual = np.linalg.norm(errors, axis=2).sum(axis=1) + 1e-15  # A few failures rule `totals`.
        leaders = rivals[usual[rivals].argsort()[:LEADERS]]
        weights = (usual[leaders[0]] / usual[leaders]) ** SELECTIVITY
        weights /= weights.sum()
        rival = np.tensordot(weights, errors[leaders], 1)
        # The blend of least error (Bates and Granger, 1969), and the share of the error it saves.
        apart = errors[plain] - rival
        best = np.clip(np.vdot(errors[plain], apart) / (np.vdot(apart, apart) + 1e-30), 0, 1)
        saved = 1 - np.square(errors[plain] - best * apart).sum() / totals[plain]
        is_clear = _clearly_beats(rival, errors[plain], blocks)
        self._is_proven |= is_clear and saved > DECISIVE
        trust = is_clear or self._is_proven * np.clip(saved / LUCK - 1, 0, 1)
        shares = np.zeros(len(errors))
        shares[leaders] = trust * best * weights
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
