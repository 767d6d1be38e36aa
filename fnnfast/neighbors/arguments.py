"""Checks on the arguments of a search. None reads a tensor's values, so none waits for a GPU."""

import math
from numbers import Integral, Real

import torch
from torch import Tensor

from .._checks import check_count, check_number

MAX_ROWS = 2**24  # The kernels hold row numbers in float32 lanes.
MAX_UNITS = 4096
MAX_K = 2**18

CRITERIA = ("kennel", "paper", "gilpin")  # In the order of the kernels' enum.


def as_batch(z: Tensor, name: str = "z") -> Tensor:
    """`z` as (B, L) in float32 or float64."""
    if not isinstance(z, Tensor):
        raise TypeError(f"{name} must be a torch.Tensor, not {type(z).__name__}")
    if not z.is_floating_point() or z.layout != torch.strided:
        raise TypeError(f"{name} must be a dense floating-point tensor, not {z.layout} {z.dtype}")
    if z.dim() < 2:
        raise ValueError(f"{name} must have shape (..., rows, units), not {tuple(z.shape)}")
    if z.dim() > 2:
        z = z.flatten(0, -2)
    return z if z.dtype in (torch.float32, torch.float64) else z.float()


def check_size(z: Tensor) -> None:
    """Refuse a batch past the limits before anything is copied."""
    if isinstance(z, Tensor) and z.dim() >= 2:
        rows, units = math.prod(z.shape[:-1]), z.shape[-1]
        if rows > MAX_ROWS:
            raise ValueError(f"z has {rows} rows; the largest batch is {MAX_ROWS}")
        if units > MAX_UNITS:
            raise ValueError(f"z has {units} units; the most is {MAX_UNITS}")


def as_times(times: Tensor | None, theiler: float, z: Tensor) -> Tensor | None:
    """One time for each row of the (..., L) batch `z`, flat and on its device."""
    if times is not None:
        if not isinstance(times, Tensor):
            raise TypeError(f"times must be a torch.Tensor, not {type(times).__name__}")
        if times.is_complex() or times.dtype == torch.bool:
            raise TypeError(f"times must hold integers or real numbers, not {times.dtype}")
    if has_own_clocks(times, theiler, z):
        clock = torch.arange(z.shape[-2], device=z.device) if times is None else times
        clock = clock.detach().to(z.device)
        return keep_apart(clock.expand(math.prod(z.shape[:-2]), -1), theiler).flatten()
    if times is None:
        if theiler:
            raise ValueError(
                f"theiler={theiler} needs times, one for each row of z, "
                "or a z of shape (sequences, steps, units)"
            )
        return None
    rows = math.prod(z.shape[:-1])
    if times.numel() != rows:
        steps = f" in sequences of {z.shape[-2]} steps" if z.dim() > 2 else ""
        raise ValueError(f"times has {times.numel()} values, but z has {rows} rows{steps}")
    return times.detach().flatten().to(z.device)


def has_own_clocks(times: Tensor | None, theiler: float, z: Tensor) -> bool:
    """Whether `z` is (..., steps, L), with times that only order the steps of a sequence."""
    return z.dim() > 2 and (theiler > 0 if times is None else times.shape == z.shape[-2:-1])


def keep_apart(clocks: Tensor, theiler: float) -> Tensor:
    """Shift each row of `clocks`, so that no Theiler window reaches from one to another."""
    if theiler == math.inf:
        raise ValueError("theiler must be finite for sequences; their length spans a whole one")
    if not clocks.numel():
        return clocks.double()
    clocks = clocks.double() if clocks.is_floating_point() else clocks.long()
    clocks = (clocks - clocks.min()).double()  # Nanosecond clocks do not fit a double.
    stride = 2 * (clocks.max() + theiler).ceil() + 1
    return clocks + stride * torch.arange(len(clocks), device=clocks.device)[:, None]


def check_search(k: float, theiler: float, queries: int | None) -> None:
    if not (type(k) is int and k >= 1):  # The usual case skips the slow abstract classes.
        if isinstance(k, bool) or not isinstance(k, Real):
            raise TypeError(f"k must be a count or a share of the batch, not {k!r}")
        if not (k >= 1 if isinstance(k, Integral) else 0 < k < 1):
            raise ValueError(f"k must be an integer from 1, or a share between 0 and 1, not {k!r}")
    check_number(theiler, "theiler", below=None)
    if queries is not None:
        check_count(queries, "queries")


def neighbor_count(k: float, rows: int) -> int:
    """`k` as a count, clipped to the other rows."""
    # The nudge keeps 0.07 * 100 = 7.000000000000001 from rounding up to 8.
    count = min(int(k) if k >= 1 else math.ceil(k * rows * (1 - 1e-12)), max(rows - 1, 0))
    if count > MAX_K:
        raise ValueError(f"k asks for {count} neighbours; the most is {MAX_K}")
    return count


def query_count(queries: int | None, rows: int) -> int:
    return rows if queries is None else min(int(queries), rows)
