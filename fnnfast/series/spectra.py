"""What the Fourier transform shows of a series with gaps and trials."""

from typing import Any

import numpy as np
from scipy import fft

from fnnfast._arrays import Floats
from fnnfast.series.recording import Recording
from fnnfast.series.sampling import FEWEST, MOST
from fnnfast.series.windows import Taps, Windows

HUM_CYCLES = 100  # the fewest in a recording


def autocorrelation(level: Recording) -> tuple[Floats, Floats]:
    """Return Σ 2 a b / Σ (a² + b²) over the pairs (a, b) at each lag, and how many they are."""
    lengths = level.lengths
    sums = np.zeros((3, lengths.max()))
    sizes = 2 ** np.frexp(lengths - 1)[1]
    for size in np.unique(sizes[lengths > FEWEST]):  # Trials of like length go together.
        trials = level.later(level.bounds[:-1][sizes == size, None], np.arange(size))[..., 0]
        filled = np.nan_to_num(trials)
        values, squares, known = fft.rfft([filled, filled**2, ~np.isnan(trials)], 2 * size)
        spectra = np.array([abs(values) ** 2, (squares * known.conj()).real, abs(known) ** 2])
        sums[:, :size] += fft.irfft(spectra.sum(axis=1))[:, : min(size, lengths.max())]
    products, powers, pairs = sums
    # Two quiet stretches are no repeat, however alike.
    return products / np.maximum(powers, pairs / 2 + 1e-6), pairs.round()


def vertex(curve: Floats, peak: Any) -> tuple[Any, Any]:
    """Return the place and height of the parabola through a peak, which may lie between points."""
    before, at, after = (curve.take(peak + side, mode="clip") for side in (-1, 0, 1))
    shift = np.clip((after - before) / (2 * (2 * at - before - after) + 1e-30), -0.5, 0.5)
    return peak + shift, at + (after - before) * shift / 4


def without_hum(recording: Recording) -> Recording:
    """Average a steady tone out of a pooled series, if it is faster and weaker than the rest."""
    trial = np.nan_to_num(recording.samples[: min(recording.bounds[1], MOST)].astype(np.float32))
    taper = np.sin(np.linspace(0, np.pi, len(trial), dtype=np.float32))[:, None] ** 2
    size = fft.next_fast_len(len(trial), real=True)
    power = np.square(np.abs(fft.rfft(trial * taper, size, axis=0))).sum(axis=1)
    tone = int((power * np.arange(len(power))).argmax())  # A fast tone matters more.

    def near(middle: int, share: float) -> float:
        return power[max(0, middle - (reach := 2 + int(share * middle))) : middle + reach + 1].sum()

    line, overtone = near(tone, 0.003), 1.5 * near(2 * tone, 0.003) - near(2 * tone, 0.009) / 2
    is_pure = line > 0.7 * near(tone, 0.1) and overtone < 0.02 * line  # A beat has harmonics.
    if tone < HUM_CYCLES or not is_pure or line > power[4 : tone // 3].sum():
        return recording
    return Windows(recording, Taps.even(1, width=round(size / tone), passes=2)).laid_out()
