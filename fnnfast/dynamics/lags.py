"""Cross maps at many lags, from one search of each effect's states."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fnnfast._arrays import Floats, Indices
from fnnfast._checks import check_count
from fnnfast.dynamics.local import simplex_weights
from fnnfast.dynamics.scoring import Neighbors, offset_correlation
from fnnfast.embeddings.states import States
from fnnfast.series.delay import choose_delay
from fnnfast.series.means import block_means
from fnnfast.series.pooling import split_at_long_gaps
from fnnfast.series.recording import TRIAL_SPACING, Recording
from fnnfast.series.sampling import FEW, MANY, spread_rows

STEPS = 12  # of half a delay, each way
REACH = 1 / 8  # of a trial, at most
QUERIES = 50 * MANY  # of all pairs together


def check_horizon(horizon: Any) -> int | None:
    return None if horizon is None else check_count(horizon, "horizon", minimum=-TRIAL_SPACING)


class LagScan:
    """The neighbours of some effects' states, which estimate any cause at each lag.

    A long series is thinned, by no more than a step between lags, and then cut to the stretch with
    the fewest gaps. The ``pairs`` that will be scored share the queries. Without ``is_wide`` the
    only lag is 0.

    Attributes
    ----------
    lags : ndarray of shape (effects, lags)
        The samples by which the cause comes before a state.
    stride : int
        The samples that are averaged into one.
    span : int
        The samples of the longest trial that are scanned.
    margin : int
        The longest lag, in strides.
    """

    def __init__(
        self, causes: Sequence[Recording], effects: Sequence[States], pairs: int, is_wide: bool
    ) -> None:
        clock = causes[0]
        common: Any = sum(x.complete for x in causes) * sum(s.recording.complete for s in effects)
        delays = np.array([states.delay or choose_delay(states.recording) for states in effects])
        stride = max(1, min(-(-int(np.count_nonzero(common)) // MANY), int(delays.min()) // 2))
        self.stride, self._kept = stride, _unbroken(clock, _fullest(common, MANY * stride))
        middles = self._thinned(clock.with_samples(np.arange(len(clock))))
        ends = (middles.samples[:, 0] + (stride - 1) / 2).round().astype(np.int64)

        reach = int(REACH * middles.lengths.mean()) * is_wide
        count = min(STEPS, reach)
        steps = (delays // (2 * stride)).clip(1, max(1, reach // STEPS))
        moves = np.outer(steps, np.arange(-count, count + 1))
        self.lags, self.span = stride * moves, stride * int(middles.lengths.max())
        # With room around each trial, a lag is an offset into one table.
        self.margin = int(moves.max())
        self._slots = np.arange(len(ends)) + self.margin * (middles.times // TRIAL_SPACING)
        limit = max(FEW, QUERIES // pairs)
        self._lists = [
            self._neighbors(states, ends, limit, self.margin - back)
            for states, back in zip(effects, moves, strict=True)
        ]

    def cause(self, x: Recording) -> tuple[Recording, Indices]:
        """Return the part of a series that is scanned, and its places in a table."""
        x = self._thinned(x)
        x = x.with_samples(np.where(x.complete[:, None], x.samples, np.nan))
        kept = _unbroken(x, x.complete) if x.complete.any() else np.arange(len(x))
        return x.at(kept), self._slots[kept] + self.margin

    def overlaps(self, x: Recording, places: Indices) -> Indices:
        """Count the states that have a cause, as (effects, lags)."""
        known = np.isfinite(self._table(x.samples[None], places)[:, 0])
        return np.array([known[each.rows + each.offsets[:, None]].sum(1) for each in self._lists])

    def skills(
        self, copies: Floats, places: Indices, effects: Indices, lags: slice = slice(None)
    ) -> Floats:
        """Return ρ, as (effects, lags, copies), for centred copies of a cause."""
        lists = [self._lists[i]._replace(offsets=self._lists[i].offsets[lags]) for i in effects]
        rho = offset_correlation(lists, self._table(copies, places))
        return rho.reshape(len(effects), -1, len(copies), copies.shape[2]).mean(axis=3)

    def _thinned(self, x: Recording) -> Recording:
        return block_means(x.at(self._kept), self.stride)

    def _neighbors(self, states: States, ends: Indices, limit: int, offsets: Indices) -> Neighbors:
        rows = states.rows_by_position()[ends]
        states, slots = states.select(rows[rows >= 0]), self._slots[rows >= 0]
        queries = spread_rows(len(states), limit)
        squared, index = states.library(np.float32).nearest(states.columns + 1, queries)
        with np.errstate(invalid="ignore"):  # A state may have no neighbour.
            return Neighbors(slots[queries], slots[index], simplex_weights(squared), offsets)

    def _table(self, copies: Floats, places: Indices) -> Any:
        length = self._slots[-1] + 1 + 2 * self.margin
        table = np.full((length, len(copies), copies.shape[2]), np.nan, np.float32)
        table[places] = copies.swapaxes(0, 1)
        return table.reshape(length, -1)


def _fullest(counts: Indices, limit: int) -> NDArray[np.bool_]:
    """Mark the ``limit`` successive counts, of those above 0, that add up to the most."""
    ranks, totals = np.cumsum(counts > 0), np.append(0, counts[counts > 0].cumsum())
    start = (totals[limit:] - totals[:-limit]).argmax() if len(totals) > limit else 0
    return (counts > 0) & (start < ranks) & (ranks <= start + limit)


def _unbroken(x: Recording, known: NDArray[np.bool_]) -> Indices:
    """Return the known positions, and those of the short gaps between them."""
    parts = split_at_long_gaps(x.with_samples(np.where(known, np.arange(len(x)), np.nan)))
    firsts = parts.samples[parts.bounds[:-1], 0].astype(np.int64)
    return np.repeat(firsts, parts.lengths) + parts.times % TRIAL_SPACING
