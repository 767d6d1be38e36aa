"""Write results as tables."""

from pathlib import Path

import numpy as np
import pandas as pd

from fnnfast._arrays import Floats
from fnnfast._files import atomic_path
from fnnfast.io.tables.numbers import NUMBER
from fnnfast.series.recording import Recording


def write_embedding(path: Path, z: Floats, offset: int, x: Recording) -> None:
    """Write `z`; as text, with the sample, from 0, that each row describes, and its time."""
    if path.suffix.lower() == ".npy":
        with atomic_path(path) as draft, draft.open("wb") as file:
            np.save(file, z)
        return
    table = pd.DataFrame(z, columns=[f"z{i + 1}" for i in range(z.shape[1])])
    table.insert(0, "sample", offset + np.arange(len(z)))
    if timing := x.timing:
        # A hole in the clock had no row in the input, and gets none here.
        kept = timing.places >= offset
        table = table.iloc[timing.places[kept] - offset]
        clock, rows = timing.clock, timing.order[kept]
        if not np.array_equal(clock.times[rows], table["sample"]):
            name = clock.name if clock.name not in table and not clock.name.isdecimal() else "time"
            table[name] = clock.cells.iloc[rows].astype(str).to_numpy()
    elif x.unit == "s":
        table["time (s)"] = (table["sample"] * x.dt).round(9).astype(str)
    write_csv(path, table, "%.9g")


def write_csv(path: Path, table: pd.DataFrame, float_format: str) -> None:
    """Write a table in which no text can act as a spreadsheet's formula."""
    table = table.rename(columns=_inert)
    for name in table.columns[table.dtypes.map(pd.api.types.is_string_dtype)]:
        table[name] = table[name].map(_inert, na_action="ignore")
    with atomic_path(path) as draft:
        table.to_csv(draft, index=False, float_format=float_format, errors="backslashreplace")


def _inert(cell: object) -> object:
    if not isinstance(cell, str) or NUMBER.fullmatch(cell):
        return cell
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
