"""Forecasts against the linear model: on the flows, on short records, and on noise.

"Skill" is what `forecast` reports from its replay. "Fresh" checks it from outside: the series is
cut at several points, and the values forecast past each cut are set against what came next, beside
those of statsmodels's autoregression with its order chosen by AIC.
"""

import argparse
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from scipy.signal import lfilter

from bench.timing import print_table
from fnnfast import datasets
from fnnfast._arrays import Floats
from fnnfast.dynamics import Forecast, forecast

Maker = Callable[[int, np.random.Generator], Floats]

CLEARLY = 0.05  # of skill, averaged over the steps
FLOW_STEPS = (1, 10, 20, 40)
SHORT, SHORT_HORIZON = 100, 5


def autoregressive(*coefficients: float) -> Maker:
    denominator = [1, *(-c for c in coefficients)]
    return lambda n, rng: lfilter([1], denominator, rng.normal(size=n + 200))[200:]


def ricker(n: int, rng: np.random.Generator) -> Floats:
    """A chaotic population, with 5% of process noise and 10% of error in the counts."""
    x = [rng.uniform(0.5, 1.5)]
    for shock in rng.normal(0, 0.05, n + 50):
        x.append(x[-1] * np.exp(3 * (1 - x[-1]) + shock))
    return np.array(x[-n:]) * rng.lognormal(0, 0.1, n)


def seasonal(n: int, rng: np.random.Generator) -> Floats:
    return np.sin(np.pi * np.arange(n) / 6 + rng.uniform(0, 7)) + 0.5 * rng.normal(size=n)


