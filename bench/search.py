"""Time the general search beside pykdtree and cKDTree, and on data that defeat plain trees.

Every time includes building the tree. The benchmark stops if a peer's answer differs.
"""

import argparse
import functools
import importlib.util
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.spatial import cKDTree

import fnnfast
from bench.timing import best_time, print_table
from fnnfast.neighbors import Library, using

Array = NDArray[Any]
Row = dict[str, object]
Timer = Callable[[Callable[[], Any]], tuple[float, Any]]  # Milliseconds, and the result.

MOST_NEIGHBORS = 10**6  # Rows times k; the peer takes minutes over more.
CLOUDS = ("torus", "gaussian")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rows", type=int, nargs="+", default=[10**4, 10**5, 10**6])
    parser.add_argument("--k", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--dtype", choices=["float32", "float64"], default="float64")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--seconds", type=float, default=0.1, help="spent on each timing")


def run(args: argparse.Namespace) -> None:
    def timed(call: Callable[[], Any]) -> tuple[float, Any]:
        last: dict[str, Any] = {}
        return 1e3 * best_time(lambda: last.update(result=call()), args.seconds), last["result"]

    for name in args.tables:
        print_table(list(TABLES[name](args, timed)))


def cloud(kind: str, rows: int, columns: int, step: float = 0.3) -> Array:
    """Gaussian points, or the delay vectors of two tones that are sampled `step` radians apart."""
    if kind == "gaussian":
        return np.random.default_rng(0).standard_normal((rows, columns))
    angles = step * np.arange(rows)[:, None] + np.arange(columns)
    return np.sin(angles) + 0.6 * np.sin(angles * 5**0.5)


def nearest(args: argparse.Namespace, timed: Timer) -> Iterator[Row]:
    for kind, columns, k, rows in itertools.product(CLOUDS, (3, 6), args.k, args.rows):
        if rows * k > MOST_NEIGHBORS:
            continue
        z = cloud(kind, rows, columns).astype(args.dtype)
        ours, squared = timed(functools.partial(_nearest, z, k))
        row: Row = {"cloud": kind, "columns": columns, "k": k, "rows": rows, "fnnfast ms": ours}
        if importlib.util.find_spec("pykdtree"):
            theirs, expected = timed(functools.partial(_pykdtree, z, k))
            np.testing.assert_allclose(squared, expected, rtol=1e-5)
            row |= {"pykdtree ms": theirs, "speed-up": theirs / ours}
        yield row


def pairs(args: argparse.Namespace, timed: Timer) -> Iterator[Row]:
    """The largest radius gives each row about so many partners. Others go down to a hundredth."""
    few, many = min(args.rows), min(10 * min(args.rows), max(args.rows))
    cases = [(few, 1, few // 100), (few, 20, few // 10), (many, 1, 30), (many, 20, 30)]
    for (kind, columns), (rows, count, partners) in itertools.product(
        [("torus", 6), ("gaussian", 3)], cases
    ):
        z = cloud(kind, rows, columns)
        largest = np.median(Library(z).nearest(partners, np.arange(100))[0][:, -1]) ** 0.5
        radii = np.geomspace(largest, largest / 100, count)[::-1]
        ours, counts = timed(functools.partial(_count_pairs, z, radii))
        forms = (True, False) if count > 1 else (True,)  # Either can be the faster.
        peers = [timed(functools.partial(_scipy_pairs, z, radii, form)) for form in forms]
        np.testing.assert_allclose(counts, peers[0][1], atol=2)  # It rounds radii otherwise.
        theirs = min(milliseconds for milliseconds, _ in peers)
        case = {
            "cloud": kind,
            "columns": columns,
            "rows": rows,
            "radii": count,
            "pairs": counts[-1],
        }
        yield case | {"fnnfast ms": ours, "cKDTree ms": theirs, "speed-up": theirs / ours}


def growth(args: argparse.Namespace, timed: Timer) -> Iterator[Row]:
    """Time for each row, which stays level if the whole grows linearly."""

    def repeated(rows: int) -> tuple[Array, int]:
        z = cloud("torus", rows, 3)
        z[np.random.default_rng(0).random(rows) < 0.75] = z[0]
        return z, 10

    cases = {
        "torus": lambda rows: (cloud("torus", rows, 3), 10),
        "75% one point": repeated,
        "20 cycles, window of one": lambda rows: (cloud("torus", rows, 3, 126 / rows), rows // 20),
    }
    for name, make in cases.items():
        row: Row = {"k = 4": name}
        for rows in args.rows:
            z, theiler = make(rows)
            milliseconds = timed(functools.partial(_nearest, z, 4, theiler))[0]
            row[f"µs a row of {rows}"] = 1e3 * milliseconds / rows
        yield row


def windows(args: argparse.Namespace, timed: Timer) -> Iterator[Row]:
    """The loss's search over consecutive rows, with a Theiler window of two thirds of them."""
    rows = 3 * min(args.rows)
    z, times = torch.from_numpy(cloud("torus", rows, 5)).float(), torch.arange(rows)
    for k in (1, 8):
        call = functools.partial(fnnfast.false_fractions, z, k, times=times, theiler=2 * rows // 3)
        ours = timed(call)[0]
        with using(pruning=False):
            brute = timed(call)[0]
        yield {"rows": rows, "k": k, "trees ms": ours, "brute ms": brute, "speed-up": brute / ours}


TABLES = {"nearest": nearest, "pairs": pairs, "growth": growth, "windows": windows}


def _nearest(z: Array, k: int, theiler: int = 0) -> Array:
    return Library(z, theiler=theiler).nearest(k)[0]


def _count_pairs(z: Array, radii: Array) -> Array:
    return Library(z).count_pairs(radii)


def _pykdtree(z: Array, k: int) -> Array:
    from pykdtree.kdtree import KDTree

    return KDTree(z).query(z, k + 1, sqr_dists=True)[0][:, 1:]


def _scipy_pairs(z: Array, radii: Array, cumulative: bool) -> Array:
    tree = cKDTree(z)
    counts = tree.count_neighbors(tree, radii, cumulative=cumulative)
    return ((counts if cumulative else counts.cumsum()) - len(z)) // 2
