"""A series at every time scale, so that the test need not know which one matters."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from fnnfast.series.checks import Series
from fnnfast.series.recording import TRIAL_SPACING, Recording
from fnnfast.series.windows import spread_rows

MAX_CHANNELS = 8
MAX_POINTS = 8192  # at each scale, which bounds the cost
STRETCHES = 4
MIN_POINTS = 16
RANKED_SAMPLES = 2**14


@dataclass(frozen=True, eq=False)
class Octave:
    """One channel, as the means of ``width`` samples at a time.

    ``values`` holds the means of the samples, and ``scores`` those of their normal scores.
    """

    channel: int
    width: int
    values: Recording
    scores: Recording


def octaves(recording: Recording) -> Iterator[Octave]:
    """Yield each of a few standardised channels at widths of 1, 2, 4, ... samples."""
    count = min(recording.channels, MAX_CHANNELS)
    for channel in np.linspace(0, recording.channels - 1, count).round().astype(int).tolist():
        level, width = recording.with_samples(_two_forms(recording.samples[:, channel])), 1
        while level.complete.sum() >= MIN_POINTS:
            part = _excerpt(level)
            yield Octave(channel, width, *(part.with_samples(form) for form in part.samples.T))
            level, width = _halved(level), 2 * width


def _two_forms(channel: Series) -> Series:
    """Return the samples, with wild ones reined in, beside their normal scores."""
    known = channel[~np.isnan(channel)]
    known = known[spread_rows(len(known), RANKED_SAMPLES)]
    levels, counts = np.unique(known, return_counts=True)
    scores = np.interp(channel, levels, ndtri((counts.cumsum() - counts / 2) / len(known)))
    low, high = np.quantile(known, [0.005, 0.995])
    values = channel.clip(2 * low - high, 2 * high - low) if low < high else channel
    forms = np.stack([values, np.where(np.isnan(channel), np.nan, scores)])
    for form in forms:
        present = form[~np.isnan(form)]
        form[:] = (form - present.mean()) / (present.std() or 1)
    return forms.T


def _halved(level: Recording) -> Recording:
    """Average the points of each trial in pairs; a lone point stands for its pair."""
    lengths = level.lengths // 2
    bounds = np.concatenate([[0], lengths.cumsum()])
    firsts = 2 * np.arange(bounds[-1]) + np.repeat(level.bounds[:-1] - 2 * bounds[:-1], lengths)
    a, b = level.samples.take(firsts, axis=0), level.samples.take(firsts + 1, axis=0)
    return replace(level, samples=(np.fmin(a, b) + np.fmax(a, b)) / 2, bounds=bounds)


def _excerpt(level: Recording) -> Recording:
    """Keep at most `MAX_POINTS`, in a few stretches from all over the recording."""
    if len(level) <= MAX_POINTS:
        return level
    known, size = np.flatnonzero(level.complete), MAX_POINTS // STRETCHES
    starts = known[np.linspace(0, max(0, len(known) - size), STRETCHES).astype(int)]
    positions = np.unique((starts[:, None] + np.arange(size)).clip(max=len(level) - 1))
    clock = positions + TRIAL_SPACING * np.searchsorted(level.bounds, positions, "right")
    bounds = np.array([0, *(1 + np.flatnonzero(np.diff(clock) != 1)), len(positions)])
    return replace(level, samples=level.samples[positions], bounds=bounds)
