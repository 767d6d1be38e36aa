"""How often each method finds an accepted number of dimensions, and how well it then forecasts."""

import argparse
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from bench import flows, released
from bench.noise.signals import NOISES
from bench.paper.fits import Fit, Setup, Task, run_missing, tabulate
from bench.timing import print_table
from fnnfast import FNNEmbedding

from . import methods
from .cases import Form, count_noise, flow_task, task
from .methods import DEFAULT, SAME_COUNT
from .systems import SYSTEMS, System

FORMS = {
    "2000 points": Form(points=2000),
    "two channels": Form(channels=2),
    "four times finer": Form(points=40_000, finer=4),
}
NOISE_SIZES = (300, 2000, 10_000)
FORM_SYSTEMS = ("van der Pol", "Lorenz", "Rössler", "hyperchaotic Lorenz", "Lorenz-96, N = 5")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--suite",
        choices=("baselines", "flows", "noise", "ablations", "strengths", "forms"),
        default="baselines",
        help="other methods; the catalogue of flows; series with no dimension; the default without "
        "each ingredient; other penalties; or maps, and short, two-channel and fine series",
    )
    parser.add_argument("--half", choices=list(flows.HALVES), default="tuning", help="of the flows")
    parser.add_argument("--previous", type=Path, help="a folder that holds fnnfast 0.1.0")
    parser.add_argument("--previous-every", type=int, default=1, help="run it on every nth system")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--noise", type=float, nargs="+", default=[0, 0.05, 0.1])
    parser.add_argument("--system", action="append", metavar="NAME", help="by default, all")
    parser.add_argument("--steps", type=int, help="of each network; by default its own")
    parser.add_argument("--jobs", type=int, default=-1, help="one-thread workers")
    parser.add_argument("--out", type=Path, default=Path("bench-results", "dimension"))


def run(args: argparse.Namespace) -> None:
    fits, setup = _plan(args), Setup(args.out)
    if not fits:
        raise SystemExit(f"the {args.suite} suite has none of those systems")
    run_missing(fits, setup, args.jobs)
    results = tabulate(fits, setup)
    results.to_csv(args.out / f"{args.suite}.csv", index=False)

    if args.suite == "noise":
        print_table([_noise_summary(name, runs) for name, runs in results.groupby("task")])
        return

    default = results[results.model == DEFAULT]
    if args.suite in ("baselines", "flows"):
        etd = default.assign(model=SAME_COUNT, count=None, found=None, skill=default.etd_skill)
        previous = results[results.model == released.NAME]
        paired = default[default.task.isin(previous.task)].assign(model="FNNEmbedding on those")
        results = pd.concat([results, paired if args.previous_every > 1 else None, etd])
    by_method = results.groupby(["group", "model"], sort=False)
    print_table([{"systems": key[0], "method": key[1]} | _summary(runs) for key, runs in by_method])
    if len(default) and args.suite != "flows":
        by_system = default.groupby(["group", "task"], sort=False)
        print_table(
            [{"systems": key[0], "system": key[1]} | _counts(runs) for key, runs in by_system]
        )


def _plan(args: argparse.Namespace) -> list[Fit]:
    compares = args.suite in ("baselines", "ablations", "strengths")
    estimators = getattr(methods, args.suite)() if compares else {DEFAULT: FNNEmbedding()}
    fits = []
    for seed in range(args.seeds):
        for number, case, labels in _cases(args, seed):
            for name, estimator in estimators.items():
                estimator = clone(estimator)
                if isinstance(estimator, FNNEmbedding):
                    estimator.set_params(random_state=seed, device="cpu", verbose=False)
                    estimator.set_params(n_steps=args.steps or estimator.n_steps)
                fits.append(Fit(case, name, estimator, labels | {"seed": seed}))
            if args.previous and args.suite != "noise" and number % args.previous_every == 0:
                fits.append(Fit(case, released.NAME, released.Released(args.previous), labels))
    return fits


def _cases(args: argparse.Namespace, seed: int) -> Iterator[tuple[int, Task, dict[str, Any]]]:
    """Yield the number of each system, a task on it, and the labels of its results."""

    def chosen(names: Iterable[str]) -> list[str]:
        return [name for name in names if name in (args.system or [name])]

    if args.suite == "noise":
        for name, size in itertools.product(chosen(NOISES), NOISE_SIZES):
            x = NOISES[name](size, np.random.default_rng([seed, size, *name.encode()]))
            yield 0, Task(name, count_noise, (x,)), {"samples": size}
    elif args.suite == "flows":
        names = enumerate(chosen(flows.HALVES[args.half]))
        for (number, name), noise in itertools.product(names, args.noise):
            low = high = flows.flow(name).dimension
            labels = {"group": f"{noise:.0%} noise", "noise": noise, "low": low, "high": high}
            yield number, flow_task(name, noise, seed), labels
    else:
        recordings = enumerate(r for r in _recordings(args.suite) if chosen([r[0].name]))
        for (number, (system, group, form)), noise in itertools.product(recordings, args.noise):
            low, high = system.accepted
            labels = {"group": group, "noise": noise, "low": low, "high": high}
            yield number, task(system, form, noise, seed), labels


def _recordings(suite: str) -> list[tuple[System, str, Form]]:
    if suite == "forms":
        return [(s, "maps", Form()) for s in SYSTEMS if s.group == "maps"] + [
            (s, *form) for form in FORMS.items() for s in SYSTEMS if s.name in FORM_SYSTEMS
        ]
    groups = ("tuning", "other") if suite == "baselines" else ("tuning",)
    return [(s, s.group, Form()) for s in SYSTEMS if s.group in groups]


def _summary(runs: pd.DataFrame) -> dict[str, Any]:
    row: dict[str, Any] = {"runs": len(runs)}
    if runs["count"].notna().all():
        for name, slack in (("in range", 0), ("within one", 1)):
            row[name] = f"{runs['count'].between(runs.low - slack, runs.high + slack).mean():.0%}"
        row["two for more"] = int(((runs["count"] <= 2) & (runs.low > 2)).sum())
    if "found" in runs and runs.found.notna().all():
        row["given a dimension"] = f"{runs.found.mean():.0%}"
    return row | {"skill": f"{runs.skill.mean():.3f}"}


def _noise_summary(name: Any, runs: pd.DataFrame) -> dict[str, Any]:
    units = f"{runs['count'].min()} to {runs['count'].max()}"
    return {"noise": name, "runs": len(runs), "units": units, "given a dimension": runs.found.sum()}


def _counts(runs: pd.DataFrame) -> dict[str, Any]:
    low, high = runs.low.iloc[0], runs.high.iloc[0]
    return {"accepted": low if low == high else f"{low}–{high}"} | {
        f"{noise:.0%} noise": " ".join(map(str, counts))
        for noise, counts in runs.groupby("noise")["count"]
    }
