"""Smaller versions of a long or finely sampled recording."""

import numpy as np

from fnnfast.series import Recording, classify, estimate_scale
from fnnfast.series.glitches import cleaned
from fnnfast.series.means import block_means
from fnnfast.series.noise.verdict import usual_verdict


def excerpt(x: Recording, stretch: slice, width: int = 1) -> Recording:
    """Return means of ``width`` samples over a stretch, with the whole's time scale and verdict."""
    if width == 1 and stretch.indices(len(x)) == (0, len(x), 1):
        return x
    part, scale = block_means(cleaned(x)[stretch], width), estimate_scale(x)
    part.memory[estimate_scale,] = scale._replace(cycle=scale.cycle / width)
    part.memory[usual_verdict,] = classify(x)
    return part


def fullest_stretch(x: Recording, length: int) -> slice:
    """Return the first stretch of at most `length` samples that has the fewest gaps."""
    length = min(length, len(x))
    whole = np.concatenate([[0], x.complete.cumsum()])
    start = int((whole[length:] - whole[:-length]).argmax())
    return slice(start, start + 1 + int(np.flatnonzero(x.complete[start : start + length])[-1]))
