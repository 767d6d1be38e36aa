"""Place rows on an even grid by their times, so that holes in the clock become gaps."""

import re
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fnnfast._arrays import Floats, Indices
from fnnfast.io.clocks import Clock
from fnnfast.io.dates import DAY
from fnnfast.io.tables import Table
from fnnfast.io.tables.numbers import as_text
from fnnfast.io.tables.table import plain
from fnnfast.series.checks import LAST_DATES

FINER = re.compile(r"(season|quarter|month|week|day|doy|day.of.year|hour|minute|second)s?")
STRETCH = 8  # steps over which an even clock keeps within half a step of its grid
MAX_ASTRAY = 0.1  # share of such stretches that may fail to
MAX_HOLES = 0.4  # share of the steps that may be holes
MAX_SAMPLES = 2_000_000  # to which holes may swell a recording, or to twice its rows


@dataclass(frozen=True)
class Timing:
    """The table's rows in order of time, and their places on the clock's even grid."""

    clock: Clock
    order: Indices
    places: Indices
    step: float

    def ends(self) -> list[str]:
        """Return the first and the last time, as the file has them."""
        return as_text(self.clock.cells.iloc[self.order[[0, -1]]]).tolist()

    def dates(self) -> tuple[Any, ...] | None:
        """Return them as `Recording.dates`, if the clock has dates."""
        return (tuple(self._as_dates(self.order[[0, -1]])),) if self.clock.is_dated else None

    def last_dates(self) -> Any:
        return self._as_dates(self.order[-LAST_DATES:]) if self.clock.is_dated else None

    def _as_dates(self, rows: Indices) -> Any:
        return (1e6 * self.clock.times[rows]).round().astype("datetime64[us]")


def best_timing(clocks: list[Clock], table: Table, values: Floats) -> Timing | None:
    """Use the clock that shows the most holes. A time that cannot be used is an error."""
    timings: dict[tuple[int, ...], list[Timing]] = {}
    faults = []
    for clock in [clock for clock in clocks if clock.is_time] or clocks:
        try:
            timing = _timing(clock, table, values)
            timings.setdefault(clock.columns, []).append(timing)
        except ValueError as error:
            faults.append((clock, f"column {clock.name} {error}"))
    if faults and not timings:
        _object(*faults[0], table)
    usable = map(_likelier, timings.values())
    return max(usable, key=lambda timing: (_span(timing), bool(timing.clock.seconds)), default=None)


def _object(clock: Clock, fault: str, table: Table) -> None:
    """Refuse a file whose clock cannot be used; only warn, if that may not be its clock."""
    finer = [i for i in range(table.width) if FINER.fullmatch(plain(table.label(i)))]
    moments = table.cells[finer].assign(time=clock.times)
    leads = clock.columns == (0,) and 10 * len(np.unique(clock.times)) > len(clock.times)
    if moments["time"].duplicated().any() and not moments.duplicated().any():
        doubt = f"the time is spread over the columns {clock.name}, {table.listing(finer)}"
    elif clock.is_time or (leads and (clock.seconds or not table.names(0))):
        raise ValueError(f"{fault}, or pass --no-clock to take the rows as evenly spaced")
    elif leads:
        doubt = f"if it is a time, {fault.partition(';')[0]}"
    else:
        return  # a trial number, or a running total
    warnings.warn(f"{doubt}; the rows are taken as evenly spaced", stacklevel=2)


def _span(timing: Timing) -> int:
    return int(timing.places[-1])


def _likelier(readings: list[Timing]) -> Timing:
    """Of day-first and month-first dates, take those with fewer holes."""
    best = min(readings, key=_span)
    whole = [timing for timing in readings if _span(timing) < len(timing.places)]
    if len({(_span(timing), timing.step) for timing in readings}) > 1 and len(whole) != 1:
        warnings.warn(
            f"column {best.clock.name} may have the day or the month first; "
            f"it is read in steps of {best.step / DAY:.3g} days. Write dates as 2024-01-31",
            stacklevel=2,
        )
    return best


def _timing(clock: Clock, table: Table, values: Floats) -> Timing:
    is_timed = np.isfinite(clock.times)
    untimed = ~is_timed & np.isfinite(values).any(axis=1)
    if untimed.any():
        cell = as_text(clock.cells[untimed]).iloc[0]
        raise ValueError(
            f"has {repr(cell[:40]) if cell else 'nothing'} in row {table.rows[untimed.argmax()]}, "
            "where a time is needed; mend or delete the row"
        )
    order = np.flatnonzero(is_timed)
    if clock.is_time and np.sign(np.diff(clock.times[order])).sum() < 0:
        order = order[::-1]
    if (np.diff(clock.times[order]) <= 0).any():
        repeats = pd.DataFrame(np.column_stack([clock.times, values])[order]).duplicated()
        order = order[~repeats.to_numpy()]
    return Timing(clock, order, *_place(clock.times[order], table.rows[order]))


def _place(times: Floats, rows: Indices) -> tuple[Indices, float]:
    """Return the place of each of the rising `times` on the grid, and the grid's step.

    Times that were rounded, or that jitter about the grid, are even; so are calendar months.
    """
    steps = np.diff(times)
    if (steps < 0).any():
        raise ValueError(
            f"goes back at row {rows[(steps < 0).argmax() + 1]}; "
            "sort the rows, or save each trial or sensor as a file of its own"
        )
    if not steps.all():
        first, second = rows[steps.argmin() :][:2]
        raise ValueError(
            f"has the same time in rows {first} and {second}, with other values; "
            "save each sensor as a column or a file of its own"
        )
    usual = np.quantile(steps, 0.5, method="lower")
    step = steps[steps < 1.5 * usual].mean()
    counts = np.maximum(1, np.rint(steps / step))
    drift = np.cumsum(np.where(counts == 1, steps / step - 1, 0))
    astray = np.abs(drift[STRETCH:] - drift[:-STRETCH]) > 0.5
    if np.mean(counts > 1) > MAX_HOLES or astray.sum() > MAX_ASTRAY * len(astray):
        shortest, longest = np.quantile(steps, [0.05, 0.95]) / usual
        raise ValueError(
            f"is uneven throughout, with steps of {shortest:.2g} to {longest:.2g} times the "
            "usual one; resample the recording at an even rate"
        )
    if counts.sum() > max(MAX_SAMPLES, 2 * len(times)):
        raise ValueError(
            f"jumps by {counts.max():.0f} steps at row {rows[counts.argmax() + 1]}, "
            "too far for a gap; split the file there"
        )
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64), float(step)
