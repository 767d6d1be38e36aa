"""One autoencoder, trained as a user would: Adam at a constant rate, and nothing else."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from bench.bottleneck.systems import SYSTEMS, System
from fnnfast.series import choose_delay

TAPS, POINTS, WIDTH = 20, 10_000, 64
UNITS = (16, 32, 64, 128, 256)
BATCHES = (64, 128, 256, 512, 1024, 4096)
RATES = (3e-4, 1e-3, 3e-3, 1e-2)
NOISES = (0.0, 0.05)


class Recurrent(nn.Module):
    """An LSTM that reads a window four taps at a time."""

    def __init__(self, units: int) -> None:
        super().__init__()
        self.lstm, self.head = nn.LSTM(4, 32, batch_first=True), nn.Linear(32, units)

    def forward(self, windows: Tensor) -> Tensor:
        return self.head(self.lstm(windows.unflatten(1, (-1, 4)))[0][:, -1])


def dense(n_in: int, n_out: int) -> nn.Module:
    return nn.Sequential(nn.Linear(n_in, WIDTH), nn.ELU(inplace=True), nn.Linear(WIDTH, n_out))


def convolutional(units: int) -> nn.Module:
    return nn.Sequential(
        nn.Unflatten(1, (1, TAPS)),
        *(nn.Conv1d(1, 8, 4, stride=2), nn.ReLU(), nn.Conv1d(8, 16, 3, stride=2), nn.ReLU()),
        nn.Flatten(),
        nn.Linear(16 * 4, units),
    )


ENCODERS: dict[str, Callable[[int], nn.Module]] = {
    "dense": functools.partial(dense, TAPS),
    "recurrent": Recurrent,
    "convolutional": convolutional,
}


class Setting(NamedTuple):
    system: System
    encoder: str
    units: int
    batch: int
    rate: float
    noise: float
    seed: int


class Outcome(NamedTuple):
    """The errors are shares of the variance, on a run from another start."""

    active: int
    error: float
    silenced_error: float


def sample_settings(runs: int, seed: int) -> list[Setting]:
    """Each factor takes all its values in turn, shuffled. A larger sample extends a smaller one."""
    factors: list = [SYSTEMS, list(ENCODERS), UNITS, BATCHES, RATES, NOISES]
    columns = [
        [values[i] for _ in range(runs) for i in rng.permutation(len(values))]
        for values, rng in zip(
            factors, np.random.default_rng(seed).spawn(len(factors)), strict=True
        )
    ]
    return [Setting._make([*(c[run] for c in columns), 1000 * seed + run]) for run in range(runs)]


@functools.cache
def windows(system: System, noise: float) -> tuple[Tensor, Tensor]:
    """Standardised windows that span about two delays, to train on and to test on."""
    rng = np.random.default_rng(0)
    runs = np.stack([system.generate(POINTS, seed).observed for seed in (1, 0)])
    runs = runs + noise * runs[0].std() * rng.standard_normal(runs.shape)
    runs = (runs - runs[0].mean()) / runs[0].std()
    lag = max(1, round(choose_delay(runs[0]) / 10))
    train, test = torch.tensor(runs).float().unfold(1, (TAPS - 1) * lag + 1, 1)[..., ::lag]
    return train.contiguous(), test.contiguous()


def train(setting: Setting, neck: nn.Module, steps: int) -> tuple[nn.Module, nn.Module]:
    """An encoder and a decoder, trained around `neck`, which returns z and a penalty."""
    seen, _ = windows(setting.system, setting.noise)
    torch.manual_seed(setting.seed)
    encoder, decoder = ENCODERS[setting.encoder](setting.units), dense(setting.units, TAPS)
    descend(encoder, neck, decoder, seen, setting.batch, steps, setting.rate)
    return encoder, decoder


def descend(
    encoder: nn.Module,
    neck: nn.Module,
    decoder: nn.Module,
    rows: Tensor,
    batch: int,
    steps: int,
    rate: float,
    decay: float = 0,
) -> None:
    model = nn.ModuleList([encoder, neck, decoder])
    optimizer = torch.optim.AdamW(model.parameters(), rate, weight_decay=decay, fused=True)
    for _ in range(steps):
        x = rows[torch.randint(len(rows), (batch,))]
        z, penalty = neck(encoder(x))
        optimizer.zero_grad()
        (nn.functional.mse_loss(decoder(z), x) + penalty).backward()
        optimizer.step()


def trial(setting: Setting, neck: nn.Module, steps: int) -> Outcome:
    encoder, decoder = train(setting, neck, steps)
    _, unseen = windows(setting.system, setting.noise)
    with torch.no_grad():
        z = neck.eval()(encoder(unseen))[0]
        variances = z.var(0)
        # With no noise to stand above, a unit is active if it has 1% of the largest variance.
        active = getattr(neck, "active_units", (variances > 0.01 * variances.max()).nonzero()[:, 0])
        silenced = z.mean(0).expand_as(z).clone()
        silenced[:, active] = z[:, active]
        errors = [(decoder(latent) - unseen).square().mean() for latent in (z, silenced)]
    return Outcome(len(active), *(float(error / unseen.var()) for error in errors))
