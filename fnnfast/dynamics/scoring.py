"""How well simplex estimates some targets from some states: the core of every cross map."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

# isort: split
import _fnnfast

from fnnfast._arrays import Floats, Indices
from fnnfast.dynamics import local
from fnnfast.embeddings.states import States
from fnnfast.neighbors import Library
from fnnfast.neighbors.backends import has_kernels
from fnnfast.neighbors.choices import choices
from fnnfast.series.sampling import spread_rows

Rows = tuple[Tensor, Tensor, Tensor]  # float32 states, ascending times, standardised targets

MAX_SCANNED_COLUMNS = 31
SCANNED_ROWS_PER_PREFIX = 300  # past this, trees are faster
BLOCK = 16  # columns that the kernel takes at once


class Neighbors(NamedTuple):
    """Queries and their neighbours, as rows of a table that each of some offsets moves."""

    rows: Indices
    neighbors: Indices
    weights: Any
    offsets: Indices


def as_rows(states: States, targets: Floats) -> Rows:
    points, values = (torch.from_numpy(a.astype(np.float32)) for a in (states.rows(), targets))
    return points, torch.from_numpy(states.times), values


def sample(rows: Rows, limit: int) -> Rows | None:
    """Return a fixed random choice of ``limit`` rows as queries, or None if that is all of them."""
    return select(rows, spread_rows(len(rows[0]), limit)) if len(rows[0]) > limit else None


def select(rows: Rows, index: Indices) -> Rows:
    return rows[0][index], rows[1][index], rows[2][index]


def simplex_correlation(
    library: Rows, queries: Rows | None, theiler: int, widths: Sequence[int]
) -> Tensor:
    """Return Pearson's ρ, (widths, targets), between the queries' targets and their estimates.

    Without queries, the library estimates itself. Each of the ascending ``widths`` is a number
    of leading columns, and has one neighbour more. Kernels do this in one pass on a CPU, if no
    target has a gap; torch does it everywhere else.
    """
    states, times, known = library
    points, clock, truth = queries or (None, None, known)
    hardware = choices.get().instruction_set, torch.get_num_threads()
    is_compiled = states.is_cpu and has_kernels(states) and not _has_gaps(known)
    is_compiled = is_compiled and (truth is known or not _has_gaps(truth))
    is_small = len(states) <= SCANNED_ROWS_PER_PREFIX * len(widths)
    if is_compiled and queries is None and is_small and widths[-1] <= MAX_SCANNED_COLUMNS:
        arrays = states.numpy(), times.numpy(), min(theiler, 2**62), np.array(widths, np.int32)
        return torch.from_numpy(_fnnfast.simplex_from_scan(*arrays, known.numpy(), *hardware))

    search, scores = Library(states, times, theiler), []
    for width in widths:
        squared, index = search.nearest(width + 1, points, clock, prefixes=[width])
        if is_compiled:
            lists = squared.numpy()[0], index.numpy()[0], known.numpy(), truth.numpy()
            scores.append(torch.from_numpy(_fnnfast.simplex_from_lists(*lists, *hardware)))
        else:
            estimates = local.blend(known, index, local.simplex_weights(squared))
            scores.append(local.correlation(estimates, truth).double())
    return torch.cat(scores)


def offset_correlation(lists: Sequence[Neighbors], table: Any) -> Floats:
    """Return ρ, (lists, offsets, columns), for a float32 table of centred columns with gaps."""
    values, columns = torch.from_numpy(table), table.shape[1]
    if has_kernels(values):
        blocks = torch.nn.functional.pad(values, (0, -columns % BLOCK)).unflatten(1, (-1, BLOCK))
        given = blocks.transpose(0, 1).contiguous().numpy(), choices.get().instruction_set
        threads = torch.get_num_threads()
        found = [_fnnfast.simplex_at_offsets(*each, *given, threads) for each in lists]
        return np.array(found)[..., :columns]

    def score(each: Neighbors, known: Tensor) -> Any:
        estimates = local.blend(known, *map(torch.from_numpy, (each.neighbors, each.weights)))
        return local.correlation(estimates, known[each.rows]).tolist()

    return np.array([[score(each, values[start:]) for start in each.offsets] for each in lists])


def _has_gaps(values: Tensor) -> bool:
    return bool(np.isnan(values.numpy().max()))
