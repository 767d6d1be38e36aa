"""Batch normalisation with Keras's constants."""

import torch
from torch import Tensor, nn

EPSILON = 1e-3
MOMENTUM = 0.01


class BatchNorm(nn.Module):
    """Normalise the last axis, then apply a learned gain and shift.

    Unlike ``nn.BatchNorm1d`` it counts no batches, which in a ten-unit layer is a
    noticeable share of the work, and it keeps full precision under autocast.
    """

    running_mean: Tensor
    running_var: Tensor

    def __init__(self, n_units: int) -> None:
        super().__init__()
        self.gain = nn.Parameter(torch.ones(n_units))
        self.shift = nn.Parameter(torch.zeros(n_units))
        self.register_buffer("running_mean", torch.zeros(n_units))
        self.register_buffer("running_var", torch.ones(n_units))

    def forward(self, x: Tensor) -> Tensor:
        if x.ndim > 2:
            return self.forward(x.flatten(0, -2)).view(x.shape)
        gain = self.gain
        return torch.batch_norm(
            x if x.dtype == gain.dtype else x.to(gain.dtype),
            gain,
            self.shift,
            self.running_mean,
            self.running_var,
            self.training,
            MOMENTUM,
            EPSILON,
            cudnn_enabled=False,
        )
