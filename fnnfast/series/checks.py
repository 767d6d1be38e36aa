"""The one door: turn what users pass into the checked fields of a `Recording`."""

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fnnfast._arrays import Floats
from fnnfast._checks import check_number

if TYPE_CHECKING:
    from fnnfast.series.recording import Recording

FEW_COLUMNS = 16  # A message lists so many. More, and more than rows, make a table look transposed.
LAST_DATES = 32

# Runs of nines; well logs; the ends of 16-bit and 32-bit integers; the fills of netCDF and its kin.
# In float32, since the file may have held no more digits; there 999999.99 is a plain million.
CODES = np.setdiff1d(
    np.array(
        [float("9" * whole + "." + "9" * part) for whole in range(2, 7) for part in range(3)]
        + [999.25, 9_999_999, 2**15 - 1, 2**15, 2**16 - 1, 2**31 - 1, 2**31, 2**32 - 1]
        + [1e20, 1e30, 1e35, 9.96921e36, 3.4028235e38],
        np.float32,
    ),
    np.float32(1e6),
)


def read_series(x: Any, name: str) -> dict[str, Any]:
    """Lay the trials end to end, with their channels in one order."""
    is_list = is_trial_list(x)
    items = x if is_list else [x]
    labels = [f"{name}[{i}]" for i in range(len(x))] if is_list else [name]
    trials = list(map(as_columns, items, labels, strict=True))
    longest = max(range(len(trials)), key=lambda i: trials[i].size)
    model, (rows, channels) = items[longest], trials[longest].shape
    if not rows * channels:
        raise ValueError(f"{labels[longest]} is empty: its shape is {rows, channels}")
    if channels > max(rows, FEW_COLUMNS):
        raise ValueError(
            f"{labels[longest]} has shape {rows, channels}, with more channels than samples; "
            "time runs down the rows, so transpose it"
        )
    names = _names(model)
    for i, trial in enumerate(trials):
        if len(trial) and trial.shape[1] != channels:
            raise ValueError(
                f"{labels[i]} has {trial.shape[1]} channels, but {labels[longest]} has {channels}"
            )
        order = order_by_name(_names(items[i]), names, labels[i])
        trials[i] = trial.reshape(-1, channels)[:, order or slice(None)]
    title, dates = getattr(model, "name", None), tuple(map(_dates, items, labels, strict=True))
    return {
        "samples": np.concatenate(trials) if len(trials) > 1 else trials[0],
        "bounds": np.cumsum([0, *map(len, trials)]),
        "labels": names or ((title,) if isinstance(title, str) else tuple(range(channels))),
        "is_named": names is not None,
        "is_list": is_list,
        "is_flat": np.ndim(model) == 1,
        "label": name,
        "dates": dates if all(dates) else None,
        "last_dates": items[-1].index[-LAST_DATES:] if dates[-1] else None,
    }


def check_values(
    recording: Recording, refuse_codes: bool, cure: str = "replace it with NaN"
) -> None:
    """Refuse infinity, and a customary code for "missing" that stands in for samples.

    A code counts if it lies further from the other values of its channel than they are wide.
    """
    extremes = recording.extremes
    if np.abs(extremes).max() < CODES[0]:
        return
    if np.isinf(extremes).any():
        position, channel = np.argwhere(np.isinf(recording.samples))[0]
        trial, row = recording.place(position)
        column = f", column {recording.labels[channel]}" * (recording.channels > 1)
        raise ValueError(
            f"{recording.label}{trial} has inf at row {row}{column}; mark a missing value with NaN"
        )
    for side, channel in np.argwhere(_is_code(extremes) & refuse_codes):
        values, code = recording.samples[:, channel], extremes[side, channel]
        others = values[~_is_code(values) & ~np.isnan(values)]
        if len(others) and 0 < np.ptp(others) < np.abs(others - code).min():
            raise ValueError(
                f"{recording.column(channel)} has {code:.7g} in {(values == code).sum()} of its "
                f"samples, while the others lie from {others.min():.3g} to {others.max():.3g}; "
                f"if that marks a missing value, {cure}"
            )


