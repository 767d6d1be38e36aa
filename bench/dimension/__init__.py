"""Counts of dimensions by true dimension, and the shape and skill of the embeddings behind them.

Tune on the tuning half alone. The orbits need dysts and numba, and stay in the user's cache.
"""

import argparse
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

from bench import flows, released
from bench.noise.signals import NOISES
from bench.paper.fits import Fit, Setup, Task, run_missing, tabulate
from bench.timing import print_table
from fnnfast import FNNEmbedding

from . import cases, tables
from .methods import DEFAULT, ablations

NOISE_SIZES = (300, 2000, 10_000)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--suite",
        choices=("systems", "ablations", "fields", "maps", "noise"),
        default="systems",
        help="one coordinate of the flows and the ladder; the flows without each ingredient; "
        "many channels; maps; or series with no dimension",
    )
    parser.add_argument("--half", choices=list(flows.HALVES), default="tuning")
    parser.add_argument("--previous", type=Path, help="a folder that holds an earlier fnnfast")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--noise", type=float, nargs="+", default=[0, 0.05])
    parser.add_argument("--samples", type=int, default=cases.TRAINING, help="to train on, at most")
    parser.add_argument("--system", action="append", metavar="NAME", help="by default, all")
    parser.add_argument("--steps", type=int, default=FNNEmbedding.n_steps)
    parser.add_argument("--jobs", type=int, default=-1, help="one-thread workers")
    parser.add_argument("--out", type=Path, default=Path("bench-results", "dimension"))


def run(args: argparse.Namespace) -> None:
    fits, setup = list(_plan(args)), Setup(args.out)
    if not fits:
        raise SystemExit(f"the {args.suite} suite has none of those systems")
    run_missing(fits, setup, args.jobs)
    results = tabulate(fits, setup)
    results.to_csv(args.out / f"{args.suite}.csv", index=False)
    if args.suite == "noise":
        print_table(tables.noise_rows(results))
    elif args.suite == "ablations":
        print_table(tables.quality_rows(results, etd=False))
    else:
        print_table(tables.system_rows(results))
    if args.suite == "systems":
        print_table(tables.count_rows(results))
        print_table(tables.estimate_rows(results))
        if (is_flow := results.task.isin(flows.NAMES)).any():
            print_table(tables.quality_rows(results[is_flow]))


def _plan(args: argparse.Namespace) -> Iterator[Fit]:
    estimators = ablations() if args.suite == "ablations" else {DEFAULT: FNNEmbedding()}
    options = {"n_steps": args.steps, "device": "cpu", "verbose": False}
    for task, seed, labels in _tasks(args):
        for name, estimator in estimators.items():
            seeded = clone(estimator).set_params(random_state=seed, **options)
            yield Fit(task, name, seeded, labels | {"seed": seed})
        if args.previous:
            previous = released.Released(args.previous, seed)
            yield Fit(task, released.NAME, previous, labels | {"seed": seed})


def _tasks(args: argparse.Namespace) -> Iterator[tuple[Task, int, dict[str, Any]]]:
    named = cases.named(args.half)
    suites: dict[str, dict[str, Any]] = {
        "systems": named,
        "ablations": {name: named[name] for name in flows.HALVES[args.half]},
        "fields": cases.FIELDS,
        "maps": cases.MAPS,
        "noise": NOISES,
    }
    for name, make in suites[args.suite].items():
        if args.system and name not in args.system:
            continue
        if args.suite == "noise":
            for seed, size in itertools.product(range(args.seeds), NOISE_SIZES):
                x = make(size, np.random.default_rng([seed, size, *name.encode()]))
                yield Task(name, cases.count_noise, (x,)), seed, {"samples": size}
            continue
        case = make()
        low, high = cases.accepted(case.dimension)
        for seed, noise in itertools.product(range(args.seeds), args.noise):
            labels = {"noise": noise, "dimension": case.dimension, "low": low, "high": high}
            yield cases.task(name, case, noise, seed, args.samples), seed, labels
