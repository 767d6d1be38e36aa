"""Table S3: every model and score on the five systems with a known attractor."""

from pathlib import Path

import pandas as pd

from .attractors import (
    KEPT_ROWS,
    SCORES,
    SIMULATORS,
    aligned,
    attractor_task,
    mean_quality,
    true_states,
)
from .fits import Fit, Setup
from .models import replicates
from .output import beside, draw_orbit, mean_and_error, panels, save, section

MODELS = ("ICA", "tICA", "ETD", "MLP", "LSTM", "MLP-FNN", "LSTM-FNN", "MLP-fixed", "FNNEmbedding")


def plan(setup: Setup) -> list[Fit]:
    tasks = [attractor_task(system, setup) for system in SIMULATORS]
    return [fit for task in tasks for model in MODELS for fit in replicates(setup, task, model)]


def report(results: pd.DataFrame, setup: Setup) -> str:
    paper = pd.read_csv(Path(__file__).with_name("table_s3.csv"), comment="#", index_col=[0, 1])
    source = "the author's files" if setup.data else "simulations (the paper's pendulum was filmed)"
    return (
        section(
            "Mean Q",
            f"Q is the mean of proc, dtw, nn and dim, here on {source}. MLP-fixed has the weights "
            "0, 0, 1, 1, ... at MLP-FNN's strength. The paper's Q follows its own conventions.",
            _quality(results, paper),
        )
        + section(
            "Table S3",
            "Mean ± standard error over seeds, with the paper's mean in brackets.",
            _scores(results, paper),
        )
        + section(
            "Attractors", "The first seed, aligned with the truth.", figure=_gallery(results, setup)
        )
    )


def _quality(results: pd.DataFrame, paper: pd.DataFrame) -> pd.DataFrame:
    table = results.pivot_table("Q", "model", "task", sort=False)
    seeds = results.groupby(["task", "model"]).cumcount()
    by_seed = results.groupby(["model", seeds])["Q"].mean()
    published = mean_quality(paper.swaplevel().sort_index().loc).mean(skipna=False)
    table["mean Q"] = by_seed.groupby("model").agg(mean_and_error)
    table["paper"] = [
        "" if pd.isna(q := published.get(model)) else f"{q:.3f}" for model in table.index
    ]
    return table.reset_index()


def _scores(results: pd.DataFrame, paper: pd.DataFrame) -> pd.DataFrame:
    ours = results.groupby(["task", "model"])[[*SCORES, "active"]].agg(mean_and_error)
    published = paper.to_dict("index")
    return pd.DataFrame(
        {"system": system, "score": score}
        | {
            model: beside(
                ours.loc[(system, model), score], published.get((system, score), {}).get(model)
            )
            for model in MODELS
        }
        for system in SIMULATORS
        for score in ours.columns
    )


def _gallery(results: pd.DataFrame, setup: Setup) -> str:
    figure, axes = panels(len(SIMULATORS), 1 + len(MODELS), (1.7, 1.7))
    for row, system in zip(axes, SIMULATORS, strict=True):
        view = [2, 3] if system == "pendulum" else [0, 1]  # a plane with the observed coordinate
        draw_orbit(row[0], true_states(system, setup)[:KEPT_ROWS, view], system, "k")
        firsts = results[results.task == system].drop_duplicates("model")
        for ax, result in zip(row[1:], firsts.itertuples(), strict=True):
            draw_orbit(ax, aligned(system, setup, result)[:, view], result.model)
    return save(figure, "attractors", setup)