def check_together(first: Recording, second: Recording, both: str) -> None:
    """Refuse two series whose rows do not belong together."""
    if first.dates and second.dates and first.dates != second.dates:
        ends = " and from ".join(f"{r.dates[0][0]} to {r.dates[-1][1]}" for r in (first, second))  # type: ignore[index]
        raise ValueError(
            f"{both} must be sampled at the same times, but run from {ends}; "
            "keep the dates that they share with align(join='inner'), or pair rows with to_numpy()"
        )
    if not np.array_equal(first.bounds, second.bounds):
        raise ValueError(
            f"{both} must be sampled at the same times, but their lengths are "
            f"{first.lengths.tolist()} and {second.lengths.tolist()}"
        )
    check_one_dt(first, second, both)


def check_one_dt(first: Recording, second: Recording, both: str) -> None:
    if first.unit == second.unit and abs(first.dt / second.dt - 1) > 0.01:
        raise ValueError(f"{both} must have one dt, not {first.dt:g} and {second.dt:g}")


def check_dt(dt: Any) -> float:
    if check_number(dt, "dt") == 0:
        raise ValueError("dt must be above 0: it is the time between samples")
    return float(dt)


def as_columns(x: Any, name: str) -> Floats:
    """Return numbers with one axis or two as contiguous float64 columns."""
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
    if values.ndim not in (1, 2):
        raise ValueError(
            f"{name} must have shape (samples,) or (samples, channels), not {values.shape}; "
            "pass several trials as a list"
        )
    values = np.where(np.ma.getmaskarray(x), np.nan, values) if np.ma.isMaskedArray(x) else values
    return np.ascontiguousarray(values if values.ndim == 2 else values[:, None])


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


def order_by_name(names: Any, wanted: Any, label: str) -> list[int] | None:
    """Return where each wanted channel is, or None if they may stay as they are."""
    if names is None or wanted is None or names == wanted or len(wanted) == 1:
        return None
    if set(names) != set(wanted) or len(set(names)) < len(names):
        raise ValueError(f"{label} has the channels {list(names)}, but needs {list(wanted)}")
    return [names.index(name) for name in wanted]


def listing(names: Sequence[Any]) -> str:
    listed = ", ".join(map(str, names[:FEW_COLUMNS]))
    return listed + (f", ... ({len(names)} in all)" if len(names) > FEW_COLUMNS else "")


def _has_length(item: Any) -> bool:
    return isinstance(item, list | tuple) or np.ndim(item) > 0


def _names(item: Any) -> tuple[str, ...] | None:
    columns = tuple(getattr(item, "columns", ()))
    return columns if columns and all(isinstance(name, str) for name in columns) else None


def _dates(item: Any, label: str) -> tuple[Any, Any] | None:
    """Return the ends of a pandas index of dates, periods or durations."""
    index: Any = getattr(item, "index", None)
    if not hasattr(index, "freq") or not len(item):
        return None
    if not index.is_monotonic_increasing:
        raise ValueError(
            f"the dates of {label} go back or are missing; put the oldest first with "
            "sort_index(), or pass to_numpy() to take the rows in their order"
        )
    steps = np.diff(index.asi8)
    if index.freq is None and len(steps) and steps.max() > 1.5 * np.median(steps):
        warnings.warn(
            f"the dates of {label} have holes, but its rows count as evenly spaced; "
            "asfreq() makes gaps of the holes",
            stacklevel=1,
        )
    return index[0], index[-1]


def _is_code(values: Floats) -> Any:
    with np.errstate(over="ignore"):
        sizes = np.abs(values).astype(np.float32)
    # A count can well reach +99.
    return (CODES.take(CODES.searchsorted(sizes), mode="clip") == sizes) & (values != CODES[0])
