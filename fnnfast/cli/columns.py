"""Choose the columns of a table that hold the signal, and check their cells."""

import re
import unicodedata
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fnnfast.cli.table import Table, read_table

CLOCK_NAME = re.compile(
    r"(t|time|timestamp|times|date|datetime|index|idx|id|sample|step|frame|row|seconds|ms)"
    r"([ _](s|ms|sec|index|number|no))?"
)
MAX_LISTED = 12


@dataclass(frozen=True)
class Recording:
    """The chosen columns; `samples` numbers the rows of a file that `embed` wrote."""

    values: NDArray[np.float64]
    names: list[str]
    samples: NDArray[np.int64] | None


def read_recording(
    path: Path,
    columns: Sequence[str] = (),
    *,
    several: bool = False,
    decimal: str | None = None,
    transpose: bool = False,
) -> Recording:
    """Read the named columns or, with none named, the signal (every signal, if `several`)."""
    try:
        table = read_table(path, decimal=decimal, transpose=transpose)
        numbers = [table.numbers(i) for i in range(len(table.names))]
        clocks = [i for i, values in enumerate(numbers) if _is_clock(table.names[i], values)]
        if clocks:
            table, numbers = _without_spacers(table, numbers, numbers[clocks[0]])
        chosen = [_find(table, name) for name in columns]
        chosen = chosen or _signals(table, numbers, clocks, several)
        if len(set(chosen)) < len(chosen):
            raise ValueError("--column names the same column twice")
        _check_cells(table, numbers, chosen)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    if clocks and clocks[0] not in chosen:
        _warn_if_uneven(table, clocks[0], numbers[clocks[0]])
    indexed = table.names[:2] == ["sample", "z1"] and np.isfinite(numbers[0]).all()
    return Recording(
        np.column_stack([numbers[i] for i in chosen]),
        [_label(table, i) for i in chosen],
        numbers[0].astype(np.int64) if indexed else None,
    )


def _plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _without_unit(name: str) -> str:
    return re.sub(r" ?[(\[].*", "", _plain(name))


def _label(table: Table, column: int) -> str:
    return table.names[column] or str(column + 1)


def _listing(table: Table, columns: Sequence[int]) -> str:
    listed = ", ".join(_label(table, i) for i in columns[:MAX_LISTED])
    return listed + (f", ... ({len(columns)} in all)" if len(columns) > MAX_LISTED else "")


def _find(table: Table, wanted: str) -> int:
    """Match exactly, then loosely, then by position."""
    for simplify in (str.strip, _plain, _without_unit):
        found = [i for i, name in enumerate(table.names) if simplify(name) == simplify(wanted)]
        if len(found) == 1:
            return found[0]
        if found:
            positions = " or ".join(str(i + 1) for i in found)
            raise ValueError(f"several columns are called {wanted!r}; give a position: {positions}")
    if wanted.strip().isdecimal() and 1 <= int(wanted) <= len(table.names):
        return int(wanted) - 1
    listing = _listing(table, range(len(table.names)))
    raise ValueError(f"has no column {wanted!r}; its columns are {listing}")


def _is_clock(name: str, values: NDArray[np.float64]) -> bool:
    """Judge by the values, since "T" may be a temperature and a clock may have no name."""
    steps = np.diff(values[np.isfinite(values)])
    if not steps.any():
        return False
    if (steps >= 0).all() or (steps <= 0).all():
        return True
    # A clock that wraps round or restarts.
    usual = np.median(steps)
    regular = usual > 0 and np.mean(np.abs(steps - usual) < 1e-3 * usual) > 0.9
    return bool(
        regular or (CLOCK_NAME.fullmatch(_without_unit(name)) and np.mean(steps >= 0) > 0.9)
    )


def _without_spacers(
    table: Table, numbers: list[NDArray[np.float64]], times: NDArray[np.float64]
) -> tuple[Table, list[NDArray[np.float64]]]:
    """Drop empty rows, if the clock shows that they stand for no missing samples."""
    filled = table.cells.notna().any(axis=1).to_numpy()
    if filled.all() or _jumps(times[filled]).any():
        return table, numbers
    cells = table.cells[filled].reset_index(drop=True)
    return replace(table, cells=cells, rows=table.rows[filled]), [v[filled] for v in numbers]


def _jumps(times: NDArray[np.float64]) -> NDArray[np.bool_]:
    usual = _usual_step(times)
    return np.abs(np.diff(times) - usual) > 0.75 * abs(usual)


def _usual_step(times: NDArray[np.float64]) -> float:
    return float(np.median(np.diff(times[np.isfinite(times)])))


def _signals(
    table: Table, numbers: list[NDArray[np.float64]], clocks: list[int], several: bool
) -> list[int]:
    numeric = [i for i, values in enumerate(numbers) if np.isfinite(values).any()]
    varying = [i for i in numeric if np.nanmin(numbers[i]) < np.nanmax(numbers[i])]
    signals = [i for i in varying if i not in clocks]
    if not signals:
        raise ValueError(
            "no column looks like a signal: each is text, constant, or runs one way like a clock; "
            f"choose with --column from {_listing(table, range(len(numbers)))}"
        )
    named_like_clocks = any(
        CLOCK_NAME.fullmatch(_without_unit(table.names[i]))
        for i in signals
        if table.names[i] != "T"
    )
    if named_like_clocks or (len(signals) > 1 and not several):
        raise ValueError(f"choose with --column from the columns {_listing(table, signals)}")
    return signals


def _check_cells(table: Table, numbers: list[NDArray[np.float64]], chosen: list[int]) -> None:
    faults = [(int(np.isfinite(numbers[i]).argmin()), i) for i in chosen]
    faults = [(row, i) for row, i in faults if not np.isfinite(numbers[i][row])]
    # A word under a first column of times or dates marks a summary, such as "Mean".
    first = table.cells[0].dropna()
    if first.dtype.kind not in "iuf":
        has_digit = first.astype(str).str.contains(r"\d")
        if 0.8 < has_digit.mean() < 1:
            faults.append((int(has_digit.idxmin()), 0))
    if faults:
        row, column = min(faults)
        cell = table.cells[column].iloc[row]
        fault = "a gap" if pd.isna(cell) or not str(cell).strip() else f"{str(cell)[:40]!r}"
        raise ValueError(
            f"row {table.rows[row]} has {fault} in column {_label(table, column)}, "
            "where a number is needed"
        )


def _warn_if_uneven(table: Table, column: int, times: NDArray[np.float64]) -> None:
    usual, uneven = _usual_step(times), _jumps(times)
    if usual < 0 and CLOCK_NAME.fullmatch(_without_unit(table.names[column])):
        message = "runs backwards, and rows are taken in the order of the file"
    elif usual > 0 and uneven.any():
        message = f"jumps at row {table.rows[uneven.argmax() + 1]}, but rows count as evenly spaced"
    else:
        return
    warnings.warn(f"column {_label(table, column)} {message}", stacklevel=2)
