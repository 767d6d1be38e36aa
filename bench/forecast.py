"""Forecasts against the linear model: on the flows, on short records, and on noise.

"Skill" is what `forecast` reports from its replay. "Fresh" checks it from outside: the series is
cut at several points, and the values forecast past each cut are set against what came next, beside
those of statsmodels's autoregression with its order chosen by AIC.
"""

import argparse
import warnings
from collections.abc import Callable

import numpy as np
from scipy.signal import lfilter

from bench.timing import print_table
from fnnfast import datasets
from fnnfast._arrays import Floats
from fnnfast.dynamics import forecast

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


def run(args: argparse.Namespace) -> None:
    for part in args.parts:
        print_table(PARTS[part](args))


def flow_rows(args: argparse.Namespace) -> list[dict[str, object]]:
    from bench.flows import flows

    rows: list[dict[str, object]] = []
    for noise in (0.0, 0.05):
        results = [forecast(f.observed(noise)[:10_000], FLOW_STEPS[-1]) for f in flows(args.half)]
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
    }


def autoregression(x: Floats, horizon: int) -> Floats:
    from statsmodels.tsa.ar_model import ar_select_order

    with warnings.catch_warnings(action="ignore"):
        return ar_select_order(x, min(len(x) // 7, 32), ic="aic").model.fit().forecast(horizon)


def _beside(ours: float, theirs: float) -> str:
    return f"{ours:.3f} ({theirs:.3f})"


PARTS = {"flows": flow_rows, "short": short_rows, "sunspots": sunspot_rows}
