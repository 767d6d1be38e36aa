"""Time and peak memory of each score, and the correlation dimension beside a peer."""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from bench.timing import best_time, peak_memory, print_table
from fnnfast import ETDEmbedding, FNNEmbedding, datasets, metrics
from fnnfast._arrays import Floats


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rows", type=int, nargs="+", default=[5000, 50_000])
    parser.add_argument("--budget", type=float, default=1.0, help="seconds per timing")
    parser.add_argument("--steps", type=int, default=FNNEmbedding().n_steps, help="of the fit")


def run(args: argparse.Namespace) -> None:
    clock = partial(best_time, budget=args.budget)
    lorenz = datasets.lorenz(max(args.rows) + 9)
    embedding = ETDEmbedding(10, time_window=10).fit_transform(lorenz.observed)
    metrics.compare(lorenz.states[:200], embedding[:200])  # imports are timed elsewhere
    print_table(
        [_score_row(name, lorenz.states, embedding, args.rows, clock) for name in _scores()]
    )

    n = min(args.rows)
    fit = clock(partial(FNNEmbedding(n_steps=args.steps, verbose=False).fit, lorenz.observed[:n]))
    scoring = clock(partial(metrics.compare, lorenz.states[:n], embedding[:n]))
    print_table(
        [
            {
                "rows": n,
                "compare (s)": scoring,
                "FNNEmbedding fit (s)": fit,
                "fit / compare": fit / scoring,
            }
        ]
    )
    print_table(_correlation_rows(lorenz.states[:n], clock))


def _scores() -> list[str]:
    return [*(name for name in dir(metrics) if name.endswith("_score")), "compare"]


def _score_row(
    name: str, truth: Floats, embedding: Floats, sizes: list[int], clock: Callable[..., float]
) -> dict[str, object]:
    row: dict[str, object] = {"score": name}
    for n in sizes:
        call = partial(getattr(metrics, name), truth[:n], embedding[:n])
        row |= {f"ms, {n} rows": 1e3 * clock(call), f"MiB, {n} rows": peak_memory(call) / 2**20}
    return row


def _correlation_rows(points: Floats, clock: Callable[..., float]) -> list[dict[str, object]]:
    ours = partial(metrics.correlation_dimension, points)
    sums = np.geomspace(0.0005, 0.04, 12)
    methods: dict[str, Callable[[], float | None]] = {
        "full distance matrix": partial(_full_matrix_dimension, points, sums),
        "fnnfast, all rows": lambda: ours(max_rows=None).dimension,
        "fnnfast, default subsample": lambda: ours().dimension,
    }
    try:
        import nolds
    except ImportError as error:
        print(f"nolds does not import, so the full matrix is the only peer: {error}\n")
    else:
        # nolds builds its own cloud, from delays of one coordinate.
        peer = partial(nolds.corr_dim, points[:, 0], points.shape[1], lag=3, fit="poly")
        methods = {"nolds.corr_dim": peer, **methods}
    seconds = {name: clock(method) for name, method in methods.items()}
    fastest_peer = min(time for name, time in seconds.items() if not name.startswith("fnnfast"))
    return [
        {
            "correlation dimension": name,
            "estimate": method(),
            "ms": 1e3 * seconds[name],
            "speed-up": fastest_peer / seconds[name],
        }
        for name, method in methods.items()
    ]


def _full_matrix_dimension(points: Floats, sums: Floats) -> float:
    distances = cdist(points, points)[np.triu_indices(len(points), 1)]
    return np.polyfit(np.log(np.quantile(distances, sums)), np.log(sums), 1)[0]
