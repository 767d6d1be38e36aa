"""What the nearest stretches of the past can forecast that a linear model cannot."""

import numpy as np

from fnnfast._arrays import Floats, Indices
from fnnfast.neighbors import Library
from fnnfast.series.axes import principal_axes
from fnnfast.series.recording import Recording
from fnnfast.series.sampling import SOME, spread_rows
from fnnfast.series.windows import Taps, Windows

TAPS = 8
HORIZONS = (1, 4, 12)
FADING = 0.8 ** np.arange(TAPS)[::-1]  # Older taps count for less, as a map needs.
COMPONENTS = 5
NEIGHBORS = 10
MIN_ROWS, MAX_QUERIES = 75, 768
# Errors under this share of the variance are rounding and interpolation, not dynamics.
NEGLIGIBLE = 0.01
CLOSEST, FAR = 3, 400  # Divergence is judged on so many neighbours, so many points ahead.
SPREADING = 1.5  # the growth in squared error that counts as divergence


class Analogues:
    """The windows of one channel that the test compares, for the data and its surrogates alike.

    Attributes
    ----------
    usable : bool
        Whether there are enough windows to measure anything.
    """

    def __init__(self, level: Recording) -> None:
        windows, horizons = Windows(level, Taps.even(TAPS)), []
        for horizon in HORIZONS:
            # Short trials and dense gaps cost the longer horizons, not the test.
            kept = windows.followed(horizon, level)
            if len(kept) >= max(MIN_ROWS, len(windows) / 3):
                windows = kept
                horizons.append(horizon)
        self.usable, self._windows = bool(horizons), windows.spread(SOME)
        self._future = self._windows.ends[:, None] + np.array(horizons, np.int64)
        self._queries = spread_rows(len(self._windows), MAX_QUERIES, seed=1)

    def gain(self, values: Floats) -> float:
        """Return the share of a linear forecast's squared error that neighbours explain.

        It is the squared correlation, with its sign, between a window's error and the mean error
        of its neighbours, averaged over the horizons. For linear noise it is about 0.
        """
        past, future = (
            _centred(self._windows.rows(table=values)),
            _centred(values.take(self._future)),
        )
        gram = past.T @ past + 1e-9 * len(past) * np.eye(TAPS)
        errors = future - past @ np.linalg.solve(gram, past.T @ future)
        variances = errors.var(axis=0)
        limits = 4 * np.sqrt(variances)
        errors = errors.clip(-limits, limits)
        own = _centred(errors[self._queries])
        others = _centred(errors.take(self._neighbors(past), axis=0).sum(axis=0))
        sizes = np.sqrt((own**2).sum(axis=0) * (others**2).sum(axis=0))
        correlations = (own * others).sum(axis=0) / (sizes + 1e-300)
        return float(
            np.mean(correlations * abs(correlations) * variances / (variances + NEGLIGIBLE))
        )

    def diverge(self) -> bool:
        """Tell whether neighbours forecast many cycles ahead worse than they do one."""
        level, ends = self._windows.recording, self._windows.ends
        neighbors = ends[self._neighbors(_centred(self._windows.rows()))]
        own, others = ends[self._queries, None], neighbors[:CLOSEST, :, None]
        last = min(FAR, int(level.lengths.max()) // 3)
        soon, late = 1 + np.arange(2 * TAPS), np.linspace(last / 2, last, 2 * TAPS).astype(np.int64)
        near, far = (
            np.square(level.later(own, steps) - level.later(others, steps)) / 2
            for steps in (soon, late)
        )
        both = ~np.isnan(near + far)
        if not both.any():
            return True
        near, far = near[both].mean(), far[both].mean()
        return far > min(SPREADING * near + NEGLIGIBLE / 4, 0.75 * np.nanvar(level.samples))

    def _neighbors(self, past: Floats) -> Indices:
        """Return the rows nearest to each query, as (neighbours, queries)."""
        faded = past * FADING
        variances, axes = principal_axes(faded.T @ faded + 1e-12 * np.eye(TAPS), least=0)
        # A wandering baseline fills the first component, which must not outweigh the second.
        axes[0] *= np.sqrt(abs(variances[1]) / variances[0])
        points = (faded @ axes[:COMPONENTS].T).astype(np.float32)
        # A neighbour shares no sample with what it forecasts.
        library = Library(points, self._windows.times, TAPS + max(HORIZONS))
        return library.nearest(NEIGHBORS, self._queries)[1].T


def _centred(columns: Floats) -> Floats:
    return columns - columns.mean(axis=0)
