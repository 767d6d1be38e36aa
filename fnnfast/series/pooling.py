"""The form in which the estimates and the noise test take a series."""

from dataclasses import replace
from typing import Any

import numpy as np

from fnnfast.series.checks import Series
from fnnfast.series.glitches import without_glitches
from fnnfast.series.missing import check_missing_codes
from fnnfast.series.recording import TRIAL_SPACING, Indices, Recording
from fnnfast.series.windows import spread_rows

TREND_DEGREE = 3
TREND_SHARE = 0.5  # of a channel's variance
# What a trend leaves must be fast. Of a random walk, or of one or two cycles, slow swings remain.
SLOW_PARTS, SLOW_SHARE = 16, 0.25
TREND_SAMPLES = 2048
ROUNDING = 1e-12  # the variance of float32's rounding, with room to spare


def pool(x: Any) -> Recording:
    """Check and standardise a series, whatever the order of its trials."""
    recording = Recording.of(x)
    check_missing_codes(recording)
    return sort_trials(without_glitches(recording)).standardized()


def sort_trials(recording: Recording) -> Recording:
    """Put the trials in an order that only their values decide, and so every random choice."""
    lengths = recording.lengths
    if len(lengths) > 1:
        trial = recording.times // TRIAL_SPACING
        totals = np.bincount(trial, np.nansum(recording.samples, axis=1), len(lengths))
        order = np.lexsort((totals, -lengths))
        bounds = np.cumsum([0, *lengths[order]])
        shifts = np.repeat(recording.bounds[order] - bounds[:-1], lengths[order])
        samples = recording.samples.take(np.arange(len(recording)) + shifts, axis=0)
        recording = replace(recording, samples=samples, bounds=bounds)
    return recording


def remove_trend(recording: Recording) -> tuple[Recording, float | None]:
    """Take a trend out of each standardised channel that it dominates.

    The trend is one cubic in the time since the start of a trial. Also returns the largest
    share of a channel's variance that was taken out, or None.
    """
    positions = spread_rows(len(recording), TREND_SAMPLES)
    clock = _clock(recording, positions)
    basis = np.vander(clock, TREND_DEGREE + 1)
    parts = ((clock + 1) * (SLOW_PARTS / 2)).astype(np.int64)
    trends, shares = {}, []
    for channel, values in enumerate(recording.samples[positions].T):
        known = np.flatnonzero(~np.isnan(values))
        if len(known) < 2 * SLOW_PARTS:
            continue
        values, powers = values[known], basis.take(known, axis=0)
        weights = np.linalg.lstsq(powers.T @ powers, values @ powers, rcond=None)[0]
        rest = values - powers @ weights
        left, whole = rest @ rest / len(rest), values.var()
        if ROUNDING < left < (1 - TREND_SHARE) * whole:
            means = np.bincount(parts[known], rest) / np.bincount(parts[known]).clip(1)
            if means[parts[known]].var() < SLOW_SHARE * left:
                trends[channel] = weights
                shares.append(1 - left / whole)
    if not trends:
        return recording, None
    samples, clock = recording.samples.copy(), _clock(recording, np.arange(len(recording)))
    for channel, weights in trends.items():
        samples[:, channel] -= np.polyval(weights, clock)
    return recording.with_samples(samples).standardized(), float(max(shares))


def _clock(recording: Recording, positions: Indices) -> Series:
    """Return the time since the start of the trial, on a scale where the longest spans -1 to 1."""
    starts = recording.bounds[np.searchsorted(recording.bounds, positions, "right") - 1]
    return (positions - starts) * (2 / recording.lengths.max()) - 1
