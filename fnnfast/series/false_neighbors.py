"""The share of false neighbours among delayed copies of a standardised recording."""

import numpy as np
from numpy.typing import NDArray

from fnnfast.neighbors import Library, false_by_kennel
from fnnfast.series.recording import Indices, Recording

MIN_WINDOWS = 10
MAX_QUERIES = 10_000  # measures a share of 1% to within 0.1 points
SHARED = 0.75  # A dimension shares a longer one's search if that has this share of its windows.
ROUNDING = 1e-6  # of float32, in standard deviations


def false_shares(
    recording: Recording, delay: int, max_dimension: int, theiler: int, rtol: float, atol: float
) -> NDArray[np.float64]:
    """Return the false share in 1, 2, ... dimensions, as far as there are windows enough."""
    copies = _copies_ahead(recording, delay, max_dimension)
    windows = np.bincount(copies + 1, minlength=max_dimension + 2)[::-1].cumsum()[::-1][1:]
    # Within one trial, a Theiler window hides at most this many of a window's neighbours.
    needed = 2 * min(theiler, int(recording.lengths.max())) + MIN_WINDOWS
    top = int(np.sum(windows[1:] >= needed))
    if not top:
        raise ValueError(
            f"x has {recording.complete.sum()} samples, but a delay of {delay} with a Theiler "
            f"window of {theiler} needs at least {2 * theiler + MIN_WINDOWS + delay} in a row"
        )

    # Values in one cell lie step² / 6 apart, squared; the nearest of them about a quarter of that.
    hidden = sum(_step(channel) ** 2 / 24 for channel in recording.samples.T)
    variance = recording.channels
    fractions = np.empty(top)
    while top:
        dimensions = 1 + np.flatnonzero(SHARED * windows[1 : top + 1] <= windows[top])
        starts = np.flatnonzero(copies >= top)
        before, added = _neighbor_distances(recording, starts, delay, dimensions, theiler)
        # However coarse the steps, they never excuse a jump across the attractor.
        floor = np.minimum(hidden * dimensions, variance / rtol**2)[:, None]
        before = np.maximum(before, floor)
        false = false_by_kennel(before, before + added, rtol, atol**2 * variance)
        fractions[dimensions - 1] = false.mean(axis=1)
        top -= len(dimensions)
    return fractions


def _copies_ahead(recording: Recording, delay: int, most: int) -> Indices:
    """Count the delayed copies that follow each position with no gap; -1 at a gap."""
    room = np.repeat(recording.bounds[1:] - 1, recording.lengths) - np.arange(len(recording))
    copies = np.minimum(room // delay, most)
    gaps = np.flatnonzero(~recording.complete)
    for copy in range(copies.max() + 1 if len(gaps) else 0):
        blocked = gaps[gaps >= copy * delay] - copy * delay
        copies[blocked] = np.minimum(copies[blocked], copy - 1)
    return copies


def _neighbor_distances(
    recording: Recording, starts: Indices, delay: int, dimensions: Indices, theiler: int
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Per dimension and query: the neighbour's squared distance, and the next copy's part."""
    # The first rows are the queries, and ties go to the lower row, so both become random.
    starts = np.random.default_rng(0).permutation(starts)
    queries, channels = min(len(starts), MAX_QUERIES), recording.channels
    samples = recording.samples.astype(np.float32)
    rows = samples.take(starts[:, None] + delay * np.arange(dimensions[-1]), axis=0)
    library = Library(rows.reshape(len(starts), -1), recording.times[starts], theiler)
    found = library.nearest(1, np.arange(queries), prefixes=(dimensions * channels).tolist())
    distances, nearest = (part[..., 0] for part in found)
    following = delay * dimensions[:, None]
    theirs, own = (samples.take(at + following, 0) for at in (starts[nearest], starts[:queries]))
    return distances, np.square(theirs - own).sum(axis=2)


def _step(channel: NDArray[np.float64]) -> float:
    """Estimate the quantisation step, taking a channel as continuous if few values repeat."""
    known = channel[~np.isnan(channel)]
    levels = np.unique(known)
    if 2 * len(levels) > len(known):
        return ROUNDING
    return max(float(np.median(np.diff(levels))), ROUNDING)
