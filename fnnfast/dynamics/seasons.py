"""A cause without its trend and seasons, and stand-ins for it that have no link to the effect."""

from typing import Any

import numpy as np
from scipy import fft, ndimage
from scipy.special import gammainccinv

from fnnfast._arrays import Floats
from fnnfast.series.recording import Recording
from fnnfast.series.shuffling import new_phases
from fnnfast.series.spectra import vertex
from fnnfast.series.trends import least_squares, trend_terms

FALSE_LINES = 0.02  # the chance that noise shows a line
MAX_SEASONS, HARMONICS, MAX_SHIFTS = 5, 6, 40
PADDING = 8  # spectral bins for each that the length resolves
NEGLIGIBLE = 1e-4  # Anomalies with less of the variance are the fit's own error.


class Seasons:
    """The trend and the spectral lines of a ``pair``: a cause's channels, and then an effect's.

    Attributes
    ----------
    anomalies : ndarray of shape (positions, causes)
        The cause less its trend, and less the harmonics of every line that either series shows.
    period : float or None
        That of the strongest line that both show, in samples.
    """

    def __init__(self, pair: Recording, causes: int) -> None:
        self._periods: list[float] = []
        self.period: float | None = None
        rests = [self._without_seasons(trial) for trial in pair.trials]
        while len(self._periods) < MAX_SEASONS and (line := _strongest_line(rests)):
            period, shown = line
            self._periods.append(period)
            if shown[:causes].any() and shown[causes:].any():
                self.period = self.period or period
            rests = [self._without_seasons(trial) for trial in pair.trials]
        self._trials = [rest[:, :causes] for rest in rests]
        self.anomalies = np.concatenate(self._trials)

    def rephased(self, count: int, rng: np.random.Generator) -> Floats:
        """Return (count, positions, causes): anomalies with the same spectrum, at random phases."""
        made = []
        for rest in self._trials:
            # Noise is often larger in one season, or grows with the trend.
            least = 0.2 * np.nanmean(abs(rest), axis=0) + 1e-12
            size = np.maximum(abs(rest) - self._without_seasons(abs(rest)), least)
            made.append(np.float32(size) * new_phases(np.float32(rest / size), count, rng))
        return np.hstack(made)

    def shifted(self) -> Floats:
        """Return (shifts, positions, causes): the anomalies, turned round by whole cycles.

        These keep what random phases lose: the cause's own dynamics, and how they go with the
        season. A short series has few of them, or none.
        """
        period = self._periods[0] if self._periods else 1
        cycles = np.array([max(1, (len(trial) + 0.5) // period) for trial in self._trials])
        turns = np.unique(np.round(np.linspace(0.1, 0.9, MAX_SHIFTS) * cycles.max()))
        shares = turns[(turns > 0) & (turns < cycles.max())] / cycles.max()
        made = []
        for trial, count in zip(self._trials, cycles, strict=True):
            steps = np.round(np.round(shares * count) * period).astype(np.int64)
            places = (np.arange(len(trial)) + steps[:, None]) % round(count * period)
            made.append(np.nan_to_num(trial).take(places, axis=0, mode="clip"))
        return np.hstack(made)

    def _without_seasons(self, trial: Floats) -> Floats:
        """Take out a trend and each period's harmonics, with a term to four samples at most."""
        rates = 2 * np.pi * np.outer(1 + np.arange(HARMONICS), np.reciprocal(self._periods)).ravel()
        waves = np.exp(1j * np.outer(np.arange(len(trial)), rates)).view(np.float64)
        # A ramp lets a season grow, or drift a little from its period.
        ramp = np.linspace(-1, 1, len(trial))
        first, rest = np.hsplit(waves, [2 * len(self._periods)])
        terms = np.hstack([trend_terms(ramp), first, first * ramp[:, None], rest])
        known = ~np.isnan(trial[:, 0])
        terms = terms[:, : max(1, known.sum() // 4)]
        return trial - terms @ least_squares(terms[known], trial[known])


def _strongest_line(trials: list[Floats]) -> tuple[float, Any] | None:
    """Return the period of the highest peak that stands clear of its surroundings, and where."""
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
    return (float(size / vertex(power[:, channel], peak)[0]), is_line[peak]) if peak else None
