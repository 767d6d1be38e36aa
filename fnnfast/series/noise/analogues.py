"""What the nearest stretches of the past can forecast that a linear model cannot."""

from typing import Any, NamedTuple

import numpy as np

from fnnfast._arrays import Floats, Indices
from fnnfast.neighbors import Library
from fnnfast.series.axes import principal_axes
from fnnfast.series.recording import Recording
from fnnfast.series.sampling import SOME, spread_rows
from fnnfast.series.windows import Taps, Windows

COMPONENTS, MAX_QUERIES = 5, 768
USUAL = 0.95  # the share of the windows that count. A few odd ones can carry no verdict.
# Errors under this share of the variance are rounding and interpolation, not dynamics.
NEGLIGIBLE = 0.01
CLOSEST, FAR = 3, 400  # Divergence is judged on so many neighbours, so many points ahead.
SPREADING = 1.5  # the growth in squared error that counts as divergence


class Design(NamedTuple):
    """A way to compare stretches. Each older tap weighs ``fade`` times the last."""

    taps: int
    fade: float
    horizons: tuple[int, ...]
    neighbors: int
    min_rows: int


LONG = Design(8, 0.8, (1, 4, 12), 10, 75)
SHORT = Design(3, 0.6, (1,), 4, 25)  # A few samples fill only a space of few dimensions.


class Analogues:
    """The windows of one channel that the test compares, for the data and its surrogates alike.

    Attributes
    ----------
    usable : bool
        Whether there are enough windows to measure anything.
    chance : float
        A gain that noise seldom reaches in so many.
    """

    def __init__(self, level: Recording, design: Design) -> None:
        windows, horizons = Windows(level, Taps.even(design.taps)), []
        for horizon in design.horizons:
            # Short trials and dense gaps cost the longer horizons, not the test.
            kept = windows.followed(horizon, level)
            if len(kept) >= max(design.min_rows, len(windows) / 3):
                windows = kept
                horizons.append(horizon)
        self.usable, self._windows, self._design = bool(horizons), windows.spread(SOME), design
        self.chance = 12 / min(len(windows) + 1, MAX_QUERIES)
        self._places = self._windows.ends + np.c_[[*range(1 - design.taps, 1), *horizons]]
        self._queries, self._times = (
            spread_rows(len(self._windows), MAX_QUERIES, 1),
            self._windows.times,
        )

    def gains(self, values: Floats, backward: bool = False) -> Floats:
        """Return the share of a linear forecast's squared error that neighbours explain.

        It is the squared correlation, with its sign, between a window's error and the mean error
        of its neighbours, at each horizon. For linear noise it is about 0. With ``backward``, the
        neighbours come from the series read from its end.
        """
        rows, taps = _centred(values.take(self._places)), self._design.taps
        ridge = 1e-9 * rows.shape[1] * np.eye(len(rows))
        gram = rows @ rows.T + ridge
        inverse = np.linalg.inv(gram)
        oddness = np.einsum("ij,ij->j", inverse @ rows, rows)
        limit = np.partition(oddness, rank := int(USUAL * len(oddness)))[rank]
        odd, queries = rows[:, oddness > limit], self._queries[oddness[self._queries] <= limit]
        total = odd.sum(axis=1)
        gram -= odd @ odd.T + np.outer(total, total) / (rank + 1)
        slopes = np.linalg.solve(gram[:taps, :taps], gram[:taps, taps:]).T
        residuals = np.hstack([-slopes, np.eye(len(slopes))])
        variances = np.einsum("ij,jk,ik->i", residuals, gram, residuals) / (rank + 1)
        asked = rows[:, queries]
        if backward:
            rows = _centred(
                values.take(self._places[0] + self._places[-1] - self._places), np.nanmean
            )
            oddness = np.einsum("ij,ij->j", inverse @ rows, rows)
        known = np.flatnonzero(oddness <= limit)
        if not len(known):
            return np.zeros(len(slopes))
        neighbors = self._neighbors(gram, rows, known, asked, queries)
        own = _centred(residuals @ asked)
        others = _centred((residuals @ rows).take(neighbors, axis=1).sum(axis=1))
        sizes = np.sqrt((own**2).sum(axis=1) * (others**2).sum(axis=1))
        correlations = (own * others).sum(axis=1) / (sizes + 1e-300)
        return correlations * abs(correlations) * variances / (variances + NEGLIGIBLE)

    def diverge(self) -> bool:
        """Tell whether neighbours forecast many cycles ahead worse than they do one."""
        level, ends, queries = self._windows.recording, self._windows.ends, self._queries
        rows = _centred(level.samples.take(self._places))
        found = self._neighbors(
            rows @ rows.T, rows, np.arange(len(ends)), rows[:, queries], queries
        )
        own, others = ends[queries, None], ends[found[:CLOSEST, :, None]]
        last, count = min(FAR, int(level.lengths.max()) // 3), 2 * self._design.taps
        soon, late = 1 + np.arange(count), np.linspace(last / 2, last, count).astype(np.int64)
        near, far = (
            np.square(level.later(own, steps) - level.later(others, steps)) / 2
            for steps in (soon, late)
        )
        both = ~np.isnan(near + far)
        if not both.any():
            return True
        spread = SPREADING * near[both].mean() + NEGLIGIBLE**2
        return bool(far[both].mean() > np.minimum(spread, 0.75 * np.nanvar(level.samples)))

    def _neighbors(
        self, gram: Floats, rows: Floats, known: Indices, asked: Floats, queries: Indices
    ) -> Indices:
        """Return the ``known`` rows nearest to each query, as (neighbours, queries)."""
        taps, fade, horizons, count, _ = self._design
        fading = fade ** np.arange(taps)[::-1]
        faded = gram[:taps, :taps] * np.outer(fading, fading) + 1e-12 * np.eye(taps)
        variances, axes = principal_axes(faded, least=0)
        # A wandering baseline fills the first component, which must not outweigh the second.
        axes[0] *= np.sqrt(abs(variances[1]) / variances[0])
        axes = (axes[:COMPONENTS] * fading).T
        points, wanted = (np.float32(part[:taps].T @ axes) for part in (rows, asked))
        # A neighbour shares no sample with what it forecasts.
        library = Library(points.take(known, axis=0), self._times[known], taps + max(horizons))
        return known[library.nearest(count, wanted, self._times[queries])[1].T]


def _centred(rows: Floats, mean: Any = np.mean) -> Floats:
    return rows - mean(rows, axis=1, keepdims=True)
