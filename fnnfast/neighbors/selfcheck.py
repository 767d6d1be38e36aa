"""Small searches that a GPU's kernels must get exactly as the CPU's do."""

from itertools import product
from typing import NamedTuple

import torch
from torch import Tensor

from . import kernels
from .arguments import CRITERIA
from .choices import using

THEILER = 2.0
TEST = CRITERIA.index("paper"), 1.0, 2.0  # It reads the most, and these part many neighbours.


class Search(NamedTuple):
    pruning: bool
    k: int
    dtype: torch.dtype
    rows: int = 300
    units: int = 5

    def __str__(self) -> str:
        method = "in trees" if self.pruning else "by brute force"
        return f"a search {method} with k = {self.k} of {self.rows} × {self.units} {self.dtype}"

    def results(self, device: torch.device) -> list[Tensor]:
        generator = torch.Generator().manual_seed(0)
        z = torch.randn(self.rows, self.units, generator=generator, dtype=self.dtype, device="cpu")
        z[::2].round_()  # For ties, some at a distance of zero.
        times = torch.arange(self.rows, dtype=torch.float64, device="cpu")
        given = z.to(device), times.to(device), self.k, THEILER
        with using(pruning=None if device.type == "cpu" else self.pruning):
            counts = kernels.false_counts(*given, 0, self.rows, *TEST)
            return [part.cpu() for part in (counts, *kernels.neighbors(*given, self.rows))]


SEARCHES = (
    *(Search(*form) for form in product((False, True), (1, 5), (torch.float32, torch.float64))),
    # Brute force has other kernels for units past shared memory, and for queries that fill a GPU.
    Search(False, 1, torch.float32, units=24),
    Search(False, 2, torch.float32, rows=6200, units=2),
)


def disagreement(device: torch.device) -> Search | None:
    """Return the first search that `device` gets wrong, if there is one."""
    for search in SEARCHES:
        found, expected = search.results(device), search.results(torch.device("cpu"))
        if not all(map(torch.equal, found, expected, strict=True)):
            return search
    return None
