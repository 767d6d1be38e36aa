"""Random stand-ins for missing samples, for a Fourier transform. No result ever shows them."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import solveh_banded

from fnnfast._arrays import Floats, Indices
from fnnfast.series.sampling import FEWEST, SOME, spread_rows
from fnnfast.series.trends import least_squares

ORDER, ROUNDS = 6, 6


def bridged(trial: Any, random: np.random.Generator) -> Any:
    """Fill gaps with draws from each channel's autoregression, which is fitted to them in turn.

    A straight line would be smoother than a rough series, and rougher than a smooth one.
    """
    if not np.isnan(trial).any():
        return trial
    trial, order = trial.copy(), min(ORDER, len(trial) // FEWEST)
    # The same for all channels, so that their shocks stay correlated.
    picks = random.integers(len(trial) - order, size=len(trial) - order)
    for channel in trial.T:
        gaps, known = np.flatnonzero(np.isnan(channel)), np.flatnonzero(~np.isnan(channel))
        if not len(known):
            channel[:] = 0
        elif len(gaps):
            channel[gaps] = np.interp(gaps, known, channel[known])
            mean, scale = channel[known].mean(), np.ptp(channel[known]) or 1
            values = (channel.astype(np.float64) - mean) / scale
            for _ in range(ROUNDS):
                values[gaps] += _redrawn(values, gaps, order, picks)
            channel[gaps] = mean + scale * values[gaps]
    return trial


def _redrawn(values: Floats, gaps: Indices, order: int, picks: Indices) -> Floats:
    """Return the change at the gaps that brings the shocks nearest to those ``picks`` of them."""
    rows = sliding_window_view(values, order + 1)[spread_rows(len(values) - order, SOME), ::-1]
    taps = np.r_[1, -least_squares(rows[:, 1:], rows[:, 0])]
    shocks = np.convolve(values, taps, "valid")
    pull = np.convolve(shocks[picks] - shocks, taps[::-1])[gaps]
    # Gaps within `order` of each other share shocks, so the normal equations are banded.
    overlaps = np.r_[np.correlate(taps, taps, "full")[order:], 0]
    bands = [
        overlaps[np.minimum(np.roll(gaps, -k) - gaps, order + 1).clip(0)]
        for k in range(min(order + 1, len(gaps)))
    ]
    bands[0] = bands[0] * (1 + 1e-9)
    return solveh_banded(bands, pull, lower=True)
