"""From a file to its recording: choose the columns, check their cells and place them in time."""

import re
import warnings
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from fnnfast._arrays import Floats
from fnnfast._notes import noting
from fnnfast.io.clocks import Clock, find_clocks, is_counter, is_named_time, numeric_clock
from fnnfast.io.tables import Options, Table, read_table
from fnnfast.io.tables.numbers import as_text, check_thousands, is_gap, to_numbers, without_codes
from fnnfast.io.timing import Timing, best_timing
from fnnfast.series.checks import check_values
from fnnfast.series.recording import Recording

Numbers = list[Floats]
OPTION = re.compile(
    r"--(column|rate|missing|skip|decimal|transpose|sheet|clock|no-clock)(?: (\d+|[.,])(?!\S))?"
)
FAR = 10  # ranges of the other samples, beyond which a first row is no sample


def read(path: str | PathLike[str], columns: Any = None, **options: Any) -> Recording:
    """Read a recording from text, .xlsx, .parquet, .npy, .npz, .mat, .h5, .wav or .edf.

    The file's clock gives its `dt`, and holes in the clock become gaps.

    Parameters
    ----------
    columns : str or int, or a list of them, optional
        Names, or positions from 1. By default every column that is neither a clock nor text.
    **options
        Those of the commands: ``rate``, ``missing``, ``skip``, ``decimal``, ``transpose``,
        ``sheet``, ``clock`` and ``no_clock``.

    Examples
    --------
    >>> _ = open("pulse.csv", "w").write("Time (s),v\\n0,1\\n0.5,3\\n1,2\\n2,4\\n2.5,1\\n")
    >>> print(read("pulse.csv"))
    6 samples of column v, 0.5 s apart, 1 missing
    """
    try:
        return read_file(Path(path).expanduser(), Options(columns, **options), several=True)
    except ValueError as error:  # The advice names the commands' options.
        raise ValueError(OPTION.sub(_as_keyword, str(error))) from None


def read_file(path: Path, options: Options, several: bool) -> Recording:
    """Read the named columns or, with none named, the signal (every signal, if `several`)."""
    try:
        with noting() as notes:
            recording = _signals(read_table(path, options), options, several)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    recording.path, recording.notes, recording.samples.flags.writeable = path, tuple(notes), False
    return recording


def _as_keyword(option: re.Match[str]) -> str:
    name, value = option[1].replace("-", "_").replace("column", "columns"), option[2] or ""
    if name in ("transpose", "no_clock"):
        return f"{name}=True"
    return f"{name}={value!r}" if value in (".", ",") else f"{name}={value}"


def _signals(table: Table, options: Options, several: bool) -> Recording:
    numbers = [to_numbers(table.cells[i], table.decimal) for i in range(table.width)]
    clocks = find_clocks(table, numbers)
    if options.clock:
        clocks = _name_clock(table, numbers, clocks, table.find(options.clock))
    readings = [without_codes(values, options.missing) for values in numbers]
    chosen = [table.find(name) for name in options.column]
    chosen = chosen or _choose(table, readings, clocks, several)
    if len(set(chosen)) < len(chosen):
        raise ValueError("--column names the same column twice")
    for i in chosen:
        _check_cells(table, i, numbers[i], options)
    values = np.column_stack([readings[i] for i in chosen])
    if [table.label(i) for i in range(min(2, table.width))] == ["sample", "z1"]:
        clocks = [numeric_clock(table, 0, numbers[0])]  # as `write_embedding` leaves it
    clocks = [clock for clock in clocks if not set(clock.columns) & set(chosen)]
    timing = None if options.no_clock or table.rate else best_timing(clocks, table, values)
    if timing:
        spread = np.full((timing.places[-1] + 1, len(chosen)), np.nan)
        spread[timing.places] = values[timing.order]
        values = spread
    elif table.is_text:
        _check_ends(table, values, options)
        if not (clocks or options.no_clock):
            _warn_of_unread_times(table, chosen)
    names, (dt, unit) = tuple(map(table.label, chosen)), _step(table, timing, options.rate)
    recording = Recording.of(values, "the series", refuse_codes=False).changed(
        labels=names,
        is_named=len(set(names)) == len(names) and not any(map(str.isdecimal, names)),
        is_flat=len(names) == 1,
        dt=dt,
        unit=unit,
        timing=timing,
        dates=timing and timing.dates(),
        last_dates=timing and timing.last_dates(),
    )
    check_values(recording, refuse_codes=True, cure="declare it with --missing")
    return recording


