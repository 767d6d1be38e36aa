"""Fully connected autoencoders."""

from collections.abc import Sequence
from itertools import pairwise

from torch import nn

from fnnfast.networks.autoencoder import Autoencoder
from fnnfast.networks.normalization import BatchNorm


def mlp_autoencoder(n_inputs: int, n_latent: int, width: int) -> Autoencoder:
    """Build the multilayer perceptron of Gilpin (2020), appendix V, with a linear output."""
    encoder = nn.Sequential(
        *_normalized_elu_layers([n_inputs, width, width]), *_normalized(width, n_latent)
    )
    decoder = nn.Sequential(
        *_normalized_elu_layers([n_latent, width, width, width, width]),
        nn.Linear(width, n_inputs),
    )
    return Autoencoder(encoder, decoder)


def linear_autoencoder(n_inputs: int, n_latent: int) -> Autoencoder:
    """Build an autoencoder that is one affine map each way once trained."""
    encoder = nn.Sequential(*_normalized(n_inputs, n_latent))
    return Autoencoder(encoder, nn.Linear(n_latent, n_inputs))


def _normalized(n_in: int, n_out: int) -> list[nn.Module]:
    # Batch norm would subtract a bias again.
    return [nn.Linear(n_in, n_out, bias=False), BatchNorm(n_out)]


def _normalized_elu_layers(widths: Sequence[int]) -> list[nn.Module]:
    return [
        layer for pair in pairwise(widths) for layer in (*_normalized(*pair), nn.ELU(inplace=True))
    ]
