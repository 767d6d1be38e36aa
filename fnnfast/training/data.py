"""Windows on the training device, gathered from the series itself."""

from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from fnnfast.series.windows import Windows

_MAX_VALIDATION_ROWS = 4096


class Examples(NamedTuple):
    """What a network learns from.

    The target of an input is the window of ``targets`` that ends ``shift`` samples later.
    With a ``stride``, the inputs one and two strides later show how the latent path bends.
    """

    inputs: Windows
    targets: Windows
    shift: int
    stride: int = 0

    def whole(self, count: int) -> Self:
        """Keep the inputs that have all of those, and ask for at least ``count``."""
        inputs = self.inputs
        keep = np.isin(inputs.recording.moved(inputs.ends, self.shift), self.targets.ends)
        for steps in (self.stride, 2 * self.stride) if self.stride else ():
            keep &= inputs.find(steps) >= 0
        return self._replace(inputs=inputs.select(keep).require(count))

    def hold_out(self, fraction: float) -> tuple[Self, Self]:
        """Split off the last examples, and drop those that share a sample with them."""
        inputs = self.inputs
        held_out = inputs.select(slice(-max(1, round(fraction * len(inputs))), None))
        reach = inputs.taps.span + max(self.shift, 2 * self.stride)
        kept = inputs.select(inputs.ends + reach <= held_out.ends[0])
        if len(kept) < 2:
            raise ValueError("x is too short to hold out validation windows and still train")
        return self._replace(inputs=kept), self._replace(inputs=held_out)


class WindowSource:
    """Whole examples on a device, in memory linear in the series' length."""

    def __init__(self, examples: Examples, device: torch.device) -> None:
        inputs, targets, shift, stride = examples
        channels = inputs.recording.channels
        self.device, self.width = device, len(inputs.offsets)
        self._stride = stride * channels
        self._ends, self._times = self._put(inputs.ends * channels), self._put(inputs.times)
        self._table = self._target_table = self._put(inputs.table.astype(np.float32))
        self._offsets = self._target_offsets = self._put(inputs.offsets)
        if targets.table is not inputs.table:
            self._target_table = self._put(targets.table.astype(np.float32))
        if targets.table is not inputs.table or shift:
            self._target_offsets = self._put(targets.offsets + shift * channels)

    def __len__(self) -> int:
        return len(self._ends)

    def gather(self, rows: Tensor, followed: int = 0) -> tuple[Tensor, Tensor, Tensor]:
        """Return the inputs and the targets, each (*rows.shape, width), and their times.

        After the inputs come those one stride, then two, after the first ``followed`` of them.
        """
        ends = all_ends = self._ends.take(rows)[..., None]
        if followed:
            first = ends[..., :followed, :]
            all_ends = torch.cat([ends, first + self._stride, first + 2 * self._stride], -2)
        inputs = targets = self._table.take(all_ends + self._offsets)
        if followed or self._target_offsets is not self._offsets:
            targets = self._target_table.take(ends + self._target_offsets)
        return inputs, targets, self._times.take(rows)

    def _put(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)


class Data(NamedTuple):
    """The windows to train on, and any held-out inputs and targets."""

    source: WindowSource
    held_out: tuple[Tensor, Tensor] | None

    @classmethod
    def on(cls, device: torch.device, examples: Examples, held_out: Examples | None) -> Self:
        source = WindowSource(examples, device)
        if held_out is None:
            return cls(source, None)
        some = held_out._replace(inputs=held_out.inputs.spread(_MAX_VALIDATION_ROWS))
        other = WindowSource(some, device)
        return cls(source, other.gather(torch.arange(len(other), device=device))[:2])
