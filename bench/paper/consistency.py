"""Table S2 and Figure S3: how alike are embeddings that differ only in their seed?"""

from itertools import permutations

import numpy as np
import pandas as pd

from fnnfast import metrics
from fnnfast._arrays import Floats
from fnnfast.metrics.clouds import as_clouds
from fnnfast.metrics.homology import diagram_score, loop_diagram

from .attractors import aligned, attractor_task
from .fits import Fit, Setup
from .models import replicates
from .output import draw_orbit, panels, save, section

PAPER = {"LSTM": "0.09 ± 0.05", "LSTM-FNN": "0.21 ± 0.07"}


def plan(setup: Setup) -> list[Fit]:
    task = attractor_task("Lorenz", setup)
    return [fit for model in PAPER for fit in replicates(setup, task, model, 10)]


def report(results: pd.DataFrame, setup: Setup) -> str:
    table = []
    for model, embeddings in results.groupby("model", sort=False)["embedding"]:
        homology = [diagram_score(*pair) for pair in permutations(map(_loops, embeddings), 2)]
        shape = [metrics.procrustes_score(*pair) for pair in permutations(embeddings, 2)]
        table.append(
            {
                "model": model,
                "homol": _median(homology),
                "paper's homol": PAPER[model],
                "proc": _median(shape),
            }
        )

    columns = min(10, len(results) // 2)
    figure, axes = panels(len(results) // columns, columns, (1.5, 1.6))
    for ax, result in zip(axes.flat, results.itertuples(), strict=True):
        color = "C0" if result.model == "LSTM" else "C3"
        draw_orbit(ax, aligned("Lorenz", setup, result), result.model, color)
    note = (
        f"Lorenz, {len(results) // 2} seeds: the median score between two replicates, with its "
        "quartiles. The paper gives the median and its standard error."
    )
    return section(
        "Table S2 and Figure S3", note, pd.DataFrame(table), save(figure, "figure-s3", setup)
    )


def _loops(embedding: Floats) -> Floats:
    return loop_diagram(as_clouds(embedding, embedding).embedding)


def _median(scores: list[float]) -> str:
    return "{:.2f} ({:.2f} to {:.2f})".format(*np.quantile(scores, [0.5, 0.25, 0.75]))
