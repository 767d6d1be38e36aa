"""Penalties on a batch of latent vectors."""

from .bottleneck import FNNBottleneck
from .fnn import FNNLoss, fnn_loss
from .fractions import false_fractions
from .penalties import DeCov, L1Reg, L2Reg, Penalty, decov_loss, l1_loss, l2_loss

__all__ = [
    "DeCov",
    "FNNBottleneck",
    "FNNLoss",
    "L1Reg",
    "L2Reg",
    "Penalty",
    "decov_loss",
    "false_fractions",
    "fnn_loss",
    "l1_loss",
    "l2_loss",
]
