"""Figure S8: forecasts of the stochastic Lorenz system, against noise and horizon."""

from typing import Any

import pandas as pd

from fnnfast import datasets, metrics
from fnnfast._arrays import Floats

from .attractors import embed
from .fits import Fit, Setup, Task
from .models import WINDOW, replicates
from .output import draw_curves, mean_and_error, panels, save, section

MODELS = ("ETD", "tanh", "LSTM", "LSTM-FNN")
HORIZONS = (0, 5, 10, 15, 20, 30, 40, 50)
NOISES = (0.0, 0.5, 1.0, 2.0)
FIXED_HORIZON, FIXED_NOISE = 20, 0.5


def plan(setup: Setup) -> list[Fit]:
    tasks = [_task(noise, setup) for noise in (NOISES[:2] if setup.quick else NOISES)]
    return [fit for task in tasks for model in MODELS for fit in replicates(setup, task, model)]


def report(results: pd.DataFrame, setup: Setup) -> str:
    results = results.explode(["horizon", "simp"]).astype({"horizon": int, "simp": float})
    figure, axes = panels(1, 2)
    text = ""
    views = ("noise", "horizon", FIXED_HORIZON), ("horizon", "noise", FIXED_NOISE)
    for ax, (varied, fixed, value) in zip(axes.flat, views, strict=True):
        runs = results[results[fixed] == value]
        draw_curves(ax, runs, varied, "simp")
        ax.set_title(f"{fixed} {value}")
        table = runs.pivot_table("simp", varied, "model", mean_and_error, sort=False)
        text += section(
            f"Forecasts against {varied}", f"simp at {fixed} {value}.", table.reset_index()
        )
    note = "The paper finds LSTM-FNN ahead of LSTM, and the one-layer tanh network just behind it."
    return section("Figure S8", note, figure=save(figure, "figure-s8", setup)) + text


def forecast(
    estimator: Any, noise: float, train: Floats, test: Floats, states: Floats
) -> dict[str, Any]:
    skill = metrics.simplex_score(*embed(estimator, train, test, states), HORIZONS)
    return {"noise": noise, "horizon": HORIZONS, "simp": skill}


def _task(noise: float, setup: Setup) -> Task:
    n = setup.rows + WINDOW - 1
    train, test = (datasets.stochastic_lorenz(n, noise=noise, seed=seed) for seed in (0, 1))
    return Task(f"noise-{noise}", forecast, (noise, train.observed, test.observed, test.states))
