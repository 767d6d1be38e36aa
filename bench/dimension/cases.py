"""Noisy runs of the systems, and the count and forecast skill of a method on one."""

import functools
import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from bench import flows
from bench.paper.fits import Task
from fnnfast import FNNEmbedding
from fnnfast.datasets import Trajectory
from fnnfast.metrics import forecast_skill

from .methods import WindowedETD
from .systems import System

Array = NDArray[np.float64]
NEIGHBORS, THEILER = 11, 100
FLOW_HORIZON = 20  # half a period


class Form(NamedTuple):
    """How a system is recorded."""

    points: int = 10_000
    channels: int = 1
    finer: int = 1


@functools.cache
def task(system: System, form: Form, noise: float, seed: int) -> Task:
    """Train and test runs from different starts, with noise as a share of each channel's spread."""
    rng = np.random.default_rng([seed, round(1000 * noise)])

    def observe(run: Trajectory) -> Array:
        clean = run.states[:, : form.channels] if form.channels > 1 else run.observed
        return clean + noise * clean.std(axis=0) * rng.standard_normal(clean.shape)

    train, test = _run(system, form, 1 + seed), _run(system, form, 0)
    data = (
        observe(train),
        observe(test),
        test.states,
        system.horizon * form.finer,
        THEILER * form.finer,
    )
    return Task(system.name, evaluate, data)


def flow_task(name: str, noise: float, seed: int) -> Task:
    """Train on the start of one run of a catalogued flow, and test on the rest."""
    run, split = flows.flow(name), Form().points
    x = run.observed(noise, seed)
    return Task(name, evaluate, (x[:split], x[split:], run.states[split:], FLOW_HORIZON, THEILER))


@functools.cache
def _run(system: System, form: Form, seed: int) -> Trajectory:
    if form.finer == 1:
        return system.generate(form.points, seed)
    return system.generator(form.points, seed=seed, dt=system.generate(10, seed).dt / form.finer)


def evaluate(
    estimator: Any, train: Array, test: Array, truth: Array, horizon: int, theiler: int
) -> dict[str, Any]:
    def skill(z: Array) -> float:
        # From each window's last sample, so that no method sees further ahead than another.
        return forecast_skill(truth[-len(z) :], z, horizon, neighbors=NEIGHBORS, theiler=theiler)

    with warnings.catch_warnings(action="ignore"):
        model = clone(estimator).fit(train)
        z = model.transform(test)
        if isinstance(model, WindowedETD):
            z = z[:, model.active_units_]
        results = {"count": z.shape[1], "skill": skill(z)}
        if type(estimator) is FNNEmbedding:
            results["found"] = model.dimension_ is not None
            results["etd_skill"] = skill(WindowedETD(z.shape[1]).fit(train).transform(test))
    return results


def count_noise(estimator: Any, x: Array) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):
        model = clone(estimator).fit(x)
    return {"count": model.n_active_, "found": model.dimension_ is not None}
