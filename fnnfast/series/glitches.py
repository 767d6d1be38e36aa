"""A few samples so far from all the others that they would decide every result."""

import warnings

import numpy as np

from fnnfast.series.checks import Series
from fnnfast.series.recording import TRIAL_SPACING, Recording

MOST_GLITCHES = 5  # on each side of a channel. More than a few are part of the signal.
SAMPLES_PER_GLITCH = 200
WIDTHS = 3  # of the other samples' range, by which a glitch lies outside it


def glitch_limits(recording: Recording) -> Series:
    """Return the lowest and the highest value that is no glitch, as (2, channels)."""
    limits = np.tile([[-np.inf], [np.inf]], recording.channels)
    for channel, values in enumerate(np.ascontiguousarray(recording.samples.T)):
        values = values[~np.isnan(values)]
        if few := min(MOST_GLITCHES, len(values) // SAMPLES_PER_GLITCH):
            low, high = np.partition(values, [few, -1 - few])[[few, -1 - few]].tolist()
            if low < high:
                limits[:, channel] = low - WIDTHS * (high - low), high + WIDTHS * (high - low)
    return limits


def without_glitches(recording: Recording, limits: Series | None = None) -> Recording:
    """Make gaps of the samples outside the limits, where they are few, and warn of them."""
    low, high = glitch_limits(recording) if limits is None else limits
    outside = (recording.samples < low) | (recording.samples > high)
    if outside.any():
        outside &= outside.sum(axis=0) <= 2 * MOST_GLITCHES
    if not outside.any():
        return recording
    position, channel = np.unravel_index(outside.argmax(), outside.shape)
    trial, sample = divmod(recording.times[position], TRIAL_SPACING)
    name = recording.names[channel] if recording.names else channel
    place = f"sample {sample} of " + f"column {name} of " * (recording.channels > 1)
    others = outside.sum() - 1
    warnings.warn(
        f"{place}{recording.label}{f'[{trial}]' * recording.is_list} is "
        f"{recording.samples[position, channel]:.4g}, far from the other values, so it is left out "
        f"as a gap{f', as are {others} more like it' if others else ''}",
        stacklevel=1,  # one place, so that a fit and its estimates say it once
    )
    return recording.with_samples(np.where(outside, np.nan, recording.samples))
