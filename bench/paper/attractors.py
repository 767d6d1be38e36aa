"""The five systems with a known attractor, and the scoring of an embedding of one."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from fnnfast import FNNEmbedding, datasets, metrics
from fnnfast._arrays import Floats
from fnnfast.datasets.trajectory import Trajectory

from .fits import Setup, Task
from .models import WINDOW

SCORES = ["simp", "corr", "homol", "proc", "dtw", "nn", "dim"]
KEPT_ROWS = 2000

SIMULATORS: dict[str, Any] = {
    "Lorenz": datasets.lorenz,
    "pendulum": datasets.double_pendulum,
    "ecosystem": datasets.ecosystem,
    "torus": datasets.torus,
    "Rossler": datasets.rossler,
}


@cache
def attractor_task(system: str, setup: Setup) -> Task:
    """Train on the start of the author's file and test on its end, or simulate two runs."""
    n = setup.rows + WINDOW - 1
    if setup.data is None:
        train, test = (SIMULATORS[system](n, seed=seed) for seed in (0, 1))
    elif system == "pendulum":
        train, test = (read_file(setup.data, f"pendulum_{part}", 3) for part in ("train", "test"))
    else:
        train = test = read_file(setup.data, system.lower(), step=10 if system == "Lorenz" else 1)
    return Task(system, score_embedding, (train.observed[:n], test.observed[-n:], test.states[-n:]))


def read_file(folder: Path, name: str, channel: int = 0, step: int = 1) -> Trajectory:
    """Read one of the author's files, whose rows are channels."""
    states = np.loadtxt(folder / f"{name}.csv.gz", delimiter=",").T[::step].copy()
    return Trajectory(states, states[:, channel].copy(), 1.0)


def embed(estimator: Any, train: Floats, test: Floats, states: Floats) -> tuple[Floats, Floats]:
    """Fit, embed the test series, and return its states and embedding row for row."""
    z = estimator.fit(train).transform(test)
    return states[paired_sample(estimator) :][: len(z)], z


def paired_sample(estimator: Any) -> int:
    """The sample that row 0 is scored against: the paper pairs its windows with their first."""
    return estimator.offset_ if isinstance(estimator, FNNEmbedding) else 0


def summarize(estimator: Any, z: Floats) -> dict[str, Any]:
    """What the figures need of an embedding: its start, and its units' relative variances."""
    variances = z.var(axis=0)
    order = np.argsort(-variances)
    return {
        "active": estimator.n_active_,
        "variances": variances[order] / variances.max(),
        "embedding": z[:KEPT_ROWS, order[:10]].astype(np.float32),
    }


def score_embedding(estimator: Any, train: Floats, test: Floats, states: Floats) -> dict[str, Any]:
    truth, z = embed(estimator, train, test, states)
    scores = metrics.compare(truth, z)
    return (
        scores
        | {"Q": mean_quality(scores), "offset": paired_sample(estimator)}
        | summarize(estimator, z)
    )


def mean_quality(scores: Any) -> Any:
    """Q: the mean of the four geometric scores that vary little between subsamples."""
    return (scores["proc"] + scores["dtw"] + scores["nn"] + scores["dim"]) / 4


def true_states(system: str, setup: Setup) -> Floats:
    return attractor_task(system, setup).data[2]


def aligned(system: str, setup: Setup, result: Any) -> Floats:
    """A saved embedding, turned onto the true attractor."""
    truth = true_states(system, setup)[result.offset :][: len(result.embedding)]
    return metrics.procrustes_align(truth, result.embedding)
