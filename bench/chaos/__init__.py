"""Count how often chaos is claimed where there is none, and missed in short series.

Tune on the tuning half only; `--half untouched` gives the manual's figures.
"""

import argparse
from collections.abc import Iterator
from functools import partial

import numpy as np

from bench.chaos.impostors import IMPOSTORS
from bench.chaos.maps import MAPS, exponent
from bench.lyapunov import Row, covers, relative_error
from bench.noise.signals import NOISES, Random, with_noise
from bench.timing import print_table
from fnnfast import Recording, intrinsic_dimension
from fnnfast.dynamics import lyapunov

PARTS = ("impostors", "maps", "short")
LONG, SHORT = (1000, 3000, 10_000), (50, 100, 300)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--half", choices=list(MAPS), default="tuning")
    parser.add_argument("--runs", type=int, default=20, help="of each family at each length")
    parser.add_argument("--each", action="store_true", help="list every map")


def run(options: argparse.Namespace) -> None:
    tables = dict(zip(PARTS, (_impostors, _maps, _short), strict=True))
    for part in options.parts:
        print_table(list(tables[part](options)))


def _impostors(options: argparse.Namespace) -> Iterator[Row]:
    for name, make in IMPOSTORS[options.half].items():
        draws = partial(_generators, options, name)
        series = [Recording(make(n, r)) for n in LONG for r in draws(n)]
        coarse = [make(5 * n, r)[::5] for n in SHORT for r in draws(n)]
        results = [*map(lyapunov, series)]
        yield {
            "family": name,
            "series": len(series),
            "has dynamics": sum(r.classification.has_dynamics for r in results),
            "a dimension or bound": sum(
                intrinsic_dimension(x).dimension is not None for x in series
            ),
            "exponent above zero, if forced": sum(
                (r.exponent or lyapunov(x, force=True).exponent or 0) > 0
                for x, r in zip(series, results, strict=True)
            ),
            "chaos": sum(r.is_positive for r in results),
            "chaos, short and coarse": sum(lyapunov(x).is_positive for x in coarse),
        }


def _maps(options: argparse.Namespace) -> Iterator[Row]:
    systems = MAPS[options.half]
    levels = [0.01, 0.02, 0.03, 0.04, 0.05]
    for n, noises in [(3000, [0.0]), (3000, [0.03]), *((n, levels) for n in SHORT)]:
        runs = [
            (name, exponent(system), lyapunov(with_noise(system.observed(n, r), noise, r)))
            for name, system in systems.items()
            for noise, r in zip(noises, _generators(options, name, n), strict=False)
        ]
        if options.each:
            print_table([{"map": name, "truth": truth, "result": r} for name, truth, r in runs])
        truths = np.array([truth for _, truth, _ in runs])
        yield {
            "samples": n,
            "noise": " to ".join(dict.fromkeys(f"{noises[end]:.0%}" for end in (0, -1))),
            "runs": len(runs),
            "nonlinear": _share([r.classification.verdict == "nonlinear" for *_, r in runs]),
            "chaos": _share([r.is_positive for *_, r in runs]),
            "intervals that hold": _share([covers(r, t) for _, t, r in runs if r.interval]),
            "median error": f"{np.median([relative_error(r.exponent, t) for _, t, r in runs]):.0%}",
            "a constant's": f"{np.median(abs(np.median(truths) / truths - 1)):.0%}",
        }


def _short(options: argparse.Namespace) -> Iterator[Row]:
    for n in SHORT:
        results = [
            lyapunov(make(n, random))
            for name, make in NOISES.items()
            for random in _generators(options, name, n)
        ]
        verdicts = np.array([r.classification.verdict for r in results])
        words = ("undecided", "noise", "periodic", "nonlinear")
        yield {
            "samples of noise": n,
            "runs": len(results),
            **{word: _share(verdicts == word) for word in words},
            "chaos": _share([r.is_positive for r in results]),
        }


def _generators(options: argparse.Namespace, name: str, n: int) -> Iterator[Random]:
    for seed in range(options.runs):
        yield np.random.default_rng([seed, n, *(options.half + name).encode()])


def _share(flags: list[bool] | np.ndarray) -> str:
    return f"{100 * np.mean(flags):.3g}%"
