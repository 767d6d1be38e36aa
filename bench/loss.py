"""Time the loss, forward and backward, beside the other ways of computing it."""

import argparse
import itertools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

import fnnfast
from bench.latents import KINDS, latents
from bench.peers import PEERS, peers_for
from bench.timing import best_time, peak_memory, print_table
from fnnfast.neighbors import using
from fnnfast.neighbors.arguments import neighbor_count

Loss = Callable[[Tensor, int], Tensor]
Row = dict[str, Any]

# Peers add in other orders and break ties as they like, which moves a few neighbours.
AGREEMENT = 5e-3
OPERATIONS_PER_UNIT = 4  # Subtract, multiply, add, minimum.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--rows", type=int, nargs="+", default=[100, 1000, 5000], metavar="B")
    parser.add_argument("--units", type=int, nargs="+", default=[10], metavar="L")
    parser.add_argument("--k", type=float, nargs="+", default=[1, 0.01], help="counts or shares")
    parser.add_argument("--latents", nargs="+", choices=KINDS, default=KINDS[:2])
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--brute", action="store_true", help="also time fnnfast without pruning")
    parser.add_argument("--criteria", action="store_true", help="also time the other criteria")
    parser.add_argument("--seconds", type=float, default=1.0, help="spent on each timing")
    parser.add_argument("--json", type=Path, metavar="FILE")
    parser.add_argument("--plot", type=Path, metavar="PNG")
    parser.add_argument("--trace", type=Path, metavar="FILE", help="torch.profiler, last case")


def run(args: argparse.Namespace) -> None:
    print(fnnfast.backend_info(), end="\n\n")
    rows = []
    for kind, units, size in itertools.product(args.latents, args.units, args.rows):
        z = latents(kind, size, units).to(args.device).requires_grad_()
        for k in dict.fromkeys(neighbor_count(k, size) for k in args.k):
            rows.append({"latents": kind, "B": size, "L": units, "k": k} | _measure(z, k, args))
    print_table([{name: row[name] for name in row if "MiB" not in name} for row in rows])
    print_table(
        [{n: row[n] for n in row if "MiB" in n or n in ("latents", *"BLk")} for row in rows]
    )
    if args.json:
        args.json.write_text(
            json.dumps({"backend": fnnfast.backend_info(), "rows": rows}, indent=1)
        )
    if args.plot:
        _plot(rows, args.plot)
    if args.trace:
        with torch.profiler.profile() as profile:
            for _ in range(10):
                _step(fnnfast.fnn_loss, z, k)()
        profile.export_chrome_trace(str(args.trace))


def _measure(z: Tensor, k: int, args: argparse.Namespace) -> Row:
    peers = {name: loss for name, loss in peers_for(z, k).items() if name in args.peers}
    row: Row = {}
    expected = _step(fnnfast.fnn_loss, z, k)()
    for name, loss in {"fnnfast": fnnfast.fnn_loss, **peers}.items():
        step = _step(loss, z, k)
        _check_agreement(name, step(), expected, tied=len(z[:, 0].unique()) < len(z) / 2)
        row[f"{name} ms"] = 1e3 * best_time(step, args.seconds)
        row[f"{name} MiB"] = _peak_bytes(step, z.device) / 2**20
    if peers:
        row["speed-up"] = min(row[f"{name} ms"] for name in peers) / row["fnnfast ms"]
    if args.brute:
        with using(pruning=False):
            row["brute ms"] = 1e3 * best_time(_step(fnnfast.fnn_loss, z, k), args.seconds)
        operations = OPERATIONS_PER_UNIT * len(z) ** 2 * (z.shape[1] - 1)
        row["brute Gop/s"] = operations / row["brute ms"] / 1e6
    for name in ("paper", "gilpin") if args.criteria else ():
        step = _step(fnnfast.fnn_loss, z, k, criterion=name)
        row[f"{name} criterion ms"] = 1e3 * best_time(step, args.seconds)
    return row


def _step(loss: Any, z: Tensor, k: int, **options: str) -> Callable[[], tuple[Tensor, Tensor]]:
    def step() -> tuple[Tensor, Tensor]:
        value = loss(z, k, **options)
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
