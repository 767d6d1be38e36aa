"""A library's searches on the CPU, in compiled k-d trees. The arguments are already checked."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

# isort: split
import _fnnfast

from .choices import choices

LEAF_ROWS = 32
CACHED_COPIES = 8  # The trees that are kept hold at most about this many copies of the rows.


class Trees:
    def __init__(self, rows: NDArray[Any], times: NDArray[np.float64], theiler: float) -> None:
        self.rows, self.times, self.theiler = rows, times, theiler
        self._built: dict[tuple[int, bool], Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Trees, (self.rows, self.times, self.theiler)  # Compiled trees cannot be pickled.

    def nearest(
        self, k: int, widths: Sequence[int], points: NDArray[Any], times: NDArray[Any]
    ) -> tuple[NDArray[Any], NDArray[np.int64]]:
        distances = np.empty((len(widths), len(times), k), self.rows.dtype)
        indices = np.empty(distances.shape, np.int64)
        for i, width in enumerate(widths):
            # As measured, brute force wins once it reads fewer bytes than this for each neighbour.
            pruning_pays = len(self.rows) * (width + 2) * self.rows.itemsize > k * min(25 * k, 5000)
            tree = self._tree(width, pruning_pays)
            # Queries gain nothing from an order that is finer than the library's leaves.
            grain = len(times) * LEAF_ROWS // (8 * len(self.rows))
            queries = tree if points is self.rows else _build(points, times, width, grain)
            tree.nearest(queries, self.theiler, distances[i], indices[i], _hardware())
        return distances, indices

    def count_pairs(self, limits: NDArray[Any]) -> NDArray[np.int64]:
        """All pairs, less those inside the window: only so can whole boxes be counted at once."""
        n, width = self.rows.shape
        tree = self._tree(width)
        every, inside = np.zeros((2, len(limits)), np.int64)
        tree.count_pairs(limits, np.inf, every, _hardware())
        if self.pairs_in_window:
            # They are found among the pairs that are close in time, or in space: the fewer.
            if self.pairs_in_window < every[-1] + 8 * LEAF_ROWS * n:
                order = self.times.argsort(kind="stable")
                tree = _build(self.rows[order], self.times[order], width, grain=n)
            tree.count_pairs(limits, self.theiler, inside, _hardware())
        return every - inside

    def list_pairs(self, limit: float, count: int) -> tuple[NDArray[Any], NDArray[Any]]:
        pairs = np.empty(count, np.int64)
        self._tree(self.rows.shape[1]).list_pairs(limit, self.theiler, pairs, _hardware())
        pairs.sort()
        return pairs >> 32, np.bitwise_and(pairs, 2**32 - 1, out=pairs)

    @cached_property
    def pairs_in_window(self) -> int:
        return _fnnfast.pairs_in_window(np.sort(self.times), self.theiler)

    def _tree(self, width: int, pruning_pays: bool = True) -> Any:
        """A tree over the leading columns: in k-d order, or in the rows' own for brute force."""
        forced = choices.get().pruning
        spatial = pruning_pays if forced is None else forced
        tree = self._built.get((width, spatial))
        if tree is None:
            tree = _build(self.rows, self.times, width, 1 if spatial else len(self.rows))
            columns = self.rows.shape[1]
            if width == columns or sum(w for w, _ in self._built) < CACHED_COPIES * columns:
                self._built[width, spatial] = tree
        return tree


def _build(rows: NDArray[Any], times: NDArray[Any], width: int, grain: int) -> Any:
    index = _fnnfast.FloatIndex if rows.dtype == np.float32 else _fnnfast.DoubleIndex
    return index(rows, times, width, grain, _hardware())


def _hardware() -> _fnnfast.Hardware:
    return _fnnfast.Hardware(choices.get().instruction_set, torch.get_num_threads())
