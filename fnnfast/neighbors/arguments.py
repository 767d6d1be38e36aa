"""Checks on the arguments of a search. None reads a tensor's values, so none waits for a GPU."""

import math
from numbers import Integral, Real

import torch
from torch import Tensor

MAX_ROWS = 2**24  # The kernels hold row numbers in float32 lanes.
MAX_UNITS = 4096
MAX_K = 2**18

CRITERIA = ("kennel", "paper", "gilpin")  # In the order of the kernels' enum.


def as_batch(z: Tensor) -> Tensor:
    """`z` as (B, L) in float32 or float64."""
    if not isinstance(z, Tensor):
        raise TypeError(f"z must be a torch.Tensor, not {type(z).__name__}")
    if not z.is_floating_point() or z.layout != torch.strided:
        raise TypeError(f"z must be a dense floating-point tensor, not {z.layout} {z.dtype}")
    if z.dim() < 2:
        raise ValueError(f"z must have shape (..., rows, units), not {tuple(z.shape)}")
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
    """One time for each row of the (B, L) batch `z`, on its device."""
    if times is None:
        if theiler:
            raise ValueError(f"theiler={theiler} needs times, one for each row of z")
        return None
    if not isinstance(times, Tensor):
        raise TypeError(f"times must be a torch.Tensor, not {type(times).__name__}")
    if times.is_complex() or times.dtype == torch.bool:
        raise TypeError(f"times must hold integers or real numbers, not {times.dtype}")
    if times.numel() != z.shape[0]:
        raise ValueError(f"times has {times.numel()} values, but z has {z.shape[0]} rows")
    return times.detach().flatten().to(z.device)


def check_search(k: float, theiler: float, queries: int | None) -> None:
    if not _is_a(k, Real):
        raise TypeError(f"k must be a count or a share of the batch, not {k!r}")
    if not (k >= 1 if _is_a(k, Integral) else 0 < k < 1):
        raise ValueError(f"k must be an integer from 1, or a share between 0 and 1, not {k!r}")
    check_number("theiler", theiler)
    if queries is not None:
        if not _is_a(queries, Integral):
            raise TypeError(f"queries must be an integer or None, not {queries!r}")
        if queries < 1:
            raise ValueError(f"queries must be at least 1, not {queries}")


def check_number(name: str, value: float) -> None:
    if not _is_a(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not value >= 0:
        raise ValueError(f"{name} must be zero or more, not {value}")


def neighbor_count(k: float, rows: int) -> int:
    """`k` as a count, clipped to the other rows."""
    # The nudge keeps 0.07 * 100 = 7.000000000000001 from rounding up to 8.
    count = min(int(k) if k >= 1 else math.ceil(k * rows * (1 - 1e-12)), max(rows - 1, 0))
    if count > MAX_K:
        raise ValueError(f"k asks for {count} neighbours; the most is {MAX_K}")
    return count


def query_count(queries: int | None, rows: int) -> int:
    return rows if queries is None else min(int(queries), rows)


def _is_a(value: object, kind: type) -> bool:
    # The abstract classes are slow to ask, and this runs on every training step.
    if type(value) is int or (type(value) is float and kind is Real):
        return True
    return isinstance(value, kind) and not isinstance(value, bool)
