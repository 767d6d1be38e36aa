"""Fully connected autoencoders."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import torch
from torch import nn

from fnnfast.networks.autoencoder import Autoencoder
from fnnfast.networks.normalization import BatchNorm


def gated_autoencoder(n_inputs: int, n_latent: int, hidden: Sequence[int]) -> Autoencoder:
    """Build mirrored ELU networks whose latent is a learned gain times a normalised unit.

    The gain alone sets a unit's size, so a penalty can close a unit through one weight.
    """
    encoder = nn.Sequential(
        *_elu_layers([n_inputs, *hidden]),
        *_normalized([n_inputs, *hidden][-1], n_latent, shift=False),
    )
    widths = [n_latent, *reversed(hidden)]
    decoder = nn.Sequential(*_elu_layers(widths), nn.Linear(widths[-1], n_inputs))
    return Autoencoder(encoder, decoder)


@contextmanager
def close_unit(network: Autoencoder, unit: int, free: Sequence[int]) -> Iterator[None]:
    """Close a unit of a gated autoencoder. Inside the block, only the `free` gains can learn."""
    halves: Any = network
    gain = halves.encoder[-1].gain
    with torch.no_grad():
        gain[unit] = 0
        halves.decoder[0].weight[:, unit] = 0
    learns = torch.zeros_like(gain)
    learns[list(free)] = 1
    with gain.register_hook(lambda gradient: gradient * learns):
        yield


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


def _normalized(n_in: int, n_out: int, shift: bool = True) -> list[nn.Module]:
    # Batch norm would subtract a bias again.
    return [nn.Linear(n_in, n_out, bias=False), BatchNorm(n_out, shift)]


def _elu_layers(widths: Sequence[int]) -> list[nn.Module]:
    # In place, ELU takes its gradient from its output and needs no second exponential.
    return [
        layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.ELU(inplace=True))
    ]


def _normalized_elu_layers(widths: Sequence[int]) -> list[nn.Module]:
    return [
        layer for pair in pairwise(widths) for layer in (*_normalized(*pair), nn.ELU(inplace=True))
    ]
