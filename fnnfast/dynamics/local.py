"""Estimates from neighbours, and their scores. They take tensors on any device."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

NOTABLE = 0.05  # the least skill, or difference in skill, that is worth a mention
FAINTEST = 30.0  # weights stop at exp(-30), clear of slow subnormal numbers


def simplex_weights(squared: Any, sharpness: float = 1.0) -> Any:
    """Turn ordered squared distances, (..., k), into shares of exp(-sharpness d / d₁).

    Exact matches share all the weight. A neighbour at infinity has none, and a query with
    no neighbour gets NaN. Arrays serve too, and are quicker when small.
    """
    xp: Any = torch if isinstance(squared, Tensor) else np
    distances = xp.sqrt(squared)
    nearest = distances[..., :1] / sharpness + xp.finfo(squared.dtype).tiny ** 0.5
    weights = xp.exp(-xp.minimum(distances, FAINTEST * nearest) / nearest) * (squared < np.inf)
    return weights / weights.sum(-1)[..., None]


def blend(values: Tensor, index: Tensor, weights: Tensor) -> Tensor:
    """Return Σⱼ weights[..., j] values[index[..., j]], for values of shape (rows, columns).

    Weights add up to 1, and may be negative. A neighbour with a gap counts as the weighted
    mean of the others, and the result is NaN if all have one.
    """
    shape = (*index.shape[:-1], values.shape[1])
    index, weights = index.flatten(0, -2).clamp(min=0), weights.flatten(0, -2)

    def total(table: Tensor, shares: Tensor) -> Tensor:
        return embedding_bag(index, table, per_sample_weights=shares, mode="sum")

    if not values.sum().isnan():
        return total(values, weights).view(shape)
    table = torch.cat([values.nan_to_num(), ~values.isnan()], dim=1)
    sums, covered = total(table, weights).chunk(2, dim=1)
    others = torch.div(*total(table, weights.abs()).chunk(2, dim=1))
    return (sums + (1 - covered) * others).view(shape)


def correlation(estimates: Tensor, truth: Tensor) -> Tensor:
    """Return Pearson's ρ of each column, (..., rows, columns), over the rows that both have."""
    estimates, truth = _centered(estimates, truth)
    products = (estimates * truth).sum(-2)
    return (products / (estimates.square().sum(-2) * truth.square().sum(-2)).sqrt()).clamp(-1, 1)


def skill(estimates: Tensor, truth: Tensor) -> Tensor:
    """Return 1 - MSE / variance, as `correlation` does ρ; NaN where the truth is constant."""
    spread = _centered(estimates, truth)[1].square().sum(-2)
    errors = (estimates - truth).square().nansum(-2)
    return torch.where(spread > 1e-20, 1 - errors / spread, torch.nan)


def _centered(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """Remove the means over the rows that both have, and put zeros in the other rows."""
    means = a.mean(-2, keepdim=True), b.mean(-2, keepdim=True)
    if not (means[0] + means[1]).isnan().any():
        return a - means[0], b - means[1]
    a, b = a + 0 * b, b + 0 * a
    return (a - a.nanmean(-2, True)).nan_to_num_(), (b - b.nanmean(-2, True)).nan_to_num_()
