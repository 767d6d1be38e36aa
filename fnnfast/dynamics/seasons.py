"""A cause without its trend and seasons, and stand-ins for it that have no link to the effect."""

from typing import Any

import numpy as np
from scipy import fft, ndimage

from fnnfast._arrays import Floats
from fnnfast.series.recording import Recording
from fnnfast.series.shuffling import new_phases
from fnnfast.series.spectra import bridged_spectrum
from fnnfast.series.trends import least_squares, trend_terms

FALSE_LINES = 0.02  # the chance that noise shows a line
HARMONICS, MAX_SHIFTS = 6, 40


class Seasons:
    """The trend and the spectral lines of a ``pair``: a cause's channels, and then an effect's.

    Attributes
    ----------
    anomalies : ndarray of shape (positions, causes)
        The cause less its trend, and less every line that either series shows.
    period : float or None
        That of the strongest line that both show in the longest trial, in samples.
    """

    def __init__(self, pair: Recording, causes: int) -> None:
        lines = _lines(longest := _without_cycle(max(pair.trials, key=len), None))
        is_shared: Any = lines[:, :causes].any(axis=1) & lines[:, causes:].any(axis=1)
        self.period, self._cycle = (
            _period(longest, found) for found in (lines * is_shared[:, None], lines)
        )
        self._trials, self._sizes = [], []
        for trial in pair.trials:
            spectrum = bridged_spectrum(rest := _without_cycle(trial, self._cycle))
            spectrum[_lines(rest).any(axis=1)] = 0  # other cycles
            rest = (fft.irfft(spectrum, len(trial), axis=0) + 0 * trial)[:, :causes]
            # Noise is often larger in one season, or grows with the trend.
            size = abs(rest) - _without_cycle(abs(rest), self._cycle)
            self._trials.append(rest)
            self._sizes.append(np.maximum(size, 0.2 * np.nanmean(abs(rest), axis=0) + 1e-12))
        self.anomalies = np.concatenate(self._trials)

    def rephased(self, count: int, rng: np.random.Generator) -> Floats:
        """Return (count, positions, causes): anomalies with the same spectrum, at random phases."""
        pairs = zip(self._trials, self._sizes, strict=True)
        return np.hstack(
            [s * new_phases(np.float32(t / s), count, rng) for t, s in pairs], dtype=np.float32
        )

    def shifted(self) -> Floats:
        """Return (shifts, positions, causes): the anomalies, turned round by whole cycles.

        These keep what random phases lose: the cause's own dynamics, and how they go with the
        season. A short series has few of them, or none.
        """
        period = self._cycle or 1
        cycles = np.array([max(1, (len(trial) + 0.5) // period) for trial in self._trials])
        turns = np.unique(np.round(np.linspace(0.1, 0.9, MAX_SHIFTS) * cycles.max()))
        shares = turns[(turns > 0) & (turns < cycles.max())] / cycles.max()
        made = []
        for trial, count in zip(self._trials, cycles, strict=True):
            steps = np.round(np.round(shares * count) * period).astype(np.int64)
            places = (np.arange(len(trial)) + steps[:, None]) % round(count * period)
            made.append(np.nan_to_num(trial).take(places, axis=0, mode="clip"))
        return np.hstack(made)


def _without_cycle(trial: Floats, period: float | None) -> Floats:
    """Take a trend and the harmonics of a period out of each channel; of a short trial, fewer."""
    count = min(HARMONICS, len(trial) // 10) if period else 0
    angles = np.outer(2 * np.pi * np.arange(len(trial)) / (period or 1), 1 + np.arange(count))
    terms = np.hstack([trend_terms(np.linspace(-1, 1, len(trial))), np.cos(angles), np.sin(angles)])
    known = ~np.isnan(trial[:, 0])
    return trial - terms @ least_squares(terms[known], trial[known])


def _lines(trial: Floats) -> Floats:
    """Return each channel's spectrum where it stands clear of its surroundings, and 0 elsewhere."""
    power = np.abs(bridged_spectrum(trial * np.hanning(len(trial) + 1)[:-1, None])) ** 2
    # The upper quartile follows a steep spectrum better than the median does.
    bins = int(np.clip(len(trial) // 8, 17, 51))
    quartile = np.transpose(
        [ndimage.percentile_filter(p, 75, bins, mode="mirror") for p in power.T]
    )
    power[:3] = 0  # Two cycles make no season.
    return power * (power > quartile * np.log(power.size / FALSE_LINES) / np.log(4))


def _period(trial: Floats, lines: Floats) -> float | None:
    """Return the period of the strongest line, from the bins on either side of it."""
    peak, channel = np.unravel_index(lines.argmax(), lines.shape)
    if not peak:
        return None
    values = np.nan_to_num(trial[:, channel])
    below, at, above = np.abs(
        fft.fft(values * np.hanning(len(values) + 1)[:-1])[peak - 1 : peak + 2]
    )
    return float(len(values) / (peak + 2 * (above - below) / (below + 2 * at + above)))
