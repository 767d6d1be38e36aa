"""Turn what users pass into checked float64 series."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

Series = NDArray[np.float64]

# More channels than this, and than samples, is taken for a transposed recording.
_MAX_CHANNELS_OF_WIDE_INPUT = 16


def as_series(x: Any, name: str = "x") -> Series:
    """Return ``x`` as a finite, contiguous float64 array of shape (samples, channels).

    Parameters
    ----------
    x : array_like
        Numbers of shape (samples,) or (samples, channels): an array, a list,
        a pandas Series or DataFrame, or a tensor on any device.
    name : str
        What error messages call the argument.

    Returns
    -------
    ndarray
        May share memory with ``x``, so do not write to it.
    """
    values = _as_floats(x, name)
    if values.ndim not in (1, 2):
        raise ValueError(
            f"{name} must have shape (samples,) or (samples, channels), not {values.shape}; "
            "pass several trajectories as a list"
        )
    if values.size == 0:
        raise ValueError(f"{name} is empty: its shape is {values.shape}")
    series = np.ascontiguousarray(values.reshape(len(values), -1))
    if series.shape[1] > max(len(series), _MAX_CHANNELS_OF_WIDE_INPUT):
        raise ValueError(
            f"{name} has shape {series.shape}, with more channels than samples; "
            "time runs down the rows, so transpose it"
        )
    check_finite(series, name)
    return series


def as_trajectories(x: Any, name: str = "x") -> list[Series]:
    """Return one series, or each of a list of them, as checked series with equal channels."""
    if not is_trajectory_list(x):
        return [as_series(x, name)]
    trajectories = [as_series(item, f"{name}[{i}]") for i, item in enumerate(x)]
    for i, series in enumerate(trajectories):
        if series.shape[1] != trajectories[0].shape[1]:
            raise ValueError(
                f"{name}[{i}] has {series.shape[1]} channels, "
                f"but {name}[0] has {trajectories[0].shape[1]}"
            )
    return trajectories


def is_trajectory_list(x: Any) -> bool:
    """Tell a list of trajectories from one series written as a list.

    A list of numbers is one series, and so is a table written as plain rows,
    such as ``array.tolist()``: equal lists that outnumber their entries.
    """
    if not isinstance(x, list | tuple) or not x or not _has_length(x[0]):
        return False
    if not all(isinstance(item, list | tuple) for item in x):
        return True
    width = len(x[0])
    is_table = all(len(row) == width for row in x) and 0 < width < len(x)
    return not is_table or _has_length(x[0][0])


def as_table(x: Any, name: str) -> Series:
    """Return ``x`` as a finite float64 array of shape (rows, columns), which may be wide."""
    values = _as_floats(x, name)
    if values.ndim != 2 or values.size == 0:
        raise ValueError(f"{name} must have shape (rows, columns), not {values.shape}")
    check_finite(values, name)
    return values


def check_finite(series: Series, name: str = "x") -> None:
    """Raise an error that gives the position of the first NaN or infinity."""
    finite = np.isfinite(series)
    if not finite.all():
        row, column = np.unravel_index(finite.argmin(), series.shape)
        kind = "NaN" if np.isnan(series[row, column]) else "inf"
        where = f"row {row}" if series.shape[1] == 1 else f"row {row}, column {column}"
        raise ValueError(f"{name} has {kind} at {where}; fill the gap, or split the series there")


def check_varies(series: Series, name: str = "x") -> None:
    """Raise an error if every channel is constant."""
    if (series == series[0]).all():
        raise ValueError(f"{name} is constant, so it has no dynamics to reconstruct")


def check_lengths(trajectories: list[Series], needed: int, name: str = "x") -> None:
    """Raise an error that names the first trajectory with fewer than ``needed`` samples."""
    for i, series in enumerate(trajectories):
        if len(series) < needed:
            label = name if len(trajectories) == 1 else f"{name}[{i}]"
            raise ValueError(
                f"{label} is too short: it has {len(series)} samples, and needs at least {needed}"
            )


def check_count(value: Any, name: str, minimum: int = 1) -> int:
    """Return ``value`` as an int, if it is an integer of at least ``minimum``."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if int(value) < minimum:
        raise ValueError(f"{name} must be at least {minimum}, not {value}")
    return int(value)


def check_number(value: Any, name: str, below: float = np.inf) -> float:
    """Return ``value`` as a float, if it is a number from 0 up to, but not at, ``below``."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not 0 <= float(value) < below:
        raise ValueError(f"{name} must be at least 0 and below {below}, not {value}")
    return float(value)


def _has_length(item: Any) -> bool:
    return isinstance(item, list | tuple) or getattr(item, "ndim", 0) > 0


def _as_floats(x: Any, name: str) -> Series:
    if hasattr(x, "detach"):  # a tensor, recognised without importing torch
        x = x.detach().cpu()
        x = (x.double() if x.is_floating_point() else x).numpy()
    try:
        values = np.asarray(x)
        if values.dtype.kind in "cmM":
            raise TypeError(f"its type is {values.dtype}")
        values = values.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must be an array of real numbers: {error}") from None
    return np.where(np.ma.getmaskarray(x), np.nan, values) if np.ma.isMaskedArray(x) else values
