"""A baseline that wanders under a signal, told apart from a slow variable of its dynamics."""

import numpy as np

from fnnfast.neighbors import Library
from fnnfast.series.checks import Series
from fnnfast.series.recording import Recording
from fnnfast.series.scale import TimeScale
from fnnfast.series.windows import Taps, Windows

LEAST_SHARE = 0.08  # of the variance. A weaker baseline does not show in the attractor.
MAX_CHANNELS, TAPS = 8, 10
ROWS, QUERY_STRIDE, NEIGHBORS = 4000, 4, 8
LEAST_ROWS = 100
# The error with the level known, over that without, from which the level is a nuisance.
RHYTHM_RATIO, IRREGULAR_RATIO = 0.9, 1.05


def without_baseline(recording: Recording, cycle: float) -> Recording:
    """Subtract from each sample the mean of the cycle around it. This reads the future."""
    return recording.with_samples(recording.samples - _cycle_means(recording, cycle))


def baseline_wanders(recording: Recording, scale: TimeScale) -> bool:
    """Tell whether a standardised signal's level moves slowly, and is no part of its state.

    The level of Lorenz's x names the wing, so it helps to forecast the next cycle's shape.
    That of an ECG only leads the search for similar cycles astray.
    """
    cycle = scale.cycle
    recording = recording.with_samples(recording.samples[:, :MAX_CHANNELS])
    level = recording.with_samples(_cycle_means(recording, cycle))
    lasting = level.samples * level.later(np.arange(len(level)), round(cycle))
    if np.isnan(lasting).all() or np.nanmean(lasting) < LEAST_SHARE:
        return False

    width = max(1, round(cycle / TAPS))
    taps = Taps.even(TAPS, width, width)
    shapes = Windows(recording.with_samples(recording.samples - level.samples), taps)
    pasts = Windows(recording, taps)
    pasts = pasts.select(np.isin(pasts.ends, shapes.followed(taps.span).ends)).spread(ROWS)
    if len(pasts) < LEAST_ROWS:
        return False
    futures = shapes.rows(shapes.ends.searchsorted(pasts.ends + taps.span))

    def error(rows: Series) -> float:
        queries = np.arange(0, len(rows), QUERY_STRIDE)
        library = Library(rows.reshape(len(rows), -1).astype(np.float32), pasts.times, taps.span)
        neighbors = library.nearest(NEIGHBORS, queries)[1]
        return float(np.mean((futures[neighbors].mean(1) - futures[queries]) ** 2))

    rows = pasts.rows().reshape(len(pasts), TAPS, -1)
    ratio = RHYTHM_RATIO if scale.is_rhythmic else IRREGULAR_RATIO
    return error(rows) > ratio * error(rows - rows.mean(1, keepdims=True))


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
