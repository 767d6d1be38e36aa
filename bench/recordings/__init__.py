"""Draw and score the default embedding of real recordings, beside ETD and an earlier release."""

import argparse
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from bench import released
from bench.dimension.cases import counts
from bench.paper.fits import Fit, Setup, Task, run_missing, tabulate
from bench.paper.output import draw_orbit, panels
from bench.shape import ShortETD, shape
from bench.timing import print_table
from fnnfast import FNNEmbedding
from fnnfast._arrays import Floats
from fnnfast.metrics import forecast_skill
from fnnfast.series.intrinsic import in_words
from fnnfast.series.scale import estimate_scale

from .sources import HALVES, Source

DEFAULT, ETD, WANDER = "FNNEmbedding", "ETD, 4 units", "with wander"
TRAINING_SHARE, LEAST_TESTED_CYCLES, DRAWN_CYCLES, NEIGHBORS = 2 / 3, 3, 25, 11


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, default=os.environ.get("FNNFAST_DATA"))
    parser.add_argument("--half", choices=list(HALVES), default="tuning")
    parser.add_argument("--previous", type=Path, help="a folder that holds an earlier fnnfast")
    parser.add_argument("--recording", action="append", metavar="NAME", help="by default, all")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--steps", type=int, default=FNNEmbedding.n_steps)
    parser.add_argument("--jobs", type=int, default=-1, help="one-thread workers")
    parser.add_argument("--out", type=Path, default=Path("bench-results", "recordings"))


def run(args: argparse.Namespace) -> None:
    if args.data is None:
        raise SystemExit("name the folder of recordings with --data or FNNFAST_DATA")
    chosen = [s for s in HALVES[args.half] if s.name in (args.recording or [s.name])]
    fits = [fit for s in chosen if (args.data / s.file).exists() for fit in _plan(s, args)]
    if not fits:
        raise SystemExit(f"{args.data} holds none of those recordings")
    run_missing(fits, Setup(args.out), args.jobs)
    results = tabulate(fits, Setup(args.out))
    rows = [_row(runs) for _, runs in results.groupby("task", sort=False)]
    print_table([*rows, {"recording": "mean"} | _scores(results)])
    _draw(results[results.seed == 0], args.out / f"{args.half}.png")


def wandering(x: Floats, cycle: int) -> Floats:
    """Add a baseline as large as the signal, which swings every 7 and every 19 cycles."""
    phase = 2 * np.pi * np.arange(len(x)) / cycle
    baseline = np.sin(phase / 7.3 + 1) + 0.7 * np.sin(phase / 19.1)
    return x + x.std() * baseline / baseline.std()


def evaluate(estimator: Any, x: Floats, clean: Floats, cycle: int) -> dict[str, Any]:
    """Fit to the start of ``x``, and score the rest of its embedding against ``clean``."""
    split = min(round(TRAINING_SHARE * len(x)), len(x) - LEAST_TESTED_CYCLES * cycle)
    with warnings.catch_warnings(action="ignore"):
        model = clone(estimator).fit(x[:split])
        z = model.transform(x)
    held_out = z[split - len(x) :]
    skill = forecast_skill(clean[split:], held_out, cycle // 2, neighbors=NEIGHBORS, theiler=cycle)
    flat = getattr(model, "baseline_removed_", False)
    return (counts(model) if isinstance(model, FNNEmbedding) else {}) | {
        "skill": skill,
        "shape": shape(clean, held_out, estimate_scale(clean[:split]).cycle, flat),
        "series": x[-8 * cycle :],
        "path": z[-DRAWN_CYCLES * cycle :: max(1, cycle // 200), :2],
    }


def _plan(source: Source, args: argparse.Namespace) -> Iterator[Fit]:
    x = source.load(args.data)
    plain = Task(source.name, evaluate, (x, x, source.cycle))
    moved = Task(source.name, evaluate, (wandering(x, source.cycle), x, source.cycle))
    for seed in range(args.seeds):
        default = FNNEmbedding(n_steps=args.steps, random_state=seed, device="cpu", verbose=False)
        plans = [(plain, ETD, ShortETD(4)), (plain, DEFAULT, default), (moved, WANDER, default)]
        if args.previous:
            plans.insert(0, (plain, released.NAME, released.Released(args.previous, seed)))
        yield from (Fit(*plan, {"seed": seed}) for plan in plans)


def _row(runs: pd.DataFrame) -> dict[str, Any]:
    ours = runs[runs.model == DEFAULT]
    value, is_bound = ours.intrinsic.iloc[0], ours.is_bound.iloc[0]
    return {
        "recording": runs.task.iloc[0],
        "intrinsic dimension": in_words(None if np.isnan(value) else value, is_bound),
        "units": " ".join(str(int(units)) for units in ours.units),
    } | _scores(runs)


def _scores(runs: pd.DataFrame) -> dict[str, str]:
    means = runs.groupby("model", sort=False)[["shape", "skill"]].mean()
    return {
        str(model): f"{row['shape']:.2f} / {row['skill']:.2f}" for model, row in means.iterrows()
    }


def _draw(results: pd.DataFrame, path: Path) -> None:
    """Draw two recordings to a row: each series, then its first two units under each method."""
    count, width = results.task.nunique(), 1 + results.model.nunique()
    figure, axes = panels(-(-count // 2), 2 * width, (1.7, 1.5))
    for ax in axes.flat:
        ax.set_axis_off()
    recordings = results.groupby("task", sort=False)
    for row, (name, runs) in zip(axes.reshape(-1, width), recordings, strict=False):
        draw_orbit(row[0], runs.series.iloc[0][:, None], name, "k")
        for ax, run in zip(row[1:], runs.to_dict("records"), strict=True):
            draw_orbit(ax, run["path"], run["model"])
    figure.savefig(path, dpi=90)
