"""A recording as a flow meets it: a window to start from, and a few values for each step."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from fnnfast._arrays import Floats, Indices
from fnnfast.flows.model import MAX_VALUES, Track
from fnnfast.series.axes import moments, principal_axes
from fnnfast.series.recording import Recording
from fnnfast.series.sampling import SOME, LaggedPairs, growing_lags
from fnnfast.series.windows import MAX_WINDOW_VALUES, Windows

MOVE = 0.3  # the mean square change over one step, beyond the noise
STEPS_PER_CYCLE = 12  # at least
VALUES_PER_CHANNEL, LEAST_SHARE = 3, 1e-6
INPUTS, FADE = 24, 3.0
COASTING = 64  # steps for which a state is carried on with no window to check it


def step_length(recording: Recording, cycle: float, noise: Floats) -> int:
    """Return the most samples over which a standardised series moves only a little."""
    pairs, samples, length = LaggedPairs(recording, SOME), recording.samples, 1
    most = min(cycle / STEPS_PER_CYCLE, MAX_WINDOW_VALUES / recording.channels)
    for lag in growing_lags(int(most), dense=8):
        ends = pairs.ends(lag)
        squares = (samples[ends] - samples[pairs.starts[: len(ends)]]) ** 2 - 2 * noise**2
        if np.nansum(squares) >= MOVE * np.isfinite(squares).sum():
            break
        length = lag
    return length


class Coding(NamedTuple):
    """The linear maps between a standardised recording and a flow's inputs and values."""

    filters: Floats  # (a window's values, inputs)
    basis: Floats  # (length, channels, values): the leading shapes of a step's samples

    @classmethod
    def learn(cls, windows: Windows, length: int) -> Self:
        some, channels = windows.spread(2 * SOME), windows.recording.channels
        fading = np.exp(-FADE * np.repeat(some.taps.backs, channels) / some.taps.span)
        variances, axes = principal_axes(moments(rows * fading for rows in some.chunks())[1])
        # Not quite white, so that the axes which hold only noise stay small.
        filters = fading[:, None] * axes.T / np.sqrt(variances + 0.01 * variances[0])

        steps = _samples(some.recording, some.spread(SOME).ends, length)
        steps = np.nan_to_num(steps.reshape(len(steps), -1))
        shapes = principal_axes(steps.T @ steps, LEAST_SHARE)[1]
        shapes = shapes[: min(VALUES_PER_CHANNEL * channels, MAX_VALUES)]
        basis = shapes.T.reshape(length, channels, -1) * math.sqrt(length * channels)
        return cls(filters[:, :INPUTS], basis)

    @property
    def length(self) -> int:
        """The samples in one step."""
        return len(self.basis)

    def inputs(self, windows: Windows, positions: Indices) -> Floats:
        """Return the encoder's inputs at some positions; NaN where no window ends."""
        index = windows.ends.searchsorted(positions).clip(max=len(windows) - 1)
        inputs = windows.rows(index) @ self.filters
        inputs[windows.ends[index] != positions] = np.nan
        return inputs

    def values(self, recording: Recording, positions: Indices) -> Floats:
        """Return the values of the step after each position; NaN if it lacks too many samples."""
        basis = self.basis.reshape(-1, self.basis.shape[-1])
        samples = _samples(recording, positions, self.length).reshape(len(positions), -1)
        values, known = samples @ basis / len(basis), ~np.isnan(samples)
        partial = ~known.all(axis=1) & (known.sum(axis=1) >= 2 * basis.shape[1])
        grams = basis.T @ (known[partial, :, None] * basis)
        sure = np.linalg.eigvalsh(grams)[:, 0] > len(basis) / 4
        rows = np.flatnonzero(partial)[sure]
        sums = np.nan_to_num(samples[rows]) @ basis
        values[rows] = np.linalg.solve(grams[sure], sums[..., None])[..., 0]
        return values

    def samples(self, values: Floats) -> Floats:
        """Turn (..., steps, values) into (..., samples, channels)."""
        samples = np.tensordot(values, self.basis, (-1, -1))
        return samples.reshape(*values.shape[:-2], -1, samples.shape[-1])

    def grid(self, windows: Windows, anchored: Any = None) -> Indices:
        """Return the positions a step apart, up to each trial's last, that have a state.

        Those are the ones that follow soon after a window's end, or another ``anchored`` position.
        """
        recording, is_end = windows.recording, np.zeros(len(windows.recording), bool)
        is_end[windows.ends if anchored is None else anchored] = True
        to_last = np.repeat(recording.bounds[1:] - 1, recording.lengths) - np.arange(len(recording))
        positions = np.flatnonzero(to_last % self.length == 0)
        times = recording.times[positions]
        latest = np.maximum.accumulate(np.where(is_end[positions], times, -np.inf))
        return positions[times - latest <= COASTING * self.length]

    def track(self, windows: Windows, positions: Indices) -> Track:
        """Gather what a filter reads at some of those positions."""
        breaks = np.diff(windows.recording.times[positions], prepend=-np.inf) != self.length
        return Track(
            self.inputs(windows, positions), self.values(windows.recording, positions), breaks
        )


def _samples(recording: Recording, positions: Indices, length: int) -> Floats:
    return recording.later(positions[:, None], np.arange(1, length + 1))
