"""Noisy runs of the systems, and what a method makes of one."""

import functools
import math
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from bench import flows, ladder
from bench.paper.fits import Task
from bench.shape import ShortETD, shape
from fnnfast import FNNEmbedding, datasets
from fnnfast._arrays import Floats
from fnnfast.metrics import forecast_skill
from fnnfast.series.scale import estimate_scale

from .methods import kennel, levina_bickel

TRAINING = 10_000
HORIZON, NEIGHBORS, THEILER = 20, 11, 100  # The horizon is half a period of a flow.


class Case(NamedTuple):
    """What is recorded of a system, its true states, and their Kaplan-Yorke dimension."""

    observed: Floats
    states: Floats
    dimension: float


def accepted(dimension: float) -> tuple[int, int]:
    """The counts that are in range: the next two whole numbers, or for a cycle exactly 2."""
    low, is_cycle = math.floor(dimension) + 1, 1 <= dimension < 1.1
    return low, low + (not is_cycle)


def named(half: flows.Half) -> dict[str, Callable[[], Case]]:
    """One coordinate of each flow, and of each rung of the ladder."""
    return {name: functools.partial(_flow, name) for name in flows.HALVES[half]} | {
        name: functools.partial(_rung, name) for name in ladder.HALVES[half]
    }


def _flow(name: str) -> Case:
    flow = flows.flow(name)
    # Every one is chaotic, though a short run can put its zero exponent a little below zero.
    return Case(flow.observed(), flow.states, max(flow.dimension, 2))


def _rung(name: str, whole: bool = False) -> Case:
    orbit = ladder.orbit(name)
    return Case(orbit.states if whole else orbit.states[:, 0], orbit.states, orbit.kaplan_yorke)


def _population(channels: int = 4096) -> Case:
    """Each channel is a random curve of the state of Lorenz, under as much noise again."""
    _, states, dimension = _flow("Lorenz")
    random = np.random.default_rng(0)
    rates = np.tanh((states - states.mean(0)) / states.std(0) @ random.normal(size=(3, channels)))
    return Case(rates + rates.std(0) * random.normal(size=rates.shape), states, dimension)


def _map(system: Callable[[int], datasets.Trajectory], dimension: float) -> Case:
    run = system(15_000)
    return Case(run.observed, run.states, dimension)


FIELDS: dict[str, Callable[[], Case]] = {
    **{
        f"{name}, all sites": functools.partial(_rung, name, whole=True)
        for name in (
            *("lorenz96(6, 10)", "lorenz96(8, 8.5)", "lorenz96(36, 10)"),
            *("kuramoto_sivashinsky(22)", "kuramoto_sivashinsky(60)"),
        )
    },
    "Lorenz in 4096 noisy channels": _population,
}
# From the maps' known exponents. The logistic map's is just under 1, as it fills only a line.
MAPS: dict[str, Callable[[], Case]] = {
    "Hénon": functools.partial(_map, datasets.henon, 1.26),
    "Ikeda": functools.partial(_map, datasets.ikeda, 1.7),
    "logistic": functools.partial(_map, datasets.logistic, 0.999),
}


def task(name: str, case: Case, noise: float, seed: int, samples: int = TRAINING) -> Task:
    """Train on the start of a run and test on its end, with noise as a share of its spread."""
    x = case.observed
    if noise:
        random = np.random.default_rng([seed, *name.encode()])
        x = x + noise * x.std(axis=0) * random.standard_normal(x.shape)
    return Task(name, evaluate, (x[:samples], x[TRAINING:], case.states[TRAINING:]))


def evaluate(estimator: Any, train: Floats, test: Floats, truth: Floats) -> dict[str, Any]:
    def scores(model: Any, prefix: str = "") -> dict[str, Any]:
        # From each window's last sample, so that no method sees further ahead than another.
        z = model.transform(test)
        skill = forecast_skill(truth[-len(z) :], z, HORIZON, neighbors=NEIGHBORS, theiler=THEILER)
        flat = getattr(model, "baseline_removed_", False)
        kept = shape(test, z, estimate_scale(train).cycle, flat) if test.ndim == 1 else np.nan
        return {f"{prefix}skill": skill, f"{prefix}shape": kept}

    with warnings.catch_warnings(action="ignore"):
        model = clone(estimator).fit(train)
        results = counts(model) | scores(model)
        if type(estimator) is FNNEmbedding and train.ndim == 1:
            results |= scores(ShortETD(model.n_active_).fit(train), "etd_")
            results |= {"kennel": kennel(train), "levina_bickel": levina_bickel(train)}
    return results


def count_noise(estimator: Any, x: Floats) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):
        return counts(clone(estimator).fit(x))


def counts(model: Any) -> dict[str, Any]:
    """A fit's answers, with 0 for no count and NaN for no estimate."""
    intrinsic = model.intrinsic_dimension_
    return {
        "units": model.n_active_,
        "count": model.dimension_ or 0,
        "intrinsic": np.nan if intrinsic is None else intrinsic,
        "is_bound": model.is_lower_bound_,
    }
