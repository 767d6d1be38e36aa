"""Time the loss, forward and backward, beside the other ways of computing it."""

import argparse
import functools
import itertools
import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

import fnnfast
from bench.latents import KINDS, latents
from bench.peers import PEERS, loss_by, peers_for
from bench.timing import best_time, peak_memory, print_table
from fnnfast.neighbors import using
from fnnfast.neighbors.arguments import CRITERIA, neighbor_count

Step = Callable[[], tuple[Tensor, Tensor]]  # The loss and its gradient.
Row = dict[str, Any]

# Peers add in other orders and break ties as they like, which moves a few neighbours.
AGREEMENT = 5e-3
REMATCHES = 2
OPERATIONS_PER_UNIT = 4  # Subtract, multiply, add, minimum.
ROWS = {"cpu": [1000, 5000, 60_000], "cuda": [4096, 16_384, 65_536]}
MOST_CPU_PAIRS = 10**6  # Unless asked for: the peers take minutes over 1% of 60,000 rows.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--rows", type=int, nargs="+", metavar="B", help=f"default: {ROWS}")
    parser.add_argument("--units", type=int, nargs="+", default=[10], metavar="L")
    parser.add_argument("--k", type=float, nargs="+", help="counts or shares; default: 1 and 0.01")
    parser.add_argument("--latents", nargs="+", choices=KINDS, default=KINDS[:2])
    parser.add_argument(
        "--criteria",
        nargs="+",
        choices=CRITERIA,
        default=CRITERIA,
        help="every peer runs the first, and the fastest of them runs the others",
    )
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--brute", action="store_true", help="also time fnnfast without trees")
    parser.add_argument("--trees", action="store_true", help="also time fnnfast with trees forced")
    parser.add_argument("--seconds", type=float, default=0.1, help="spent on each timing")
    parser.add_argument("--json", type=Path, metavar="FILE")
    parser.add_argument("--plot", type=Path, metavar="PNG")
    parser.add_argument("--trace", type=Path, metavar="FILE", help="torch.profiler, last case")


def run(args: argparse.Namespace) -> None:
    print(fnnfast.backend_info(), end="\n\n")
    rows = []
    for kind, z, k in _cases(args):
        peers = [name for name in peers_for(z, k) if name in args.peers]
        for criterion in args.criteria:
            case = {"latents": kind, "B": len(z), "L": z.shape[1], "k": k, "criterion": criterion}
            row = case | measure(z, k, criterion, peers, args.seconds)
            row |= _forced(z, k, criterion, args)
            peers = sorted(peers, key=lambda name: row[f"{name} ms"])[:1]
            rows.append(row)
    print_table([{name: row[name] for name in row if "MiB" not in name} for row in rows])
    print_table(
        [{name: row[name] for name in row if "MiB" in name or name in case} for row in rows]
    )
    if args.json:
        args.json.write_text(
            json.dumps({"backend": fnnfast.backend_info(), "rows": rows}, indent=1)
        )
    if args.plot:
        _plot([row for row in rows if row["criterion"] == args.criteria[0]], args.plot)
    if args.trace:
        with torch.profiler.profile() as profile:
            for _ in range(10):
                _step(fnnfast.fnn_loss, z, k, criterion)()
        profile.export_chrome_trace(str(args.trace))


def _cases(args: argparse.Namespace) -> Iterator[tuple[str, Tensor, int]]:
    device = torch.device(args.device)
    sizes = args.rows or ROWS.get(device.type, ROWS["cpu"])
    for kind, units, size in itertools.product(args.latents, args.units, sizes):
        z = latents(kind, size, units).to(device).requires_grad_()
        for k in dict.fromkeys(neighbor_count(k, size) for k in args.k or (1, 0.01)):
            if args.k or z.is_cuda or k == 1 or size * k <= MOST_CPU_PAIRS:
                yield kind, z, k


