"""Batches of latent vectors to time the loss on."""

import functools
from typing import Any

import numpy as np
import torch
from torch import Tensor

import fnnfast

KINDS = ("gaussian", "trained", "trained-4d", "tied", "equal")


def latents(kind: str, rows: int, units: int) -> Tensor:
    """A seeded float32 batch. The trained kinds come from a real fit, dead units included."""
    generator = torch.Generator().manual_seed(0)
    if kind.startswith("trained"):
        system = "lorenz" if kind == "trained" else "hyperchaotic_lorenz"
        model = _fitted(system, units)
        series = getattr(fnnfast.datasets, system)(max(2 * rows, 20_000), seed=1).observed
        windows = model.windows(series)
        chosen = torch.randperm(len(windows), generator=generator)[:rows]
        return torch.tensor(model.to_latent(windows.rows(chosen.numpy())), dtype=torch.float32)
    z = torch.randn(rows, units, generator=generator)
    return {"gaussian": z, "tied": z.round(), "equal": torch.full_like(z, np.pi)}[kind]


@functools.cache
def _fitted(system: str, units: int) -> Any:
    series = getattr(fnnfast.datasets, system)(10_000).observed
    return fnnfast.FNNEmbedding(units, verbose=False).fit(series)
