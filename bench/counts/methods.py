"""Ways to count dimensions. Those that train share the networks, the optimiser and the steps."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from bench.bottleneck import l1_bottleneck
from bench.bottleneck.runs import descend
from bench.controls import likeliest_dimension
from fnnfast import FNNBottleneck
from fnnfast.neighbors import Library

from .tasks import UNITS, Task

RATE = 0.002
SHARES = (0.003, 0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5, 0.6, 0.7)

Counts = dict[float, int]  # For each way to read one run.


class Method(NamedTuple):
    """`run` takes a task and a setting. `tuned` has each suite's best setting and reading."""

    run: Callable[[Task, float], Counts]
    settings: Sequence[float]
    tuned: dict[str, tuple[float, float]]


class LeastVolume(nn.Module):
    """Chen and Fuge (2024): the geometric mean of the units' sizes, each plus 1."""

    def __init__(self, strength: float) -> None:
        super().__init__()
        self.strength = strength

    def forward(self, h: Tensor) -> tuple[Tensor, Tensor]:
        return h, self.strength * h.std(0).log1p().mean().exp()


class LinearChain(nn.Sequential):
    """IRMAE-WD (Zeng and Graham 2023): four linear layers, whose rank weight decay lowers."""

    def __init__(self) -> None:
        super().__init__(*(nn.Linear(UNITS, UNITS, bias=False) for _ in range(4)))

    def forward(self, h: Tensor) -> tuple[Tensor, Tensor]:
        return super().forward(h), h.new_zeros(())


def train(
    task: Task, make: Callable[[], nn.Module], decay: float = 0, lipschitz: bool = False
) -> tuple[nn.Module, Tensor]:
    """Return the trained neck, which gives z and a penalty, and z for all of the data."""
    x = task.rows(task.seed)
    torch.manual_seed(task.seed)
    (encoder, decoder), neck = task.networks(x[0]), make()
    for layer in decoder.children() if lipschitz else ():
        if isinstance(layer, nn.Linear):
            spectral_norm(layer)
    descend(encoder, neck, decoder, x, task.batch, task.steps, RATE, decay)
    with torch.no_grad():
        return neck, neck.eval()(encoder(x))[0]


def _by_share(sizes: Tensor) -> Counts:
    return {share: int((sizes > share * sizes.max()).sum()) for share in SHARES}


def bottleneck(task: Task, _: float) -> Counts:
    return {0: len(train(task, lambda: FNNBottleneck(UNITS))[0].active_units)}  # type: ignore[arg-type]


def l1(task: Task, strength: float) -> Counts:
    return _by_share(train(task, lambda: l1_bottleneck(UNITS, strength))[1].std(0))


def least_volume(task: Task, strength: float) -> Counts:
    return _by_share(train(task, lambda: LeastVolume(strength), lipschitz=True)[1].std(0))


def irmae(task: Task, decay: float) -> Counts:
    z = train(task, LinearChain, decay)[1]
    return _by_share(torch.linalg.svdvals(z - z.mean(0)))


def levina_bickel(task: Task, _: float) -> Counts:
    rows = task.rows(task.seed).flatten(1).numpy()
    squared = Library(rows).nearest(80, range(0, len(rows), 20))[0].astype(float)
    return {k: round(likeliest_dimension(squared[:, :k])) for k in (5, 10, 20, 40, 80)}


METHODS = {
    "FNNBottleneck": Method(bottleneck, [0], {}),
    "L1": Method(l1, [0.01, 0.02, 0.04, 0.08], {"manifolds": (0.02, 0.5), "systems": (0.04, 0.01)}),
    "least volume": Method(
        least_volume, [0.03, 0.1, 0.3, 1], {"manifolds": (0.1, 0.15), "systems": (0.1, 0.3)}
    ),
    "IRMAE-WD": Method(
        irmae, [0.01, 0.03, 0.1, 0.3], {"manifolds": (0.03, 0.3), "systems": (0.1, 0.003)}
    ),
    "Levina–Bickel": Method(levina_bickel, [0], {"manifolds": (0, 80), "systems": (0, 40)}),
}
