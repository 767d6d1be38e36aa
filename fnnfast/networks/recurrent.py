"""The paper's LSTM autoencoder."""

import torch
from torch import Tensor, nn

from fnnfast.networks.autoencoder import Autoencoder
from fnnfast.networks.normalization import BatchNorm


class LSTM(nn.Module):
    """One LSTM layer from (batch, time, n_in) to (batch, time, n_out).

    Set ``cellwise`` to run it under ``torch.func.vmap``, which has no rule for the
    fused kernels.
    """

    def __init__(self, n_in: int, n_out: int) -> None:
        super().__init__()
        self.fused = nn.LSTM(n_in, n_out, batch_first=True)
        self.fused.bias_hh_l0.requires_grad_(False)  # Keras trains one bias, torch two
        self.cellwise = False

    def forward(self, sequence: Tensor) -> Tensor:
        # cuDNN would autocast to float16, whose gradients underflow without loss scaling.
        with torch.autocast(sequence.device.type, enabled=False):
            return self._step_cells(sequence) if self.cellwise else self.fused(sequence)[0]

    def _step_cells(self, sequence: Tensor) -> Tensor:
        weights = dict(self.fused.named_parameters())
        bias = weights["bias_ih_l0"] + weights["bias_hh_l0"]
        drives = nn.functional.linear(sequence, weights["weight_ih_l0"], bias)
        recurrence = weights["weight_hh_l0"].T
        hidden = cell = drives.new_zeros(len(sequence), self.fused.hidden_size)
        outputs = []
        for drive in drives.unbind(1):
            admit, forget, candidate, emit = (drive + hidden @ recurrence).chunk(4, dim=1)
            cell = forget.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
            hidden = emit.sigmoid() * cell.tanh()
            outputs.append(hidden)
        return torch.stack(outputs, dim=1)


class LastStep(nn.Module):
    """Keep the last time step of a sequence."""

    def forward(self, sequence: Tensor) -> Tensor:
        return sequence[:, -1]


class Repeat(nn.Module):
    """Turn a vector into a sequence of copies."""

    def __init__(self, n_steps: int) -> None:
        super().__init__()
        self.n_steps = n_steps

    def forward(self, x: Tensor) -> Tensor:
        return x.unsqueeze(1).expand(-1, self.n_steps, -1)


def lstm_autoencoder(taps: int, channels: int, n_latent: int, width: int) -> Autoencoder:
    """Build the LSTM autoencoder of Gilpin (2020), appendix V, with a linear output."""
    encoder = nn.Sequential(
        nn.Unflatten(1, (taps, channels)), LSTM(channels, n_latent), LastStep(), BatchNorm(n_latent)
    )
    decoder = nn.Sequential(
        Repeat(taps),
        LSTM(n_latent, width),
        BatchNorm(width),
        nn.ELU(),
        nn.Linear(width, channels),
        nn.Flatten(),
    )
    return Autoencoder(encoder, decoder)
