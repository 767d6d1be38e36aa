"""Table S1: classify series by their embeddings' nearest neighbour under time warping."""

import math
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from dtaidistance import dtw_ndim
from sklearn.metrics import balanced_accuracy_score

from fnnfast import datasets
from fnnfast._arrays import Floats

from .fits import Fit, Setup, Task
from .models import replicates
from .output import beside, mean_and_error, section

MODELS = ("raw", "tICA", "ETD", "LSTM", "LSTM-FNN", "FNNEmbedding")
MAX_POINTS = 300
BAND = 0.1
# Only these two columns of the paper's table were legible in our copy.
PAPER = {
    "tICA": {"Lorenz": 0.22, "Worms": 0.45, "StandWalkJump": 0.20},
    "LSTM-FNN": {"Lorenz": 0.23, "Worms": 0.61, "StandWalkJump": 0.47},
}

Labelled = tuple[Floats, Any]


def plan(setup: Setup) -> list[Fit]:
    sets = [("Lorenz", *_lorenz_classes(setup)), *(read_sets(setup.data) if setup.data else ())]
    step = 4 if setup.quick else 1
    tasks = [
        Task(name, classify, (*(part[::step] for part in train), *(part[::step] for part in test)))
        for name, train, test in sets
    ]
    return [fit for task in tasks for model in MODELS for fit in replicates(setup, task, model)]


def report(results: pd.DataFrame, setup: Setup) -> str:
    ours = results.groupby(["task", "model"])["accuracy"].agg(mean_and_error)
    table = pd.DataFrame(
        {"set": task, "classes": classes}
        | {model: beside(ours[task, model], PAPER.get(model, {}).get(task)) for model in MODELS}
        for task, classes in results.groupby("task", sort=False)["classes"].first().items()
    )
    note = (
        "Balanced accuracy on the first channel, with the paper's in brackets. Embeddings are "
        f"thinned to at most {MAX_POINTS} points and warped by at most {BAND:.0%} of their length. "
        "The paper does not list its Lorenz classes; ours are the eight combinations of two values "
        "each of σ, ρ and β."
    )
    return section("Table S1", note, table)


def classify(
    estimator: Any, x_train: Floats, y_train: Any, x_test: Floats, y_test: Any
) -> dict[str, Any]:
    train, test = list(x_train[..., None]), list(x_test[..., None])
    if estimator is not None:
        train, test = estimator.fit_transform(train), estimator.transform(test)
    step = math.ceil(len(train[0]) / MAX_POINTS)
    train, test = ([z[::step].copy() for z in part] for part in (train, test))
    window = math.ceil(BAND * len(train[0]))
    distances = [[dtw_ndim.distance_fast(a, b, window=window) for b in train] for a in test]
    accuracy = balanced_accuracy_score(y_test, y_train[np.argmin(distances, axis=1)])
    return {"accuracy": accuracy, "classes": len(set(y_train))}


def read_sets(folder: Path) -> Iterator[tuple[str, Labelled, Labelled]]:
    """Yield each set in the UCR archive's layout, and each NAME.npz of X_train, y_train, ..."""
    for path in sorted(folder.glob("*_TRAIN.tsv*")):
        paths = path, path.with_name(path.name.replace("_TRAIN.", "_TEST."))
        train, test = ((table[:, 1:], table[:, 0]) for table in map(np.loadtxt, paths))
        yield path.name.partition("_TRAIN.")[0], train, test
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as saved:
            train, test = (
                (np.atleast_3d(saved[f"X_{part}"])[..., 0].astype(np.float64), saved[f"y_{part}"])
                for part in ("train", "test")
            )
        yield path.stem, train, test


def _lorenz_classes(setup: Setup) -> tuple[Labelled, Labelled]:
    classes = list(product((10, 14), (28, 35), (2.0, 2.667)))
    labels = np.repeat(np.arange(len(classes)), 8 if setup.quick else 20)
    x = np.array(
        [
            datasets.lorenz(300, seed=seed, transient=20, sigma=sigma, rho=rho, beta=beta).observed
            for seed, (sigma, rho, beta) in enumerate(classes[label] for label in labels)
        ]
    )
    return (x[::2], labels[::2]), (x[1::2], labels[1::2])
