"""A library's searches on tensors: the loss's kernel for a self-join, and plain torch for the rest.

It gives what `Trees` does, on any device.
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from . import ops
from .fallback import accumulate_distances, chunks, smallest


class Scans:
    def __init__(
        self, rows: NDArray[Any], times: NDArray[Any], theiler: float, device: torch.device
    ) -> None:
        self.device, self.theiler = device, theiler
        self.rows, self.times = self._tensor(rows), self._tensor(times)

    def join(self, k: int, widths: Sequence[int], queries: int) -> tuple[Tensor, Tensor]:
        """The neighbours of the leading rows, from one pass over all prefixes up to the widest."""
        found = ops.neighbors(self.rows[:, : max(widths)], self.times, k, self.theiler, queries)
        chosen = [width - 1 for width in widths]
        return found if chosen == list(range(len(chosen))) else (found[0][chosen], found[1][chosen])

    def nearest(
        self, k: int, widths: Sequence[int], points: NDArray[Any], times: NDArray[Any]
    ) -> tuple[Tensor, Tensor]:
        queries, clock = self._tensor(points), self._tensor(times)
        distances = self.rows.new_empty((len(widths), len(queries), k))
        indices = torch.empty_like(distances, dtype=torch.int64)
        for part in chunks(self.rows, 0, len(queries)):
            prefixes = self._distances(queries[part, : max(widths)], clock[part])
            for width, distance in enumerate(prefixes, start=1):
                for i in (i for i, wanted in enumerate(widths) if wanted == width):
                    distances[i, part], indices[i, part] = smallest(distance, k)
        return distances, indices.masked_fill_(distances.isinf(), -1)

    def count_pairs(self, limits: NDArray[Any]) -> Tensor:
        edges = self._tensor(limits)
        counts = torch.zeros(len(edges) + 1, dtype=torch.int64, device=self.device)
        for _, distance in self._later_pairs():
            counts += torch.bucketize(distance, edges).flatten().bincount(minlength=len(counts))
        return counts[:-1].cumsum(0)

    def list_pairs(self, limit: float, count: int) -> tuple[Tensor, Tensor]:
        found = [(distance <= limit).nonzero() + start for start, distance in self._later_pairs()]
        first, second = torch.cat(found).T.contiguous()
        return first, second

    def _later_pairs(self) -> Iterator[tuple[int, Tensor]]:
        """Blocks of distances from (start, start) on; inf on and under the diagonal."""
        for part in chunks(self.rows, 0, len(self.rows)):
            prefixes = self._distances(self.rows[part], self.times[part], part.start)
            distance = deque(prefixes, maxlen=1).pop()
            earlier = torch.ones_like(distance, dtype=torch.bool).tril_()
            yield part.start, distance.masked_fill_(earlier, math.inf)

    def _distances(self, points: Tensor, times: Tensor, start: int = 0) -> Iterator[Tensor]:
        excluded = (times[:, None] - self.times[start:]).abs() <= self.theiler
        return accumulate_distances(points, self.rows[start:], excluded)

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self.device)
