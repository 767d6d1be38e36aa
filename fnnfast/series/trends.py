"""A trend that is slower than a signal's dynamics."""

from typing import Any

import numpy as np

from fnnfast._arrays import ROUNDING, Floats
from fnnfast.series.recording import TRIAL_SPACING, Recording
from fnnfast.series.sampling import FEW, spread_rows

PARTS = 16  # of a series, over which what a trend leaves must average out


def trend_terms(clock: Floats) -> Floats:
    """Return the columns of a cubic in a ``clock`` from -1 to 1; for few values, of less."""
    return np.vander(clock, min(4, 1 + len(clock) // PARTS))


def least_squares(terms: Floats, values: Floats) -> Any:
    return np.linalg.lstsq(terms.T @ terms, terms.T @ values, rcond=1e-9)[0]


def remove_trend(recording: Recording) -> tuple[Recording, float | None]:
    """Take a trend out of each standardised channel where it holds over half of the variance.

    The trend is one cubic in the time since the start of a trial. Also returns the largest
    share of a channel's variance that was taken out, or None.
    """
    clock = recording.times % TRIAL_SPACING * (2 / recording.lengths.max()) - 1
    positions, samples = spread_rows(len(recording), 2 * FEW), recording.samples
    sampled_clock = clock[positions]
    shares: list[float] = []
    for channel, values in enumerate(recording.samples[positions].T):
        known = ~np.isnan(values)
        times, values = sampled_clock[known], values[known]
        if len(values) < 2 * PARTS:
            continue
        trend = least_squares(terms := trend_terms(times), values)
        rest = values - terms @ trend
        if ROUNDING**2 < rest.var() < values.var() / 2 and _is_fast(rest, times):
            samples = samples if shares else samples.copy()
            samples[:, channel] -= np.polyval(trend, clock)
            shares.append(float(1 - rest.var() / values.var()))
    if not shares:
        return recording, None
    return recording.with_samples(samples).standardized(), max(shares)


def _is_fast(rest: Floats, clock: Floats) -> bool:
    """A cubic leaves slow swings of a random walk, or of a cycle or two, and is no trend there."""
    parts = ((clock + 1) * (PARTS / 2)).astype(np.int64)
    means = np.bincount(parts, rest) / np.bincount(parts).clip(1)
    return bool(means[parts].var() < rest.var() / 4)
