"""Train an ordinary torch autoencoder with FNNLoss, and time its step beside a peer's loss.

By default it trains twice: at a usual setting, and at the paper's with a batch of 16,384.
"""

import argparse
import functools
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

import fnnfast
from bench.peers import PEERS, loss_by, peers_for
from bench.timing import print_table
from fnnfast.io.reading import Options, read_file
from fnnfast.neighbors.arguments import CRITERIA, neighbor_count
from fnnfast.series.recording import Recording
from fnnfast.series.windows import Taps, Windows

WINDOW, UNITS, STRENGTH = 20, 10, 0.03
PEER_STEPS, PEER_SECONDS = 20, 1.0
PREFERRED_PEERS = ("dense", "pykdtree", "cKDTree", "chunked")  # The public ports', while it fits.


class Setting(NamedTuple):
    batch: int = 1024
    criterion: str = "kennel"
    k: float = 1


PAPER = Setting(16_384, "paper", 0.01)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--series", type=Path, metavar="FILE", help="default: Lorenz's x")
    parser.add_argument("--column", action="append", default=[], metavar="NAME")
    parser.add_argument("--batch", type=int, help="this and the next two choose one setting")
    parser.add_argument("--criterion", choices=CRITERIA)
    parser.add_argument("--k", type=float, help="a count, or a share of the batch")
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument("--seconds", type=float, default=20, help="stops a training sooner")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")


def run(args: argparse.Namespace) -> None:
    try:
        windows = _windows(args)
    except (OSError, ValueError) as error:
        raise SystemExit(f"error: {error}") from None
    print(fnnfast.backend_info(), end="\n\n")
    chosen = {name: vars(args)[name] for name in Setting._fields if vars(args)[name] is not None}
    summaries, variances = [], {}
    for setting in [Setting(**chosen)] if chosen else [Setting(), PAPER]:
        summary, encoder = _compare(windows, setting, args)
        summaries.append(summary)
        with torch.no_grad():
            latent = encoder.eval()(windows[:: 1 + len(windows) // 100_000])
        variances[f"variance, {setting.criterion}"] = latent.var(0).tolist()
    print_table(
        [{"unit": i + 1} | {name: v[i] for name, v in variances.items()} for i in range(UNITS)]
    )
    print_table(summaries)
    if any(summary["steps"] != args.steps for summary in summaries):
        print(f"A training stops after {args.seconds:g} s; --seconds inf runs all the steps.")


def _compare(
    windows: Tensor, setting: Setting, args: argparse.Namespace
) -> tuple[dict[str, object], nn.Module]:
    batch = min(setting.batch, len(windows))
    k = neighbor_count(setting.k, batch)
    penalty = fnnfast.FNNLoss(STRENGTH, k, criterion=setting.criterion)
    encoder, errors, seconds = _train(windows, penalty, batch, args.steps, args.seconds)
    summary: dict[str, object] = {
        "batch": batch,
        "criterion": setting.criterion,
        "k": k,
        "steps": len(errors),
        "first error": f"{errors[0]:.1%}",
        "last error": f"{errors[-1]:.1%}",
        "step ms": 1e3 * statistics.median(seconds),
    }
    usable = peers_for(windows.new_empty(batch, UNITS), k)
    if peer := next((name for name in PREFERRED_PEERS if name in usable), None):
        loss = functools.partial(loss_by, PEERS[peer], k=k, criterion=setting.criterion)
        slow = _train(windows, lambda z: STRENGTH * loss(z), batch, PEER_STEPS, PEER_SECONDS)[2]
        # A search's time depends on the latents, so compare the same steps.
        ratio = statistics.median(slow) / statistics.median(seconds[: len(slow)])
        summary |= {"peer": peer, "peer step ms": 1e3 * statistics.median(slow), "speed-up": ratio}
    return summary, encoder


def _windows(args: argparse.Namespace) -> Tensor:
    values = (
        read_file(args.series, Options(args.column), several=False)
        if args.series
        else fnnfast.datasets.lorenz(20_000).observed
    )
    windows = Windows(Recording.of(values).standardized(), Taps.even(WINDOW)).require(WINDOW)
    return torch.tensor(windows.rows(), dtype=torch.float32, device=args.device)


def _train(
    windows: Tensor, penalty: Callable[[Tensor], Tensor], batch: int, steps: int, budget: float
) -> tuple[nn.Module, list[float], list[float]]:
    """Return the encoder, and each step's error (a share of the variance) and seconds."""
    torch.manual_seed(0)
    width = windows.shape[1]
    encoder = nn.Sequential(
        nn.Linear(width, 32), nn.ELU(), nn.Linear(32, UNITS), nn.BatchNorm1d(UNITS)
    )
    decoder = nn.Sequential(nn.Linear(UNITS, 32), nn.ELU(), nn.Linear(32, width))
    optimizer = torch.optim.Adam(nn.Sequential(encoder, decoder).to(windows).parameters(), 5e-3)

    def loss_terms(inputs: Tensor) -> tuple[Tensor, Tensor]:
        latent = encoder(inputs)
        rebuilt = decoder(latent + 0.3 * torch.randn_like(latent))
        return nn.functional.mse_loss(rebuilt, inputs), penalty(latent)

    if windows.is_cuda:  # Loads the kernels, which is no part of a step.
        torch.add(*loss_terms(windows[:batch])).backward()
    errors: list[float] = []
    seconds: list[float] = []
    deadline = time.perf_counter() + budget
    while not errors or (len(errors) < steps and time.perf_counter() < deadline):
        inputs = windows[torch.randperm(len(windows), device=windows.device)[:batch]]
        start = time.perf_counter()
        error, extra = loss_terms(inputs)
        optimizer.zero_grad()
        (error + extra).backward()
        optimizer.step()
        errors.append(error.item())  # Also waits for a GPU.
        seconds.append(time.perf_counter() - start)
    return encoder, errors, seconds
