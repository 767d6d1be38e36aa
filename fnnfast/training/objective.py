"""What training minimises."""

from collections.abc import Callable

from torch import Tensor, nn

from fnnfast.losses import FNNLoss
from fnnfast.networks import Autoencoder


class Objective(nn.Module):
    """An autoencoder's mean squared error, and the penalty on its noise-free latent."""

    def __init__(self, network: Autoencoder, penalty: Callable[..., Tensor] | None) -> None:
        super().__init__()
        self.network = network
        self.penalty = penalty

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
        penalty = self.penalty
        if penalty is None or not self.training:
            return error, error.new_zeros(())
        # A window drawn twice must not count as its own neighbour.
        return error, penalty(latent, times) if isinstance(penalty, FNNLoss) else penalty(latent)
