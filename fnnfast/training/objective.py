"""What training minimises."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from fnnfast.losses import FNNLoss
from fnnfast.networks import Autoencoder


def pair_distances(rows: Tensor) -> Tensor:
    """Return the distance from each row of a batch to the one before it."""
    return torch.linalg.vector_norm(rows - rows.roll(1, -2), dim=-1)


class Objective(nn.Module):
    """An autoencoder's mean squared error, and the penalty on its noise-free latent.

    Parameters
    ----------
    network : Autoencoder
    penalty : callable or None
    shape_weight : float
        Of the *stress*: ``1 - cos²`` between the latent's `pair_distances` and those given.
        It is zero when the latent has the given shape, at any size.
    open_units : int
        The penalty sees so many first units, but cannot move them.
    """

    def __init__(
        self,
        network: Autoencoder,
        penalty: Callable[..., Tensor] | None,
        shape_weight: float = 0.0,
        open_units: int = 0,
    ) -> None:
        super().__init__()
        self.network, self.penalty = network, penalty
        self.shape_weight, self.open_units = shape_weight, open_units

    def forward(
        self,
        inputs: Tensor,
        targets: Tensor,
        latent_noise: Tensor | None = None,
        times: Tensor | None = None,
        distances: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Return the error and the penalty, which is zero outside training.

        ``distances`` has a norm of 1.
        """
        latent, outputs = self.network(inputs, latent_noise)
        error = nn.functional.mse_loss(outputs.float(), targets)
        if distances is not None:
            own = pair_distances(latent)
            kept = (own * distances).sum().square() / (own.square().sum() + 1e-12)
            # It adds a gradient and no value, so the error stays comparable with a held-out one.
            error = error.add(kept.detach() - kept, alpha=self.shape_weight)
        penalty = self.penalty
        if penalty is None or not self.training:
            return error, error.new_zeros(())
        if count := self.open_units:
            latent = torch.cat([latent[:, :count].detach(), latent[:, count:]], 1)
        # A window drawn twice must not count as its own neighbour.
        return error, penalty(latent, times) if isinstance(penalty, FNNLoss) else penalty(latent)
