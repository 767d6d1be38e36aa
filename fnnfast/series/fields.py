"""Fields and populations: recordings of so many channels that a few patterns stand for them."""

from typing import Any

import numpy as np

from fnnfast._arrays import Floats
from fnnfast.series.pooling import detrended, pool, pooled_channels
from fnnfast.series.recording import Recording, remembered
from fnnfast.series.sampling import SOME, spread_rows
from fnnfast.series.trends import remove_trend
from fnnfast.series.windows import MAX_WINDOW_VALUES

MOST_PATTERNS = 32  # A recording of no more channels than this is used as it is.
LEAST_SHARE = 1e-4  # of the first pattern's variance
LEAST_PRESENT = 0.75  # A row with a smaller share of its channels is a gap.


def check_channels(recording: Recording) -> Recording:
    """Refuse a recording past the size limit, before any work is spent on it."""
    if recording.channels > MAX_WINDOW_VALUES:
        raise ValueError(
            f"{recording.label} has {recording.channels} channels, and the most is "
            f"{MAX_WINDOW_VALUES}; average neighbouring channels, or choose some"
        )
    return recording


@remembered
def find_patterns(x: Any) -> Floats | None:
    """Return the leading principal axes of many standardised channels, as rows; None for few.

    They are at right angles, and so long that their amplitudes have a mean variance of 1.
    """
    if check_channels(x).channels <= MOST_PATTERNS:
        return None
    from sklearn.utils.extmath import randomized_svd

    recording = pool(x)
    present = np.flatnonzero(_is_present(recording.samples))
    if len(present) < 2:
        raise ValueError(
            f"{recording.label} has too many gaps: a row needs {LEAST_PRESENT:.0%} of its channels"
        )
    rows = np.nan_to_num(recording.samples[present[spread_rows(len(present), SOME)]])
    _, sizes, axes = randomized_svd(rows, MOST_PATTERNS, n_iter=3, random_state=0)
    variances = sizes**2 / len(rows)
    kept = variances > LEAST_SHARE * variances[0]
    patterns = np.zeros((kept.sum(), x.channels))
    patterns[:, pooled_channels(x)] = axes[kept] * np.sqrt(variances[kept].mean())
    return patterns


def amplitudes(recording: Recording, patterns: Floats | None) -> Recording:
    """Fit the patterns to each row by least squares, on the channels that it has."""
    if patterns is None:
        return recording
    gram, fitted = patterns @ patterns.T, np.full((len(recording), len(patterns)), np.nan)
    for start in range(0, len(recording), SOME):
        rows = recording.samples[start : start + SOME]
        missing, sums = np.isnan(rows), np.nan_to_num(rows) @ patterns.T
        whole = ~missing.any(axis=1)
        fitted[start + np.flatnonzero(whole)] = sums[whole] / gram.diagonal()
        for row in np.flatnonzero(~whole & _is_present(rows)):
            lacking = patterns[:, missing[row]]
            # A pattern that lies wholly in the missing channels gets an amplitude of 0.
            seen = 1.001 * gram - lacking @ lacking.T
            fitted[start + row] = np.linalg.solve(seen, sums[row])
    return recording.with_samples(fitted)


@remembered
def reduced(x: Any) -> Recording:
    """Return a pooled series or, if it has many channels, the amplitudes of its patterns."""
    patterns = find_patterns(x)
    return pool(x) if patterns is None else amplitudes(pool(x), patterns[:, pooled_channels(x)])


@remembered
def telling_channels(x: Any) -> Recording:
    """Return a pooled series or, if it has many channels, four patterns and four of them.

    Patterns rise above each channel's noise. But where the dimension is high they are sums of
    many independent parts, and so look like noise themselves.
    """
    if (recording := pool(x)).channels <= MOST_PATTERNS:
        return recording
    leading, some = reduced(x).samples[:, :4], recording.pick(range(4))
    labels = (*(f"pattern {i + 1}" for i in range(leading.shape[1])), *some.labels)
    return some.changed(samples=np.hstack([leading, some.samples]), labels=labels).standardized()


@remembered
def tested_channels(x: Any) -> tuple[Recording, float | None]:
    """Return the telling channels without their trend, and the share that it held."""
    telling = telling_channels(x)
    return detrended(x) if telling is pool(x) else remove_trend(telling)


def _is_present(rows: Floats) -> np.ndarray:
    return np.isnan(rows).mean(axis=1) <= 1 - LEAST_PRESENT
