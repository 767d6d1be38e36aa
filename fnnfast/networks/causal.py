"""An autoencoder of dilated causal convolutions."""

import torch
from torch import Tensor, nn

from fnnfast.networks.autoencoder import Autoencoder
from fnnfast.networks.normalization import BatchNorm
from fnnfast.networks.recurrent import LastStep


class CausalConvolution(nn.Module):
    """Mix each step of (batch, time, n_in) with the step ``dilation`` before it.

    A matrix product stands in for ``nn.Conv1d``, whose gradient on a GPU differs from
    run to run.
    """

    def __init__(self, n_in: int, n_out: int, dilation: int) -> None:
        super().__init__()
        self.mix = nn.Linear(2 * n_in, n_out)
        self.dilation = dilation

    def forward(self, sequence: Tensor) -> Tensor:
        earlier = nn.functional.pad(sequence, (0, 0, self.dilation, -self.dilation))
        return self.mix(torch.cat([earlier, sequence], dim=-1))


def causal_autoencoder(taps: int, channels: int, n_latent: int, width: int) -> Autoencoder:
    """Build an encoder whose dilations double until its last step sees the whole window."""
    layers: list[nn.Module] = [nn.Unflatten(1, (taps, channels))]
    for level in range(max(1, (taps - 1).bit_length())):
        layers += [CausalConvolution(width if level else channels, width, 2**level), nn.ELU()]
    encoder = nn.Sequential(
        *layers, LastStep(), nn.Linear(width, n_latent, bias=False), BatchNorm(n_latent)
    )
    decoder = nn.Sequential(
        nn.Linear(n_latent, taps * width),
        nn.ELU(),
        nn.Unflatten(1, (taps, width)),
        CausalConvolution(width, width, 1),
        nn.ELU(),
        nn.Linear(width, channels),
        nn.Flatten(),
    )
    return Autoencoder(encoder, decoder)
