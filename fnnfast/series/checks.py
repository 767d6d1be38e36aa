"""Turn what users pass into checked float64 series."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Series = NDArray[np.float64]

# More channels than this, and than samples, is taken for a transposed recording.
_MAX_CHANNELS_OF_WIDE_INPUT = 16


def as_columns(x: Any, name: str) -> Series:
    """Return numbers with one axis or two as contiguous float64 columns, with no infinity."""
    values = _as_floats(x, name)
    if values.ndim not in (1, 2):
        raise ValueError(
            f"{name} must have shape (samples,) or (samples, channels), not {values.shape}; "
            "pass several trials as a list"
        )
    columns = np.ascontiguousarray(values if values.ndim == 2 else values[:, None])
    infinite = np.isinf(columns)
    if infinite.any():
        row, column = np.unravel_index(infinite.argmax(), columns.shape)
        where = f"row {row}" if columns.shape[1] == 1 else f"row {row}, column {column}"
        raise ValueError(f"{name} has inf at {where}; mark a missing value with NaN")
    return columns


def check_upright(series: Series, name: str) -> None:
    """Raise an error if a series is empty, or looks transposed."""
    if series.size == 0:
        raise ValueError(f"{name} is empty: its shape is {series.shape}")
    if series.shape[1] > max(len(series), _MAX_CHANNELS_OF_WIDE_INPUT):
        raise ValueError(
            f"{name} has shape {series.shape}, with more channels than samples; "
            "time runs down the rows, so transpose it"
        )


def is_trial_list(x: Any) -> bool:
    """Tell a list of trials from one series written as a list.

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


def _has_length(item: Any) -> bool:
    return isinstance(item, list | tuple) or getattr(item, "ndim", 0) > 0


def _as_floats(x: Any, name: str) -> Series:
    if hasattr(x, "detach"):  # a tensor, recognised without importing torch
        x = x.detach().cpu()
        x = (x.double() if x.is_floating_point() else x).numpy()
    if hasattr(x, "toarray"):
        raise TypeError(f"{name} is sparse; pass {name}.toarray()")
    try:
        values = np.asarray(x)
        if values.dtype.kind in "cmM":
            raise TypeError(f"its type is {values.dtype}")
        if values.dtype == object and hasattr(x, "isna"):  # pandas's own mark for a gap
            values = np.where(x.isna(), np.nan, values)
        values = values.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must be an array of real numbers: {error}") from None
    return np.where(np.ma.getmaskarray(x), np.nan, values) if np.ma.isMaskedArray(x) else values