RECORDS: dict[str, Maker] = {
    "white noise": autoregressive(),
    "AR(1), 0.9": autoregressive(0.9),
    "AR(2), 1.3 and -0.7": autoregressive(1.3, -0.7),
    "random walk": autoregressive(1.0),
    "season and noise": seasonal,
    "Ricker, noisy": ricker,
    "Hénon": lambda n, rng: datasets.henon(n, seed=int(rng.integers(2**31))).observed,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--parts", nargs="+", choices=list(PARTS), default=list(PARTS))
    parser.add_argument("--half", choices=("tuning", "untouched"), default="untouched")
    parser.add_argument("--runs", type=int, default=40, help="for each kind of short record")
    parser.add_argument("--every", type=int, default=1, help="for bounds, take one flow in so many")
    parser.add_argument("--data", type=Path, help="the folder of recordings")


def run(args: argparse.Namespace) -> None:
    for part in args.parts:
        print_table(PARTS[part](args))


def flow_rows(args: argparse.Namespace) -> list[dict[str, object]]:
    from bench.flows import flows

    rows: list[dict[str, object]] = []
    for noise in (0.0, 0.05):
        results = [
            forecast(f.observed(noise)[:10_000], FLOW_STEPS[-1], flow=False)
            for f in flows(args.half)
        ]
        skill, linear = np.array([(r.skill, r.linear_skill) for r in results]).swapaxes(0, 1)
        row: dict[str, object] = {"flows": f"{len(results)} {args.half}", "noise": f"{noise:.0%}"}
        for step in FLOW_STEPS:
            row[f"step {step}"] = _beside(skill[:, step - 1].mean(), linear[:, step - 1].mean())
        gain = (skill - linear).mean(axis=1)
        rows.append(row | {"ahead": int((gain > 0).sum()), "least gain": float(gain.min())})
    return rows


def short_rows(args: argparse.Namespace) -> list[dict[str, object]]:
    rows = []
    for name, make in RECORDS.items():
        series = [make(SHORT + SHORT_HORIZON, np.random.default_rng(s)) for s in range(args.runs)]
        rows.append({f"{SHORT} points": name} | compare(series, SHORT_HORIZON))
    return rows


def sunspot_rows(args: argparse.Namespace) -> list[dict[str, object]]:
    from statsmodels.datasets import sunspots

    yearly = sunspots.load_pandas().data["SUNACTIVITY"].to_numpy()
    whole = forecast(yearly, 11)
    print(f"Sunspots, 1700 to 2008. {whole}")
    print(f"The least gain at any step is {(whole.skill - whole.linear_skill).min():.3f}.\n")
    cuts = [yearly[:end] for end in range(len(yearly), 160, -2)]
    return [{"sunspots": f"{len(cuts)} cuts"} | compare(cuts, 11)]


def compare(series: list[Floats], horizon: int) -> dict[str, object]:
    """Forecast the last samples of each series from the rest. Figures are means over the steps."""
    results = [forecast(x[:-horizon], horizon) for x in series]
    skill, linear = np.array([(r.skill.mean(), r.linear_skill.mean()) for r in results]).T
    truth = np.array([x[-horizon:] for x in series])
    variance = np.mean([x[len(x) // 2 :].var() for x in series])
    ours = [r.values for r in results]
    peer = [autoregression(x[:-horizon], horizon) for x in series]
    fresh = [1 - np.square(values - truth).mean() / variance for values in (ours, peer)]
    return {
        "skill (linear)": _beside(skill.mean(), linear.mean()),
        "clearly worse": f"{(skill < linear - CLEARLY).mean():.0%}",
        "fresh (statsmodels)": _beside(*fresh),
        "90% bounds hold": _held(results, truth),
    }


def bound_rows(args: argparse.Namespace) -> list[dict[str, object]]:
    """Forecast past several cuts of each flow. Only the first cut may fit a `LatentFlow`."""
    from bench.flows import flows

    def cuts(x: Floats) -> list[tuple[Forecast, Floats]]:
        ends = enumerate(range(10_000, 15_000, 1200))
        pairs = ((x[end - 10_000 : end], x[end : end + 40], not i) for i, end in ends)
        return [(forecast(a, 40, flow=None if first else False), b) for a, b, first in pairs]

    rows: list[dict[str, object]] = []
    for noise in (0.0, 0.05):
        series = [f.observed(noise) for f in flows(args.half)][:: args.every]
        found = Parallel(-1)(delayed(cuts)(x) for x in series)
        first, later = [each[0] for each in found], [pair for each in found for pair in each[1:]]
        rows.append(
            {
                "flows": f"{len(series)} {args.half}",
                "noise": f"{noise:.0%}",
                "a flow wins": sum("flow" in result.models for result, _ in first),
                "skill at step 40": np.mean([result.skill[-1] for result, _ in first]),
                "90% bounds hold": _held(*zip(*first, strict=True)),
                "with flow=False": _held(*zip(*later, strict=True)),
            }
        )
    return rows


def recording_rows(args: argparse.Namespace) -> list[dict[str, object]]:
    """Forecast 100 samples from each of many stretches of 1000, beside copying the past."""
    from bench.motion import RECORDINGS, load
    from bench.motion.peers import parrot

    rows = []
    for name in RECORDINGS if args.data else ():
        x = load(args.data, name)
        pairs = [
            np.split(x[start : start + 1100], [1000]) for start in range(50, len(x) - 1100, 100)
        ]
        results, truth = [forecast(past, 100) for past, _ in pairs], np.array([b for _, b in pairs])
        forecasts = {
            "forecast": [result.values for result in results],
            "parroting": [parrot(past, past, 100) for past, _ in pairs],
            "autoregression": [autoregression(past, 100) for past, _ in pairs],
        }
        row: dict[str, object] = {"recording": name, "stretches": len(pairs)}
        for method, values in forecasts.items():
            errors = np.square(values - truth).mean(axis=1) / truth.var(axis=1)
            row[f"{method}: median (mean)"] = _beside(float(np.median(errors)), errors.mean())
        rows.append(row | {"90% bounds hold": _held(results, truth)})
    return rows


def _held(results: Sequence[Forecast], truth: Any) -> str:
    lower, upper = np.array([(result.lower, result.upper) for result in results]).swapaxes(0, 1)
    return f"{np.mean((lower <= truth) & (truth <= upper)):.0%}"


def autoregression(x: Floats, horizon: int) -> Floats:
    from statsmodels.tsa.ar_model import ar_select_order

    with warnings.catch_warnings(action="ignore"):
        return ar_select_order(x, min(len(x) // 7, 32), ic="aic").model.fit().forecast(horizon)


def _beside(ours: float, theirs: float) -> str:
    return f"{ours:.3f} ({theirs:.3f})"


PARTS = {
    "flows": flow_rows,
    "short": short_rows,
    "sunspots": sunspot_rows,
    "bounds": bound_rows,
    "recordings": recording_rows,
}
