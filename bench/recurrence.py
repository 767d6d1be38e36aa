"""Time all the recurrence measures against AccRQA's determinism alone, and check that they agree.

Both take a series and embed it in three delays. AccRQA gets float32, its faster type. Given a
rate, it has to find the radius first, with RR_target.
"""

import argparse
import importlib.util
from functools import partial

import numpy as np
from numpy.typing import NDArray

from bench.timing import best_time, print_table
from fnnfast import datasets
from fnnfast._arrays import Floats
from fnnfast.dynamics import recurrence

DIMENSION, DELAY = 3, 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 15_000, 50_000])
    parser.add_argument("--rate", type=float, default=0.05)
    parser.add_argument("--budget", type=float, default=0.4, help="seconds for each timing")


def run(options: argparse.Namespace) -> None:
    longest = max(options.sizes)
    signals = {
        "Lorenz": datasets.lorenz(longest, dt=0.025).observed,
        "white noise": np.random.default_rng(0).normal(size=longest),
    }
    rows = []
    for name, x in signals.items():
        for n in options.sizes:
            rows += [{"series": name, **row} for row in _compare(x[:n], options)]
    print_table(rows)


def _compare(x: Floats, options: argparse.Namespace) -> list[dict[str, object]]:
    ours = partial(recurrence, x, dimension=DIMENSION, delay=DELAY, theiler=0)
    result, rows = ours(rate=options.rate), []
    for given, value in {"radius": result.radius, "rate": options.rate}.items():
        seconds = best_time(partial(ours, **{given: value}), options.budget)
        row: dict[str, object] = {"samples": len(x), "given": given, "fnnfast, ms": 1e3 * seconds}
        if importlib.util.find_spec("accrqa") and (given == "radius" or len(x) <= 15_000):
            theirs = partial(_accrqa, x.astype(np.float32), **{given: value})
            peer = best_time(theirs, options.budget)
            row |= {"AccRQA, ms": 1e3 * peer, "ratio": peer / seconds}
            if given == "radius" and len(x) <= 15_000:
                row |= {"DET": result.determinism, "AccRQA's DET": theirs()}
        rows.append(row)
    return rows


def _accrqa(x: NDArray[np.float32], radius: float = 0.0, rate: float | None = None) -> float:
    """Its determinism, less the main diagonal, which it counts as a line."""
    import accrqa

    distance, cpu = accrqa.accrqaDistance("euclidean"), accrqa.accrqaCompPlatform("cpu")
    if rate is not None:
        widest = float(np.ptp(x))
        # Its default tolerance is a fifth of the usual rate. This one is a hundredth.
        found = accrqa.RR_target(
            x, DELAY, DIMENSION, rate, distance, rate / 100, cpu, 30, 0, widest
        )
        radius = found[0].item()
    measures = accrqa.DET(x, DELAY, DIMENSION, 2, float(radius), distance, False, cpu, False)
    determinism, *_, reached = map(float, measures.ravel())
    points = reached * (len(x) - (DIMENSION - 1) * DELAY)
    return (determinism * points - 1) / (points - 1)
