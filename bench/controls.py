"""A penalty with no neighbour search, to show what the search adds."""

import torch
from torch import Tensor

from fnnfast.losses import Penalty
from fnnfast.losses.activity import WeightedActivity


class FixedWeights(Penalty):
    """The FNN loss's sum of each unit's RMS, with its weights fixed at 0, 0, 1, 1, ...

    ``free_units`` is the number of leading zeros.
    """

    def __init__(self, strength: float, free_units: int = 2) -> None:
        super().__init__(strength)
        self.free_units = free_units

    def forward(self, z: Tensor) -> Tensor:
        weights = torch.arange(z.shape[-1], device=z.device) >= self.free_units
        return WeightedActivity.apply(z.float(), weights.float(), self.strength, True)
