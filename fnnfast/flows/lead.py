"""A regression on delays, which leads the first cycles of a forecast where the data are exact.

With no noise, least squares on random waves of the delays (Rahimi and Recht, 2007) can be far
more precise than the flow. It may leave the attractor, and there the flow takes over.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from fnnfast._arrays import Floats
from fnnfast.flows.following import valid_time
from fnnfast.flows.model import Model, Track
from fnnfast.flows.selection import VALID, Choice, steps_ahead
from fnnfast.flows.steps import Coding
from fnnfast.series.recording import Recording
from fnnfast.series.sampling import FEW, SOME, spread_rows
from fnnfast.series.windows import Taps, Windows

EXACT = 0.02  # the most noise, over the signal
WAVES, FREQUENCY, FADE = 800, 2.2, 2.0
SPANS = (5, 10)  # of a window, in the flow's steps
TAPS_PER_STEP, MOST_VALUES = 3, 256
RIDGES = (1e-13, 1e-11, 1e-9)
STARTS = 24
LEAST_TOLERANCE, NOISIER = 0.05, 30


@dataclass(frozen=True, eq=False)
class Lead:
    """Maps a window of samples, ``stride`` apart, to the next."""

    frequencies: Floats  # (a window's values, waves)
    phases: Floats
    weights: Floats  # (waves + a window's values + 1, channels)
    stride: int
    reach: int = 0  # the most samples that it leads
    tolerance: float = 0  # the flow's error at which it takes over
    most_error: float = 0  # its own, on a past. It magnifies noise that it was not fitted to.

    @property
    def taps(self) -> Taps:
        return Taps.even(len(self.frequencies) // self.weights.shape[1], int(self.stride))

    def run(self, rows: Floats) -> Iterator[Floats]:
        """Yield the samples that follow each window, without end."""
        arrays = rows.copy(), self.frequencies, self.phases, self.weights
        window, *waves, weights = map(torch.from_numpy, arrays)
        while True:
            samples = _terms(window, *waves) @ weights
            yield samples.numpy()
            window = torch.cat([window[:, samples.shape[1] :], samples.clamp(-1e3, 1e3)], dim=1)

    def error_on(self, x: Recording) -> float:
        """Return the median size of its errors one step ahead; NaN if there are none."""
        windows = Windows(x, self.taps).followed(int(self.stride), x).spread(FEW)
        errors = next(self.run(windows.rows())) - x.later(windows.ends, int(self.stride))
        return float(np.median(np.linalg.norm(errors, axis=1))) if len(errors) else np.nan

    def follow(self, past: Floats, count: int) -> Floats:
        """Return ``count`` samples after standardised ones; none, if their end has a gap."""
        stride, span = int(self.stride), len(self.taps) * int(self.stride)
        if len(past) < span or np.isnan(past[-span:]).any():
            return past[:0]
        rows = past[-span:].reshape(-1, stride, past.shape[1]).swapaxes(0, 1).reshape(stride, -1)
        return np.concatenate([*islice(self.run(rows), -(-count // stride))])[:count]


def led(lead: Lead, model: Model, coding: Coding, past: Windows, count: int) -> Floats:
    """Return the samples that follow a trial, up to where the flow would not believe them."""
    recent = past.recording[-4 * past.taps.span :]
    if not lead.error_on(recent) <= lead.most_error:
        return recent.samples[:0]
    samples = lead.follow(recent.samples, min(count, int(lead.reach)))
    windows = Windows(extended(recent, samples), past.taps)
    if not len(positions := coding.grid(windows)):
        return samples[:0]
    misses = np.linalg.norm(model.follow(coding.track(windows, positions)).errors, axis=1)
    strays = positions[(misses > lead.tolerance) & (positions >= len(recent))]
    if len(strays):
        return samples[: max(0, strays[0] - len(recent) - past.taps.span // 2)]
    return samples


def extended(trial: Recording, samples: Floats) -> Recording:
    bounds = np.array([0, len(trial) + len(samples)])
    return trial.changed(samples=np.concatenate([trial.samples, samples]), bounds=bounds)


def find_lead(
    choice: Choice,
    track: Track,
    taught: Windows,
    length: int,
    cycle: float,
    rng: np.random.Generator,
) -> Lead | None:
    """Return the regression that holds longest past the ``taught`` windows, if it beats a flow."""
    if choice.model.noise.sum() > EXACT**2:
        return None
    reach = length * steps_ahead(cycle)
    recording, cut, stride = taught.recording, taught.ends[-1], -(-length // TAPS_PER_STEP)
    best: Lead | None = None
    longest = length * choice.valid_steps
    for span in SPANS:
        if (count := span * length // stride) * recording.channels > MOST_VALUES:
            break
        windows = Windows(recording, Taps.even(count, stride)).followed(stride, recording)
        seen, unseen = (
            windows.select(side) for side in (windows.ends + stride <= cut, windows.ends > cut)
        )
        if min(len(seen), len(unseen)) < STARTS:
            break
        unseen = unseen.select(spread_rows(len(unseen), STARTS))
        truth = recording.later(unseen.ends, stride * np.arange(1, reach // stride + 1)[:, None])
        for lead in _fits(seen.spread(2 * SOME), stride, rng):
            pairs = zip(lead.run(unseen.rows()), truth, strict=False)
            time = stride * valid_time((np.square(a - b).mean(axis=1) for a, b in pairs), VALID)
            if time > longest:
                best, longest = lead, time
    if best is None:
        return None
    misses = np.linalg.norm(choice.model.follow(track).errors, axis=1)
    tolerance = max(2 * np.nanquantile(misses, 0.999), LEAST_TOLERANCE)
    most_error = NOISIER * best.error_on(recording)
    return replace(best, reach=4 * reach, tolerance=tolerance, most_error=most_error)


def _fits(windows: Windows, stride: int, rng: np.random.Generator) -> Iterator[Lead]:
    rows, outcomes = windows.rows(), windows.recording.later(windows.ends, stride)
    fading = np.exp(-FADE * np.array(windows.taps.backs) / windows.taps.span)
    fading = fading.repeat(outcomes.shape[1]) / np.linalg.norm(fading) / outcomes.shape[1] ** 0.5
    frequencies = FREQUENCY * fading[:, None] * rng.normal(size=(len(fading), WAVES))
    phases = rng.uniform(0, 2 * np.pi, WAVES)
    terms = _terms(*map(torch.from_numpy, (rows, frequencies, phases))).numpy()
    variances, axes = np.linalg.eigh(terms.T @ terms / len(terms))
    projected = axes.T @ (terms.T @ outcomes) / len(terms)
    for ridge in RIDGES:
        weights = axes @ (projected / (variances.clip(0) + ridge)[:, None])
        yield Lead(frequencies, phases, weights, stride)


def _terms(rows: Tensor, frequencies: Tensor, phases: Tensor) -> Tensor:
    """In torch alone, whose cosine is quick, and whose threads would fight with numpy's."""
    waves = torch.addmm(phases, rows, frequencies).cos_()
    return torch.cat([waves, rows, torch.ones_like(rows[:, :1])], dim=1)
