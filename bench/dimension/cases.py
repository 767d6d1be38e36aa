"""Noisy runs of the systems, and the count and forecast skill of a method on one."""

import functools
import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from bench.paper.fits import Task
from fnnfast.datasets import Trajectory
from fnnfast.metrics import forecast_skill

from .methods import WindowedETD
from .systems import System

Array = NDArray[np.float64]
NEIGHBORS, THEILER = 11, 100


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
        results = {"count": z.shape[1], "skill": skill(z), "pruned": getattr(model, "n_pruned_", 0)}
        if getattr(model, "max_pruned", 0) and model.latent_regularizer == "auto":
            results["etd_skill"] = skill(WindowedETD(z.shape[1]).fit(train).transform(test))
    return results
