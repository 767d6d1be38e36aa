"""The time scale of a signal: how long it takes to go round once.

A cycle is the time from one large swing to the next. Swings are looked for at the width where
the signal varies most, so noise, hum and a wandering baseline, which lie at other widths, do not
count. Where the waveform repeats only after several swings, as a heartbeat does, that is the cycle.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fnnfast.series.recording import Recording

Array = NDArray[np.float64]
Positions = NDArray[np.int64]

MAX_CHANNELS = 8
MAX_POSITIONS = 2**13  # of each average over time
RHYTHMIC = 0.4  # the correlation from one cycle to the next
# Widths are compared by variance / width**haste, since a fast swing recurs more often.
HASTE, HASTE_WITHOUT_RHYTHM = 0.5, 1.0
MOST_SWINGS = 3.5  # in one cycle
LEAST_CYCLES = 6  # What fits fewer times into a recording is its baseline.
LONGEST_MAP_CYCLE = 5  # samples
HUM_CYCLES = 200  # the fewest in a recording


@dataclass(frozen=True)
class TimeScale:
    """The result of :func:`estimate_scale`.

    Attributes
    ----------
    cycle : float
        Samples in one cycle: the period of a rhythm, or the usual time between the swings of an
        irregular signal. It is 2 where successive samples are unrelated, as in noise and maps.
    rhythm : float
        The correlation of the waveform, less its baseline, with that one cycle later.
    """

    cycle: float
    rhythm: float

    @property
    def is_rhythmic(self) -> bool:
        return self.rhythm > RHYTHMIC


def estimate_scale(x: Any) -> TimeScale:
    """Find the length of a signal's cycle, under noise, hum, uneven beats and a moving baseline.

    Parameters
    ----------
    x : array_like or list of array_like
        A series, which may have gaps and several channels, or a list of trials.

    Examples
    --------
    >>> t = np.arange(5000)
    >>> round(estimate_scale(np.sin(2 * np.pi * t / 50) + t / 1000).cycle)
    50
    """
    signal = _Signal(Recording.of(x).standardized())
    widths, variances = _variance_by_width(signal)
    if not (variances > 0).any():
        return TimeScale(2.0, 0.0)

    def scale_at(haste: float) -> TimeScale:
        best = (variances.sum(1) / widths**haste).argmax()
        return _repeat(signal, _swing_interval(signal, widths[best], variances[best].argmax()))

    scale = scale_at(HASTE)
    chance = 2 * np.sqrt(scale.cycle / len(signal.first))  # A few slow swings can look alike.
    # Slow, irregular swings, such as those between two scrolls, are made of faster turns.
    return scale if scale.rhythm > max(RHYTHMIC, chance) else scale_at(HASTE_WITHOUT_RHYTHM)


class _Signal:
    """Moving means of a recording, which skip its gaps and never join two trials."""

    def __init__(self, recording: Recording) -> None:
        samples = recording.samples[:, :MAX_CHANNELS]
        # One wild sample must not outweigh every beat.
        low, high = np.nanquantile(samples, [0.001, 0.999], axis=0)
        samples = np.where(low < high, samples.clip(low, high), samples)
        self.lengths = np.array([len(trial) for trial in recording.trials])
        stops = np.cumsum(self.lengths)
        self.first = np.repeat(stops - self.lengths, self.lengths)
        self.stop = np.repeat(stops, self.lengths)
        hum = _hum_period(np.split(samples, stops[:-1]))
        self._accumulate(samples)
        for width in (hum, hum) if hum else ():
            self._accumulate(self.mean(np.arange(len(samples)), width))

    def _accumulate(self, samples: Array) -> None:
        start = np.zeros((1, samples.shape[1]))
        self._sums = np.concatenate([start, np.nancumsum(samples, axis=0)])
        self._counts = np.concatenate([start, np.cumsum(~np.isnan(samples), axis=0)])

    def every(self, stride: float) -> Positions:
        return np.flatnonzero((np.arange(len(self.first)) - self.first) % max(1, int(stride)) == 0)

    def spread(self, spacing: float) -> Positions:
        """Positions about `spacing` apart, in no step with any period."""
        n = len(self.first)
        count = min(MAX_POSITIONS, int(n / max(1, spacing)))
        return np.sort((np.arange(count) * (5**0.5 - 1) / 2 % 1 * n).astype(np.int64))

    def mean(self, positions: Positions, width: float, shift: int = 0) -> Array:
        """The mean of `width` samples centred `shift` after each position, or NaN."""
        size = max(1, round(width))
        start = positions + (shift - size // 2)
        inside = (start >= self.first[positions]) & (start + size <= self.stop[positions])
        start = np.where(inside, start, 0)
        stop = start + size * inside
        with np.errstate(invalid="ignore"):
            sums = self._sums.take(stop, 0) - self._sums.take(start, 0)
            return sums / (self._counts.take(stop, 0) - self._counts.take(start, 0))


def _variance_by_width(signal: _Signal) -> tuple[Positions, Array]:
    """Hadamard's variance, which no straight drift adds to, beyond what white noise explains."""
    n = len(signal.first)
    longest = max(1, min(n / LEAST_CYCLES, signal.lengths.max() / 3.5))
    widths = np.unique(np.round(2 ** np.arange(0, np.log2(longest) + 0.1, 0.25)).astype(np.int64))
    rows = []
    for width in widths:
        at = signal.spread(width / 4)
        before, now, after = (signal.mean(at, width, step * width) for step in (-1, 0, 1))
        rows.append(_mean((before - 2 * now + after) ** 2))
    chance = np.maximum(2, 16 * np.sqrt(widths / n))  # A width that fits few times scatters more.
    variances = np.array(rows) - rows[0] * (chance / widths)[:, None]
    return widths, variances.clip(0) * (1 - LEAST_CYCLES * widths[:, None] / n).clip(0)


