"""The one neighbour search under every score, estimate and analysis."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from .._arrays import binary_unit
from .._checks import check_count, check_number
from .arguments import MAX_K, MAX_ROWS
from .backends import check_fits
from .choices import choices
from .conversions import as_array, as_clock, as_points, as_row_numbers, squared_limits
from .scans import Scans
from .trees import Trees

_CPU = torch.device("cpu")
TINY = 1e-10


class Library:
    """Rows with their times, searched exactly by Euclidean distance. Ties go to the lower row.

    Results are numpy arrays, or tensors on the rows' device if the rows are a tensor.

    Parameters
    ----------
    rows : (n, d)
        Finite points, which are copied. float32 is searched in float32, all else in float64.
    times : (n,), optional
        By default, the row numbers.
    theiler
        Rows whose times differ by at most this are never neighbours (Theiler 1986).

    Examples
    --------
    >>> library = Library([[0.0], [1.0], [3.0], [7.0]])
    >>> squared, index = library.nearest(1)
    >>> index[:, 0]
    array([1, 0, 1, 2])
    >>> library.count_pairs([1, 3]), library.n_pairs
    (array([1, 3]), 6)
    """

    def __init__(
        self, rows: ArrayLike | Tensor, times: ArrayLike | Tensor | None = None, theiler: float = 0
    ) -> None:
        self._theiler = check_number(theiler, "theiler", below=None)
        self._gives_tensors = isinstance(rows, Tensor)
        self._device = rows.device if isinstance(rows, Tensor) else _CPU
        self._rows = as_points(rows, "rows")
        # Squares of tiny rows would all round to zero. A power of two scales them exactly.
        size = np.abs(self._rows[-1:]).max(initial=0)
        size = size if size > TINY else np.abs(self._rows).max(initial=0)
        self._unit = float(binary_unit(size)) if 0 < size <= TINY else 1
        self._rows = self._scaled(self._rows)
        self._times, self._origin = as_clock(
            np.arange(len(self)) if times is None else times, len(self), "rows"
        )
        self._trees = Trees(self._rows, self._times, self._theiler)

    def __len__(self) -> int:
        return len(self._rows)

    def nearest(
        self,
        k: int,
        queries: ArrayLike | Tensor | None = None,
        times: ArrayLike | Tensor | None = None,
        prefixes: Iterable[int] | None = None,
    ) -> tuple[Any, Any]:
        """Find the k nearest rows to each query.

        Parameters
        ----------
        k
            How many neighbours.
        queries : (q,) or (q, d), optional
            Numbers of rows, which are never their own neighbours, or other points. By default,
            every row.
        times : (q,), optional
            The times of other points. Without them, no row is left out.
        prefixes : optional
            Search in this many leading columns, once for each number.

        Returns
        -------
        squared, index : (q, k), or (len(prefixes), q, k)
            Squared distances and rows, ordered by both. A missing neighbour is inf and -1.
        """
        k = check_count(k, "k", maximum=MAX_ROWS)
        columns = self._rows.shape[1]
        widths = [columns] if prefixes is None else list(prefixes)
        widths = [check_count(_plain(width), "each prefix", maximum=columns) for width in widths]
        points, clock = self._queries(queries, times)
        shape = (len(widths), len(clock), k)
        check_fits(
            "the search", shape, self._rows.itemsize + 8, self._device, "lower k, or ask in parts"
        )

        available = min(k, len(self)) if all(shape) else 0
        if available == k:
            found = self._nearest(k, widths, points, clock)
        else:
            found = np.full(shape, np.inf, self._rows.dtype), np.full(shape, -1, np.int64)
            if available:
                parts = self._nearest(available, widths, points, clock)
                for whole, part in zip(found, parts, strict=True):
                    whole[..., :available] = as_array(part, "neighbours")
        squared, index = map(self._result, found)
        squared = squared if self._unit == 1 else squared * self._unit * self._unit
        return (squared[0], index[0]) if prefixes is None else (squared, index)

    @property
    def n_pairs(self) -> int:
        """The number of unordered pairs of rows outside the Theiler window."""
        return len(self) * (len(self) - 1) // 2 - self._trees.pairs_in_window

    def count_pairs(self, radii: ArrayLike | Tensor) -> Any:
        """Count the unordered pairs outside the window, at a distance of at most each radius.

        Over `n_pairs`, this is the correlation sum of Grassberger and Procaccia (1983).
        """
        limits = squared_limits(self._scaled(as_array(radii, "radii")), self._rows.dtype, "radii")
        ascending, positions = np.unique(limits, return_inverse=True)
        counts = self._count(ascending)
        return self._result(np.asarray(counts[positions]).reshape(limits.shape))

    def pairs_within(self, radius: float) -> tuple[Any, Any]:
        """List the pairs that `count_pairs` counts, as rows i < j, ordered by i and then j."""
        radius = check_number(_plain(radius), "radius", below=None)
        limit = squared_limits([radius / self._unit], self._rows.dtype, "radius")
        count = int(self._count(limit)[0])
        check_fits("the list of pairs", (2, count), 8, self._device, "lower the radius")
        pairs = self._search.list_pairs(float(limit[0]), count) if count else np.empty((2, 0), int)
        first, second = map(self._result, pairs)
        return first, second

    def _nearest(self, k: int, widths: list[int], points: NDArray[Any], times: NDArray[Any]) -> Any:
        leading = points is self._rows or points.base is self._rows
        # On the CPU a tree for each prefix is quicker, unless most of the prefixes are wanted.
        one_pass = self._search is not self._trees or len(set(widths)) > 2 + max(widths) / 2
        if leading and one_pass and k < len(self) and k <= MAX_K:
            return self._scans.join(k, widths, len(points))
        return self._search.nearest(k, widths, points, times)

    def _queries(self, queries: Any, times: Any) -> tuple[NDArray[Any], NDArray[Any]]:
        """Their points and times. Leading rows are a view of the library's, and all else a copy."""
        given = None if queries is None else as_array(queries, "queries")
        if given is None or given.ndim == 1:
            if times is not None:
                raise ValueError("times are for queries that are points; rows have their own")
            if given is None:
                return self._rows, self._times
            numbers = as_row_numbers(given, len(self))
            chosen = slice(len(numbers)) if (numbers == np.arange(len(numbers))).all() else numbers
            return self._rows[chosen], self._times[chosen]
        points = as_points(self._scaled(given), "queries", like=self._rows)
        if times is None:
            return points, np.full(len(points), np.nan)
        return points, as_clock(times, len(points), "queries", self._origin)[0]

    def _scaled(self, values: NDArray[Any]) -> NDArray[Any]:
        return values if self._unit == 1 else values / self._unit

    def _count(self, limits: NDArray[Any]) -> NDArray[np.int64]:
        if len(self) < 2 or not len(limits):
            return np.zeros(len(limits), np.int64)
        return as_array(self._search.count_pairs(limits), "counts")

    @property
    def _search(self) -> Trees | Scans:
        return self._scans if self._device.type == "cuda" or choices.get().fallback else self._trees

    @cached_property
    def _scans(self) -> Scans:
        device = self._device if self._device.type == "cuda" else _CPU
        return Scans(self._rows, self._times, self._theiler, device)

    def _result(self, found: NDArray[Any] | Tensor) -> Any:
        if self._gives_tensors:
            return torch.as_tensor(found, device=self._device)
        return found.numpy() if isinstance(found, Tensor) else found


def _plain(number: Any) -> Any:
    return number.item() if isinstance(number, Tensor | np.ndarray) else number
