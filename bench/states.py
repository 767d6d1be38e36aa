"""Each analysis on its default states, beside the same on the learned embedding.

The series are 10,000 samples of each flow's first coordinate. `FNNEmbedding` is fitted to the first
half, and forecasts and cross maps are scored on the second. The flows need dysts and numba.
"""

import argparse
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from bench.flows import HALVES, PER_PERIOD, Flow, flows
from bench.lyapunov import relative_error
from bench.timing import print_table
from fnnfast import FNNEmbedding, dynamics

SAMPLES, HALF, PLOTTED = 10_000, 5000, 2000
Measure = Callable[[Flow, Any, Any], float]  # of a flow, its series, and an embedding or None


def _error(estimate: float | None, flow: Flow) -> float:
    return relative_error(estimate, flow.exponent)


def _edm(method: Any) -> Measure:
    return lambda _, x, z: method(x[HALF:], library=x[:HALF], horizon=PER_PERIOD, embedding=z).skill


def _cross_map(flow: Flow, x: Any, z: Any) -> float:
    cause = flow.states[HALF:SAMPLES, -1]
    return dynamics.cross_map(
        cause=cause, effect=x[HALF:], embedding=z, horizon=0, n_surrogates=19
    ).skill


def _true_recurrences(flow: Flow, x: Any, z: Any) -> float:
    """The share of the recurrences found that the true states have too, at the same rate."""
    states = flow.states[:PLOTTED] / flow.states.std(axis=0)
    found = dynamics.recurrence(x[:PLOTTED], embedding=z).image(PLOTTED)
    truth = dynamics.recurrence(states).image(PLOTTED)
    return float(
        np.triu(truth * (found == 1), PER_PERIOD).sum() / np.triu(found == 1, PER_PERIOD).sum()
    )


MEASURES: dict[str, Measure] = {
    "lyapunov, error": lambda f, x, z: _error(dynamics.lyapunov(x, embedding=z).exponent, f),
    "divergence, error": lambda f, x, z: _error(dynamics.divergence(x, embedding=z).slope, f),
    "forecast, skill": lambda _, x, z: dynamics.forecast(
        x, PER_PERIOD, flow=False, embedding=z
    ).skill[-1],
    "simplex, skill": _edm(dynamics.simplex),
    "smap, skill": _edm(dynamics.smap),
    "cross_map, ρ": _cross_map,
    "recurrence, true share": _true_recurrences,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--half", choices=list(HALVES), default="untouched")
    parser.add_argument("--flows", type=int, help="use only the first few")


def run(args: argparse.Namespace) -> None:
    for noise in (0.0, 0.05):
        found, fits = defaultdict(list), []
        for flow in flows(args.half)[: args.flows]:
            x = flow.observed(noise)[:SAMPLES]
            with warnings.catch_warnings(action="ignore"):
                model, seconds = _timed(FNNEmbedding(verbose=False).fit, x[:HALF])
                fits.append(seconds)
                for name, measure in MEASURES.items():
                    found[name].append([_timed(measure, flow, x, z) for z in (None, model)])
        print(
            f"{noise:.0%} noise; medians of {len(fits)} flows; a fit takes {np.median(fits):.2f} s"
        )
        print_table([_row(name, np.array(runs)) for name, runs in found.items()])


def _timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def _row(name: str, runs: Any) -> dict[str, object]:
    (default, learned), (seconds, _) = runs.transpose(2, 1, 0)
    return {
        "analysis": name,
        "default": float(np.median(default)),
        "learned": float(np.median(learned)),
        "learned wins": int(np.sum(learned < default if "error" in name else learned > default)),
        "default, s": float(np.median(seconds)),
    }
