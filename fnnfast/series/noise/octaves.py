"""A series at every time scale, so that the test need not know which one matters."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from fnnfast._arrays import Floats
from fnnfast.series.means import block_means
from fnnfast.series.recording import Recording
from fnnfast.series.sampling import FEWEST, MANY, spread_rows, stretches


class Octave(NamedTuple):
    """One channel, as the means of ``width`` samples at a time, and of their normal scores."""

    channel: int
    width: int
    values: Recording
    scores: Recording


def octaves(recording: Recording) -> Iterator[Octave]:
    """Yield each standardised channel at widths of 1, 2, 4, ... samples."""
    for channel, samples in enumerate(recording.samples.T):
        level, width = recording.with_samples(_two_forms(samples)), 1
        while level.complete.sum() >= 2 * FEWEST:
            part = stretches(level)
            yield Octave(channel, width, part.pick([0]), part.pick([1]))
            level, width = block_means(level, 2), 2 * width


def _two_forms(channel: Floats) -> Floats:
    """Return the samples, with wild ones reined in, beside their normal scores."""
    known = channel[~np.isnan(channel)]
    known = known[spread_rows(len(known), MANY)]
    levels, counts = np.unique(known, return_counts=True)
    scores = np.interp(channel, levels, ndtri((counts.cumsum() - counts / 2) / len(known)))
    low, high = np.quantile(known, [0.005, 0.995])
    values = channel.clip(2 * low - high, 2 * high - low) if low < high else channel
    forms = np.stack([values, np.where(np.isnan(channel), np.nan, scores)])
    for form in forms:
        present = form[~np.isnan(form)]
        form[:] = (form - present.mean()) / (present.std() or 1)
    return forms.T
