"""Time the delay and dimension estimates beside NeuroKit2's."""

import argparse
from typing import Any

import fnnfast
from bench.timing import best_time, print_table
from fnnfast.series import choose_delay

MAX_DIMENSION = 10
MAX_DELAY = 50


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sizes", type=int, nargs="+", default=[5000, 50_000], metavar="N")
    parser.add_argument("--budget", type=float, default=1.0, help="seconds of repeats per timing")


def run(args: argparse.Namespace) -> None:
    print_table([row for n in args.sizes for row in measure(n, args.budget)])


def measure(n: int, budget: float) -> list[dict[str, Any]]:
    """Run both tools on `n` points of Lorenz x, with the same range, delay and Theiler window."""
    import neurokit2

    x = fnnfast.datasets.lorenz(n).observed
    delay = choose_delay(x)
    contests = {
        "delay": (
            lambda: fnnfast.estimate_delay(x, MAX_DELAY).delay,
            lambda: neurokit2.complexity_delay(x, delay_max=MAX_DELAY, method="fraser1986")[0],
        ),
        "dimension": (
            lambda: fnnfast.estimate_dimension(x, delay, max_dimension=MAX_DIMENSION).dimension,
            lambda: neurokit2.complexity_dimension(
                x, delay=delay, dimension_max=MAX_DIMENSION, method="fnn", window=delay
            )[0],
        ),
    }
    rows = []
    for name, (ours, peer) in contests.items():
        answers = f"{ours()} / {peer()}"
        our_time, peer_time = best_time(ours, budget), best_time(peer, budget)
        rows.append(
            {
                "estimate": name,
                "points": n,
                "fnnfast (ms)": f"{1e3 * our_time:.1f}",
                "NeuroKit2 (ms)": f"{1e3 * peer_time:.1f}",
                "speed-up": f"{peer_time / our_time:.1f}x",
                "answers (fnnfast / NeuroKit2)": answers,
            }
        )
    return rows
