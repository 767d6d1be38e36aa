"""How often each method finds an accepted number of dimensions, and how well it then forecasts."""

import argparse
import itertools
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import clone

from bench.paper.fits import Fit, Setup, run_missing, tabulate
from bench.timing import print_table
from fnnfast import FNNEmbedding

from . import methods
from .cases import Form, task
from .methods import DEFAULT, SAME_COUNT
from .systems import SYSTEMS

FORMS = {
    "2000 points": Form(points=2000),
    "two channels": Form(channels=2),
    "four times finer": Form(points=40_000, finer=4),
}
FORM_SYSTEMS = ("van der Pol", "Lorenz", "Rössler", "hyperchaotic Lorenz", "Lorenz-96, N = 5")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--suite",
        choices=("baselines", "ablations", "strengths", "forms"),
        default="baselines",
        help="other methods; the default without each ingredient; the controls' tuning; or maps, "
        "and short, two-channel and finely sampled series",
    )
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--noise", type=float, nargs="+", default=[0, 0.05, 0.1])
    parser.add_argument(
        "--system", action="append", choices=[s.name for s in SYSTEMS], metavar="NAME"
    )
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

    default = results[results.model == DEFAULT]
    derived = {
        "baselines": [default.assign(model=SAME_COUNT, count=None, skill=default.get("etd_skill"))],
        "ablations": [
            default.assign(model="no pruning", count=default["count"] + default.pruned, skill=None)
        ],
    }
    results = pd.concat([results, *derived.get(args.suite, [])])
    by_method = results.groupby(["group", "model"], sort=False)
    print_table([{"systems": key[0], "method": key[1]} | _summary(runs) for key, runs in by_method])
    if len(default):
        by_system = default.groupby(["group", "task"], sort=False)
        print_table(
            [{"systems": key[0], "system": key[1]} | _counts(runs) for key, runs in by_system]
        )


def _plan(args: argparse.Namespace) -> list[Fit]:
    systems = [system for system in SYSTEMS if not args.system or system.name in args.system]
    if args.suite == "forms":
        estimators = {DEFAULT: FNNEmbedding()}
        recordings = [(s, "maps", Form()) for s in systems if s.group == "maps"]
        recordings += [
            (s, *form) for form in FORMS.items() for s in systems if s.name in FORM_SYSTEMS
        ]
    else:
        estimators = getattr(methods, args.suite)()
        groups = ("tuning", "untouched") if args.suite == "baselines" else ("tuning",)
        recordings = [(s, s.group, Form()) for s in systems if s.group in groups]

    fits = []
    for seed, (system, group, form), noise in itertools.product(
        range(args.seeds), recordings, args.noise
    ):
        low, high = system.accepted
        labels = {"group": group, "noise": noise, "seed": seed, "low": low, "high": high}
        for name, estimator in estimators.items():
            estimator = clone(estimator)
            if isinstance(estimator, FNNEmbedding):
                steps = args.steps or estimator.n_steps
                estimator.set_params(random_state=seed, n_steps=steps, device="cpu", verbose=False)
            fits.append(Fit(task(system, form, noise, seed), name, estimator, labels))
    return fits


def _summary(runs: pd.DataFrame) -> dict[str, Any]:
    row: dict[str, Any] = {"runs": len(runs)}
    if runs["count"].notna().all():
        for name, slack in (("in range", 0), ("within one", 1)):
            row[name] = f"{runs['count'].between(runs.low - slack, runs.high + slack).mean():.0%}"
    return row | ({"skill": f"{runs.skill.mean():.3f}"} if runs.skill.notna().all() else {})


def _counts(runs: pd.DataFrame) -> dict[str, Any]:
    low, high = runs.low.iloc[0], runs.high.iloc[0]
    return {"accepted": low if low == high else f"{low}–{high}"} | {
        f"{noise:.0%} noise": " ".join(map(str, counts))
        for noise, counts in runs.groupby("noise")["count"]
    }
