"""Windows on the training device, gathered from the series itself."""

from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from fnnfast.series.windows import Windows

_MAX_VALIDATION_ROWS = 4096


class WindowSource:
    """Inputs and targets, in memory linear in the series' length.

    Each of the windows must be followed by its target, the window ``shift`` samples later.
    ``span`` is the length of such a pair.
    """

    def __init__(self, windows: Windows, shift: int, device: torch.device) -> None:
        channels = windows.recording.channels
        self.device, self.span = device, windows.taps.span + shift
        self.width, self._target_offset = len(windows.offsets), shift * channels
        self._table = torch.from_numpy(windows.table.astype(np.float32)).to(device)
        self._ends = torch.from_numpy(windows.ends * channels).to(device)
        self._offsets = torch.from_numpy(windows.offsets).to(device)
        self._times = torch.from_numpy(windows.times).to(device)

    def __len__(self) -> int:
        return len(self._ends)

    def gather(self, rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the inputs and the targets, each (*rows.shape, width), and their times."""
        index = self._ends.take(rows)[..., None] + self._offsets
        inputs = self._table.take(index)
        targets = self._table[self._target_offset :].take(index) if self._target_offset else inputs
        return inputs, targets, self._times.take(rows)


class Data(NamedTuple):
    """The windows to train on, and any held-out inputs and targets."""

    source: WindowSource
    held_out: tuple[Tensor, Tensor] | None

    @classmethod
    def on(
        cls, device: torch.device, windows: Windows, held_out: Windows | None, shift: int
    ) -> Self:
        source = WindowSource(windows, shift, device)
        if held_out is None:
            return cls(source, None)
        other = WindowSource(held_out.spread(_MAX_VALIDATION_ROWS), shift, device)
        return cls(source, other.gather(torch.arange(len(other), device=device))[:2])


def hold_out(windows: Windows, shift: int, fraction: float) -> tuple[Windows, Windows]:
    """Split off the last windows, and drop those that share a sample with them."""
    held_out = windows.select(slice(-max(1, round(fraction * len(windows))), None))
    kept = windows.select(windows.ends + windows.taps.span + shift <= held_out.ends[0])
    if len(kept) < 2:
        raise ValueError("x is too short to hold out validation windows and still train")
    return kept, held_out
