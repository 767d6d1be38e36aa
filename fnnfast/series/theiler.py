"""The Theiler window: how close in time two points must be for their likeness to mean nothing."""

from typing import Any

import numpy as np

from fnnfast._checks import check_count
from fnnfast.series.pooling import arrange
from fnnfast.series.recording import TRIAL_SPACING, Recording, remembered
from fnnfast.series.sampling import FEW, LaggedPairs, growing_lags

DECAY_TIMES = 3


def theiler_window(x: Any, given: int | None = None, at_least: float = 0) -> int:
    """Return the user's window, or else `choose_theiler`'s.

    ``at_least`` is for states that are known to stay alike for longer, as when they share samples.
    """
    if given is None:
        return max(choose_theiler(x), round(at_least))
    return check_count(given, "theiler", minimum=0, maximum=TRIAL_SPACING // 2)


@remembered
def choose_theiler(x: Any) -> int:
    """Choose the time, in samples, within which two points are never taken as neighbours.

    It is three times the last lag before the autocorrelation, averaged over the channels, falls
    to 1/e of its value at lag 1, so white noise on top changes nothing. That gives half a period
    for a cycle, and 1 for maps and white noise. A drifting series gets the limit: a tenth of the
    samples. ``x`` is a series, or a cloud of states in order of time.

    References
    ----------
    Theiler, Phys. Rev. A 34, 2427 (1986).

    Examples
    --------
    >>> choose_theiler(np.sin(2 * np.pi * np.arange(5000) / 40))
    21
    """
    recording = arrange(x)
    limit = max(1, min(int((~recording.blank).sum()) // 10, int(recording.lengths.max())))
    pairs = LaggedPairs(recording, 2 * FEW)
    some = recording.changed(samples=recording.samples[pairs.starts])
    if not len(some) or not len(varying := some.varying):
        return 1
    mean, scale = (some := some.pick(varying)).mean_and_scale
    firsts = (some.samples - mean) / scale

    level, lasting = None, 0
    for lag in growing_lags(limit, dense=16):
        seconds = (recording.samples.take(pairs.ends(lag), axis=0)[:, varying] - mean) / scale
        products = firsts[: len(seconds)] * seconds
        known = ~np.isnan(products)
        if not known.any():
            continue
        power = (firsts[: len(seconds)] ** 2 + seconds**2)[known].sum() / 2
        correlation = products[known].sum() / (power or 1)
        level = level or min(max(correlation / np.e, 2 / np.sqrt(len(seconds))), 1 / np.e)
        if correlation <= level or DECAY_TIMES * lasting >= limit:
            break
        lasting = lag
    return min(max(1, DECAY_TIMES * lasting), limit)


def rows_needed(recording: Recording, neighbors: int, theiler: int) -> int:
    """Return how many rows give each one its neighbours outside the Theiler window."""
    trial = recording.lengths.max() if len(recording.bounds) > 2 else TRIAL_SPACING
    return neighbors + int(min(2 * theiler + 1, trial))
