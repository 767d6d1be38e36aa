"""The distances and neighbours behind the loss, as tensors to look at."""

from torch import Tensor

from . import ops
from .arguments import as_batch, as_times, check_search, check_size, neighbor_count, query_count
from .backends import check_fits


def prefix_neighbors(
    z: Tensor,
    k: float = 1,
    *,
    times: Tensor | None = None,
    theiler: float = 0,
    queries: int | None = None,
) -> tuple[Tensor, Tensor]:
    """Find each row's k nearest rows, using the first 1, 2, ..., L units.

    The arguments are those of `fnnfast.false_fractions`. ``k = B - 1`` is the paper's full sort.

    Returns
    -------
    distances, indices : Tensor, (L, queries or B, k)
        Squared distances and row numbers, ordered by (distance, row), with no gradient.
        A neighbour that a row lacks is inf and -1. If `z` is not finite, all are NaN and -1.
    """
    check_search(k, theiler, queries)
    check_size(z)
    z, times = as_batch(z).detach(), as_times(times, theiler, z)
    rows, units = z.shape
    k, queries = neighbor_count(k, rows), query_count(queries, rows)
    check_fits("z", (units, queries, k), z.element_size() + 8, z.device, "lower k or queries")
    if k == 0 or units == 0:
        empty = z.new_empty((units, queries, k))
        return empty, empty.long()
    return ops.neighbors(z, times, k, float(theiler), queries)


def prefix_distances(z: Tensor) -> Tensor:
    """Build the paper's (B, B, L) tensor of squared distances in each prefix, with no gradient.

    It is for inspection: the loss never builds it.
    """
    check_size(z)
    z = as_batch(z).detach()
    rows, units = z.shape
    check_fits(
        "z", (rows, rows, units), z.element_size(), z.device, "use fewer rows, or prefix_neighbors"
    )
    return ops.distances(z)
