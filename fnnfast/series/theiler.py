"""The Theiler window: how close in time two points must be for their likeness to mean nothing."""

from typing import Any

import numpy as np

from fnnfast.series.pairs import LaggedPairs, growing_lags
from fnnfast.series.pooling import sort_trials
from fnnfast.series.recording import Recording

MAX_PAIRS = 2048
DECAY_TIMES = 3
MAX_SHARE = 0.1  # of the samples, which leaves four pairs in five


def choose_theiler(x: Any) -> int:
    """Choose the time, in samples, within which two points are never taken as neighbours.

    It is three times the last lag before the autocorrelation, averaged over the channels, falls
    to 1/e of its value at lag 1, so white noise on top changes nothing. That gives half a period
    for a cycle, and 1 for maps and white noise. A drifting series gets the limit: a tenth of the
    samples.

    Parameters
    ----------
    x : array_like or list of array_like
        A series or a cloud of states in order of time, which may have gaps, or a list of them.

    References
    ----------
    Theiler, Phys. Rev. A 34, 2427 (1986).

    Examples
    --------
    >>> choose_theiler(np.sin(2 * np.pi * np.arange(5000) / 40))
    21
    """
    recording = sort_trials(Recording.of(x))
    pairs = LaggedPairs(recording, MAX_PAIRS)
    count = (~np.isnan(recording.samples).all(axis=1)).sum()
    limit = max(1, min(int(MAX_SHARE * count), int(recording.lengths.max())))
    firsts = recording.samples[pairs.starts]
    ranges = np.fmax.reduce(firsts, initial=-np.inf) - np.fmin.reduce(firsts, initial=np.inf)
    varies = ranges > 0
    if not varies.any():
        return 1
    # Dividing by the range first keeps the variance of huge or tiny values in range.
    scales = ranges[varies] * np.nanstd(firsts[:, varies] / ranges[varies], axis=0)
    firsts = firsts[:, varies] / scales
    mean = np.nanmean(firsts, axis=0)
    firsts -= mean

    level, remembered = None, 0
    for lag in growing_lags(limit, dense=16):
        seconds = recording.samples[pairs.ends(lag)][:, varies] / scales - mean
        products = firsts[: len(seconds)] * seconds
        known = ~np.isnan(products)
        if not known.any():
            continue
        power = (firsts[: len(seconds)] ** 2 + seconds**2)[known].sum() / 2
        correlation = products[known].sum() / (power or 1)
        if level is None:
            level = max(correlation / np.e, 2 / np.sqrt(len(seconds)))
        if correlation <= min(level, 1 / np.e):
            break
        remembered = lag
        if DECAY_TIMES * remembered >= limit:
            break
    return min(max(1, DECAY_TIMES * remembered), limit)
