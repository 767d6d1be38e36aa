"""Embeddings of the paper's four recordings that have no known attractor."""

from typing import Any

import pandas as pd

from fnnfast import datasets, metrics
from fnnfast._arrays import Floats

from .attractors import summarize
from .fits import Fit, Setup, Task
from .models import replicates
from .output import draw_orbit, means, panels, save, section

# The recording whose start is trained on, and the one whose end is embedded.
TEST_RECORDINGS = {
    "ecg": "ecg_test",
    "electricity": "electricity",
    "geyser": "geyser",
    "mouse": "mouse",
}
MODELS = ("ETD", "LSTM-FNN", "FNNEmbedding")
HORIZON = 20


def plan(setup: Setup) -> list[Fit]:
    if not (setup.data or setup.download):
        return []
    tasks = [_task(name, setup) for name in TEST_RECORDINGS]
    return [fit for task in tasks for model in MODELS for fit in replicates(setup, task, model, 1)]


def report(results: pd.DataFrame, setup: Setup) -> str:
    figure, axes = panels(len(TEST_RECORDINGS), 1 + len(MODELS), (3.0, 2.6))
    firsts = results.drop_duplicates(["task", "model"])
    for row, (name, runs) in zip(axes, firsts.groupby("task", sort=False), strict=True):
        draw_orbit(row[0], runs["series"].iloc[0][:, None], name, "k")
        for ax, result in zip(row[1:], runs.itertuples(), strict=True):
            draw_orbit(ax, result.embedding, f"{result.model}, {result.active} active")
    credits = "; ".join(datasets.RECORDINGS[name].credit for name in TEST_RECORDINGS)
    note = (
        f"The two largest units, and the skill of forecasts {HORIZON} samples past each window's "
        f"end. The ECG is tested on a second patient. Data: {credits}."
    )
    table = means(results, ["task", "model"], ["active", "skill"])
    return section("Recordings", note, table, save(figure, "recordings", setup))


def explore(estimator: Any, train: Floats, test: Floats) -> dict[str, Any]:
    z = estimator.fit(train).transform(test)
    skill = metrics.forecast_skill(test[estimator.offset_ :], z, HORIZON, neighbors=11, theiler=100)
    return {"skill": skill, "series": test[:1000]} | summarize(estimator, z)


def _task(name: str, setup: Setup) -> Task:
    train, test = (
        datasets.fetch_recording(part, folder=setup.data).observed
        for part in (name, TEST_RECORDINGS[name])
    )
    return Task(name, explore, (train[: 2 * setup.rows], test[-2 * setup.rows :]))
