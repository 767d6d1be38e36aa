"""What a flow is set beside: copying the past, an echo state network, and a smoothing filter."""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import savgol_filter
from scipy.spatial.distance import cdist

from fnnfast._arrays import Floats, Indices

VALID = 0.5  # standard deviations
CONTEXT = 30
UNITS, WARM_UP = 600, 200
# Spectral radius, leak and input scaling.
RESERVOIRS = ((0.6, 0.5, 1.0), (0.9, 0.3, 0.5), (0.9, 0.6, 0.5), (0.95, 0.15, 1.0), (0.8, 1.0, 0.3))
RIDGES = (1e-9, 1e-7, 1e-5, 1e-3, 1e-1)
TUNING_STARTS, TUNING_STEPS = 16, 600


def valid_steps(forecasts: Floats | Iterator[Floats], truth: Floats) -> float:
    """The mean number of steps for which forecasts hold. Both are (steps, starts)."""
    holds, total = np.ones(truth.shape[1], bool), 0.0
    for forecast, outcome in zip(forecasts, truth, strict=False):
        holds &= np.abs(forecast - outcome) <= VALID
        total += holds.mean()
        if not holds.any():
            break
    return total


def parrot(library: Floats, past: Floats, horizon: int) -> Floats:
    """Copy what followed the nearest stretch; where the library ends, match again."""
    contexts, path = sliding_window_view(library[:-CONTEXT], CONTEXT), past[-CONTEXT:]
    while len(path) < CONTEXT + horizon:
        nearest = cdist(contexts, path[None, -CONTEXT:]).argmin()
        path = np.append(path, library[nearest + CONTEXT :])
    return path[CONTEXT : CONTEXT + horizon]


def echo_state(x: Floats, known: int, starts: Indices) -> Iterator[Floats]:
    """Yield the forecasts past ``x[:start]`` of reservoirpy's network, one step at a time.

    Its settings are those that forecast the last fifth of ``x[:known]`` longest. It is then
    fitted again on all of that.
    """
    from reservoirpy.nodes import Reservoir, Ridge

    cut = known * 4 // 5
    trial_starts = np.linspace(cut, known - TUNING_STEPS, TUNING_STARTS).astype(int)
    truth = x[trial_starts + np.arange(TUNING_STEPS)[:, None]]

    def tried(radius: float, leak: float, scale: float) -> Iterator[tuple]:
        bias = np.random.default_rng(0).uniform(-1, 1, UNITS) * scale
        settings = {"input_connectivity": 1.0, "rc_connectivity": 0.02, "bias": bias, "seed": 0}
        inputs = np.random.default_rng(1).uniform(-scale, scale, (UNITS, 1))
        reservoir = Reservoir(UNITS, lr=leak, sr=radius, Win=inputs, **settings)
        states = reservoir.run(x[: starts.max(), None])
        # One factorisation serves every ridge.
        centred, outcomes = states[WARM_UP : cut - 1], x[WARM_UP + 1 : cut]
        mean = centred.mean(axis=0)
        variances, axes = np.linalg.eigh((centred := centred - mean).T @ centred)
        projected = axes.T @ (centred.T @ outcomes)
        for ridge in RIDGES:
            readout = axes @ (projected / (variances.clip(0) + ridge))
            path = _run(
                reservoir, states[trial_starts - 1], readout, outcomes.mean() - mean @ readout
            )
            yield valid_steps(path, truth), ridge, reservoir, states

    options = itertools.chain.from_iterable(itertools.starmap(tried, RESERVOIRS))
    _, ridge, reservoir, states = max(options, key=lambda option: option[0])
    fit = Ridge(ridge).fit(states[WARM_UP : known - 1], x[WARM_UP + 1 : known, None])
    return _run(reservoir, states[starts - 1], fit.Wout[:, 0], fit.bias[0])


def _run(reservoir: object, states: Floats, readout: Floats, bias: float) -> Iterator[Floats]:
    """The reservoir's own update, on its own forecasts, for all starts at once."""
    own, states = vars(reservoir), states.T.copy()
    while True:
        yield (values := readout @ states + bias)
        sums = own["W"] @ states + own["Win"] * values + own["bias"][:, None]
        states += own["lr"] * (np.tanh(sums) - states)


def savitzky_golay(noisy: Floats, clean: Floats) -> float:
    """The least root mean square error of any such filter, chosen with the answer in hand."""
    settings = ((w, order) for w in range(3, 102, 2) for order in (0, 2, 4, 6) if order < w)
    return min(rms(savgol_filter(noisy, *each) - clean) for each in settings)


def rms(errors: Floats) -> float:
    return float(np.sqrt(np.mean(errors**2)))
