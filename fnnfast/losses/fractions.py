"""The share of neighbours that each unit shows to be false."""

import math
from typing import NamedTuple

import torch
import torch.distributed as dist
from torch import Tensor
from torch.nn.functional import pad

from .._checks import check_count, check_number
from ..neighbors import arguments, ops
from .distributed import add_up, gather_batch

DEFAULT_RTOL = {"kennel": 10.0, "paper": 10.0, "gilpin": 20.0}
SHUFFLING_PRIME = 2654435761  # Above any batch size, so its multiples reach every row once.


class NeighborTest(NamedTuple):
    """The settings of `false_fractions`."""

    k: float
    criterion: str
    rtol: float | None
    atol: float
    theiler: float
    queries: int | None
    group: dist.ProcessGroup | None
    depth: int | None = None  # Units past this many are not searched, and their F is 1.
    spread: bool = False

    def check(self) -> None:
        arguments.check_search(self.k, self.theiler, self.queries)
        if self.criterion not in arguments.CRITERIA:
            raise ValueError(
                f"criterion must be one of {arguments.CRITERIA}, not {self.criterion!r}"
            )
        if self.rtol is not None:
            check_number(self.rtol, "rtol", below=None)
        check_number(self.atol, "atol", below=None)
        if self.depth is not None:
            check_count(self.depth, "depth", minimum=2)
        if self.group is not None and not isinstance(self.group, dist.ProcessGroup):
            raise TypeError(f"group must be a process group with this rank, not {self.group!r}")

    def prepare(self, z: Tensor, times: Tensor | None) -> Search:
        self.check()
        arguments.check_size(z)
        given = times, self.theiler, z
        z, times = arguments.as_batch(z), arguments.as_times(*given)
        begin, end = 0, z.shape[0]
        if self.group is not None:
            apart = self.theiler if arguments.has_own_clocks(*given) else None
            z, times, begin, end = gather_batch(z, times, apart, self.group)
            arguments.check_size(z)
        rows, units = z.shape
        queries = arguments.query_count(self.queries, rows)
        settings = (
            arguments.neighbor_count(self.k, rows),
            float(self.theiler),
            min(begin, queries),
            min(end, queries),
            arguments.CRITERIA.index(self.criterion),
            DEFAULT_RTOL[self.criterion] if self.rtol is None else float(self.rtol),
            float(self.atol),
        )
        points = z.detach() if self.depth is None else z.detach()[:, : self.depth]
        if self.spread and queries < rows:
            order = torch.arange(rows, device=z.device) * SHUFFLING_PRIME % rows
            points, times = points.index_select(0, order), None if times is None else times[order]
        return Search(self, z, points, times, settings, rows < 2 or units < 2)


class Search(NamedTuple):
    """A test, ready to run on the whole (B, L) batch."""

    test: NeighborTest
    z: Tensor
    points: Tensor  # What is searched: the tested units of z, with the queries first.
    times: Tensor | None
    settings: tuple[float, ...]  # The operators' last arguments.
    is_trivial: bool

    @property
    def untested(self) -> int:
        return self.z.shape[1] - self.points.shape[1]

    @property
    def is_of_z(self) -> bool:
        """Whether the points are all of z, and nothing else."""
        return self.points.shape == self.z.shape

    def fractions(self) -> Tensor:
        """Return F_1 .. F_L, where F_1 = 1 spares the first unit."""
        if self.is_trivial:
            return self.z.new_full(self.z.shape[1:], math.nan)
        counts = ops.false_counts(self.points, self.times, *self.settings)
        if self.test.group is not None:
            add_up(counts, self.test.group)
        counts = counts.to(self.z.dtype)
        fractions = counts / counts[0]
        return pad(fractions, (0, self.untested), value=1.0) if self.untested else fractions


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
    group: dist.ProcessGroup | None = None,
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
        Rows whose `times` differ by `theiler` or less are not neighbours. If `z` is
        (sequences, steps, L) and `times` is (steps,) or None, each sequence has its own clock.
    queries
        Test only the first rows, against all rows.
    group
        A ``torch.distributed`` group whose ranks' rows, in rank order, are the batch.

    Returns
    -------
    Tensor, (L - 1,)
        With no gradient. NaN if no row has a neighbour, or if `z` is not finite.

    Examples
    --------
    >>> angle = torch.linspace(0, 6.28, 500)
    >>> false_fractions(torch.stack([angle.sin(), angle.cos(), angle.sin()], 1))[-1]
    tensor(0.)
    """
    test = NeighborTest(k, criterion, rtol, atol, theiler, queries, group)
    return test.prepare(z, times).fractions()[1:]