def measure(z: Tensor, k: int, criterion: str, peers: list[str], seconds: float) -> Row:
    """The time and memory of fnnfast and of each peer, which must agree with it."""
    ours = _step(fnnfast.fnn_loss, z, k, criterion)
    row: Row = {}
    expected, row["fnnfast ms"], row["fnnfast MiB"] = _profile(ours, z.device, seconds)
    steps = {
        name: _step(functools.partial(loss_by, PEERS[name]), z, k, criterion) for name in peers
    }
    for name, step in steps.items():
        actual, row[f"{name} ms"], row[f"{name} MiB"] = _profile(step, z.device, seconds)
        _check_agreement(name, actual, expected, tied=len(z[:, 0].unique()) < len(z) / 2)
    if peers:
        rival = min(peers, key=lambda name: row[f"{name} ms"])
        # The two take turns, so that a slow spell of the machine does not fall on one alone.
        for name, step in (("fnnfast", ours), (rival, steps[rival])) * REMATCHES:
            row[f"{name} ms"] = min(row[f"{name} ms"], 1e3 * best_time(step, seconds))
        row["speed-up"] = row[f"{rival} ms"] / row["fnnfast ms"]
    return row


def _forced(z: Tensor, k: int, criterion: str, args: argparse.Namespace) -> Row:
    ours, row = _step(fnnfast.fnn_loss, z, k, criterion), {}
    for name, pruning in (("trees", True), ("brute", False)):
        if getattr(args, name):
            with using(pruning=pruning):
                row[f"{name} ms"] = _profile(ours, z.device, args.seconds)[1]
    if args.brute:
        prefixes = z.shape[1] - (criterion != "paper")
        row["brute Gop/s"] = OPERATIONS_PER_UNIT * len(z) ** 2 * prefixes / row["brute ms"] / 1e6
    return row


def _profile(step: Step, device: torch.device, seconds: float) -> tuple[Any, float, float]:
    """Return the step's result, its least milliseconds and its peak MiB."""
    first: list[Any] = []

    def timed() -> None:
        start = time.perf_counter()
        first.extend((step(), time.perf_counter() - start))

    size = _peak_bytes(timed, device)
    result, least = first
    # On the CPU a long call needs no warm-up. On a GPU the first may include compiling.
    if device.type == "cuda" or least < max(seconds, 0.5):
        least = min(least, best_time(step, seconds))
    return result, 1e3 * least, size / 2**20


def _step(loss: Any, z: Tensor, k: int, criterion: str) -> Step:
    def step() -> tuple[Tensor, Tensor]:
        value = loss(z, k, criterion=criterion)
        (gradient,) = torch.autograd.grad(value, z)
        if z.is_cuda:
            torch.cuda.synchronize(z.device)
        return value, gradient

    return step


def _check_agreement(
    name: str, actual: tuple[Tensor, Tensor], expected: tuple[Tensor, Tensor], tied: bool
) -> None:
    if tied:  # The peers define no order among ties, so there is no one answer to compare.
        return
    for what, theirs, ours in zip(("loss", "gradient"), actual, expected, strict=True):
        if not (theirs - ours).norm() <= AGREEMENT * ours.norm():
            raise SystemExit(f"{name} and fnnfast disagree on the {what}")


def _peak_bytes(step: Callable[[], object], device: torch.device) -> int:
    if device.type != "cuda":
        return peak_memory(step)
    torch.cuda.reset_peak_memory_stats(device)
    before = torch.cuda.memory_allocated(device)
    step()
    return torch.cuda.max_memory_allocated(device) - before


def _plot(rows: list[Row], path: Path) -> None:
    from matplotlib.figure import Figure

    panels: dict[str, list[Row]] = {}
    for row in rows:
        title = f"{row['latents']}, L = {row['L']}, k {'= 1' if row['k'] == 1 else '> 1'}"
        panels.setdefault(title, []).append(row)
    figure = Figure(figsize=(3.6 * len(panels), 3.6), layout="constrained")
    grid = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (title, cases) in zip(grid, panels.items(), strict=True):
        for colour, name in enumerate(["fnnfast", *PEERS]):
            points = [(case["B"], case[f"{name} ms"]) for case in cases if f"{name} ms" in case]
            if points:
                axes.loglog(*zip(*points, strict=True), "o-", color=f"C{colour}", label=name)
        axes.set(title=title, xlabel="batch size B")
    grid[0].set_ylabel("forward + backward (ms)")
    grid[0].legend()
    figure.savefig(path, dpi=150)
