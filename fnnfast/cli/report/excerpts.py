"""Smaller versions of a long or finely sampled recording."""

import warnings

import numpy as np

from fnnfast.series.recording import Recording

SAMPLES_PER_CYCLE = 100


def averaged(x: Recording, width: int) -> Recording:
    """Return the means of blocks of samples, up to the last whole one. A forecast starts there."""
    end = int(np.flatnonzero(x.complete)[-1]) + 1
    blocks = x.samples[end % width : end].reshape(-1, width, x.channels)
    with warnings.catch_warnings(action="ignore"):  # An empty block is a gap.
        return Recording.of(np.nanmean(blocks, axis=1), x.label)


def fullest_stretch(x: Recording, length: int) -> slice:
    """Return the first stretch of at most `length` samples that has the fewest gaps."""
    length = min(length, len(x))
    whole = np.concatenate([[0], x.complete.cumsum()])
    start = int((whole[length:] - whole[:-length]).argmax())
    return slice(start, start + length)


def bounded(x: Recording, cycle: float, most: int) -> tuple[Recording, int]:
    """Return at most `most` samples, and how many of those of `x` each is the mean of."""
    if len(x) <= most:
        return x, 1
    width = max(1, min(int(cycle / SAMPLES_PER_CYCLE), -(-len(x) // most)))
    coarse = averaged(x, width)
    return Recording.of(coarse.samples[fullest_stretch(coarse, most)], x.label), width
