"""Time and memory against the length of a series, its gaps, its trials and its awkward shapes."""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import fnnfast
from bench.timing import best_time, peak_memory, print_table
from fnnfast import metrics
from fnnfast._arrays import Floats

TRIAL_SAMPLES = 100
DISTINCT_SAMPLES = 50_000

SHAPES: dict[str, Callable[[Floats], Any]] = {
    "whole": lambda x: x,
    "gaps": lambda x: np.where(np.arange(len(x)) % 500 < 10, np.nan, x),
    f"trials of {TRIAL_SAMPLES}": lambda x: np.split(x, len(x) // TRIAL_SAMPLES),
    "75% flat": lambda x: np.where(np.arange(len(x)) % 4000 < 3000, 0, x),
    "oversampled 20 times": lambda x: np.interp(np.arange(len(x)) / 20, np.arange(len(x)), x),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lengths", type=int, nargs="+", default=[10**5, 10**6])
    parser.add_argument("--steps", type=int, default=50, help="of the network, which cost the same")


def run(args: argparse.Namespace) -> None:
    warnings.simplefilter("ignore")
    lorenz = fnnfast.datasets.lorenz(min(DISTINCT_SAMPLES, max(args.lengths))).observed
    rng = np.random.default_rng(0)
    for job in _jobs(lorenz[:2000], args.steps).values():
        job()  # pays for the imports
    rows: dict[tuple[str, str], dict[str, object]] = {}
    for n in args.lengths:
        x = np.resize(lorenz, n) + rng.normal(0, 0.05, n)  # the noise parts the repeats
        for shape, reshape in SHAPES.items():
            for name, job in _jobs(reshape(x), args.steps).items():
                row = rows.setdefault((name, shape), {"job": name, "series": shape})
                seconds: list[float] = []
                memory = peak_memory(lambda: seconds.append(best_time(job, 0)))  # noqa: B023
                row |= {f"ms, {n}": 1e3 * seconds[0], f"MiB, {n}": memory / 2**20}
    print_table([rows[key] for key in sorted(rows, key=lambda key: key[0])])


def _jobs(x: Any, steps: int) -> dict[str, Callable[[], object]]:
    model = fnnfast.ETDEmbedding(3).fit(x)
    z = model.transform(x)
    described = [t[model.offset_ :] for t in x] if isinstance(x, list) else x[model.offset_ :]
    network = fnnfast.FNNEmbedding(n_steps=steps, device="cpu", verbose=False)
    return {
        "FNNEmbedding.fit_transform": partial(network.fit_transform, x),
        "estimate_dimension": partial(fnnfast.estimate_dimension, x),
        "forecast_skill": partial(metrics.forecast_skill, described, z),
    }
