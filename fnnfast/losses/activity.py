"""The differentiable half of the loss: a weighted sum of the units' activities."""

import math
from typing import Any

import torch
from torch import Tensor

from .penalties import inverse_root


class WeightedActivity(torch.autograd.Function):
    """`scale` times the sum over units of weight × (RMS if `root`, else mean square).

    The backward is one product with `z`, gives a dead unit a gradient of zero where the square
    root's own would be NaN, and is itself differentiable. `weights` is a constant.
    """

    generate_vmap_rule = True

    @staticmethod
    def forward(z: Tensor, weights: Tensor, scale: float, root: bool) -> Tensor:
        squares = (z * z).sum(0)
        total = (weights * (squares.sqrt() if root else squares)).sum()
        return total * _factor(z, scale, root)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor, Tensor, float, bool], output: Tensor) -> None:
        z, weights, ctx.scale, ctx.root = inputs
        ctx.save_for_backward(z, weights)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None, None]:
        z, weights = ctx.saved_tensors
        slope = inverse_root((z * z).sum(0)) if ctx.root else 2
        return z * (weights * slope * grad * _factor(z, ctx.scale, ctx.root)), None, None, None


def _factor(z: Tensor, scale: float, root: bool) -> float:
    rows = max(z.shape[0], 1)
    return scale / (math.sqrt(rows) if root else rows)
