"""The share of neighbours that each unit shows to be false."""

import math
from typing import NamedTuple

import torch.distributed as dist
from torch import Tensor

from ..neighbors import arguments, ops
from .distributed import gather_batch

DEFAULT_RTOL = {"kennel": 10.0, "paper": 10.0, "gilpin": 20.0}


class NeighborTest(NamedTuple):
    """The settings of `false_fractions`."""

    k: float
    criterion: str
    rtol: float | None
    atol: float
    theiler: float
    queries: int | None
    group: "dist.ProcessGroup | None"

    def check(self) -> None:
        arguments.check_search(self.k, self.theiler, self.queries)
        if self.criterion not in arguments.CRITERIA:
            raise ValueError(
                f"criterion must be one of {arguments.CRITERIA}, not {self.criterion!r}"
            )
        if self.rtol is not None:
            arguments.check_number("rtol", self.rtol)
        arguments.check_number("atol", self.atol)
        if self.group is not None and not isinstance(self.group, dist.ProcessGroup):
            raise TypeError(f"group must be a process group with this rank, not {self.group!r}")

    def run(self, z: Tensor, times: Tensor | None) -> tuple[Tensor, Tensor]:
        """Return the whole (B, L) batch and its false fractions."""
        self.check()
        arguments.check_size(z)
        z = arguments.as_batch(z)
        times = arguments.as_times(times, self.theiler, z)
        begin, end = 0, z.shape[0]
        if self.group is not None:
            z, times, begin, end = gather_batch(z, times, self.group)
            arguments.check_size(z)
        rows, units = z.shape
        if rows < 2 or units < 2:
            return z, z.new_full((max(units - 1, 0),), math.nan)

        queries = arguments.query_count(self.queries, rows)
        counts = ops.false_counts(
            z.detach(),
            times,
            arguments.neighbor_count(self.k, rows),
            float(self.theiler),
            min(begin, queries),
            min(end, queries),
            arguments.CRITERIA.index(self.criterion),
            DEFAULT_RTOL[self.criterion] if self.rtol is None else float(self.rtol),
            float(self.atol),
        )
        if self.group is not None:
            dist.all_reduce(counts, group=self.group)
        pairs, false = counts.to(z.dtype).split_with_sizes((1, units - 1))
        return z, false / pairs


def false_fractions(
    z: Tensor,
    k: float = 1,
    *,
    criterion: str = "kennel",
    rtol: float | None = None,
    atol: float = 2.0,
    times: Tensor | None = None,
    theiler: float = 0,
    queries: int | None = None,
    group: "dist.ProcessGroup | None" = None,
) -> Tensor:
    """Return F_2 .. F_L: the share of neighbours in the first m - 1 units that unit m parts.

    Parameters
    ----------
    z : Tensor, (..., L)
        Latent vectors. Leading axes are flattened into B rows.
    k
        Neighbours of each row: a count, or a share of B (0.01 is the paper's).
    criterion : {"kennel", "paper", "gilpin"}
        The classical test, the paper's printed formula, or its author's code.
    rtol
        How far a neighbour may jump, against its distance: 10, or 20 for ``"gilpin"``.
    atol
        How far a neighbour may lie, against the attractor's radius.
    times, theiler
        Rows whose `times` differ by `theiler` or less are not neighbours.
    queries
        Test only the first rows, against all rows.
    group
        A ``torch.distributed`` group whose ranks' rows, in rank order, are the batch.

    Returns
    -------
    Tensor, (L - 1,)
        With no gradient. NaN if no row has a neighbour, or if `z` is not finite.
    """
    return NeighborTest(k, criterion, rtol, atol, theiler, queries, group).run(z, times)[1]