def _swing_interval(signal: _Signal, width: int, channel: int) -> float:
    """The median time between swings of that width that are over half the usual height."""
    from scipy.signal import find_peaks

    stride = max(1, width // 8)
    at = signal.every(stride)
    swings = (signal.mean(at, width / 2) - signal.mean(at, 4 * width))[:, channel]
    at, swings = at[~np.isnan(swings)], swings[~np.isnan(swings)].round(9)
    moves = np.diff(swings, prepend=np.inf) != 0  # A long flat top would hide its own slopes.
    peaks, shapes = find_peaks(swings[moves], prominence=0, wlen=8 * width // stride + 1)
    heights = np.sort(shapes["prominences"])
    if len(heights) > 1:
        usual = heights[np.searchsorted(np.cumsum(heights**2), (heights**2).sum() / 2)]
        tops = at[moves][peaks[shapes["prominences"] > usual / 2]]
        intervals = np.diff(tops)[np.diff(signal.first[tops]) == 0]
        if len(intervals):
            return float(np.median(intervals))
    return 2.5 * float(width)  # A sine's variance peaks at 0.4 of its period.


def _repeat(signal: _Signal, interval: float) -> TimeScale:
    """The shortest lag, of one or a few swings, at which the waveform repeats, if it does."""
    at = signal.spread(interval / 12)

    def waveform(shift: int) -> Array:
        return signal.mean(at, interval / 6, shift) - signal.mean(at, 2 * interval, shift)

    now = waveform(0)
    most = np.clip(len(signal.first) / interval / LEAST_CYCLES, 1.5, MOST_SWINGS)
    lags = np.unique(np.round(interval * np.arange(0.6, most, 0.04)).astype(np.int64))
    curve = np.array([_correlation(now, waveform(lag)) for lag in lags])
    peaks = 1 + np.flatnonzero((curve[1:-1] > curve[:-2]) & (curve[1:-1] >= curve[2:]))
    repeats = peaks[curve[peaks] > RHYTHMIC]
    if not len(repeats):
        return TimeScale(interval, min(RHYTHMIC, float(np.interp(interval, lags, curve))))
    return TimeScale(float(lags[repeats[0]]), float(curve[repeats[0]]))


def _hum_period(trials: list[Array]) -> float | None:
    """The period of a steady, pure tone that is faster and weaker than the rest of the signal."""
    size = min(2**15, max(len(trial) for trial in trials))
    if size < 3 * HUM_CYCLES:
        return None
    pieces = [t[i : i + size] for t in trials for i in range(0, len(t) - size // 2, size)]
    power = np.zeros(size // 2 + 1)
    for piece in pieces:
        tapered = np.nan_to_num(piece - _mean(piece)) * np.hanning(len(piece))[:, None]
        power += (np.abs(np.fft.rfft(tapered, size, axis=0)) ** 2).sum(1)
    cycles = np.arange(len(power))
    tone = HUM_CYCLES + int((power * cycles)[HUM_CYCLES:].argmax())

    def line(centre: int) -> float:
        distance, reach = np.abs(cycles - centre), 2 + 0.003 * centre
        inner, outer = power[distance <= reach].sum(), power[distance <= 3 * reach].sum()
        return float(inner - (outer - inner) / 2)

    steady = line(tone) > 0.5 * power[round(0.9 * tone) : round(1.1 * tone)].sum()
    pure = line(2 * tone) + line(3 * tone) < 0.02 * line(tone)
    weaker = line(tone) < power[4 : tone // 3].sum()
    return size / tone if steady and pure and weaker else None


def _mean(values: Array) -> Array:
    """Each column's mean over its known values, or 0."""
    return np.nansum(values, axis=0) / np.maximum((~np.isnan(values)).sum(0), 1)


def _correlation(a: Array, b: Array) -> float:
    known = ~np.isnan(a + b)
    a, b = a[known], b[known]
    return float(a @ b / np.sqrt((a @ a) * (b @ b) + 1e-300)) if 4 * len(a) > known.size else 0.0
