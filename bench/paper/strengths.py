"""Figures S4 to S6: the penalty's strength, on two networks and two systems, and against L1."""

import pandas as pd
from matplotlib.axes import Axes

from .attractors import SCORES, attractor_task, true_states
from .fits import Fit, Setup
from .models import replicates
from .output import draw_curves, draw_variances, means, panels, save, section

# These include both networks' defaults, whose fits Table S3 shares.
FNN_STRENGTHS = (0, 0.001, 0.005, 0.02, 0.05, 0.1)
# L1 is a mean over the units where the FNN loss is a sum, so it needs larger strengths.
L1_STRENGTHS = (0, 0.01, 0.03, 0.1, 0.3, 1.0)
SWEEPS = (
    ("Lorenz", "LSTM-FNN", FNN_STRENGTHS),
    ("Lorenz", "MLP-FNN", FNN_STRENGTHS),
    ("Lorenz", "LSTM-L1", L1_STRENGTHS),
    ("pendulum", "LSTM-FNN", FNN_STRENGTHS),
)


def plan(setup: Setup) -> list[Fit]:
    return [
        fit
        for system, model, strengths in SWEEPS
        for strength in setup.grid(strengths)
        for fit in replicates(setup, attractor_task(system, setup), model, strength=strength)
    ]


def report(results: pd.DataFrame, setup: Setup) -> str:
    results = results.assign(**{"1 - dim": 1 - results["dim"]})
    lorenz = results[results.task == "Lorenz"]

    s4, axes = panels(2, 2)
    for (left, right), model in zip(axes, ("LSTM-FNN", "MLP-FNN"), strict=True):
        runs = lorenz[lorenz.model == model]
        draw_variances(left, runs, "strength", true_states("Lorenz", setup))
        left.set_title(model)
        _against_strength(right, runs, "1 - dim")

    s5, axes = panels(1, 2)
    by_system = results[results.model == "LSTM-FNN"].groupby("task")
    for ax, (system, runs) in zip(axes.flat, by_system, strict=True):
        _against_strength(ax, runs, "1 - dim")
        ax.set_title(system)

    s6, axes = panels(2, 4, (3.4, 2.8))
    for ax, score in zip(axes.flat, [*SCORES, "Q"], strict=True):
        _against_strength(ax, lorenz[lorenz.model != "MLP-FNN"], score)

    table = means(results, ["task", "model", "strength"], [*SCORES, "Q", "active"])
    return (
        section(
            "Figure S4",
            "Lorenz: unit variances and dimension error.",
            figure=save(s4, "figure-s4", setup),
        )
        + section(
            "Figure S5",
            "The paper finds a like curve on both systems.",
            figure=save(s5, "figure-s5", setup),
        )
        + section(
            "Figure S6",
            "Lorenz. The paper finds FNN ahead of L1.",
            figure=save(s6, "figure-s6", setup),
        )
        + section("Scores by strength", "Mean ± standard error over seeds.", table)
    )


def _against_strength(ax: Axes, results: pd.DataFrame, score: str) -> None:
    ax.set_xscale("symlog", linthresh=FNN_STRENGTHS[1], linscale=0.5)
    draw_curves(ax, results, "strength", score)
