"""Whether a trained network can do with one unit fewer.

Training can leave a unit that only bends the attractor: a noisy limit cycle, say, becomes a
saddle, whose shadow crosses itself. Such a unit cannot just be dropped. So it is closed, the
network trains on for a while, and the smaller embedding is then judged against the larger.
"""

import copy
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from fnnfast import training
from fnnfast.neighbors import Library
from fnnfast.networks import Autoencoder, close_unit

ROWS = 8192
QUERIES = 2000
NEIGHBORS = 11
APART = 0.25  # of the attractor's radius

# The smaller embedding is as good if it passes either test.
LARGEST_ERROR_RATIO = 1.12
LARGEST_FALSE_SHARE = 0.006


class Verdict(NamedTuple):
    """How a smaller embedding compares with a larger one."""

    error_ratio: float  # Of predicting the input window or the target, whichever is worse.
    false_share: float  # Its neighbours that lie apart in the larger one.

    @property
    def as_good(self) -> bool:
        return self.error_ratio < LARGEST_ERROR_RATIO or self.false_share < LARGEST_FALSE_SHARE


class Judge:
    """Compares embeddings through the neighbours of a fixed sample of windows.

    A window's neighbours never overlap it in time, so each prediction is of held-out data.
    """

    def __init__(self, source: training.WindowSource) -> None:
        order = torch.randperm(len(source), generator=torch.Generator().manual_seed(0))
        self._inputs, self._targets, self._times = source.gather(order[:ROWS].to(source.device))
        self._span = source.span

    @property
    def has_enough_rows(self) -> bool:
        # A window's own stretch of time can hold no more than twice its span of the rows.
        return len(self._times) > 2 * self._span + 10 * NEIGHBORS

    @torch.no_grad()
    def embed(self, network: Autoencoder) -> Tensor:
        return network.encoder(self._inputs)

    def least_useful(self, latent: Tensor, units: list[int]) -> int:
        def error_without(unit: int) -> float:
            rest = latent[:, [other for other in units if other != unit]]
            return self._error(self._neighbors(rest, QUERIES // 2), self._targets)

        return min(units, key=error_without)

    def compare(self, smaller: Tensor, larger: Tensor) -> Verdict:
        near, reference = self._neighbors(smaller, QUERIES), self._neighbors(larger, QUERIES)
        ratio = max(
            self._error(near, windows) / max(self._error(reference, windows), 1e-12)
            for windows in (self._inputs, self._targets)
        )
        gaps = (larger[near] - larger[: len(near), None]).square().sum(-1)
        return Verdict(ratio, (gaps > APART**2 * larger.var(0).sum()).float().mean().item())

    def _neighbors(self, latent: Tensor, queries: int) -> Tensor:
        first = torch.arange(min(queries, len(latent)), device=latent.device)
        return Library(latent, self._times, self._span).nearest(NEIGHBORS, first)[1]

    @staticmethod
    def _error(neighbors: Tensor, windows: Tensor) -> float:
        guess = torch.nn.functional.embedding_bag(neighbors, windows, mode="mean")
        return (guess - windows[: len(guess)]).square().mean().item()


def prune_one(
    network: Autoencoder, units: list[int], judge: Judge, retrain: Callable[[Autoencoder], object]
) -> Autoencoder | None:
    """Return a copy with the least useful of `units` closed, if it is as good; else None.

    `retrain` trains a network in place.
    """
    latent = judge.embed(network)
    spare = judge.least_useful(latent, units)
    kept = [unit for unit in units if unit != spare]
    smaller = copy.deepcopy(network)
    with close_unit(smaller, spare, kept):
        retrain(smaller)
    if judge.compare(judge.embed(smaller)[:, kept], latent[:, units]).as_good:
        return smaller
    return None
