"""Cross-map matrices, the choice of dimension, S-map and simplex, against kEDM and FastCCM.

Each tool runs in a process of its own, on the same float32 series and the same number of threads.
The delay is 1 with no Theiler window, as kEDM has none. Ours starts from the raw series, as does
kEDM; FastCCM is handed its delay coordinates ready made. A `Recording` is checked and standardised
once, outside the timing. The ratio is that of the raw series.
"""

import argparse
import importlib.util
import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any
from unittest import mock

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from bench.timing import best_time, print_table

Table = NDArray[np.float32]
Jobs = dict[str, Callable[[], Any]]

DIMENSION, MAX_DIMENSION, THETA = 5, 10, 2.0
CASES = [  # job, samples, channels
    *[("matrix", 200, 30), ("matrix", 1000, 60), ("matrix", 10_000, 16)],
    *[(job, n, 1) for job in ("choose E", "S-map", "simplex") for n in (200, 1000, 10_000)],
]


def ours(table: Table, prepare: Callable[[Any], Any] = np.asarray) -> Jobs:
    from fnnfast import dynamics

    x, past, later, table = map(prepare, (table[:, 0], *np.array_split(table[:, 0], 2), table))
    plain: dict[str, Any] = {"delay": 1, "theiler": 0}
    skills_only: dict[str, Any] = {"horizon": 0, "n_surrogates": 0, "device": "cpu"}
    rows = slice(DIMENSION - 1, None)
    return {
        "matrix": lambda: (
            dynamics.cross_map_matrix(table, DIMENSION, **skills_only, **plain).skill.T
        ),
        "choose E": lambda: (
            dynamics.choose_dimension(x, MAX_DIMENSION, **plain).correlation.argmax() + 1
        ),
        "S-map": lambda: dynamics.smap(later, DIMENSION, THETA, library=past, **plain).values[rows],
        "simplex": lambda: dynamics.simplex(later, DIMENSION, library=past, **plain).values[rows],
    }


def recorded(table: Table) -> Jobs:
    from fnnfast import Recording

    return ours(table, Recording)


def kedm(table: Table) -> Jobs:
    import kedm

    x = table[:, 0].copy()
    past, later = np.array_split(x, 2)
    return {
        "matrix": partial(kedm.xmap, table, [DIMENSION] * table.shape[1], tau=1, Tp=0),
        "choose E": partial(kedm.edim, x, MAX_DIMENSION, tau=1, Tp=1),
        "S-map": partial(kedm.smap, past, later, target=past, E=DIMENSION, Tp=1, theta=THETA),
        "simplex": partial(kedm.simplex, past, later, target=past, E=DIMENSION, Tp=1),
    }


def fastccm(table: Table) -> Jobs:
    from fastccm import PairwiseCCM

    def embed(x: Table, dimension: int = DIMENSION) -> Table:
        return sliding_window_view(x, dimension).copy()

    tool, states = PairwiseCCM(), [embed(x) for x in table.T]
    nested = [embed(table[MAX_DIMENSION - e :, 0], e) for e in range(1, MAX_DIMENSION + 1)]
    past, later = map(embed, np.array_split(table[:, 0], 2))
    predict = partial(
        tool.predict_matrix, [past], [past[:, -1:].copy()], [later], tp=1, exclusion_window=None
    )
    return {
        "matrix": partial(tool.score_matrix, states, [s[:, -1:].copy() for s in states]),
        "choose E": partial(tool.score_matrix, nested, nested[:1], tp=1),
        "S-map": partial(predict, method="smap", theta=THETA),
        "simplex": predict,
    }


PEERS = {"kEDM": kedm, "FastCCM": fastccm}


def make_table(kind: str, samples: int, channels: int) -> Table:
    rng = np.random.default_rng(0)
    table = rng.normal(size=(samples, channels))
    if kind == "maps":
        x, rates = rng.uniform(0.2, 0.8, channels), rng.uniform(3.7, 3.9, channels)
        for row in table:
            x = x * (rates * (1 - x) - 0.02 * np.roll(x, 1))
            row[:] = x + 0.01 * row
    return table.astype(np.float32)


def measure(tool: Callable[[Table], Jobs], kind: str, cases: list[Any]) -> list[tuple[float, Any]]:
    """Return the time and the result of each case."""
    measured = []
    for warm_up in tool(make_table(kind, 200, 2)).values():
        warm_up()
    for job, samples, channels in cases:
        call, results = tool(make_table(kind, samples, channels))[job], []
        seconds = best_time(lambda: results.append(call()), budget=0.5)  # noqa: B023
        measured.append((seconds, results[-1]))
    return measured


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--largest", type=int, default=10_000, help="skip longer series")
    parser.add_argument(
        "--data",
        choices=("maps", "noise"),
        default="maps",
        help="coupled logistic maps with 5%% noise, or white noise, which trees prune worst",
    )


def run(args: argparse.Namespace) -> None:
    cases = [case for case in CASES if case[1] <= args.largest]
    tools = {name: tool for name, tool in PEERS.items() if importlib.util.find_spec(tool.__name__)}
    threads = dict.fromkeys(
        ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(args.threads)
    )
    measured = {}
    for name, tool in {"fnnfast": ours, "on a Recording": recorded, **tools}.items():
        context = multiprocessing.get_context("spawn")
        with mock.patch.dict(os.environ, threads), ProcessPoolExecutor(1, context) as process:
            measured[name] = process.submit(measure, tool, args.data, cases).result()

    rows = []
    for i, (job, samples, channels) in enumerate(cases):
        row: dict[str, object] = {"job": job, "series": f"{channels} × {samples}"}
        row |= {f"{name}, ms": 1e3 * each[i][0] for name, each in measured.items()}
        seconds, result = measured["fnnfast"][i]
        if tools:
            row["ratio"] = min(measured[name][i][0] for name in tools) / seconds
        if "kEDM" in tools:
            row["differs from kEDM by"] = float(np.abs(result - measured["kEDM"][i][1]).max())
        rows.append(row)
    print_table(rows)