def _name_clock(table: Table, numbers: Numbers, clocks: list[Clock], column: int) -> list[Clock]:
    """Make `column` the only time."""
    if not any(column in clock.columns for clock in clocks):
        if not np.isfinite(numbers[column]).any():
            raise ValueError(f"--clock {table.label(column)} holds neither numbers nor dates")
        clocks = [*clocks, numeric_clock(table, column, numbers[column])]
    return [replace(clock, is_time=column in clock.columns) for clock in clocks]


def _choose(table: Table, numbers: Numbers, clocks: list[Clock], several: bool) -> list[int]:
    timekeeping = {column for clock in clocks for column in clock.columns}
    signals = [
        i
        for i, values in enumerate(numbers)
        if i not in timekeeping
        and np.fmin.reduce(values) < np.fmax.reduce(values)
        and not is_counter(table, i, values)
    ]
    if not signals:
        raise ValueError(
            "no column looks like a signal: each is text, constant, or runs one way like a clock; "
            f"choose with --column from {table.listing(range(table.width))}"
        )
    if len(signals) > 1 and not several:
        raise ValueError(f"choose with --column from the columns {table.listing(signals)}")
    return signals


def _check_cells(table: Table, column: int, values: Floats, options: Options) -> None:
    cells = table.cells[column]
    for row, cell in as_text(cells[~np.isfinite(values)]).drop_duplicates().items():
        if not is_gap(cell, options.missing):
            raise ValueError(
                f"row {table.rows[row]} has {cell[:40]!r} in column {table.label(column)}, "
                "where a number is needed; if that marks a gap, declare it with --missing"
                + (", and if it is no sample, pass --skip" if row < 5 else "")
            )
    if not np.isfinite(values).any():
        raise ValueError(f"column {table.label(column)} holds no numbers")
    if not options.decimal:
        check_thousands(cells)


def _check_ends(table: Table, values: Floats, options: Options) -> None:
    """With no clock to vouch for them, the first and last rows may be other things than samples."""
    inner = values[2:-1]
    if len(inner) < 20:
        return
    low, high = np.fmin.reduce(inner), np.fmax.reduce(inner)
    beyond = np.maximum(low - values[[0, -1]], values[[0, -1]] - high)
    if options.skip is None and ((beyond[0] > FAR * (high - low)) & (high > low)).any():
        raise ValueError(
            f"row {table.rows[0]} lies far outside the other samples, like a start time or a "
            f"rate; give the number of rows above the first sample as --skip "
            f"({table.rows[0] - 1} keeps this one)"
        )
    is_total = np.isclose(values[-1], np.nansum(values[:-1], axis=0), rtol=1e-3) & (beyond[1] > 0)
    label = as_text(table.cells[0].iloc[-1:]).iloc[0]
    if is_total.any() or re.fullmatch(r"total|sum|mean|average", label, re.IGNORECASE):
        raise ValueError(f"row {table.rows[-1]} sums up the rows above it; delete it")


def _warn_of_unread_times(table: Table, chosen: list[int]) -> None:
    for i in range(table.width):
        if i not in chosen and is_named_time(table, i) and table.cells[i].nunique() > 1:
            warnings.warn(
                f"column {table.label(i)} holds times in a form that is not known, so the rows "
                "are taken as evenly spaced; write dates as 2024-01-31",
                stacklevel=2,
            )


def _step(table: Table, timing: Timing | None, rate: float | None) -> tuple[float, str]:
    """Return the time between samples, and its unit."""
    seconds = 1 / table.rate if table.rate else None
    if timing and timing.clock.seconds:
        seconds = timing.step * timing.clock.seconds
    if rate and seconds and abs(rate * seconds - 1) > 0.01:
        warnings.warn(
            f"the rate of {rate:g} replaces the file's own {1 / seconds:g} Hz", stacklevel=2
        )
    if seconds := 1 / rate if rate else seconds:
        return seconds, "s"
    if timing and timing.step != 1:
        return timing.step, "time unit"
    return 1.0, "sample"
