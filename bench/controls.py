"""Simple rivals, to show what the search and the training add."""

import numpy as np
import torch
from torch import Tensor

from fnnfast._arrays import Floats
from fnnfast.losses import Penalty


def likeliest_dimension(squared: Floats) -> float:
    """Levina and Bickel's estimate (2004), from each row's sorted squared distances."""
    squared = squared + 1e-300
    return float(2 / np.log(squared[:, -1:] / squared[:, :-1]).mean())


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
