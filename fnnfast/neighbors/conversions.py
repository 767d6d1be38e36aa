"""From what a user hands a library to the numpy arrays that its searches rely on."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from .arguments import MAX_ROWS, MAX_UNITS

# By item size. Up to these, no sum of squared differences can overflow.
_LARGEST_VALUE = {4: 1e13, 8: 1e139}


def as_array(values: Any, name: str) -> NDArray[Any]:
    if isinstance(values, torch.Tensor):
        if values.is_floating_point() and values.element_size() < 4:
            values = values.float()
        values = values.numpy(force=True)
    array = np.asarray(values)
    if array.dtype.kind not in "iuf":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    return array


def as_points(values: Any, name: str, like: NDArray[Any] | None = None) -> NDArray[Any]:
    """A checked, contiguous copy, with the type and the columns of `like` if that is given."""
    array = as_array(values, name)
    if array.ndim != 2 or not array.shape[1]:
        raise ValueError(f"{name} must have shape (points, columns), not {array.shape}")
    if len(array) > MAX_ROWS or array.shape[1] > MAX_UNITS:
        raise ValueError(f"{name} has shape {array.shape}; the most is {(MAX_ROWS, MAX_UNITS)}")
    if like is not None and array.shape[1] != like.shape[1]:
        raise ValueError(f"{name} has {array.shape[1]} columns, but the rows have {like.shape[1]}")
    model = array if like is None else like
    dtype = np.dtype(np.float32 if model.dtype == np.float32 else np.float64)
    largest = _LARGEST_VALUE[dtype.itemsize]
    if array.size and not -largest <= float(array.min()) <= float(array.max()) <= largest:
        if not np.isfinite(array).all():
            row = np.isfinite(array).all(axis=1).argmin()
            raise ValueError(f"{name} must be finite, but row {row} is {array[row]}")
        raise ValueError(f"{name} has values beyond ±{largest:g}, too large to square in {dtype}")
    return np.array(array, dtype, order="C")


def as_clock(
    times: Any, size: int, owner: str, origin: int | None = None
) -> tuple[NDArray[np.float64], int]:
    """Times in float64, counted from an origin so that nanosecond clocks fit, and that origin."""
    array = as_array(times, "times")
    if array.shape != (size,):
        raise ValueError(f"times must have shape ({size},) for these {owner}, not {array.shape}")
    if array.dtype.kind == "f":
        if not np.isfinite(array).all():
            raise ValueError("times must be finite")
        return array.astype(np.float64) - (origin or 0), origin or 0
    array = array.astype(np.int64, copy=False)
    if origin is None:
        origin = int(array[0]) if size else 0
    return (array - origin).astype(np.float64), origin


def as_row_numbers(queries: NDArray[Any], rows: int) -> NDArray[np.intp]:
    if queries.size:
        if queries.dtype.kind == "f":
            raise TypeError("1-D queries must be row numbers; points have shape (points, columns)")
        if queries.min() < 0 or queries.max() >= rows:
            raise ValueError(f"queries must be row numbers from 0 to {rows - 1}")
    return queries.astype(np.intp, copy=False)


def squared_limits(radii: Any, dtype: np.dtype[Any], name: str) -> NDArray[Any]:
    """The largest squared distance whose root, in `dtype`, is within each radius.

    A plain square could round below that of the very pair that a radius was measured on.
    """
    array = as_array(radii, name)
    if not (array >= 0).all():
        raise ValueError(f"{name} must be zero or more")
    largest = np.finfo(dtype).max
    with np.errstate(over="ignore", under="ignore"):
        array = array.astype(dtype)
        limits = np.nextafter(np.nextafter(array * array, largest), largest)
        for _ in range(3):
            limits = np.where(np.sqrt(limits) > array, np.nextafter(limits, 0), limits)
    return limits
