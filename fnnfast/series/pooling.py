"""The form in which the estimates and the noise test take a series."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.polynomial.legendre import legval, legvander

from fnnfast.series.missing import check_missing_codes
from fnnfast.series.recording import TRIAL_SPACING, Recording
from fnnfast.series.windows import spread_rows

TREND_DEGREE = 3
TREND_SHARE = 0.5  # of a channel's variance
# What a trend leaves must be fast. Of a random walk, or of one or two cycles, slow swings remain.
SLOW_PARTS, SLOW_SHARE = 16, 0.25
TREND_SAMPLES = 4096
ROUNDING = 1e-12  # the variance of float32's rounding, with room to spare


def pool(x: Any) -> Recording:
    """Standardise a series, and put its trials in an order that only their values decide."""
    recording = Recording.of(x)
    check_missing_codes(recording)
    lengths = recording.lengths
    if len(lengths) > 1:
        trial = recording.times // TRIAL_SPACING
        totals = np.bincount(trial, np.nansum(recording.samples, axis=1), len(lengths))
        order = np.lexsort((totals, -lengths))
        bounds = np.cumsum([0, *lengths[order]])
        shifts = np.repeat(recording.bounds[order] - bounds[:-1], lengths[order])
        samples = recording.samples.take(np.arange(len(recording)) + shifts, axis=0)
        recording = replace(recording, samples=samples, bounds=bounds)
    return recording.standardized()


def remove_trend(recording: Recording) -> tuple[Recording, float | None]:
    """Take a trend out of each standardised channel that it dominates.

    The trend is one cubic in the time since the start of a trial. Also returns the largest
    share of a channel's variance that was taken out, or None.
    """
    positions = spread_rows(len(recording), TREND_SAMPLES)
    clock = recording.times % TRIAL_SPACING * (2 / recording.lengths.max()) - 1
    basis = legvander(clock[positions], TREND_DEGREE)
    parts = ((clock[positions] + 1) * (SLOW_PARTS / 2)).astype(np.int64)
    trends, shares = {}, []
    for channel, values in enumerate(recording.samples[positions].T):
        known = ~np.isnan(values)
        if known.sum() < 2 * SLOW_PARTS:
            continue
        weights = np.linalg.lstsq(basis[known], values[known], rcond=None)[0]
        rest, whole = values[known] - basis[known] @ weights, values[known].var()
        means = np.bincount(parts[known], rest) / np.bincount(parts[known]).clip(1)
        dominates = ROUNDING < rest.var() < (1 - TREND_SHARE) * whole
        if dominates and means[parts[known]].var() < SLOW_SHARE * rest.var():
            trends[channel] = legval(clock, weights)
            shares.append(1 - rest.var() / whole)
    if not trends:
        return recording, None
    samples = recording.samples.copy()
    for channel, trend in trends.items():
        samples[:, channel] -= trend
    return recording.with_samples(samples).standardized(), float(max(shares))
