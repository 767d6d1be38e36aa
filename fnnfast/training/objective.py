"""What training minimises."""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor, nn

from fnnfast.losses import FNNLoss
from fnnfast.networks import Autoencoder


class Bending(NamedTuple):
    """The weight, ``least + per_error * error``, of ``|z(t) - 2 z(t + s) + z(t + 2 s)|²``.

    So the less predictable a signal is, the more its path is smoothed.
    """

    least: float
    per_error: float


class Objective(nn.Module):
    """An autoencoder's mean squared error, and the penalty on its noise-free latent."""

    def __init__(
        self,
        network: Autoencoder,
        penalty: Callable[..., Tensor] | None,
        bending: Bending | None = None,
    ) -> None:
        super().__init__()
        self.network = network
        self.penalty = penalty
        self.bending = bending

    def forward(
        self,
        inputs: Tensor,
        targets: Tensor,
        latent_noise: Tensor | None = None,
        times: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Return the error and the penalty, which is zero outside training."""
        latent, outputs = self.network(inputs, latent_noise)
        error = nn.functional.mse_loss(outputs.float(), targets)
        if self.bending and (followed := (len(inputs) - len(targets)) // 2):
            latent, next_, last = latent.split([len(targets), followed, followed])
            bend = nn.functional.mse_loss(latent[:followed] + last, 2 * next_, reduction="sum")
            weight = error.detach() * self.bending.per_error + self.bending.least
            # It adds a gradient and no value, so the error stays comparable with a held-out one.
            error = error + (bend - bend.detach()) * (weight / followed)
        penalty = self.penalty
        if penalty is None or not self.training:
            return error, error.new_zeros(())
        # A window drawn twice must not count as its own neighbour.
        return error, penalty(latent, times) if isinstance(penalty, FNNLoss) else penalty(latent)
