"""The path of a flow that lies nearest to a recording, and how much of the rest is noise."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import ndtri

from fnnfast._arrays import Floats
from fnnfast.flows.likelihood import likeliest
from fnnfast.flows.model import Model, Run, Track
from fnnfast.flows.steps import Coding
from fnnfast.series.means import moving_means
from fnnfast.series.sampling import MOST, SOME
from fnnfast.series.slopes import white_noise
from fnnfast.series.windows import Windows

DRIFTS = (3e-5, 3e-4, 3e-3, 3e-2, 0.3)
OVERLAP = 256  # steps on each side of a piece
NEARBY = 32  # samples
LEAST_NOISE = 0.005  # of the signal. Less could be the model's own error.
LEEWAY = 1.5  # Up to twice the best correction does no harm.


def smoothed(model: Model, track: Track, anchors: Floats | None = None) -> Floats:
    """Return each step's values given the whole track (Rauch, Tung and Striebel, 1965)."""
    found = model.follow(track, anchors=anchors)
    before, after = np.nan_to_num(found.covariances).swapaxes(0, 1)
    moved = np.nan_to_num(found.jacobians[:-1]) @ after[:-1]
    gains = np.linalg.solve(before[1:] + 1e-20 * np.eye(model.units), moved).mT
    shifts = np.nan_to_num(found.updates)
    for step in range(len(gains) - 1, -1, -1):
        shifts[step] += gains[step] @ shifts[step + 1]
    values = model.run(found.states + shifts, 1).values[:, 0]
    return np.where(np.isnan(found.states[:, :1]), np.nan, values)


def usual_size(residuals: Floats) -> Floats:
    """Return each column's standard deviation, going by its median."""
    return np.nanmedian(np.abs(residuals), axis=0) / ndtri(0.75)


def noise_in(model: Model, coding: Coding, state: Floats, windows: Windows) -> tuple[Floats, bool]:
    """Return what to subtract from a recording, and whether the model fails to follow it.

    A residual that is larger than the noise is partly the model's error, and is shrunk by as
    much (James and Stein, 1961). So where the model is wrong, the series stays as it is.
    """
    recording, opening = windows.recording, -(-windows.taps.span // coding.length)
    grid, run = coding.grid(windows, ~recording.blank), model.run(state[None], SOME + opening)
    model = likeliest(model, coding.track(windows, grid[:SOME]), DRIFTS)[1]
    residuals = np.full(recording.samples.shape, np.nan)
    for start in range(0, len(grid), MOST):
        lead = min(start, OVERLAP)
        track = coding.track(windows, grid[start - lead : start + MOST + OVERLAP])
        values = smoothed(model, track, _anchors(model, track, run, opening))
        samples = coding.samples(values[lead : lead + MOST])
        places = recording.moved(grid[start : start + MOST, None], 1 + np.arange(coding.length))
        inside = places.ravel() >= 0
        residuals[places[places >= 0]] = recording.samples[places[places >= 0]] - samples[inside]
    if np.isnan(residuals).all(axis=0).any():
        return np.zeros(residuals.shape), False

    left, white = usual_size(residuals), white_noise(recording)
    is_noisy, is_followed = np.minimum(left, white) > LEAST_NOISE, left < LEEWAY * white
    variance = np.minimum(left, white) ** 2 * (is_noisy & is_followed)
    nearby = moving_means(recording.with_samples(residuals**2), NEARBY)
    shares = np.minimum(1, LEEWAY * variance / (nearby + 1e-300))
    return np.nan_to_num(shares * residuals), bool((~is_followed & (left > 10 * LEAST_NOISE)).any())


def _anchors(model: Model, track: Track, run: Run, opening: int) -> Floats:
    """A stretch opens with no window, so start it from the part of a run that is most like it."""
    anchors, starts = model.encode(track.inputs), np.flatnonzero(track.breaks)
    parts = sliding_window_view(run.values[0], opening, axis=0).swapaxes(1, 2)
    for start, stop in pairwise([*starts, len(anchors)]):
        if np.isnan(anchors[start, 0]):
            values = track.values[start:stop][:opening]
            misses = np.nansum((parts[:, : len(values)] - values) ** 2, axis=(1, 2))
            anchors[start] = run.states[0, misses.argmin()]
    return anchors
