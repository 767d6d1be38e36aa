"""The rows of earlier batches, among which a small batch finds neighbours that are near."""

import math
from typing import Any

import torch
from torch import Tensor

from .fractions import Search
from .state import PreciseBuffers, remember

# Both are in standard deviations.
WILDEST = 20.0  # A batch with a value beyond this is not kept.
SAME_ROW = 0.1  # How far training may move a row's summary while an old copy of it is still kept.


class RecentRows(PreciseBuffers):
    """An encoder's latest outputs, newest first, with their times.

    They are kept raw and normalised together, since each small batch's own statistics would
    scatter them. Until there are enough, a search finds nothing, and F̄ stands still.
    """

    rows: Tensor
    times: Tensor  # Integers, or the bits of float64 values, which no cast of the model rounds.

    def __init__(self, n_rows: int, n_units: int) -> None:
        super().__init__()
        self.register_buffer("rows", torch.zeros(n_rows, n_units))
        self.register_buffer("times", torch.zeros(n_rows, 1, dtype=torch.int64))

    def reset_parameters(self) -> None:
        self.rows.zero_()
        self.times.zero_()

    def serves(self, h: Tensor) -> bool:
        return 1 < math.prod(h.shape[:-1]) < self.rows.shape[0]

    def forward(self, batch: Search, mean: Tensor, scale: Tensor, gain: Tensor) -> Search:
        """Keep the points of `batch`, and return its search among all that are kept."""
        mean, scale, gain = (each[: self.rows.shape[1]] for each in (mean, scale, gain))
        is_usual = ((batch.points - mean) * scale).abs().amax() < WILDEST
        rows = remember(self.rows, batch.points, is_usual)
        standard = (rows - mean) * scale
        k, theiler, *others = batch.settings
        if batch.times is None:
            # A small data set comes round again, and a row must not find its old self. One
            # number that sums up each row serves as a clock, on which copies fall together.
            times, theiler = standard.sum(1), SAME_ROW * math.sqrt(rows.shape[1])
        else:
            kind = torch.float64 if batch.times.is_floating_point() else torch.int64
            bits = batch.times.to(kind).view(torch.int64)
            times = remember(self.times, bits[:, None], is_usual)[:, 0].view(kind)
        points = standard * gain.where(is_usual & rows[-1].any(), math.nan)
        return batch._replace(points=points, times=times, settings=(k, theiler, *others))

    def extra_repr(self) -> str:
        return ", ".join(map(str, self.rows.shape))

    def _load_from_state_dict(self, saved: dict[str, Any], prefix: str, *others: Any) -> None:
        for name, buffer in self.named_buffers():  # Version 0.2 had no memory.
            saved.setdefault(prefix + name, torch.zeros_like(buffer))
        super()._load_from_state_dict(saved, prefix, *others)
