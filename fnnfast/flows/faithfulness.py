"""Whether a flow's own long runs behave like the part of a recording that it has not seen."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import fft

from fnnfast._arrays import Floats
from fnnfast.embeddings.states import fading_states
from fnnfast.flows.model import Model, Track
from fnnfast.flows.smoothing import smoothed, usual_size
from fnnfast.series.recording import Recording
from fnnfast.series.sampling import FEWEST, spread_rows
from fnnfast.series.spectra import autocorrelation

RUNS, LEAST_RUNS = 12, 9  # those started, and those that must stay in range
LEAST_STEPS, SETTLING = 2000, 400
LEAST_VARIANCE = 0.05  # of the recording's. A run with less has come to rest.
LEVELS = np.linspace(0.01, 0.99, 50)
CYCLES_AHEAD = np.array([0, 0.5, 1, 2, 4, 8])
QUERIES = 300
NEAREST = 0.03  # of the attractor's size. States this close are as good as the same.
CHANCE = 1.5  # times the furthest that a run lies from the others: the data may lie so far too
MOST_CHANCE = 3  # times a test's tolerance


class Sample(NamedTuple):
    """The values of some steps, of which those from ``unseen`` on were held out."""

    steps: Recording
    unseen: int
    cycle: float  # in steps


class Test(NamedTuple):
    curve: Callable[[Sample], Floats]
    distance: Callable[[Floats], Floats]  # from differences of curves, on the last axis
    tolerance: float
    failure: str


def distribution(sample: Sample) -> Floats:
    return np.nanquantile(sample.steps.samples[sample.unseen :], LEVELS, axis=0).T.ravel()


def power(sample: Sample) -> Floats:
    """Return the root of each frequency's share of the power, resolved over four cycles."""
    unseen = sample.steps[sample.unseen :]
    lags = int(min(4 * sample.cycle, unseen.lengths.max() / 2)) + 2
    covariances = sum(
        autocorrelation(unseen.pick([i]).standardized())[0][:lags] * np.nanvar(unseen.samples[:, i])
        for i in unseen.varying
    )
    shares = np.maximum(fft.dct(covariances * np.hanning(2 * lags - 1)[lags - 1 :], type=1), 0)
    return np.sqrt(shares / shares.sum())


def divergence(sample: Sample) -> Floats:
    """Return the mean log distance between unseen states and their nearest, some cycles on."""
    states = fading_states(sample.steps, sample.cycle, int(2 * sample.cycle))
    unseen = np.flatnonzero(states.ends >= sample.unseen)
    queries = unseen[spread_rows(len(unseen), QUERIES)]
    nearest = states.library().nearest(1, queries)[1][:, 0]
    ahead = np.round(CYCLES_AHEAD * sample.cycle).astype(np.int64)[:, None]
    own, other = (states.recording.later(states.ends[i], ahead) for i in (queries, nearest))
    size = np.nanvar(states.recording.samples, axis=0).sum()
    logs = np.log(np.square(own - other).sum(axis=-1) / size + NEAREST**2) / 2
    return np.where(np.isfinite(logs).sum(axis=1) >= FEWEST, np.nanmean(logs, axis=1), 0)


TESTS = (
    Test(
        distribution,
        lambda gaps: np.abs(gaps).sum(axis=-1) / len(LEVELS),
        0.12,
        "its own run visits other values than the recording does",
    ),
    Test(
        power,
        lambda gaps: np.linalg.norm(gaps, axis=-1),
        0.15,
        "its own run has another power spectrum than the recording",
    ),
    Test(
        divergence,
        lambda gaps: np.abs(gaps).max(axis=-1),
        0.3,
        "nearby states part at another rate in its own run than in the recording",
    ),
)


class Verdict(NamedTuple):
    fault: str  # empty for a faithful model
    starts: Floats  # states of the runs that stayed in range
    misfit: float = np.inf  # up to 1 for a faithful model


def judge(model: Model, track: Track, data: Sample, rng: np.random.Generator) -> Verdict:
    """Give runs the data's length, gaps and noise, and see whether the data stand out."""
    states = model.encode(track.inputs[~np.isnan(track.inputs[:, 0])])
    starts = states[np.linspace(0, len(states) - 1, RUNS).astype(np.int64)]
    runs = model.run(starts, SETTLING + max(len(data.steps), LEAST_STEPS))
    stayed = ~model.is_confined(runs.states).any(axis=1)
    starts, values = runs.states[stayed, SETTLING], runs.values[stayed, -len(data.steps) :]
    if len(starts) < LEAST_RUNS:
        return Verdict("its own run leaves the range of the recording", starts)
    if values.var(axis=1).sum(axis=1).min() < LEAST_VARIANCE:
        return Verdict("its own run comes to rest", starts)

    values += usual_size(track.values - smoothed(model, track)) * rng.normal(size=values.shape)
    values[:, ~data.steps.complete] = np.nan
    samples = [data, *(data._replace(steps=data.steps.with_samples(run)) for run in values)]
    misfit, fault = max((_misfit(test, samples), test.failure) for test in TESTS)
    return Verdict(fault * (misfit > 1), starts, misfit)


def _misfit(test: Test, samples: list[Sample]) -> float:
    """Return how far the first sample lies from the others, over what is allowed."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # Empty means.
        curves = np.array([test.curve(sample) for sample in samples])
    of_data, *of_runs = test.distance(curves - curves[1:].mean(axis=0))
    allowed = np.clip(CHANCE * max(of_runs), test.tolerance, MOST_CHANCE * test.tolerance)
    return float(np.nan_to_num(of_data / allowed, nan=np.inf))
