"""Pairs of samples a given time apart, at a cost that does not grow with the series."""

from collections.abc import Iterator

import numpy as np

from fnnfast.series.recording import Indices, Recording
from fnnfast.series.windows import spread_rows


class LaggedPairs:
    """A fixed random choice of positions, each paired with a later one in its trial."""

    def __init__(self, recording: Recording, limit: int) -> None:
        known = np.flatnonzero(~np.isnan(recording.samples).all(axis=1))
        starts = known[spread_rows(len(known), limit)]
        overhang = starts - recording.bounds[np.searchsorted(recording.bounds, starts, "right")]
        # With the most room first, the pairs of every lag are a slice.
        order = np.argsort(overhang, kind="stable")
        self.starts: Indices = starts[order]
        self._overhang = overhang[order]

    def ends(self, lag: int) -> Indices:
        """Return the partners of the first ``starts``: of all that have one."""
        return self.starts[: np.searchsorted(self._overhang, -lag)] + lag


def growing_lags(last: int, dense: int) -> Iterator[int]:
    """Yield every lag from 1 to ``dense``, then steps of about ``1 / dense`` of the lag."""
    lag = 0
    while lag < last:
        lag = min(lag + 1 + lag // dense, last)
        yield lag
