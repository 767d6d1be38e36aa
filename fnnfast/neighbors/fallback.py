"""The search in plain torch, a chunk of rows at a time, for devices with no kernel.

Every sum runs in the kernels' order, so the results are theirs, bit for bit.
"""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from .arguments import CRITERIA

CHUNK_PAIRS = 2**22
MOMENT_LANES = 256
GILPIN_FLOOR = 1e-14
LARGEST_SQUARES = {torch.float32: 4e37, torch.float64: 1e290}


def false_counts(
    z: Tensor,
    times: Tensor | None,
    k: int,
    theiler: float,
    begin: int,
    end: int,
    criterion: int,
    rtol: float,
    atol: float,
) -> Tensor:
    name = CRITERIA[criterion]
    radii, usable = _squared_radii(z)
    limits = atol * radii.sqrt() if name == "gilpin" else atol * atol * radii
    limits = _rounded(limits, z, up=name == "paper")[..., None, None]
    counts = z.new_zeros((*z.shape[:-2], z.shape[-1]), dtype=torch.int64)
    for rows in chunks(z, begin, end):
        prefixes = _prefixes(z, times, theiler, rows)
        old, index = smallest(next(prefixes), k)
        found = old < math.inf
        counts[..., 0] += found.sum((-2, -1))
        for unit, distance in enumerate(prefixes, start=1):
            new = distance.gather(-1, index)
            rank, index = smallest(distance, k)
            limit = limits[..., unit if name == "paper" else unit - 1, :, :]
            false = _is_false(name, old, new, rank, rtol, limit)
            counts[..., unit] += (false & found).sum((-2, -1))
            old = rank
    return counts * usable[..., None]


def neighbors(
    z: Tensor, times: Tensor | None, k: int, theiler: float, queries: int
) -> tuple[Tensor, Tensor]:
    distances = z.new_empty((*z.shape[:-2], z.shape[-1], queries, k))
    indices = torch.empty_like(distances, dtype=torch.int64)
    for rows in chunks(z, 0, queries):
        for unit, distance in enumerate(_prefixes(z, times, theiler, rows)):
            distances[..., unit, rows, :], indices[..., unit, rows, :] = smallest(distance, k)
    distances.masked_fill_(~_squared_radii(z)[1][..., None, None, None], math.nan)
    return distances, indices.masked_fill_(~distances.isfinite(), -1)


def distances(z: Tensor) -> Tensor:
    out = (z[..., :, None, :] - z[..., None, :, :]).square_()
    for unit in range(1, z.shape[-1]):  # cumsum would add in float64 on the CPU.
        out[..., unit] += out[..., unit - 1]
    return out.contiguous()


def _is_false(
    name: str, old: Tensor, new: Tensor, rank: Tensor, rtol: float, limit: Tensor
) -> Tensor:
    if name == "paper":
        return ((new - rank >= rtol * rank) & (new > rank)) | (rank >= limit)
    if name == "gilpin":
        old, new = old.clamp(min=GILPIN_FLOOR), new.clamp(min=GILPIN_FLOOR)
    return false_by_kennel(old, new, rtol, limit)


def false_by_kennel(before: Any, after: Any, rtol: float, far: Any) -> Any:
    """Kennel, Brown and Abarbanel's (1992) test, on arrays or tensors of squared distances.

    A neighbour is false if one more unit parts it by over `rtol` times its distance `before`
    (their equation 4), or leaves it beyond the squared distance `far` (equation 5).
    """
    return (after - before > rtol * rtol * before) | (after > far)


def chunks(z: Tensor, begin: int, end: int) -> Iterator[slice]:
    """Runs of queries whose distances to all of `z` fit in memory at once."""
    step = max(1, CHUNK_PAIRS // math.prod(z.shape[:-1]))
    return (slice(start, min(start + step, end)) for start in range(begin, end, step))


def _prefixes(z: Tensor, times: Tensor | None, theiler: float, rows: slice) -> Iterator[Tensor]:
    index = torch.arange(z.shape[-2], device=z.device)
    excluded = index[rows, None] == index
    if times is not None:
        if not times.is_floating_point():
            times, theiler = times.long(), int(min(theiler, 2**62))
        elif not times.is_mps:
            times = times.double()
        excluded = excluded | ((times[..., rows, None] - times[..., None, :]).abs() <= theiler)
    return accumulate_distances(z[..., rows, :], z, excluded)


def accumulate_distances(points: Tensor, z: Tensor, excluded: Tensor) -> Iterator[Tensor]:
    """Squared distances from `points` to the rows of `z`, prefix by prefix; inf if `excluded`."""
    distance = z.new_zeros(excluded.shape).masked_fill_(excluded, math.inf)
    for unit in range(points.shape[-1]):
        distance = distance + (points[..., :, None, unit] - z[..., None, :, unit]).square_()
        yield distance


def smallest(distance: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """The k smallest (distance, index) of each row, in order."""
    if k == 1:
        index = distance.argmin(-1, keepdim=True)
        return distance.gather(-1, index), index
    # topk breaks ties as it likes, so it only finds the k-th distance.
    kth = distance.topk(k, largest=False).values[..., -1:]
    position = torch.arange(distance.shape[-1], device=distance.device, dtype=torch.int32)
    priority = position - len(position) * ((distance < kth).int() + (distance <= kth).int())
    index = priority.topk(k, largest=False).indices
    values, order = distance.gather(-1, index).sort(stable=True)
    return values, index.gather(-1, order)


def _squared_radii(z: Tensor) -> tuple[Tensor, Tensor]:
    """R² of each prefix in float64, and whether every distance is sure to be finite."""
    rows, units = z.shape[-2:]
    wide = (z.cpu() if z.is_mps else z).double()
    shifted = wide - wide[..., :1, :]
    sums, squares = _column_sums(shifted), _column_sums(shifted * shifted)
    spread = (rows * squares - sums * sums).clamp(min=0)
    for unit in range(1, units):
        spread[..., unit] += spread[..., unit - 1]
        squares[..., unit] += squares[..., unit - 1]
    prefix = torch.arange(1, units + 1, dtype=torch.float64, device=wide.device)
    usable = squares[..., -1] < LARGEST_SQUARES[z.dtype]
    return spread / (prefix * rows * rows), usable.to(z.device)


def _column_sums(x: Tensor) -> Tensor:
    blocks = pad(x, (0, 0, 0, -x.shape[-2] % MOMENT_LANES)).split(MOMENT_LANES, dim=-2)
    lanes = sum(blocks[1:], start=blocks[0])
    while lanes.shape[-2] > 1:
        lanes = torch.add(*lanes.chunk(2, dim=-2))
    return lanes.squeeze(-2)


def _rounded(limits: Tensor, z: Tensor, up: bool) -> Tensor:
    """Round to z's type in the direction that leaves every comparison as in float64."""
    nearest = limits.to(z.dtype)
    beyond = nearest.nextafter(torch.full_like(nearest, math.inf if up else -math.inf))
    return torch.where(nearest < limits if up else nearest > limits, beyond, nearest).to(z.device)
