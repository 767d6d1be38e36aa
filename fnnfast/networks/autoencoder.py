"""An encoder paired with its decoder."""

import torch
from torch import Tensor, nn


class Autoencoder(nn.Module):
    """An encoder and a decoder, with room for noise between them."""

    def __init__(self, encoder: nn.Module, decoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder
        self.decoder = decoder

    def forward(self, windows: Tensor, latent_noise: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return the noise-free latent, and the flat windows decoded from the noisy one."""
        latent = self.encoder(windows)
        noisy = latent if latent_noise is None else latent + latent_noise
        return latent, self.decoder(noisy).flatten(1)

    @torch.no_grad()
    def check_shapes(self, windows: Tensor) -> int:
        """Check that the two halves fit ``windows`` and each other; return the latent's width."""
        rows, width = windows.shape
        try:
            latent, outputs = self(windows)
        except RuntimeError as error:
            raise ValueError(
                f"the encoder and decoder cannot map windows of shape (batch, {width}): {error}"
            ) from error
        if latent.ndim != 2 or len(latent) != rows:
            raise ValueError(f"the encoder must return (batch, units), not {tuple(latent.shape)}")
        if outputs.shape != windows.shape:
            raise ValueError(f"the decoder must return {width} values, not {outputs.shape[1]}")
        return latent.shape[1]
