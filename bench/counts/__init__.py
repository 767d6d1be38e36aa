"""The bottleneck's count beside its peers', on lifted manifolds, a field and pendulums' videos."""

import argparse
from collections.abc import Callable

import joblib
import numpy as np
import pandas as pd
import torch

from bench.timing import print_table
from fnnfast.training.runtime import flushed_denormals, one_thread

from .methods import METHODS, Counts
from .tasks import SUITES, Task

LARGEST_PROMISED = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--suite", choices=SUITES, default="manifolds")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--tune", action="store_true", help="try every setting, on other seeds")
    parser.add_argument("--jobs", type=int, default=-1, help="one-thread workers")


def run(args: argparse.Namespace) -> None:
    tasks, rows = SUITES[args.suite](args.tune), []
    for name in args.methods:
        method = METHODS[name]
        tuned, chosen = method.tuned.get(args.suite, (0, 0))
        for setting in method.settings if args.tune else [tuned]:
            calls = (joblib.delayed(_count)(method.run, task, setting) for task in tasks)
            rows += [
                (name, setting, reading, task.name, task.truth, task.batch, count)
                for task, counts in zip(tasks, joblib.Parallel(args.jobs)(calls), strict=True)
                for reading, count in counts.items()
                if args.tune or reading == chosen
            ]
    columns = ["method", "setting", "reading", "task", "truth", "batch", "count"]
    runs = pd.DataFrame(rows, columns=columns)
    runs["miss"] = (runs["count"] - runs.truth).abs()
    for table in [best_readings(runs)] if args.tune else summaries(runs):
        print_table(table.to_dict("records"))


def best_readings(runs: pd.DataFrame) -> pd.DataFrame:
    misses = runs.groupby(["method", "setting", "reading"], sort=False).miss.mean().reset_index()
    return misses.loc[misses.groupby(["method", "setting"], sort=False).miss.idxmin()]


def summaries(runs: pd.DataFrame) -> list[pd.DataFrame]:
    """Every count, and then the misses, beside those of the best constant answer."""
    counts = runs.assign(count=runs["count"].astype(str)).pivot_table(
        "count", ["task", "truth"], "method", " ".join, sort=False
    )
    runs = runs[runs.truth <= LARGEST_PROMISED]
    guess = runs.drop_duplicates(["task", "batch"])
    constant = int(np.median(guess.truth))
    guess = guess.assign(method=f"always {constant}", miss=(guess.truth - constant).abs())
    runs = pd.concat([runs, guess])
    shares = runs.groupby("method", sort=False).miss.agg(
        exact=lambda miss: f"{(miss == 0).mean():.0%}",
        **{"within one": lambda miss: f"{(miss <= 1).mean():.0%}", "mean miss": "mean"},
    )
    by_batch = runs.pivot_table("miss", "method", "batch", sort=False).add_prefix("at ")
    return [counts.reset_index(), shares.join(by_batch).reset_index()]


def _count(count: Callable[[Task, float], Counts], task: Task, setting: float) -> Counts:
    with one_thread(True), flushed_denormals(), torch.random.fork_rng([]):
        return count(task, setting)
