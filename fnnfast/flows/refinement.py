"""Gauss-Newton steps on the likelihood of a recording under a Kalman filter.

Gradient descent finds the attractor's shape, but leaves errors of about 1% a step. These steps
take them to the noise, or about ten times lower on clean data.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from fnnfast._arrays import Floats, Indices
from fnnfast.flows.likelihood import adapted, likeliest, surprise, trust, with_noise
from fnnfast.flows.model import Filtered, Model, Track
from fnnfast.flows.steps import Coding
from fnnfast.series.windows import Windows
from fnnfast.training.runtime import one_thread

STRETCHES, ROWS = 3, 1200  # in the batch of one update; a row is one value of one step
UPDATES_PER_ROUND = 8
# Each of these falls from its first value to its last.
RATES = 0.8, 0.15
DAMPING = 3e-5, 3e-8  # shares of the mean curvature
# Exact data would take more drift, and teach nothing but the next step.
DRIFTS = (1e-3, 5e-3, 3e-2)
LEAST_DAMPING = 0.05
MOST_LEVERAGE = 3  # times the median


def refine(
    models: Sequence[Model],
    coding: Coding,
    windows: Windows,
    grid: Indices,
    held_out: Track,
    updates: int,
    rng: np.random.Generator,
    progress: tqdm,
) -> tuple[list[Model], bool]:
    """Return each model as it was at its best on held-out data, and whether Ctrl-C cut in."""
    steps = max(ROWS // coding.basis.shape[-1], ROWS // 6) // STRETCHES

    def batch() -> Track:
        starts = rng.integers(-steps // 2, max(len(grid) - steps // 2, 1), STRETCHES)
        places = starts.clip(0, max(len(grid) - steps, 0))[:, None] + np.arange(steps)
        offsets = rng.integers(coding.length, size=(STRETCHES, 1))
        positions = windows.recording.moved(grid.take(places, mode="clip"), offsets)
        return coding.track(windows, positions[(places < len(grid)) & (positions >= 0)])

    learners, threads = [Learner(model, held_out) for model in models], torch.get_num_threads()
    # Matrices of this size gain little from threads, so each model gets a thread of its own.
    with one_thread(True), threadpool_limits(1), ThreadPoolExecutor(2 * threads - 1) as pool:
        try:
            for first in range(0, updates, UPDATES_PER_ROUND):
                numbers = range(first, min(first + UPDATES_PER_ROUND, updates))
                lessons = [(batch(), number / updates) for number in numbers]
                list(pool.map(partial(Learner.learn, lessons=lessons), learners))
                progress.update(len(lessons))
        except KeyboardInterrupt:
            return [learner.best for learner in learners], True
    return [learner.best for learner in learners], False


class Learner:
    """A model, with a running mean of its likelihood's curvature."""

    def __init__(self, model: Model, held_out: Track) -> None:
        self._model, self._held_out, self._count = model, held_out, 0
        self._curvature = np.zeros((len(model.weights),) * 2, np.float32)
        self.best, self._least = model, np.inf

    def learn(self, lessons: Sequence[tuple[Track, float]]) -> None:
        """Take a step on each track, given how far through training it comes."""
        if not self._count:
            self._model = adapted(self._model, lessons[0][0])
        states = np.concatenate([self._update(*lesson) for lesson in lessons])
        self._follow_states(np.concatenate([track.inputs for track, _ in lessons]), states)
        loss, self._model = likeliest(self._model, self._held_out, DRIFTS)
        if loss < self._least:
            self.best, self._least = self._model, loss

    def _update(self, track: Track, done: float) -> Floats:
        model, anchors = self._model, self._model.encode(track.inputs)
        found = model.follow(track, slopes=True, anchors=anchors)
        rate, before = _between(RATES, done**2), surprise(found)
        step = rate * self._direction(found, rate, _between(DAMPING, done))
        for share in (1, 1 / 3, 1 / 9):
            trial = replace(model, weights=model.weights + share * step)
            errors = trial.follow(track, anchors=anchors).errors
            if surprise(found._replace(errors=errors)) < before:
                model = trial
                break
        self._model = with_noise(model, found, 0.3)
        return found.states + found.updates

    def _direction(self, found: Filtered, rate: float, damping: float) -> Floats:
        errors = np.nan_to_num(found.errors).ravel()
        slopes = found.slopes.reshape(len(errors), -1)
        weights = np.nan_to_num(np.sqrt(trust(found) / found.variances)).ravel()
        sizes = weights * np.sqrt(np.einsum("rw,rw->r", slopes, slopes))
        if not (known := np.isfinite(sizes) & (sizes > 0)).any():
            return np.zeros(slopes.shape[1])
        weights[known] *= np.minimum(1, MOST_LEVERAGE * np.median(sizes[known]) / sizes[known])
        weights /= np.sqrt(known.sum())
        slopes[~known] = 0
        slopes *= weights.astype(np.float32)[:, None]

        self._count += 1
        curvature = torch.from_numpy(self._curvature)
        curvature.lerp_(torch.from_numpy(slopes.T @ slopes), max(rate, 1 / self._count))
        gradient = torch.from_numpy((errors * weights).astype(np.float32) @ slopes)
        ridge = damping * float(curvature.diagonal().mean()) + LEAST_DAMPING
        for raised in ridge * 4.0 ** np.arange(8):  # Single precision may need more.
            damped = curvature.clone()
            damped.diagonal().add_(raised)
            factor, failed = torch.linalg.cholesky_ex(damped.T)
            if not failed:
                return torch.cholesky_solve(gradient[:, None], factor)[:, 0].double().numpy()
        return np.zeros(len(gradient))

    def _follow_states(self, inputs: Floats, states: Floats) -> None:
        """The steps bend the state's coordinates, so fit the encoder's last layer to them again."""
        known = ~np.isnan(inputs[:, 0] + states[:, 0])
        seen, last = self._model.features(inputs[known]), self._model.last
        ridge = 1e-3 * len(seen) * np.eye(len(last)) + np.eye(len(last))
        change = np.linalg.solve(seen.T @ seen + ridge, seen.T @ (states[known] - seen @ last))
        self._model = replace(self._model, last=last + change)


def _between(ends: tuple[float, float], share: float) -> float:
    return ends[0] * (ends[1] / ends[0]) ** share
