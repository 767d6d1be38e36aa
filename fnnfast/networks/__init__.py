"""Encoders and decoders, as plain ``torch.nn`` modules.

An encoder maps windows of shape (batch, taps * channels), earliest tap first, to
latents of shape (batch, n_latent). A decoder maps back.
"""

from fnnfast.networks.autoencoder import Autoencoder
from fnnfast.networks.causal import causal_autoencoder
from fnnfast.networks.dense import linear_autoencoder, mlp_autoencoder
from fnnfast.networks.gated import gated_autoencoder
from fnnfast.networks.initialization import initialize
from fnnfast.networks.recurrent import LSTM, lstm_autoencoder

__all__ = [
    "LSTM",
    "Autoencoder",
    "causal_autoencoder",
    "gated_autoencoder",
    "initialize",
    "linear_autoencoder",
    "lstm_autoencoder",
    "mlp_autoencoder",
]
