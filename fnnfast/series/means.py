"""Moving means, which skip gaps."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fnnfast._arrays import Floats
from fnnfast.series.recording import Recording


def moving_means(recording: Recording, width: float) -> Floats:
    """Return the mean of the samples around each, or of the nearest whole window in its trial."""
    width = max(1, round(width))
    first, stop = (
        np.repeat(b, recording.lengths) for b in (recording.bounds[:-1], recording.bounds[1:])
    )
    ends = np.minimum(np.maximum(np.arange(len(first)) + width // 2, first + width - 1), stop - 1)
    means = trailing_means(recording.samples, width).take(ends, axis=0)
    means[stop - first < width] = np.nan
    return means


def without_baseline(recording: Recording, cycle: float) -> Recording:
    """Subtract from each sample the mean of the cycle around it. This reads the future."""
    return recording.with_samples(recording.samples - moving_means(recording, cycle))


def block_means(recording: Recording, width: int) -> Recording:
    """Return the means of ``width`` samples at a time, up to each trial's last whole block."""
    lengths = recording.lengths // width
    bounds = np.concatenate([[0], lengths.cumsum()])
    firsts = np.repeat(recording.bounds[:-1] - width * bounds[:-1], lengths)
    ends = firsts + np.arange(width - 1, width * bounds[-1], width)
    samples = trailing_means(recording.samples, width).take(ends, axis=0)
    return recording.changed(samples=samples, bounds=bounds, dt=recording.dt * width)


def trailing_means(samples: Floats, width: int) -> Floats:
    """Return the mean of each position's last ``width`` samples; NaN where all are gaps."""
    if width == 1:
        return samples
    gaps = np.isnan(samples)
    if not gaps.any():
        return _trailing_sums(samples, width) / width
    sums = _trailing_sums(np.where(gaps, 0, samples), width)
    with np.errstate(invalid="ignore"):
        sums /= _trailing_sums((~gaps).astype(np.min_scalar_type(width)), width)
    return sums


def _trailing_sums(values: NDArray[Any], width: int) -> Floats:
    # By doubling, since with a running total a window's rounding would depend on all before it.
    sums, covered = values.copy(), 1
    for bit in f"{width:b}"[1:]:
        sums[covered:] = sums[covered:] + sums[:-covered]
        covered *= 2
        if bit == "1":
            sums[covered:] += values[:-covered]
            covered += 1
    return sums
