"""Count how often the noise test passes noise, and how often it passes dynamics."""

import argparse
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np

from bench import flows
from bench.noise.signals import CYCLES, DISTORTED, MAPS, NOISES, TORI, Source, with_noise
from bench.timing import print_table
from fnnfast.series import classify

Row = dict[str, Any]

SIZES = (300, 1000, 3000, 10_000)
# Samples, and white noise as a share of the signal's standard deviation.
SETTINGS = ((5000, 0.0), (5000, 0.05), (5000, 0.2), (5000, 0.5), (500, 0.05))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, default=20, help="of each kind of noise at each size")
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES, metavar="N")
    parser.add_argument("--half", choices=list(flows.HALVES), default="untouched")


def run(args: argparse.Namespace) -> None:
    print("Series that pass as nonlinear or periodic\n")
    print_table(false_alarms(NOISES, args.sizes, args.runs))
    runs = max(1, args.runs // 4)
    print_table(false_alarms(DISTORTED, args.sizes, runs))
    families = {"cycles": CYCLES, "tori": TORI, "maps": MAPS}
    rows = [detections(name, list(_draws(kinds, 5000, runs))) for name, kinds in families.items()]
    if find_spec("dysts"):
        rows.append(
            detections(f"flows, {args.half}", [f.observed() for f in flows.flows(args.half)])
        )
    print_table(rows)


def false_alarms(kinds: Mapping[str, Source], sizes: Sequence[int], runs: int) -> list[Row]:
    """Return a row for each kind of noise, and one for all of them."""
    counts = {
        name: [_passes(_draws({name: make}, n, runs)) for n in sizes]
        for name, make in kinds.items()
    }
    rows = [
        {"noise": name}
        | {str(n): f"{count} of {runs}" for n, count in zip(sizes, row, strict=True)}
        for name, row in counts.items()
    ]
    shares = np.mean(list(counts.values()), axis=0) / runs
    return [
        *rows,
        {"noise": "all"} | {str(n): f"{s:.1%}" for n, s in zip(sizes, shares, strict=True)},
    ]


def detections(name: str, signals: Sequence[Any]) -> Row:
    """Count the signals that pass in each setting, and those of them that are called periodic."""
    row: Row = {"signals": f"{len(signals)} {name}"}
    for n, level in SETTINGS:
        random = np.random.default_rng(n)
        verdicts = [classify(with_noise(x[:n], level, random)).verdict for x in signals]
        periodic, nonlinear = verdicts.count("periodic"), verdicts.count("nonlinear")
        row[f"{n}, {level:.0%} noise"] = f"{periodic + nonlinear} ({periodic} periodic)"
    return row


def _draws(kinds: Mapping[str, Source], n: int, runs: int) -> Iterator[Any]:
    for name, make in kinds.items():
        for seed in range(runs):
            yield make(n, np.random.default_rng([seed, n, *name.encode()]))


def _passes(signals: Iterable[Any]) -> int:
    return sum(classify(x).has_dynamics for x in signals)
