"""Windows on the training device, gathered from the series itself."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from fnnfast.series.windows import Windows

_MAX_VALIDATION_ROWS = 4096


class Later(NamedTuple):
    """For each input, the one of these windows that ends ``shift`` samples later."""

    windows: Windows
    shift: int


class Examples(NamedTuple):
    """What a network learns from.

    It decodes each input into its target. Between latents, it keeps the distances that there are
    between the inputs' ``shapes``.
    """

    inputs: Windows
    targets: Later
    shapes: Later | None = None

    def whole(self, count: int) -> Self:
        """Keep the inputs that have all of those, and ask for at least ``count``."""
        inputs = self.inputs
        for windows, shift in self._others():
            inputs = inputs.select(
                np.isin(inputs.recording.moved(inputs.ends, shift), windows.ends)
            )
        return self._replace(inputs=inputs.require(count))

    def hold_out(self, fraction: float) -> tuple[Self, Self]:
        """Split off the last examples, and drop those that share a sample with them."""
        inputs = self.inputs
        held_out = inputs.select(slice(-max(1, round(fraction * len(inputs))), None))
        reach = inputs.taps.span + max(shift for _, shift in self._others())
        kept = inputs.select(inputs.ends + reach <= held_out.ends[0])
        if len(kept) < 2:
            raise ValueError("x is too short to hold out validation windows and still train")
        return self._replace(inputs=kept), self._replace(inputs=held_out)

    def _others(self) -> list[Later]:
        return [self.targets, self.shapes] if self.shapes else [self.targets]


class WindowSource:
    """Whole examples on a device, in memory linear in the series' length."""

    def __init__(self, examples: Examples, device: torch.device) -> None:
        inputs, targets, shapes = examples
        self.device, self.width = device, len(inputs.offsets)
        self._channels = inputs.recording.channels
        self._ends, self._times = self._put(inputs.ends * self._channels), self._put(inputs.times)
        self._tables: dict[int, Tensor] = {}
        self._inputs = self._targets = self._reader(inputs, 0)
        if targets.windows.table is not inputs.table or targets.shift:
            self._targets = self._reader(*targets)
        self._shapes = shapes and self._reader(*shapes)

    def __len__(self) -> int:
        return len(self._ends)

    def gather(self, rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the inputs and the targets, each (*rows.shape, width), and their times."""
        inputs = self._inputs(rows)
        targets = inputs if self._targets is self._inputs else self._targets(rows)
        return inputs, targets, self._times.take(rows)

    def shapes(self, rows: Tensor) -> Tensor | None:
        return self._shapes(rows) if self._shapes else None

    def _reader(self, windows: Windows, shift: int) -> Callable[[Tensor], Tensor]:
        if id(windows.table) not in self._tables:
            self._tables[id(windows.table)] = self._put(windows.table.astype(np.float32))
        table, ends = self._tables[id(windows.table)], self._ends
        offsets = self._put(windows.offsets + shift * self._channels)
        return lambda rows: table.take(ends.take(rows)[..., None] + offsets)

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
