"""Samples of a long series, so that the cost of an estimate does not grow with it."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from fnnfast._arrays import Indices
from fnnfast.series.recording import Recording

# The rows that it takes to choose between options, to find a covariance, to measure a share of 1%
# within a tenth of itself, and to fill a histogram or a library. More would not change the answer.
FEW, SOME, MANY, MOST = 1024, 4096, 10_000, 30_000
FEWEST = 8  # Under this, a mean says nothing.
STRETCHES = 4


def spread_rows(n: int, limit: int, seed: int = 0) -> Indices:
    """Pick at most ``limit`` of ``n`` rows in order; evenly spaced ones would alias a rhythm."""
    return np.arange(n) if n <= limit else _drawn(n, limit, seed).copy()


@lru_cache(maxsize=16)
def _drawn(n: int, limit: int, seed: int) -> Indices:
    return np.sort(np.random.default_rng(seed).choice(n, limit, replace=False))


def stretches(recording: Recording, limit: int = 2 * SOME) -> Recording:
    """Keep at most ``limit`` samples, in a few stretches from all over the recording."""
    if len(recording) <= limit:
        return recording
    known, size = np.flatnonzero(recording.complete), limit // STRETCHES
    starts = known[np.linspace(0, max(0, len(known) - size), STRETCHES).astype(int)]
    positions = np.unique((starts[:, None] + np.arange(size)).clip(max=len(recording) - 1))
    return recording.at(positions)


class LaggedPairs:
    """A fixed random choice of positions, each paired with a later one in its trial."""

    def __init__(self, recording: Recording, limit: int) -> None:
        known = np.flatnonzero(~recording.blank)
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
