"""Time the delay, the dimension and surrogates beside NeuroKit2's, and the other estimates."""

import argparse
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

import fnnfast
from bench.timing import best_time, print_table
from fnnfast.series import choose_delay, choose_theiler, classify, surrogates

MAX_DIMENSION = 10
MAX_DELAY = 50
SURROGATE_SAMPLES = 5000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sizes", type=int, nargs="+", default=[5000, 50_000], metavar="N")
    parser.add_argument("--budget", type=float, default=0.5, help="seconds of repeats per timing")


def run(args: argparse.Namespace) -> None:
    if find_spec("neurokit2"):
        rows = [row for n in args.sizes for row in measure(n, args.budget)]
        print_table([*rows, measure_surrogates(SURROGATE_SAMPLES, args.budget)])
    if find_spec("skdim"):
        print_table([measure_intrinsic(n, args.budget) for n in args.sizes])
    print_table(measure_growth(max(args.sizes), args.budget / 5))


def measure(n: int, budget: float) -> list[dict[str, Any]]:
    """Run both tools on `n` points of Lorenz x, with the same range, delay and Theiler window.

    NeuroKit2 has no noise test, so ours is left out here and timed on its own.
    """
    import neurokit2

    x = fnnfast.datasets.lorenz(n).observed
    delay = choose_delay(x)
    contests = {
        "delay": (
            lambda: fnnfast.estimate_delay(x, MAX_DELAY).delay,
            lambda: neurokit2.complexity_delay(x, delay_max=MAX_DELAY, method="fraser1986")[0],
        ),
        "dimension": (
            lambda: (
                fnnfast.estimate_dimension(
                    x, delay, max_dimension=MAX_DIMENSION, theiler=delay, noise_test=False
                ).dimension
            ),
            lambda: neurokit2.complexity_dimension(
                x, delay=delay, dimension_max=MAX_DIMENSION, method="fnn", window=delay
            )[0],
        ),
    }
    return [_contest(name, n, *contest, budget) for name, contest in contests.items()]


def measure_surrogates(n: int, budget: float) -> dict[str, Any]:
    """Make one IAAFT surrogate. The answer is the relative error of its amplitude spectrum."""
    import neurokit2

    x = fnnfast.datasets.lorenz(n).observed
    wanted = abs(np.fft.rfft(x))

    def error(copy: Any) -> str:
        return f"{np.linalg.norm(abs(np.fft.rfft(copy)) - wanted) / np.linalg.norm(wanted):.2%}"

    return _contest(
        "surrogate",
        n,
        lambda: error(surrogates(x, 1)[0]),
        lambda: error(neurokit2.signal_surrogate(x, method="IAAFT", random_state=0)),
        budget,
    )


def measure_intrinsic(n: int, budget: float) -> dict[str, Any]:
    """Run on Lorenz x with 5% noise. The peers are given ten delays, and test nothing."""
    from skdim.id import MLE, TwoNN

    x = fnnfast.datasets.lorenz(n).observed
    x = x + 0.05 * x.std() * np.random.default_rng(0).standard_normal(n)
    delays = fnnfast.DelayEmbedding(MAX_DIMENSION, delay=2).fit_transform(x)
    tools: dict[str, Callable[[], Any]] = {
        "intrinsic_dimension": lambda: fnnfast.intrinsic_dimension(x).dimension,
        "scikit-dimension's MLE": lambda: MLE().fit(delays).dimension_,
        "its TwoNN": lambda: TwoNN().fit(delays).dimension_,
    }
    return {"points": n} | {
        name: f"{tool():.2f} in {1e3 * best_time(tool, budget):.0f} ms"
        for name, tool in tools.items()
    }


def measure_growth(n: int, budget: float) -> list[dict[str, Any]]:
    """Time each estimate at its defaults, on a tenth of `n` points and on up to 20 times `n`."""
    run = fnnfast.datasets.lorenz(n).observed
    long = np.tile(run, 20) + 0.05 * np.random.default_rng(0).standard_normal(20 * n)
    inputs = {
        f"{n // 10} points": run[: n // 10],
        f"{n} points": run,
        f"{len(long)} points": long,
        f"{len(long) // 100} trials of 100": np.array_split(long, len(long) // 100),
    }
    estimates = choose_theiler, choose_delay, classify, fnnfast.estimate_dimension
    return [
        {"estimate (ms)": estimate.__name__}
        | {name: 1e3 * best_time(partial(estimate, x), budget) for name, x in inputs.items()}
        for estimate in (*estimates, fnnfast.intrinsic_dimension)
    ]


def _contest(
    name: str, n: int, ours: Callable[[], object], peer: Callable[[], object], budget: float
) -> dict[str, Any]:
    answers = f"{ours()} / {peer()}"
    our_time, peer_time = best_time(ours, budget), best_time(peer, budget)
    return {
        "estimate": name,
        "points": n,
        "fnnfast (ms)": f"{1e3 * our_time:.1f}",
        "NeuroKit2 (ms)": f"{1e3 * peer_time:.1f}",
        "speed-up": f"{peer_time / our_time:.1f}x",
        "answers (fnnfast / NeuroKit2)": answers,
    }
