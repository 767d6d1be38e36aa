"""A few samples so far from all the others that they would decide every result."""

import warnings
from typing import Any

import numpy as np

from fnnfast._arrays import Floats
from fnnfast.series.recording import Recording, remembered

MOST_GLITCHES = 5  # on each side of a channel. More than a few are part of the signal.
SAMPLES_PER_GLITCH = 200
WIDTHS = 3  # of the other samples' range, by which a glitch lies outside it


@remembered
def cleaned(x: Any) -> Recording:
    """Return a series as every analysis starts from it: checked, and with no glitches."""
    if len(x) < SAMPLES_PER_GLITCH:
        return x
    # Some of the samples span no more than all do, and so can rule glitches out quickly.
    some = np.sort(x.samples[:: len(x) // SAMPLES_PER_GLITCH], axis=0)
    inner = some[~MOST_GLITCHES] - some[MOST_GLITCHES]
    return x if (np.ptp(x.extremes, axis=0) <= (1 + WIDTHS) * inner).all() else without_glitches(x)


@remembered
def glitch_limits(recording: Recording) -> Floats:
    """Return the lowest and the highest value that is no glitch, as (2, channels)."""
    limits = np.tile([[-np.inf], [np.inf]], recording.channels)
    for channel, values in enumerate(np.ascontiguousarray(recording.samples.T)):
        values = values[~np.isnan(values)]
        if few := min(MOST_GLITCHES, len(values) // SAMPLES_PER_GLITCH):
            low, high = np.partition(values, [few, -1 - few])[[few, -1 - few]].tolist()
            if low < high:
                limits[:, channel] = low - WIDTHS * (high - low), high + WIDTHS * (high - low)
    return limits


def without_glitches(recording: Recording, limits: Floats | None = None) -> Recording:
    """Make gaps of the samples outside the limits, where they are few, and warn of them."""
    low, high = glitch_limits(recording) if limits is None else limits
    outside = (recording.samples < low) | (recording.samples > high)
    if outside.any():
        outside &= outside.sum(axis=0) <= 2 * MOST_GLITCHES
    if not outside.any():
        return recording
    position, channel = np.unravel_index(outside.argmax(), outside.shape)
    (trial, sample), others = recording.place(position), outside.sum() - 1
    warnings.warn(
        f"sample {sample} of {recording.column(channel)}{trial} is "
        f"{recording.samples[position, channel]:.4g}, far from the other values, so it is left out "
        f"as a gap{f', as are {others} more like it' if others else ''}",
        stacklevel=1,  # one place, so that a fit and its estimates say it once
    )
    return recording.with_samples(np.where(outside, np.nan, recording.samples))
