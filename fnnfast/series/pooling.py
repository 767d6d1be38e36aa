"""The form in which the estimates take a series, whatever the order of its trials and channels."""

from typing import Any

import numpy as np

from fnnfast._arrays import Indices
from fnnfast.series.glitches import cleaned
from fnnfast.series.recording import TRIAL_SPACING, Recording, remembered
from fnnfast.series.sampling import FEWEST
from fnnfast.series.trends import remove_trend


@remembered
def arrange(x: Any) -> Recording:
    """Part a series at long gaps, and put the trials in an order that their values decide."""
    recording = split_at_long_gaps(cleaned(x))
    lengths = recording.lengths
    if len(lengths) == 1:
        return recording
    trial = recording.times // TRIAL_SPACING
    totals = np.bincount(trial, np.nansum(recording.samples, axis=1), len(lengths))
    ranks = np.lexsort((totals, -lengths)).argsort()
    return recording.at(ranks[trial].argsort(kind="stable"))


@remembered
def pool(x: Any) -> Recording:
    """Arrange and standardise a series, with its smoothest channel first."""
    standard = arrange(x).scaled(*arrange(x).mean_and_scale)
    return standard if x.channels == 1 else standard.pick(pooled_channels(x))


@remembered
def pooled_channels(x: Any) -> Indices:
    """Return the channels that vary, from the smoothest to the roughest."""
    recording = arrange(x)
    steps = np.diff(recording.samples / recording.mean_and_scale[1], axis=0) ** 2
    roughness = np.nansum(steps, axis=0) / np.sum(steps >= 0, axis=0).clip(1)
    return recording.varying[roughness[recording.varying].argsort(kind="stable")]


@remembered
def detrended(x: Any) -> tuple[Recording, float | None]:
    return remove_trend(pool(x))


def split_at_long_gaps(recording: Recording) -> Recording:
    """Make trials of the stretches between gaps that are longer than those stretches, on average.

    Gaps at a trial's ends go too. Scattered ones stay, with the clock that runs through them.
    """
    known = np.flatnonzero(~recording.blank)
    if not len(known) or (len(known) == len(recording) and recording.lengths.all()):
        return recording
    gaps = np.diff(recording.times[known]) - 1  # Those between trials are the longest of all.
    sizes = np.sort(gaps[gaps > 0])[::-1]
    stretch = len(known) / np.arange(2, len(sizes) + 2)  # after one cut, two cuts, ...
    least = sizes[(sizes >= stretch) & (stretch >= 2 * FEWEST)].min(initial=len(recording))
    is_open = np.zeros(len(recording), bool)
    is_open[known[0] : known[-1]] = np.repeat(gaps < least, np.diff(known))
    is_open[known] = True
    is_whole = is_open.all() and recording.lengths.all()
    return recording if is_whole else recording.at(np.flatnonzero(is_open))
