"""Keras's initial weights, drawn from a private generator."""

import torch
from torch import nn


@torch.no_grad()
def initialize(network: nn.Module, generator: torch.Generator) -> None:
    """Set Glorot weights, orthogonal recurrent weights, zero biases and forget biases of 1."""
    for name, parameter in network.named_parameters():
        kind = name.rpartition(".")[2]
        if kind.startswith("weight_hh"):
            nn.init.orthogonal_(parameter, generator=generator)
        elif kind.startswith("weight"):
            nn.init.xavier_uniform_(parameter, generator=generator)
        elif kind.startswith("bias"):
            parameter.zero_()
            if kind.startswith("bias_ih"):
                _, forget, _, _ = parameter.chunk(4)
                forget.fill_(1.0)
