"""The one neighbour search under every score, estimate and analysis."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from . import fallback, ops


class Library:
    """Rows with their times, to be searched."""

    def __init__(self, rows: ArrayLike | Tensor, times: Any = None, theiler: float = 0) -> None:
        self._numpy = not isinstance(rows, Tensor)
        z = _tensor(rows)
        self._rows = z if z.dtype in (torch.float32, torch.float64) else z.double()
        if z.dim() != 2 or not z.isfinite().all():
            raise ValueError("rows must be finite, of shape (n, d)")
        self._times = (
            (torch.arange(len(z)) if times is None else _tensor(times)).double().to(z.device)
        )
        self._theiler = float(theiler)

    def __len__(self) -> int:
        return len(self._rows)

    def nearest(
        self, k: int, queries: Any = None, times: Any = None, prefixes: Sequence[int] | None = None
    ) -> tuple[Any, Any]:
        z = self._rows
        chosen = [m - 1 for m in ([z.shape[1]] if prefixes is None else prefixes)]
        own = None if queries is None else _tensor(queries).to(z.device)
        if k < len(z) and (own is None or own.dim() == 1):
            d, i = (x[chosen] for x in ops.neighbors(z, self._times, k, self._theiler, len(z)))
            if own is not None:
                d, i = d[:, own], i[:, own]
        else:
            own = torch.arange(len(z)) if own is None else own
            points = z[own] if own.dim() == 1 else own.to(z.dtype)
            clock = (
                self._times[own] if own.dim() == 1 else None if times is None else _tensor(times)
            )
            d = z.new_full((len(chosen), len(points), k), torch.inf)
            i = torch.full_like(d, -1, dtype=torch.int64)
            for part in fallback._chunks(z, 0, len(points)) if len(z) else ():
                for m, distance in enumerate(self._distances(points, clock, part)):
                    for slot in np.flatnonzero(np.equal(chosen, m)):
                        d[slot, part, : len(z)], i[slot, part, : len(z)] = fallback._smallest(
                            distance, min(k, len(z))
                        )
            i[d.isinf()] = -1
        return tuple(self._out(x[0] if prefixes is None else x) for x in (d, i))

    @property
    def n_pairs(self) -> int:
        t = self._times.sort().values
        return int((len(t) - torch.searchsorted(t, t + self._theiler, right=True)).sum())

    def count_pairs(self, radii: ArrayLike) -> Any:
        r = _tensor(radii).to(self._rows)
        order = r.flatten().sort()
        counts = sum(
            torch.bucketize(d.flatten(), order.values).bincount(minlength=r.numel() + 1)
            for _, d in self._pairs()
        )
        return self._out((counts.cumsum(0) // 2)[order.indices.argsort()].reshape(r.shape))

    def pairs_within(self, radius: float) -> tuple[Any, Any]:
        pairs = torch.cat(
            [(d <= radius).nonzero() + torch.tensor([start, 0]) for start, d in self._pairs()]
        )
        i, j = pairs[pairs[:, 0] < pairs[:, 1]].T
        return self._out(i), self._out(j)

    def _pairs(self) -> Any:
        for part in fallback._chunks(self._rows, 0, len(self)):
            *_, d = self._distances(self._rows, self._times, part)
            yield part.start, d.sqrt()

    def _distances(self, points: Tensor, clock: Tensor | None, part: slice) -> Any:
        d = points.new_zeros((len(points[part]), len(self)))
        if clock is not None:
            d[(clock[part, None] - self._times).abs() <= self._theiler] = torch.inf
        for a, b in zip(points[part].T, self._rows.T, strict=True):
            d = d + (a[:, None] - b).square_()
            yield d

    def _out(self, x: Tensor) -> NDArray[Any] | Tensor:
        return x.numpy() if self._numpy else x


def _tensor(x: Any) -> Tensor:
    return x.detach() if isinstance(x, Tensor) else torch.from_numpy(np.array(x, order="C"))
