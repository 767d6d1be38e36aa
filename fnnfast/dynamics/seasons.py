"""A cause without its trend and seasons, and stand-ins for it that have no link to the effect."""

import numpy as np
from numpy.polynomial.legendre import legvander
from numpy.typing import NDArray
from scipy import fft, ndimage, special

from fnnfast.series.recording import TRIAL_SPACING, Indices

Floats = NDArray[np.float64]

TREND_DEGREE = 3
MAX_SEASONS = 5
HARMONICS = 6
MIN_CYCLES = 3
FALSE_LINES = 0.02  # the chance that noise shows a line
PADDING = 8  # spectral bins for each that the length resolves
SAMPLES_PER_TERM = 4
MAX_SHIFTS = 40


class Seasons:
    """The trend and the spectral lines of a cause and an effect, sampled at the same ``times``.

    Attributes
    ----------
    period : float or None
        That of the strongest line that both have, in steps of the clock.
    """

    def __init__(self, times: Indices, cause: Floats, effect: Floats) -> None:
        edges = np.flatnonzero(np.diff(times // TRIAL_SPACING)) + 1
        self._clocks = [t - t[0] for t in np.split(times, edges)]
        self._trials = np.split(np.hstack([cause, effect]), edges)
        self._causes = cause.shape[1]
        self._frequencies: list[float] = []
        self.period: float | None = None
        while len(self._frequencies) < MAX_SEASONS and (line := self._strongest_line()):
            frequency, is_shared = line
            self._frequencies.append(frequency)
            if is_shared and self.period is None:
                self.period = 1 / frequency
        self._bases = [self._basis(clock) for clock in self._clocks]
        causes = (trial[:, : self._causes] for trial in self._trials)
        self._residuals = list(map(_without, self._bases, causes))

    @property
    def anomalies(self) -> Floats:
        """The cause less its trend and seasons, (rows, channels)."""
        return np.concatenate(self._residuals)

    def rephased(self, count: int, rng: np.random.Generator) -> Floats:
        """Return (rows, count, channels): anomalies with the same spectrum, at random phases."""
        made = []
        for basis, residual in zip(self._bases, self._residuals, strict=True):
            # Noise is often larger in one season, or grows with the trend.
            size = np.abs(residual)
            size = np.maximum(size - _without(basis, size), 0.2 * size.mean(0) + 1e-12)
            spectrum = fft.rfft((residual / size).astype(np.float32), axis=0)
            angles = 2 * np.pi * rng.random((len(spectrum), count, 1), np.float32)
            turned = spectrum[:, None] * (np.cos(angles) + 1j * np.sin(angles))
            made.append(_without(basis, fft.irfft(turned, len(basis), axis=0) * size[:, None]))
        return np.concatenate(made)

    def shifted(self) -> Floats:
        """Return (rows, shifts, channels): the anomalies, turned round by whole cycles.

        These keep what random phases lose: the cause's own dynamics, and how they go with the
        season. A short series has few of them, or none.
        """
        period = 1 / self._frequencies[0] if self._frequencies else 1
        spans = np.array([clock[-1] + 1 for clock in self._clocks])
        cycles = np.maximum(1, (spans + 0.5) // period)
        turns = np.unique(np.round(np.linspace(0.1, 0.9, MAX_SHIFTS) * cycles.max()))
        shares = turns[(turns > 0) & (turns < cycles.max())] / cycles.max()
        made = []
        for i, (clock, residual) in enumerate(zip(self._clocks, self._residuals, strict=True)):
            whole = round(cycles[i] * period)
            filled = np.zeros((max(spans[i], whole), residual.shape[1]))
            filled[clock] = residual
            shifts = np.round(np.round(shares * cycles[i]) * period).astype(np.int64)
            made.append(_without(self._bases[i], filled[(clock[:, None] + shifts) % whole]))
        return np.concatenate(made)

    def _basis(self, clock: Indices) -> Floats:
        """Return orthonormal columns that span the trend and the seasons of one trial."""
        budget = max(1, len(clock) // SAMPLES_PER_TERM)
        ramp = 2 * clock / max(clock[-1], 1) - 1
        terms = [*legvander(ramp, min(TREND_DEGREE, budget // 4)).T]
        for harmonic in range(1, HARMONICS + 1):
            for frequency in self._frequencies:
                if harmonic * frequency < 0.51:
                    angle = 2 * np.pi * harmonic * frequency * clock
                    waves = [np.cos(angle), np.sin(angle)]
                    # A ramp lets the season grow, or drift a little from this frequency.
                    terms += waves + [wave * ramp for wave in waves if harmonic == 1]
        columns = np.array(terms[:budget]).T
        spread, axes = np.linalg.eigh(columns.T @ columns)
        kept = spread > 1e-9 * spread[-1]
        return columns @ (axes[:, kept] / np.sqrt(spread[kept]))

    def _strongest_line(self) -> tuple[float, bool] | None:
        """Find the largest peak left that stands clear of its surroundings; is it in both?"""
        span = max(int(clock[-1]) + 1 for clock in self._clocks)
        size = 2 * PADDING * fft.next_fast_len(span // 2 + 1, real=True)
        power = np.zeros((size // 2 + 1, self._trials[0].shape[1]))
        for clock, trial in zip(self._clocks, self._trials, strict=True):
            basis, series = self._basis(clock), np.zeros((size, trial.shape[1]), np.float32)
            series[clock] = _without(basis, trial)
            power += np.abs(fft.rfft(series, axis=0)) ** 2
        # The upper quartile follows a steep spectrum better than the median does.
        width = 2 * int(np.clip(span // 16, 8, 25)) + 1
        levels = [
            ndimage.percentile_filter(p, 75, width, mode="mirror") for p in power[::PADDING].T
        ]
        background = np.repeat(np.transpose(levels), PADDING, axis=0)[: len(power)]
        # Without a line, power summed over trials has a gamma distribution.
        lengths = [len(clock) for clock in self._clocks]
        clear, quartile = special.gammainccinv(
            sum(lengths) / max(lengths), [FALSE_LINES / span / power.shape[1], 0.25]
        )
        negligible = 1e-4 * sum(lengths) * max(lengths) / span
        is_line = power > np.maximum(background * clear / quartile, negligible)
        is_line[: MIN_CYCLES * size // span] = False
        if not is_line.any():
            return None
        peak, channel = np.unravel_index((power * is_line).argmax(), power.shape)
        below, top, above = np.pad(power[:, channel], 1, mode="reflect")[peak : peak + 3]
        shift = np.clip((above - below) / (2 * (2 * top - above - below) + 1e-300), -0.5, 0.5)
        is_shared = is_line[peak, : self._causes].any() and is_line[peak, self._causes :].any()
        return float(peak + shift) / size, bool(is_shared)


def _without(basis: Floats, values: Floats) -> Floats:
    """Remove what some orthonormal columns explain, along the first axis."""
    return values - np.tensordot(basis, np.tensordot(basis.T, values, 1), 1)
