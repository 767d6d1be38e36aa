"""From a recording to a flow's states, and to the forecasts that start there."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from fnnfast._arrays import Floats, Indices
from fnnfast.flows.likelihood import adapted
from fnnfast.flows.model import Model
from fnnfast.flows.steps import Coding
from fnnfast.series.sampling import MOST
from fnnfast.series.windows import TooShort, Windows

PAST_STEPS = 500  # More of the past would not change the state.
CHANCE_RISE, LEAST_DRIFT = 4, 3e-4
SHORT_PAST, PAIRS = 200, 8


def last_state(model: Model, coding: Coding, windows: Windows) -> tuple[Floats, int]:
    """Return the last state that a recording gives, and the samples that it has after that."""
    positions = coding.grid(windows)[-PAST_STEPS:]
    if not len(positions):
        raise TooShort.of(windows.recording, windows.taps.span + coding.length)
    track = coding.track(windows, positions)
    suited = adapted(model, track)
    if (rise := suited.noise.sum() / model.noise.sum()) > CHANCE_RISE:
        # The model is no worse for a noisier past, so its filter should look further back.
        suited = replace(suited, drift=max(model.drift / rise, LEAST_DRIFT))
    states = suited.follow(track).states
    last = np.flatnonzero(~np.isnan(states[:, 0]))[-1]
    return states[last], len(windows.recording) - 1 - int(positions[last])


def run_on(
    model: Model, coding: Coding, state: Floats, skip: int, count: int
) -> tuple[Floats, Any]:
    """Return ``count`` samples of a free run after the first ``skip``, and which ran away."""
    steps, pieces, strays = (skip + count) // coding.length + 1, [], []
    for start in range(0, steps, MOST):  # in pieces, so that Ctrl-C is heard
        states, values, _ = model.run(state[None], min(MOST, steps - start) + 1)
        state = states[0, -1]
        pieces.append(coding.samples(values[0, :-1]))
        strays.append(model.is_confined(states[0, :-1]).repeat(coding.length))
    wanted = slice(skip, skip + count)
    return np.concatenate(pieces)[wanted], np.concatenate(strays)[wanted]


def valid_time(squares: Iterable[Floats], limit: float) -> float:
    """Return the mean steps for which forecasts hold, from each step's square errors.

    A step counts for less as the worst error so far nears the limit, so that precision breaks ties.
    """
    worst, total = np.zeros(()), 0.0
    for square in squares:
        worst = np.fmax(worst, square)
        if (worst >= limit).all():
            break
        total += np.mean((1 - worst / limit).clip(0) * ~np.isnan(square))
    return total


def expected_paths(
    model: Model, coding: Coding, windows: Windows, origins: Indices, horizon: int
) -> Floats:
    """Return (origins, horizon, channels): the mean run from states as unsure as the filter's.

    Unlike one run, this fades as the future grows unknown. It is NaN where there is no state.
    """
    recording, steps = windows.recording, -(-horizon // coding.length)
    paths = np.full((len(origins), horizon, recording.channels), np.nan)
    draws = np.random.default_rng(0).normal(size=(PAIRS, model.units))
    for path, origin in zip(paths, origins, strict=True):
        positions = recording.moved(origin, coding.length * np.arange(-SHORT_PAST, 1))
        found = model.follow(coding.track(windows, positions[positions >= 0]))
        if np.isnan(state := found.states[-1]).any():
            continue
        variances, axes = np.linalg.eigh(found.covariances[-1, 0])
        offsets = draws * np.sqrt(variances.clip(0)) @ axes.T
        runs = model.run(state + np.vstack([offsets, -offsets]), steps)
        if (stayed := ~model.is_confined(runs.states).any(axis=1)).any():
            path[:] = coding.samples(runs.values[stayed].mean(axis=0))[:horizon]
    return paths
