"""The network of the default embedding."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from fnnfast.losses import FNNBottleneck
from fnnfast.networks.autoencoder import Autoencoder

# Each unit starts at this share of the one before, so that the first ones take the state.
# From equal gains, a third of the seeds give each wing of the Lorenz attractor a plane of its own.
TAPER = 0.9


def gated_autoencoder(
    n_inputs: int,
    n_latent: int,
    hidden: Sequence[int],
    centred_channels: int = 0,
    activation: Callable[[], nn.Module] = nn.SiLU,
) -> Autoencoder:
    """Build mirrored networks around an `FNNBottleneck`, which is ``encoder[-1].neck``.

    With ``centred_channels``, the number of channels, the encoder is blind to their levels.
    """
    encoder = nn.Sequential(
        *([Centring(centred_channels)] if centred_channels else []),
        *_layers([n_inputs, *hidden], activation),
        nn.Linear([n_inputs, *hidden][-1], n_latent, bias=False),
        Gate(n_latent),
    )
    widths = [n_latent, *reversed(hidden)]
    decoder = nn.Sequential(*_layers(widths, activation), nn.Linear(widths[-1], n_inputs))
    return Autoencoder(encoder, decoder)


class Gate(nn.Module):
    """A bottleneck's noise-free latent.

    Its noise and its penalty are added by the training loop, which shares them with every other
    network, and draws the noise outside any CUDA graph.
    """

    def __init__(self, n_units: int) -> None:
        super().__init__()
        self.neck = FNNBottleneck(n_units, gain_speed=1, eps=1e-3, penalty=None)
        self.neck.raw_gain.data *= TAPER ** torch.arange(n_units)

    def forward(self, h: Tensor) -> Tensor:
        return self.neck.normalize(h)


class Centring(nn.Module):
    """Subtracts from each channel of a flat window the mean of its taps."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channels = channels

    def forward(self, windows: Tensor) -> Tensor:
        taps = windows.unflatten(-1, (-1, self.channels))
        return (taps - taps.mean(-2, keepdim=True)).flatten(-2)


def _layers(widths: Sequence[int], activation: Callable[[], nn.Module]) -> list[nn.Module]:
    return [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), activation())]
