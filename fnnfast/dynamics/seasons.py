"""A cause without its trend and seasons, and stand-ins for it that have no link to the effect."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import fft, ndimage
from scipy.special import gammainccinv

from fnnfast._arrays import Floats, Indices
from fnnfast.series.recording import Recording
from fnnfast.series.shuffling import new_phases
from fnnfast.series.spectra import vertex
from fnnfast.series.trends import least_squares, trend_terms

FALSE_LINES = 0.02  # the chance that noise shows a line
MAX_SEASONS, HARMONICS, SHIFTS = 5, 6, 19
COLUMNS_AT_ONCE = 256
PADDING = 8  # spectral bins for each that the length resolves
WIDTHS = (3, 7, 17)  # of a mean over samples in order of phase
DRIFTS = np.linspace(-1.5, 1.5, 101)  # samples by which a line may be out, over a whole trial
TURNS = 4  # samples
NEGLIGIBLE = 1e-4  # Anomalies with less of the variance are the fit's own error.


class Seasons:
    """The trend and the spectral lines of a standardised series, which has no partial rows.

    Attributes
    ----------
    anomalies : ndarray of shape (positions, channels)
        The series less its trend, and less the harmonics of its lines.
    periods : list of float
        Those of the lines, in samples, strongest first.
    """

    def __init__(self, x: Recording) -> None:
        self.periods: list[float] = []
        self._trials = [self._without_seasons(trial) for trial in x.trials]
        while len(self.periods) < MAX_SEASONS and (period := _strongest_line(self._trials)):
            self.periods.append(period)
            self._trials = [self._without_seasons(trial) for trial in x.trials]
        if self.periods:
            self._trials = [
                *map(
                    partial(_without_edges, period=self.periods[0]),
                    x.trials,
                    self._trials,
                    strict=True,
                )
            ]
        self.anomalies = np.concatenate(self._trials)

    @property
    def explain_all(self) -> bool:
        return bool(np.nanvar(self.anomalies) < NEGLIGIBLE)

    def stand_ins(self, count: int, least_shift: int, rng: np.random.Generator) -> Iterator[Floats]:
        """Yield ``count`` surrogates and then the shifts, as batches of the anomalies' shape."""
        # Noise is often larger in one season, or grows with the trend.
        sizes = [
            np.maximum(size - self._without_seasons(size), 0.2 * np.nanmean(size, axis=0) + 1e-12)
            for size in map(np.abs, self._trials)
        ]
        step = max(1, COLUMNS_AT_ONCE // self.anomalies.shape[1])
        for done in range(0, count, step):
            made = (
                np.float32(size) * new_phases(np.float32(rest / size), min(step, count - done), rng)
                for rest, size in zip(self._trials, sizes, strict=True)
            )
            yield np.hstack([*made])
        for done in range(0, SHIFTS, step):
            turns = slice(done, done + step)
            yield np.hstack([self._shifted(trial, least_shift, turns) for trial in self._trials])

    def _shifted(self, trial: Floats, least: int, turns: slice) -> Floats:
        """Turn a trial round by whole cycles. If it has few, some of the turns are the same.

        These keep what random phases lose: the cause's own dynamics, and how they go with the
        season.
        """
        period = self.periods[0] if self.periods else 1
        cycles = (len(trial) + 0.5) // period
        if cycles < 2:
            period, cycles = 1, len(trial)
        edge = np.clip(least / len(trial), 0.1, 0.5)
        steps = np.round(np.linspace(edge, 1 - edge, SHIFTS)[turns] * cycles).clip(1, cycles - 1)
        places = np.arange(len(trial)) + np.round(steps * period).astype(np.int64)[:, None]
        return trial.take(places % round(cycles * period), axis=0, mode="clip")

    def _without_seasons(self, trial: Floats) -> Floats:
        """Take out a trend and each period's harmonics, with a term to four samples at most."""
        rates = 2 * np.pi * np.outer(1 + np.arange(HARMONICS), np.reciprocal(self.periods)).ravel()
        waves = np.exp(1j * np.outer(np.arange(len(trial)), rates)).view(np.float64)
        # A ramp lets a season grow, or drift a little from its period.
        ramp = np.linspace(-1, 1, len(trial))
        first, rest = np.hsplit(waves, [2 * len(self.periods)])
        terms = np.hstack([trend_terms(ramp), first, first * ramp[:, None], rest])
        known = ~np.isnan(trial[:, 0])
        terms = terms[:, : max(1, known.sum() // 4)]
        return trial - terms @ least_squares(terms[known], trial[known])


def _without_edges(trial: Floats, rest: Floats, period: float) -> Floats:
    """Take out of a trial's ``rest`` what is too sharp for a few harmonics, as a sawtooth is.

    That is the mean of the other samples nearest in phase. The error that is left chooses their
    number, which is mostly none.
    """
    known = np.flatnonzero(~np.isnan(rest[:, 0]))

    def by_phase(drift: float = 0) -> Indices:
        return known[np.argsort(known * (1 + drift / len(rest)) % period)]

    def folded(order: Indices, width: int) -> Floats:
        left, means = rest.copy(), ndimage.uniform_filter1d(rest[order], width, 0, mode="wrap")
        left[order] = (rest[order] - means) * width / (width - 1)
        return left

    widths = [width for width in WIDTHS if 2 * width < len(known)]
    if all(np.nanvar(folded(by_phase(), width)) >= np.nanvar(rest) for width in widths):
        return rest
    order = min(map(by_phase, DRIFTS), key=lambda order: abs(np.diff(trial[order], axis=0)).sum())
    # In order of phase, a cycle alone is its own running median, but for a few samples at turns.
    misses = trial[order] - ndimage.median_filter(trial[order], (3, 1), mode="wrap")
    if np.sort(misses**2, axis=0)[:-TURNS].mean() < NEGLIGIBLE:
        return rest * 0
    return min((folded(order, width) for width in widths), key=np.nanvar)


def _strongest_line(trials: list[Floats]) -> float | None:
    """Return the period of the highest peak that stands clear of its surroundings."""
    span = max(map(len, trials))
    size = 2 * PADDING * fft.next_fast_len(span // 2 + 1, real=True)
    power: Any = sum(abs(fft.rfft(np.float32(np.nan_to_num(t)), size, axis=0)) ** 2 for t in trials)
    # The upper quartile follows a steep spectrum better than the median does.
    bins = int(np.clip(span // 8, 17, 51))
    levels = [ndimage.percentile_filter(p, 75, bins, mode="mirror") for p in power[::PADDING].T]
    background = np.repeat(np.transpose(levels), PADDING, axis=0)[: len(power)]
    # Without a line, power summed over trials has a gamma distribution.
    samples = sum(map(len, trials))
    clear, quartile = gammainccinv(samples / span, [FALSE_LINES / span / power.shape[1], 0.25])
    is_line = power > np.maximum(background * clear / quartile, NEGLIGIBLE * samples)
    is_line[: 3 * size // span] = False  # Two cycles make no season.
    peak, channel = np.unravel_index((power * is_line).argmax(), power.shape)
    return float(size / vertex(power[:, channel], peak)[0]) if peak else None
