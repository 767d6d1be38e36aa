"""Data whose dimension is known, and the networks that every method trains on them."""

import functools
import math
from collections.abc import Callable
from itertools import count, product
from typing import NamedTuple

import torch
from torch import Tensor, nn

from bench.bottleneck.runs import dense
from examples import pendulum_video
from fnnfast import datasets

ROWS, CHANNELS, UNITS = 10_000, 128, 24
DIMENSIONS = (2, 3, 4, 6, 8, 10, 12, 16)
BATCHES = (16, 64, 256, 1024, 4096)
# The tanh's gain, the weakest direction over the strongest, and the share of noise.
LIFTS = tuple(product((1, 2), (1, 1 / 3), (0, 0.05)))
TEST_SEEDS = 100  # Lower ones are for tuning.


class Task(NamedTuple):
    """`rows` takes the seed, and gives data of variance 1 on a manifold of `truth` dimensions."""

    name: str
    rows: Callable[[int], Tensor]
    truth: int
    batch: int
    steps: int
    seed: int

    def networks(self, example: Tensor) -> tuple[nn.Module, nn.Module]:
        if example.dim() > 1:
            return pendulum_video.networks(UNITS)
        return dense(len(example), UNITS), dense(UNITS, len(example))


def lifted(dimension: int, seed: int) -> Tensor:
    """A Gaussian cloud, seen through many random tanh units."""
    generator = torch.Generator().manual_seed(1000 * seed + dimension)
    gain, weakest, noise = LIFTS[seed % len(LIFTS)]
    sizes = torch.logspace(0, math.log10(weakest), dimension)
    cloud = torch.randn(ROWS, dimension, generator=generator) * sizes / sizes.norm()
    x = _standardized((gain * cloud @ torch.randn(dimension, CHANNELS, generator=generator)).tanh())
    return x + noise * torch.randn(x.shape, generator=generator)


@functools.cache
def field(seed: int) -> Tensor:
    return _standardized(
        torch.tensor(datasets.kuramoto_sivashinsky(ROWS, seed=seed).states).float()
    )


def _standardized(x: Tensor) -> Tensor:
    return (x - x.mean(0)) / x.var(0).mean().sqrt()


def manifolds(tuning: bool) -> list[Task]:
    """Each dimension at each batch size. The seeds take the kinds of lift in turn."""
    cells = [*(product((2, 4, 8, 12), (32, 256)) if tuning else product(DIMENSIONS, BATCHES))]
    return [
        Task(f"lifted {d}", functools.partial(lifted, d), d, batch, 2000, seed)
        for first in ([0] if tuning else [TEST_SEEDS, TEST_SEEDS + 201])
        for seed, (d, batch) in zip(count(first, 3), cells, strict=False)
    ]


def systems(tuning: bool) -> list[Task]:
    """The field's attractor has 4.3 dimensions, and lies in a manifold of 8 (Ding et al. 2016)."""
    known: dict[str, tuple[Callable[[int], Tensor], int]] = {
        "Kuramoto–Sivashinsky": (field, 8),
        "single pendulum": (functools.partial(pendulum_video.film, 1), 2),
        "double pendulum": (functools.partial(pendulum_video.film, 2), 4),
    }
    seeds = [0] if tuning else range(TEST_SEEDS, TEST_SEEDS + 3)
    return [Task(name, *case, 32, 4000, seed) for name, case in known.items() for seed in seeds]


SUITES = {"manifolds": manifolds, "systems": systems}
