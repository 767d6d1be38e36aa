"""Time fits beside plain torch loops, and fit memory and transform time against length."""

import argparse
import warnings
from functools import partial

import numpy as np
import torch
from sklearn.base import clone
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

import fnnfast
from bench.peers import dense_loss
from bench.timing import best_time, peak_memory, print_table
from fnnfast._arrays import Floats

WINDOW = UNITS = 10
NOISE = 0.5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--points", type=int, default=5000)
    parser.add_argument("--epochs", type=int, default=200, help="of the plain loops")
    parser.add_argument("--steps", type=int, help="of the estimators; by default their own")
    parser.add_argument("--lengths", type=int, nargs="*", default=[10**4, 10**5, 10**6])


def run(args: argparse.Namespace) -> None:
    warnings.filterwarnings("ignore", "nothing unfolded")
    options = {"device": "cpu", "verbose": False} | ({"n_steps": args.steps} if args.steps else {})
    x = fnnfast.datasets.lorenz(args.points).observed
    plain = {}
    for name in ("MLP", "LSTM"):
        plain_fit(name, x[:200], epochs=1)  # pays for the optimiser's imports
        plain[name] = best_time(partial(plain_fit, name, x, args.epochs))
    rows = []
    for name, peer in (("MLP", "MLP"), ("FNN", "MLP"), ("LSTM", "LSTM")):
        model = getattr(fnnfast, f"{name}Embedding")(**options)
        clone(model).set_params(n_steps=2).fit(x)  # pays for the imports, as above
        seconds = best_time(partial(model.fit, x))
        rows.append(
            {
                "estimator": type(model).__name__,
                "fit, s": seconds,
                "plain loop": peer,
                "plain loop, s": plain[peer],
                "speed-up": plain[peer] / seconds,
            }
        )
    print_table(rows)
    if args.lengths:
        model = fnnfast.FNNEmbedding().set_params(**options)
        print_table([scaling_row(model, np.resize(x, length)) for length in args.lengths])


def scaling_row(model: fnnfast.FNNEmbedding, x: Floats) -> dict[str, object]:
    fit, transform = partial(model.fit, x), partial(model.transform, x)
    return {
        "points": len(x),
        "fit, s": best_time(fit, budget=0),
        "fit, MiB": peak_memory(fit) / 2**20,
        "transform, ms": 1e3 * best_time(transform, budget=0.2),
        "transform, MiB": peak_memory(transform) / 2**20,
    }


def plain_fit(name: str, x: Floats, epochs: int) -> None:
    """Train the paper's network on the paper's schedule, the way a torch tutorial would."""
    windows = torch.tensor((x - x.mean()) / x.std()).float().unfold(0, WINDOW, 1).contiguous()
    loader = DataLoader(TensorDataset(windows), batch_size=100, shuffle=True, drop_last=True)
    encoder, decoder = plain_mlp() if name == "MLP" else (PlainLSTMEncoder(), PlainLSTMDecoder())
    adam = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()], lr=1e-3)
    for _ in range(epochs):
        for (batch,) in loader:
            plain_step(encoder, decoder, adam, batch)


def plain_step(
    encoder: nn.Module, decoder: nn.Module, adam: torch.optim.Optimizer, batch: Tensor
) -> None:
    latent = encoder(batch + NOISE * torch.randn_like(batch))
    outputs = decoder(latent + NOISE * torch.randn_like(latent))
    loss = nn.functional.mse_loss(outputs, batch) + 0.005 * dense_loss(latent, 1)
    adam.zero_grad()
    loss.backward()
    adam.step()


def plain_mlp() -> tuple[nn.Module, nn.Module]:
    def block() -> nn.Sequential:
        return nn.Sequential(nn.Linear(UNITS, UNITS), nn.BatchNorm1d(UNITS), nn.ELU())

    encoder = nn.Sequential(block(), block(), block()[:-1])
    return encoder, nn.Sequential(block(), block(), block(), block(), nn.Linear(UNITS, WINDOW))


class PlainLSTMEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm, self.norm = nn.LSTM(1, UNITS, batch_first=True), nn.BatchNorm1d(UNITS)

    def forward(self, windows: Tensor) -> Tensor:
        return self.norm(self.lstm(windows[..., None])[0][:, -1])


class PlainLSTMDecoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(UNITS, UNITS, batch_first=True)
        self.head = nn.Sequential(nn.BatchNorm1d(UNITS), nn.ELU(), nn.Linear(UNITS, 1))

    def forward(self, latent: Tensor) -> Tensor:
        states = self.lstm(latent[:, None].expand(-1, WINDOW, -1))[0]
        return self.head(states.flatten(0, 1)).view(-1, WINDOW)
