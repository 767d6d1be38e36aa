"""The time scale of a signal: how long it takes to go round once.

A cycle is the time from one large swing to the next. Swings are looked for at the width where
the signal varies most, so noise, hum and a wandering baseline, which lie at other widths, do not
count. Where the waveform repeats only after several swings, as a heartbeat does, that is the cycle.
"""

from typing import Any, NamedTuple

import numpy as np

import fnnfast
from fnnfast._arrays import ROUNDING
from fnnfast.series.fields import tested_channels
from fnnfast.series.means import block_means, moving_means
from fnnfast.series.recording import Recording, remembered
from fnnfast.series.sampling import MOST, stretches
from fnnfast.series.spectra import autocorrelation, vertex, without_hum
from fnnfast.series.windows import Taps, Windows

RHYTHMIC = 0.4  # the correlation from one cycle to the next
MOST_SWINGS = 3.5  # in one cycle
LEAST_CYCLES = 6  # What fits fewer times into a recording is its baseline.
LONGEST_MAP_CYCLE = 5  # samples


class TimeScale(NamedTuple):
    cycle: float  # in samples; 2 where successive ones are unrelated, as in noise and maps
    is_rhythmic: bool  # whether the waveform, less its baseline, repeats after that


@remembered
def estimate_scale(x: Any) -> TimeScale:
    """Find the cycle of the channel that decides the verdict, under noise, hum and uneven beats.

    Examples
    --------
    >>> t = np.arange(5000)
    >>> estimate_scale(np.sin(2 * np.pi * t / 50) + t / 1000)
    TimeScale(cycle=50.0, is_rhythmic=True)
    """
    is_single = tested_channels(x)[0].channels == 1
    return channel_scale(x, 0 if is_single else fnnfast.series.classify(x)._clearest)


@remembered
def channel_scale(x: Any, channel: int) -> TimeScale:
    """Find the cycle of one of the `tested_channels`."""
    tested = tested_channels(x)[0]
    signal = without_hum(tested if tested.channels == 1 else tested.pick([channel]))
    variances = _variance_by_width(signal)
    if max(variances.values(), default=0) <= 0:
        return TimeScale(2.0, False)
    # A fast swing recurs more often, and so counts for more. With no rhythm it counts for more
    # still: slow, irregular swings, such as those between two scrolls, are made of faster turns.
    widths = (max(variances, key=lambda w: variances[w] / w**haste) for haste in (0.5, 1))
    for width in dict.fromkeys(widths):
        interval = _swing_interval(signal, width)
        if period := _period(signal, interval):
            return TimeScale(period, True)
    return TimeScale(interval, False)


def is_coarse(standard: Recording) -> bool:
    """Tell whether the first channel moves so far from sample to sample that it may be a map."""
    steps = np.diff(stretches(standard).samples[:, 0])
    return bool(np.nansum(steps**2) > np.isfinite(steps).sum() / 4)


def _variance_by_width(signal: Recording) -> dict[int, float]:
    """Hadamard's variance, which no straight drift adds to, beyond what white noise explains."""
    variances: dict[int, Any] = {}
    level, step = signal, 1
    while level.complete.any():
        some = stretches(level)
        for points in range(4 if variances else 1, 8):  # Four widths to an octave.
            thirds = Windows(some, Taps.even(3, points, points))
            if len(thirds) and LEAST_CYCLES * points * step <= len(signal):
                variances[points * step] = np.mean((thirds.rows() @ [1, -2, 1]) ** 2)
        level, step = block_means(level, 2), 2 * step
    white = variances.get(1, 0)
    for width in variances:
        share = width / len(signal)  # A width that fits few times scatters more, and counts less.
        variances[width] -= white / width * max(2, 16 * share**0.5)
        variances[width] *= 1 - LEAST_CYCLES * share
    return variances


def _swings(signal: Recording, finest: float, slowest: float) -> tuple[Recording, int]:
    """Keep what lies between two widths, in points of as many samples as the first allows."""
    step = max(1, int(finest / 4))
    level = block_means(signal, step)
    swings = moving_means(level, finest / step) - moving_means(level, slowest / step)
    return level.with_samples(swings.round(9)), step


def _swing_interval(signal: Recording, width: int) -> float:
    """The median time between swings of that width that are over half the usual height."""
    from scipy.signal import find_peaks

    swings, step = _swings(signal, width / 2, 4 * width)
    known = np.flatnonzero(swings.complete)
    # One point stands for a flat stretch, since a long flat top would hide its own slopes.
    known = known[np.diff(swings.samples[known, 0], prepend=np.inf) != 0]
    peaks, shapes = find_peaks(swings.samples[known, 0], prominence=0, wlen=8 * width // step + 1)
    if len(heights := shapes["prominences"]):
        usual = np.quantile(heights, 0.5, weights=heights**2, method="inverted_cdf")
        intervals = np.diff(swings.times[known[peaks[heights > usual / 2]]])
        if (within_a_trial := intervals < len(swings)).any():
            return step * float(np.median(intervals[within_a_trial]))
    return 2.5 * width  # A sine's variance peaks at 0.4 of its period.


def _period(signal: Recording, interval: float) -> float | None:
    """The shortest lag, of one or a few swings, at which the waveform repeats, if it does."""
    from scipy.signal import find_peaks

    swings, step = _swings(signal, interval / 6, 2 * interval)
    if not swings.complete.any() or (size := np.nanstd(swings.samples)) < ROUNDING:
        return None
    curve, pairs = autocorrelation(stretches(swings.with_samples(swings.samples / size), MOST))
    chance = (interval / len(signal)) ** 0.5 * 2  # A few swings can look alike.
    peaks = find_peaks(curve * (pairs > pairs[0] / 4), height=max(RHYTHMIC, chance))[0]
    lags = np.round(step * vertex(curve, peaks)[0])
    most = np.clip(len(signal) / LEAST_CYCLES, 1.5 * interval, MOST_SWINGS * interval)
    return next((float(lag) for lag in lags if 0.6 * interval < lag < most), None)
