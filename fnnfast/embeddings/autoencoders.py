"""Autoencoder embeddings that return all of their latent units."""

import copy
from dataclasses import KW_ONLY, dataclass

from torch import nn

from fnnfast import networks
from fnnfast._checks import check_count
from fnnfast.embeddings.network import NetworkEmbedding, check_units
from fnnfast.losses import FNNLoss, Penalty
from fnnfast.networks import Autoencoder


@dataclass(eq=False, repr=False)
class _HiddenLayerEmbedding(NetworkEmbedding):
    n_latent: int = 10
    _: KW_ONLY
    width: int = 10

    def _sizes(self) -> tuple[int, int]:
        return check_units(self.n_latent), check_count(self.width, "width")


class MLPEmbedding(_HiddenLayerEmbedding):
    """The multilayer perceptron of Gilpin, NeurIPS 2020, appendix V.

    Parameters
    ----------
    n_latent : int
    width : int
        Units in each hidden layer.

    See Also
    --------
    NetworkEmbedding : The other parameters and the fitted attributes.
    """

    def build_network(self, n_inputs: int) -> Autoencoder:
        return networks.mlp_autoencoder(n_inputs, *self._sizes())


@dataclass(eq=False, repr=False, kw_only=True)
class LSTMEmbedding(_HiddenLayerEmbedding):
    """The LSTM autoencoder of Gilpin, NeurIPS 2020, appendix V.

    Parameters
    ----------
    n_latent : int
        Also the size of the encoder's LSTM.
    width : int
        The size of the decoder's LSTM.

    See Also
    --------
    NetworkEmbedding : The other parameters and the fitted attributes.
    """

    batch_size: int = 128

    def build_network(self, n_inputs: int) -> Autoencoder:
        return networks.lstm_autoencoder(self.taps_, self.n_features_in_, *self._sizes())

    def default_penalty(self) -> Penalty:
        return FNNLoss(0.02, rtol=10**0.5)


class CausalEmbedding(_HiddenLayerEmbedding):
    """An autoencoder of dilated causal convolutions.

    Parameters
    ----------
    n_latent : int
    width : int
        Filters in each convolution.

    See Also
    --------
    NetworkEmbedding : The other parameters and the fitted attributes.
    """

    def build_network(self, n_inputs: int) -> Autoencoder:
        return networks.causal_autoencoder(self.taps_, self.n_features_in_, *self._sizes())


@dataclass(eq=False, repr=False)
class LinearEmbedding(NetworkEmbedding):
    """An autoencoder with no hidden layer and no activation.

    Parameters
    ----------
    n_latent : int

    See Also
    --------
    NetworkEmbedding : The other parameters and the fitted attributes.
    """

    n_latent: int = 10

    def build_network(self, n_inputs: int) -> Autoencoder:
        return networks.linear_autoencoder(n_inputs, check_units(self.n_latent))


@dataclass(eq=False, repr=False)
class AutoencoderEmbedding(NetworkEmbedding):
    """Train your own encoder and decoder.

    Each fit trains copies, from the weights that the modules have, and keeps them in
    ``network_``.

    Parameters
    ----------
    encoder : torch.nn.Module
        From (batch, time_window * channels), earliest tap first, to (batch, units).
    decoder : torch.nn.Module
        From (batch, units) to that shape again, or to (batch, time_window, channels).

    See Also
    --------
    NetworkEmbedding : The other parameters and the fitted attributes.
    """

    encoder: nn.Module
    decoder: nn.Module

    def build_network(self, n_inputs: int) -> Autoencoder:
        for name, module in (("encoder", self.encoder), ("decoder", self.decoder)):
            if not isinstance(module, nn.Module):
                raise TypeError(f"{name} must be a torch.nn.Module, not {module!r}")
        # One copy of the pair keeps any weights that the halves share tied.
        return copy.deepcopy(Autoencoder(self.encoder, self.decoder))

    def new_network(self, seed: int) -> Autoencoder:
        return self.build_network(self.taps_ * self.n_features_in_).float()

    def runs_only_own_code(self) -> bool:
        return False
