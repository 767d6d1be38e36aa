"""The base class of the penalties, and the three simple ones."""

import inspect
import math
from typing import Any

import torch
from torch import Tensor, nn

from .._checks import check_number
from ..neighbors.arguments import as_batch


class Penalty(nn.Module):
    """A module that maps a batch of latents to `strength` times a scalar.

    A subclass keeps each constructor argument in an attribute of the same name.
    """

    def __init__(self, strength: float) -> None:
        super().__init__()
        self.strength = check_number(strength, "strength")

    def settings(self) -> dict[str, Any]:
        """The keywords that build this penalty again."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def extra_repr(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        return ", ".join(
            f"{name}={value!r}"
            for name, value in self.settings().items()
            if value != defaults[name].default
        )


def l1_loss(z: Tensor) -> Tensor:
    """The mean of |z|."""
    return as_batch(z).abs().sum() / max(z.numel(), 1)


def l2_loss(z: Tensor) -> Tensor:
    """The mean of z²."""
    return as_batch(z).square().sum() / max(z.numel(), 1)


def decov_loss(z: Tensor, whiten: bool = False) -> Tensor:
    """Half the sum of the squared covariances between different units.

    With `whiten`, each unit is first divided by its standard deviation; a dead unit adds nothing.
    """
    z = as_batch(z)
    centred = z - z.mean(0)
    if whiten:
        centred = centred * inverse_root(centred.square().mean(0))
    with torch.autocast(z.device.type, enabled=False):
        covariance = centred.T @ centred / max(len(z), 1)
    # Multiplying, unlike selecting, lets a NaN in a lone unit through.
    return (covariance.square() * torch.ones_like(covariance).triu(1)).sum()


def inverse_root(x: Tensor) -> Tensor:
    """1 / sqrt(x), but zero, with zero derivatives, where x is zero."""
    return torch.threshold(x, 0.0, math.inf).rsqrt()


class L1Reg(Penalty):
    """`strength` times `l1_loss`."""

    def __init__(self, strength: float = 0.01) -> None:
        super().__init__(strength)

    def forward(self, z: Tensor) -> Tensor:
        return self.strength * l1_loss(z)


class L2Reg(Penalty):
    """`strength` times `l2_loss`."""

    def __init__(self, strength: float = 0.01) -> None:
        super().__init__(strength)

    def forward(self, z: Tensor) -> Tensor:
        return self.strength * l2_loss(z)


class DeCov(Penalty):
    """`strength` times `decov_loss`."""

    def __init__(self, strength: float = 1.0, whiten: bool = False) -> None:
        super().__init__(strength)
        self.whiten = whiten

    def forward(self, z: Tensor) -> Tensor:
        return self.strength * decov_loss(z, self.whiten)
