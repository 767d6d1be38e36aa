"""Clocks, memory gauges and tables that the benchmarks share."""

import ctypes
import re
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path


def best_time(fn: Callable[[], object], budget: float = 1.0) -> float:
    """Seconds for the fastest call of `fn`, repeated until `budget` seconds are spent."""
    times: list[float] = []
    deadline = time.perf_counter() + budget
    while not times or time.perf_counter() < deadline:
        start = time.perf_counter()
        fn()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_memory(fn: Callable[[], object]) -> int:
    """Bytes by which one call of `fn` raises the resident set; 0 outside Linux."""
    if sys.platform != "linux":
        fn()
        return 0
    ctypes.CDLL(None).malloc_trim(0)  # Or freed pages would be reused unseen.
    Path("/proc/self/clear_refs").write_text("5")
    before = _resident_peak()
    fn()
    return _resident_peak() - before


def _resident_peak() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def markdown_table(rows: Sequence[Mapping[str, object]]) -> str:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    cells = [columns, *([_cell(row.get(name)) for name in columns] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "| " + " | ".join(map(str.ljust, line, widths, strict=True)) + " |" for line in cells
    )


def print_table(rows: Sequence[Mapping[str, object]]) -> None:
    print(markdown_table(rows), end="\n\n", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return "" if value is None else str(value)
