"""Draw and score the default embedding of real recordings, beside ETD and the previous recipe."""

import argparse
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from bench import released
from bench.dimension.methods import WindowedETD, recording_ablations
from bench.paper.fits import Fit, Setup, Task, run_missing, tabulate
from bench.paper.output import draw_orbit, panels
from bench.timing import print_table
from fnnfast import FNNEmbedding
from fnnfast.metrics import forecast_skill

from .sources import SOURCES, Array, Source

DEFAULT, ETD, WANDER = "FNNEmbedding", "ETD, 3 units", "FNNEmbedding, with wander"
REPEATS = ("another seed", "first half", "second half")
TRAINING_SHARE, LEAST_TESTED_CYCLES, DRAWN_CYCLES, NEIGHBORS = 2 / 3, 3, 25, 11


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, default=os.environ.get("FNNFAST_DATA"))
    parser.add_argument("--previous", type=Path, help="a folder that holds fnnfast 0.1.0")
    parser.add_argument("--recording", action="append", choices=[s.name for s in SOURCES])
    parser.add_argument("--ablations", action="store_true", help="on the rhythms, with wander")
    parser.add_argument("--steps", type=int, default=FNNEmbedding.n_steps)
    parser.add_argument("--jobs", type=int, default=-1, help="one-thread workers")
    parser.add_argument("--out", type=Path, default=Path("bench-results", "recordings"))


def run(args: argparse.Namespace) -> None:
    if args.data is None:
        raise SystemExit("name the folder of recordings with --data or FNNFAST_DATA")
    chosen = [s for s in SOURCES if s.name in (args.recording or [s.name])]
    chosen = [s for s in chosen if s.rhythmic or not args.ablations]
    fits = [fit for s in chosen if (args.data / s.file).exists() for fit in _plan(s, args)]
    if not fits:
        raise SystemExit(f"{args.data} holds none of those recordings")
    run_missing(fits, Setup(args.out), args.jobs)
    results = tabulate(fits, Setup(args.out))
    if args.ablations:
        means = results.groupby("model", sort=False)[["count", "roughness", "skill", "hole"]].mean()
        print_table(means.reset_index().to_dict("records"))
        _draw(results, args.out / "ablations.png")
        return
    for rhythmic, part in results.groupby("rhythmic", sort=False):
        print_table([_row(runs) for _, runs in part.groupby("task", sort=False)])
        name = "recordings.png" if rhythmic else "recordings-irregular.png"
        _draw(part[~part.model.isin(REPEATS)], args.out / name)


def roughness(z: Array, cycle: int) -> float:
    """‖Δ²z‖ / ‖Δz‖ at up to about 100 samples a cycle: 0.06 for a circle, 1.7 for white noise."""
    z = z[:: max(1, round(cycle / 100))]
    return float(np.linalg.norm(np.diff(z, 2, axis=0)) / np.linalg.norm(np.diff(z, axis=0)))


def hole(z: Array) -> float:
    """The 10th percentile of the radius in the first two columns, over the median: 1 for a ring."""
    radii = np.linalg.norm((z[:, :2] - z[:, :2].mean(0)) / z[:, :2].std(0), axis=1)
    return float(np.quantile(radii, 0.1) / np.median(radii))


def wandering(x: Array, cycle: int) -> Array:
    """Add a baseline as large as the signal, which swings every 7 and every 19 cycles."""
    phase = 2 * np.pi * np.arange(len(x)) / cycle
    baseline = np.sin(phase / 7.3 + 1) + 0.7 * np.sin(phase / 19.1)
    return x + x.std() * baseline / baseline.std()


def evaluate(estimator: Any, x: Array, clean: Array, cycle: int) -> dict[str, Any]:
    """Fit to the start of ``x``, and forecast the rest of ``clean`` half a cycle ahead."""
    split = min(round(TRAINING_SHARE * len(x)), len(x) - LEAST_TESTED_CYCLES * cycle)
    with warnings.catch_warnings(action="ignore"):
        model = clone(estimator).fit(x[:split])
    z = model.transform(x)
    held_out = z[split - len(x) :]
    skill = forecast_skill(clean[split:], held_out, cycle // 2, neighbors=NEIGHBORS, theiler=cycle)
    return {
        "count": z.shape[1],
        "skill": skill,
        "roughness": roughness(held_out, cycle),
        "hole": hole(held_out),
        "verdict": getattr(model, "verdict_", ""),
        "series": x[-8 * cycle :],
        "path": z[-DRAWN_CYCLES * cycle :: max(1, cycle // 200), :2],
    }


def count_units(estimator: Any, x: Array) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):
        return {"count": clone(estimator).fit(x).n_active_}


def _plan(source: Source, args: argparse.Namespace) -> list[Fit]:
    x = source.load(args.data)
    options = {"n_steps": args.steps, "device": "cpu", "verbose": False}
    default = FNNEmbedding(**options)
    plain = Task(source.name, evaluate, (x, x, source.cycle))
    plans: list[tuple[Task, str, Any]] = [(plain, ETD, WindowedETD(3)), (plain, DEFAULT, default)]
    if args.previous:
        plans.insert(0, (plain, released.NAME, released.Released(args.previous)))
    if source.rhythmic:
        moved = Task(source.name, evaluate, (wandering(x, source.cycle), x, source.cycle))
        if args.ablations:
            others = {n: m.set_params(**options) for n, m in recording_ablations().items()}
            return [Fit(moved, *named) for named in ({WANDER: default} | others).items()]
        reseeded = clone(default).set_params(random_state=1)
        plans += [(moved, WANDER, default), (plain, REPEATS[0], reseeded)]
        for name, half in zip(REPEATS[1:], np.array_split(x, 2), strict=True):
            plans.append((Task(source.name, count_units, (half,)), name, default))
    return [Fit(*plan, {"rhythmic": source.rhythmic}) for plan in plans]


def _row(runs: pd.DataFrame) -> dict[str, Any]:
    row = {"recording": runs.task.iloc[0], "verdict": runs[runs.model == DEFAULT].verdict.item()}
    for run in runs[~runs.model.isin(REPEATS)].to_dict("records"):
        row[run["model"]] = f"{run['count']} / {run['roughness']:.2f} / {run['skill']:.2f}"
    if len(repeats := runs[runs.model.isin(REPEATS)]):
        row["other seed, halves"] = " ".join(map(str, repeats["count"]))
    return row


def _draw(results: pd.DataFrame, path: Path) -> None:
    figure, axes = panels(results.task.nunique(), 1 + results.model.nunique(), (2.3, 1.9))
    for row, (name, runs) in zip(axes, results.groupby("task", sort=False), strict=True):
        draw_orbit(row[0], runs.series.iloc[0][:, None], name, "k")
        for ax, run in zip(row[1:], runs.to_dict("records"), strict=True):
            draw_orbit(ax, run["path"], run["model"])
    figure.savefig(path, dpi=90)
