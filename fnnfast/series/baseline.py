"""A baseline that wanders under a signal, told apart from a slow variable of its dynamics."""

import numpy as np

from fnnfast.neighbors import Library
from fnnfast.series.checks import Series
from fnnfast.series.recording import Recording
from fnnfast.series.windows import Taps, Windows

LEAST_SHARE = 0.08  # of the variance. A weaker baseline does not show in the attractor.
MAX_CHANNELS, TAPS = 8, 10
ROWS, QUERY_STRIDE, NEIGHBORS = 4000, 4, 8
LEAST_ROWS = 100
LEAST_EXPLAINED = 0.15  # of the level's variance, by the shape, if the level is part of the state


def without_baseline(recording: Recording, cycle: float) -> Recording:
    """Subtract from each sample the mean of the cycle around it. This reads the future."""
    return recording.with_samples(recording.samples - _cycle_means(recording, cycle))


def baseline_wanders(recording: Recording, cycle: float) -> bool:
    """Tell whether a standardised signal's level moves slowly, and is no part of its state.

    The shape of a turn of Lorenz's x tells its wing, and so its level. That of a heartbeat says
    nothing of the baseline under it.
    """
    recording = recording.with_samples(recording.samples[:, :MAX_CHANNELS])
    level = recording.with_samples(_cycle_means(recording, cycle))
    lasting = level.samples * level.later(np.arange(len(level)), round(cycle))
    if np.isnan(lasting).all() or np.nanmean(lasting) < LEAST_SHARE:
        return False

    width = max(1, round(cycle / TAPS))
    windows = Windows(recording, Taps.even(TAPS, width, width)).spread(ROWS)
    if len(windows) < LEAST_ROWS:
        return False
    rows = windows.rows().reshape(len(windows), TAPS, -1)
    levels = rows.mean(axis=1)
    shapes = (rows - levels[:, None]).reshape(len(rows), -1).astype(np.float32)
    queries = np.arange(0, len(rows), QUERY_STRIDE)
    neighbors = Library(shapes, windows.times, windows.taps.span).nearest(NEIGHBORS, queries)[1]
    error = np.mean((levels[neighbors].mean(axis=1) - levels[queries]) ** 2)
    return bool(error > (1 - LEAST_EXPLAINED) * levels.var(axis=0).mean())


def _cycle_means(recording: Recording, cycle: float) -> Series:
    """The mean of the cycle around each sample, or of the nearest whole one in its trial."""
    width = max(1, round(cycle))
    cycles = Windows(recording, Taps.even(1, width=width))
    means = np.full(recording.samples.shape, np.nan)
    means[cycles.ends] = cycles.rows()
    first, stop = (
        np.repeat(b, recording.lengths) for b in (recording.bounds[:-1], recording.bounds[1:])
    )
    ends = np.maximum(np.arange(len(recording)) + width // 2, first + width - 1)
    return means[np.minimum(ends, stop - 1)]
