"""A penalty with no neighbour search, to show what the search adds."""

import torch
from torch import Tensor

from fnnfast.losses import Penalty


class FixedWeights(Penalty):
    """The FNN loss's sum of each unit's RMS, with its weights fixed at 0, 0, 1, 1, ...

    ``free_units`` is the number of leading zeros.
    """

    def __init__(self, strength: float, free_units: int = 2) -> None:
        super().__init__(strength)
        self.free_units = free_units

    def forward(self, z: Tensor) -> Tensor:
        norms = torch.linalg.vector_norm(z[:, self.free_units :].float(), dim=0)
        return self.strength / len(z) ** 0.5 * norms.sum()
