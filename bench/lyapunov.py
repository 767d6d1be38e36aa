"""Measure `lyapunov` against known exponents, on series that have none, and for speed.

Every series has 10,000 samples of one coordinate. The flows need dysts and numba. Tune on the
tuning half only; `--half untouched` gives the manual's figures.
"""

import argparse
import importlib.util
import math
from collections.abc import Callable
from functools import partial

import numpy as np

from bench.timing import best_time, peak_memory, print_table
from fnnfast import datasets
from fnnfast._arrays import Floats
from fnnfast.datasets import Trajectory
from fnnfast.dynamics import Lyapunov, lyapunov

Row = dict[str, object]

SAMPLES, NOISES = 10_000, (0.0, 0.05)
KNOWN: dict[str, tuple[Callable[..., Trajectory], float]] = {
    "Lorenz": (partial(datasets.lorenz, dt=0.02, beta=8 / 3), 0.9056),
    "Rössler": (partial(datasets.rossler, dt=0.2), 0.0714),
    "Hénon": (datasets.henon, 0.419),
    "logistic, r = 4": (partial(datasets.logistic, r=4), math.log(2)),
}
REGULAR: dict[str, Callable[..., Trajectory]] = {
    "van der Pol": datasets.van_der_pol,
    "FitzHugh-Nagumo": datasets.fitzhugh_nagumo,
    "Rössler, period 2": partial(datasets.rossler, dt=0.2, c=3.5),
    "2-torus": datasets.two_torus,
    "3-torus": datasets.three_torus,
    "Langford's torus": datasets.langford,
}
PARTS = ("speed", "known", "regular", "flows")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--half", choices=["tuning", "untouched"], default="tuning")
    parser.add_argument("--seeds", type=int, default=1, help="orbits of each known system")
    parser.add_argument("--each", action="store_true", help="list every flow")


def run(options: argparse.Namespace) -> None:
    tables = dict(zip(PARTS, (_speed, _known, _regular, _flows), strict=True))
    for part in options.parts:
        if part != "flows" or importlib.util.find_spec("dysts"):
            print_table(tables[part](options))


def _speed(options: argparse.Namespace) -> list[Row]:
    rows = []
    for n in (SAMPLES, 1_000_000):
        x = datasets.henon(n).observed if n > SAMPLES else datasets.lorenz(n, dt=0.02).observed
        row: Row = {"series": "Hénon" if n > SAMPLES else "Lorenz", "samples": n}
        row["MiB"] = peak_memory(partial(lyapunov, x)) / 2**20
        row["seconds"] = seconds = best_time(partial(lyapunov, x))
        if n == SAMPLES and importlib.util.find_spec("nolds"):
            import nolds

            peer = best_time(partial(nolds.lyap_r, x, emb_dim=5, lag=8, min_tsep=40, fit="poly"))
            row |= {"nolds.lyap_r": peer, "ratio": peer / seconds}
        rows.append(row)
    return rows


def _known(options: argparse.Namespace) -> list[Row]:
    rows = []
    for name, (system, truth) in KNOWN.items():
        orbits = [system(SAMPLES, seed=seed) for seed in range(options.seeds)]
        for noise in NOISES:
            results = [lyapunov(_noisy(orbit.observed, noise), orbit.dt) for orbit in orbits]
            errors = [relative_error(result.exponent, truth) for result in results]
            rows.append(
                {
                    "system": name,
                    "noise": f"{noise:.0%}",
                    "truth": truth,
                    "median estimate": float(np.median([r.exponent or 0 for r in results])),
                    "median error": f"{np.median(errors):.1%}",
                    "worst": f"{max(errors):.1%}",
                    "covered": f"{sum(covers(r, truth) for r in results)} of {len(results)}",
                }
            )
    return rows


def _regular(options: argparse.Namespace) -> list[Row]:
    rows: list[Row] = []
    for name, system in REGULAR.items():
        x = system(SAMPLES).observed
        intervals = {f"{s:.0%} noise": _brief(_noisy(x, s)) for s in (0.05, 0.2)}
        rows.append({"system": name, **intervals})
    phase = np.cumsum(np.random.default_rng(0).normal(1, 0.3, SAMPLES)) * 2 * np.pi / 40
    pulse = np.exp(2 * np.sin(phase))
    return [*rows, {"system": "a pulse of uneven pace", "5% noise": _brief(_noisy(pulse, 0.05))}]


def _flows(options: argparse.Namespace) -> list[Row]:
    from bench.flows import flows

    rows: list[Row] = []
    for noise in NOISES:
        runs = [(f, lyapunov(f.observed(noise)[:SAMPLES])) for f in flows(options.half)]
        errors = np.array([relative_error(result.exponent, flow.exponent) for flow, result in runs])
        widths = [np.ptp(r.interval) / 2 / f.exponent for f, r in runs if r.interval]
        if options.each:
            print_table([{"flow": f.name, "truth": f.exponent, "result": r} for f, r in runs])
        rows.append(
            {
                "flows": f"{len(runs)} {options.half}",
                "noise": f"{noise:.0%}",
                "median error": f"{np.median(errors):.1%}",
                "off by over half": int((errors > 0.5).sum()),
                "covered": f"{np.mean([covers(r, f.exponent) for f, r in runs]):.0%}",
                "median half-width": f"{np.median(widths):.0%}",
                "above zero": sum(result.is_positive for _, result in runs),
                "no value": len(runs) - len(widths),
            }
        )
    return rows


def _noisy(x: Floats, share: float) -> Floats:
    return x + share * x.std() * np.random.default_rng(0).standard_normal(len(x))


def relative_error(estimate: float | None, truth: float) -> float:
    """No value counts as the worst of errors, and as an interval that misses."""
    return math.inf if estimate is None else abs(estimate / truth - 1)


def covers(result: Lyapunov, truth: float) -> bool:
    return result.interval is not None and result.interval[0] <= truth <= result.interval[1]


def _brief(x: Floats) -> str:
    interval = lyapunov(x).interval
    return "no value" if interval is None else "{:.2g} to {:.2g}".format(*interval)
