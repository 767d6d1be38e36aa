"""Check output paths, and write results to them."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fnnfast._files import atomic_path
from fnnfast.cli.signals import Signals
from fnnfast.cli.tables.numbers import NUMBER

TABLES = (".csv", ".csv.gz", ".npy")
PICTURES = (".png", ".pdf", ".svg")
ANY_NAME = ("",)


def check_outputs(
    outputs: Mapping[str, tuple[Path | None, tuple[str, ...]]], inputs: Sequence[Path | None] = ()
) -> None:
    """Refuse bad paths before any long work; `outputs` maps an option to (path, endings)."""
    taken = {identity(path): "the input" for path in inputs if path}
    for option, (path, endings) in outputs.items():
        if path is None:
            continue
        folder = path.resolve().parent
        if owner := taken.get(identity(path)):
            raise ValueError(f"{option} {path} would overwrite {owner}; choose another name")
        if path.exists() and not path.is_file():
            raise ValueError(f"{option} {path} is a folder or a device; name a file")
        if not path.name.lower().endswith(endings):
            raise ValueError(f"{option} {path} must end in {' or '.join(endings)}")
        if not folder.is_dir():
            raise ValueError(f"{option} {path}: there is no folder {folder}")
        if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise ValueError(f"{option} {path}: no permission to write there")
        taken[identity(path)] = f"the file of {option}"


def identity(path: Path) -> object:
    """Return what is equal for all the names of one file, links included."""
    if not os.path.exists(path):
        return os.path.realpath(path)
    status = path.stat()
    return status.st_dev, status.st_ino


def write_embedding(path: Path, z: NDArray[np.floating], offset: int, signals: Signals) -> None:
    """Write `z`; as text, with the sample, from 0, that each row describes, and its time."""
    if path.suffix.lower() == ".npy":
        with atomic_path(path) as draft, draft.open("wb") as file:
            np.save(file, z)
        return
    table = pd.DataFrame(z, columns=[f"z{i + 1}" for i in range(z.shape[1])])
    table.insert(0, "sample", offset + np.arange(len(z)))
    if timing := signals.timing:
        # A hole in the clock had no row in the input, and gets none here.
        kept = timing.places >= offset
        table = table.iloc[timing.places[kept] - offset]
        clock, rows = timing.clock, timing.order[kept]
        if not np.array_equal(clock.times[rows], table["sample"]):
            name = clock.name if clock.name not in table and not clock.name.isdecimal() else "time"
            table[name] = clock.cells.iloc[rows].astype(str).to_numpy()
    elif signals.unit == "s":
        table["time (s)"] = (table["sample"] * signals.dt).round(9).astype(str)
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
