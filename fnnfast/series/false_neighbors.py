"""The share of false neighbours among delayed copies of a standardised recording."""

from itertools import takewhile

import numpy as np

from fnnfast._arrays import ROUNDING, Floats, Indices
from fnnfast.neighbors import Library, false_by_kennel
from fnnfast.series.recording import Recording
from fnnfast.series.sampling import FEWEST, MANY
from fnnfast.series.theiler import rows_needed
from fnnfast.series.windows import Taps, Windows

SHARED = 0.75  # A dimension shares a longer one's search if that has this share of its windows.


def false_shares(
    recording: Recording, delay: int, max_dimension: int, theiler: int, rtol: float, atol: float
) -> Floats:
    """Return the false share in 1, 2, ... dimensions, as far as there are windows enough."""
    needed = rows_needed(recording, FEWEST, theiler)
    Windows(recording, Taps.even(1)).require(needed, delay)
    each = (Windows(recording, Taps.even(m + 1, delay)) for m in range(max_dimension))
    ladder = list(
        takewhile(lambda w: len(w) >= needed, (w.followed(delay, recording) for w in each))
    )

    # Values in one cell lie step² / 6 apart, squared; the nearest of them about a quarter of that.
    hidden = sum(_step(channel) ** 2 / 24 for channel in recording.samples.T)
    variance = recording.channels
    fractions = np.empty(len(ladder))
    while ladder:
        dimensions = 1 + np.flatnonzero([SHARED * len(w) <= len(ladder[-1]) for w in ladder])
        before, added = _neighbor_distances(ladder[-1], dimensions, theiler)
        # However coarse the steps, they never excuse a jump across the attractor.
        before = np.maximum(before, np.minimum(hidden * dimensions, variance / rtol**2)[:, None])
        false = false_by_kennel(before, before + added, rtol, atol**2 * variance)
        fractions[dimensions - 1] = false.mean(axis=1)
        del ladder[-len(dimensions) :]
    return fractions


def _neighbor_distances(
    windows: Windows, dimensions: Indices, theiler: int
) -> tuple[Floats, Floats]:
    """Per dimension and query: the neighbour's squared distance, and the next copy's part."""
    # The first rows are the queries, and ties go to the lower row, so both become random.
    order, recording = np.random.default_rng(0).permutation(len(windows)), windows.recording
    library = Library(windows.rows(order, np.float32(windows.table)), windows.times[order], theiler)
    queries, prefixes = np.arange(min(len(order), MANY)), dimensions * recording.channels
    distances, nearest = (part[..., 0] for part in library.nearest(1, queries, prefixes=prefixes))
    ends, steps = windows.ends[order], windows.taps.lag * (dimensions[:, None] + 1 - dimensions[-1])
    theirs, own = (recording.samples.take(ends[rows] + steps, 0) for rows in (nearest, queries))
    return distances, np.square(theirs - own).sum(axis=2)


def _step(channel: Floats) -> float:
    """Estimate the quantisation step, taking a channel as continuous if few values repeat."""
    known = channel[~np.isnan(channel)]
    levels = np.unique(known)
    if 2 * len(levels) > len(known):
        return ROUNDING
    return max(float(np.median(np.diff(levels))), ROUNDING)
