"""Read the binary formats, each through its own library."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fnnfast.io.tables.arrays import (
    MAX_SETTINGS,
    choose_by_name,
    table_of_arrays,
    table_of_columns,
)
from fnnfast.io.tables.table import Options, Table, plain
from fnnfast.io.tables.text import read_rows
from fnnfast.series.checks import listing


@contextmanager
def _library(path: Path) -> Iterator[None]:
    """Put whatever a format's library raises in the user's terms."""
    suffix = path.suffix.lower()
    try:
        yield
    except ImportError as error:
        raise ValueError(
            f"reading {suffix} needs the extra fnnfast[formats]: in fnnfast's folder, "
            f"run pip install '.[formats]' ({error})"
        ) from error
    except Exception as error:
        raise ValueError(f"not a {suffix} file of numbers that can be read ({error})") from error


def _npy(path: Path, options: Options) -> Table:
    with _library(path), path.open("rb") as file:
        array = np.lib.format.read_array(file, allow_pickle=False)
    return table_of_arrays({"": array}, options)


def _npz(path: Path, options: Options) -> Table:
    with _library(path), np.load(path, allow_pickle=False) as file:
        arrays = dict(file)
    return table_of_arrays(arrays, options)


def _wav(path: Path, options: Options) -> Table:
    from scipy.io import wavfile

    with _library(path):
        rate, samples = wavfile.read(path)
    return replace(table_of_arrays({"": samples}, replace(options, transpose=False)), rate=rate)


def _mat(path: Path, options: Options) -> Table:
    from scipy.io import matlab

    with _library(path):
        is_hdf5 = matlab.matfile_version(path)[0] == 2
        variables = {} if is_hdf5 else matlab.loadmat(path, simplify_cells=True)
    if is_hdf5:  # version 7.3, which stores each matrix transposed
        return _hdf5(path, replace(options, transpose=not options.transpose))
    return table_of_arrays(dict(_fields(variables)), options)


def _fields(struct: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{name}/")
        elif isinstance(value, np.ndarray):
            yield prefix + name, value


def _hdf5(path: Path, options: Options) -> Table:
    with _library(path):
        import h5py

        file = h5py.File(path, "r")
    with file:
        items: dict[str, Any] = {}
        file.visititems(items.__setitem__)
        datasets = {name: item for name, item in items.items() if isinstance(item, h5py.Dataset)}
        return table_of_arrays(datasets, options)


def _edf(path: Path, options: Options) -> Table:
    with _library(path):
        import edfio

        edf = edfio.read_edf(path)
        if not edf.is_continuous:
            raise ValueError("it is EDF+D, with breaks between its records")
    rates = [signal.sampling_frequency for signal in edf.signals]
    rate = choose_by_name([*zip(edf.labels, rates, strict=True)], options, "{:g} Hz")
    signals = [signal for signal in edf.signals if signal.sampling_frequency == rate]
    table = table_of_columns([([signal.label], signal.data) for signal in signals], options)
    return replace(table, rate=rate)


def _parquet(path: Path, options: Options) -> Table:
    with _library(path):
        frame = pd.read_parquet(path, engine="pyarrow")
    frame = frame.reset_index(drop=isinstance(frame.index, pd.RangeIndex), allow_duplicates=True)
    return table_of_columns([([str(name)], cells) for name, cells in frame.items()], options)


def _xlsx(path: Path, options: Options) -> Table:
    with _library(path):
        sheets = pd.read_excel(
            path, None, header=None, dtype=str, engine="openpyxl", na_filter=False
        )
    if options.sheet:
        found = [name for name in sheets if plain(name) == plain(options.sheet)]
    else:
        found = [name for name, cells in sheets.items() if len(cells) > MAX_SETTINGS]
        found = found or [max(sheets, key=lambda name: len(sheets[name]))]
    if len(found) != 1:
        raise ValueError(f"choose with --sheet from the sheets {listing(list(sheets))}")
    rows = sheets[found[0]].fillna("").to_numpy().tolist()
    return read_rows(([" ".join(cell.split()) for cell in row] for row in rows), options)


READERS: dict[str, Callable[[Path, Options], Table]] = {
    ".npy": _npy,
    ".npz": _npz,
    ".wav": _wav,
    ".mat": _mat,
    ".h5": _hdf5,
    ".hdf5": _hdf5,
    ".hdf": _hdf5,
    ".edf": _edf,
    ".parquet": _parquet,
    ".xlsx": _xlsx,
}
