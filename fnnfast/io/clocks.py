"""Find the columns that tell the time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fnnfast._arrays import Floats
from fnnfast.io.dates import DAY, date_readings, elapsed_seconds, packed_dates
from fnnfast.io.tables import Table
from fnnfast.io.tables.numbers import as_text
from fnnfast.io.tables.table import bare, plain

SECONDS_IN = {
    "ns|nanoseconds?": 1e-9,
    "[uμ]s|microseconds?": 1e-6,
    "ms|msec|millis|milliseconds?": 1e-3,
    "s|secs?|seconds?": 1.0,
    "mins?|minutes?": 60.0,
    "h|hrs?|hours?": 3600.0,
    "d|days?": DAY,
    "weeks?": 7 * DAY,
    "months?": 365.25 * DAY / 12,
    "yrs?|years?": 365.25 * DAY,
}
UNITS = "|".join(SECONDS_IN)
TIME_NAME = re.compile(
    rf"(elapsed[ _]?)?(t|times?|time[ _]?stamp|date|date[ _]?time|seconds|ms|year)"
    rf"([ _/]+({UNITS}))?"
)
COUNTER_NAME = re.compile(r"(index|idx|id|sample|step|frame|row)([ _](index|number|no))?")
CALENDAR = ("year", "month", "day", "hour", "minute", "second")


@dataclass(frozen=True)
class Clock:
    """One way to tell the time of each row."""

    name: str
    columns: tuple[int, ...]
    cells: pd.Series  # as the file has them
    times: Floats
    seconds: float | None  # in one unit of `times`, if that is known
    is_time: bool = True  # and not merely a column that runs one way
    is_dated: bool = False  # so that `times` counts from 1970


def find_clocks(table: Table, numbers: list[Floats]) -> list[Clock]:
    """Return every reading of the table's columns that may be its clock, dates first."""
    calendar = _calendar(table, numbers)
    clocks = [calendar] if calendar else []
    for i, values in enumerate(numbers):
        if calendar and i in calendar.columns:
            continue
        if 2 * np.isfinite(values).sum() <= table.cells[i].count():
            clocks += _written_clocks(table, i)
        elif is_named_time(table, i) or _runs_one_way(values):
            clocks.append(numeric_clock(table, i, values))
    moving = [clock for clock in clocks if pd.Series(clock.times).nunique() > 1]
    return sorted(moving, key=lambda clock: not clock.is_dated)


def numeric_clock(table: Table, column: int, values: Floats) -> Clock:
    name, cells = table.label(column), table.cells[column]
    if (dates := packed_dates(values)) is not None:
        return _dated(name, (column,), cells, dates)
    words = [re.split(r"[\W_]+", plain(name).strip(")]"))[-1] for name in table.names(column)]
    units = (n for word in words for unit, n in SECONDS_IN.items() if re.fullmatch(unit, word))
    return Clock(name, (column,), cells, values, next(units, None), is_named_time(table, column))


def is_counter(table: Table, column: int, values: Floats) -> bool:
    """Recognise a count of samples, even one that wraps round and so cannot be the clock."""
    steps = np.diff(values[np.isfinite(values)])
    usual = np.median(steps)
    is_steady = usual > 0 and np.mean(np.abs(steps - usual) < 1e-3 * usual) > 0.8
    return bool(is_steady or COUNTER_NAME.fullmatch(bare(table.label(column))))


def is_named_time(table: Table, column: int) -> bool:
    # A capital T is as likely a temperature.
    name = table.label(column)
    return bool(TIME_NAME.fullmatch(bare(name))) and not re.match(r"T\b", name)


def _runs_one_way(values: Floats) -> bool:
    steps = np.diff(values[np.isfinite(values)])
    return bool((steps >= 0).all() or (steps <= 0).all())


def _written_clocks(table: Table, column: int) -> Iterator[Clock]:
    """Read a column of text as times of day or as dates, with the time of day beside it."""
    name, cells = table.label(column), table.cells[column]
    if cells.dtype.kind == "M":
        yield _dated(name, (column,), cells, cells)
    elif cells.dtype.kind == "m":
        yield Clock(name, (column,), cells, cells.dt.total_seconds().to_numpy(), 1.0)
    elif (seconds := elapsed_seconds(text := as_text(cells))) is not None:
        yield Clock(name, (column,), cells, seconds, 1.0)
    else:
        columns: tuple[int, ...] = (column,)
        beside = as_text(table.cells.iloc[:20, column + 1 : column + 2].stack())
        if beside.str.match(r"\d\d?:\d\d").any() and not text[:20].str.contains(":").any():
            text = (text + " " + as_text(table.cells[column + 1])).str.strip()
            columns += (column + 1,)
        for dates in date_readings(text):
            yield _dated(name, columns, text, dates)


def _calendar(table: Table, numbers: list[Floats]) -> Clock | None:
    """Read a date that is spread over columns named year, month, day and so on."""
    names = [plain(table.label(i)) for i in range(table.width)]
    columns = {part: names.index(part) for part in CALENDAR if part in names}
    if not {"year", "month"} <= set(columns):
        return None
    parts = pd.DataFrame({"day": 1, **{part: numbers[i] for part, i in columns.items()}})
    dates = pd.to_datetime(parts, errors="coerce")
    return _dated("date", tuple(columns.values()), dates, dates) if dates.count() else None


def _dated(name: str, columns: tuple[int, ...], cells: pd.Series, dates: pd.Series) -> Clock:
    since_1970 = pd.to_datetime(dates, utc=True) - pd.Timestamp(0, tz="UTC").as_unit("s")
    seconds = since_1970.dt.total_seconds().to_numpy()
    return Clock(name, columns, cells, seconds, 1.0, is_dated=True)
