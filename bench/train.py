"""Train an ordinary torch autoencoder with FNNLoss, and time its step beside the dense loss."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

import fnnfast
from bench.peers import dense_loss
from bench.timing import print_table
from fnnfast.cli.columns import read_recording
from fnnfast.series.checks import as_series

WINDOW, UNITS, STRENGTH = 20, 10, 0.03
DENSE_STEPS = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--series", type=Path, metavar="FILE", help="default: Lorenz's x")
    parser.add_argument("--column", action="append", default=[], metavar="NAME")
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument("--batch", type=int, default=1024)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")


def run(args: argparse.Namespace) -> None:
    try:
        windows = _windows(args)
    except (OSError, ValueError) as error:
        raise SystemExit(f"error: {error}") from None
    print(fnnfast.backend_info(), end="\n\n")
    encoder, error_share, ours = _train(windows, fnnfast.FNNLoss(STRENGTH), args.steps, args.batch)
    dense = _train(windows, lambda z: STRENGTH * dense_loss(z), DENSE_STEPS, args.batch)[2]
    with torch.no_grad():
        variances = encoder.eval()(windows[:: 1 + len(windows) // 100_000]).var(0)
    print_table([{"unit": i, "variance": v} for i, v in enumerate(variances.tolist(), start=1)])
    print(f"reconstruction error: {error_share:.1%} of the variance")
    print(f"step: {1e3 * ours:.2f} ms with FNNLoss, {1e3 * dense:.2f} ms with the dense loss")


def _windows(args: argparse.Namespace) -> Tensor:
    values = (
        read_recording(args.series, args.column).values
        if args.series
        else fnnfast.datasets.lorenz(10_000).observed
    )
    series = torch.tensor(as_series(values), device=args.device)
    if len(series) < 2 * WINDOW or not series.std(0).all():
        raise ValueError(f"the series must vary, and have at least {2 * WINDOW} samples")
    return ((series - series.mean(0)) / series.std(0)).float().unfold(0, WINDOW, 1)


def _train(
    windows: Tensor, penalty: Callable[[Tensor], Tensor], steps: int, batch: int
) -> tuple[nn.Module, float, float]:
    """Return the encoder, its last error, and the median seconds of a step."""
    torch.manual_seed(0)
    width = windows[0].numel()
    encoder = nn.Sequential(
        nn.Flatten(), nn.Linear(width, 32), nn.ELU(), nn.Linear(32, UNITS), nn.BatchNorm1d(UNITS)
    )
    decoder = nn.Sequential(nn.Linear(UNITS, 32), nn.ELU(), nn.Linear(32, width))
    optimizer = torch.optim.Adam(nn.Sequential(encoder, decoder).to(windows).parameters(), 5e-3)
    seconds = []
    for _ in range(max(steps, 1)):
        inputs = windows[torch.randperm(len(windows), device=windows.device)[:batch]]
        start = time.perf_counter()
        latent = encoder(inputs)
        rebuilt = decoder(latent + 0.3 * torch.randn_like(latent))
        error = nn.functional.mse_loss(rebuilt, inputs.flatten(1))
        optimizer.zero_grad()
        (error + penalty(latent)).backward()
        optimizer.step()
        last_error = error.item()  # Also waits for a GPU.
        seconds.append(time.perf_counter() - start)
    return encoder, last_error, sorted(seconds)[len(seconds) // 2]
