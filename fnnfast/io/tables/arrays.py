"""Set a file's named arrays side by side, as the columns of a table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fnnfast.io.tables.table import Options, Table, bare, check_orientation, plain
from fnnfast.series.checks import listing

Column = tuple[list[str], Any]  # its names, and its values
MAX_SETTINGS = 16  # rows; an array or sheet with no more holds settings, beside longer ones


def table_of_arrays(arrays: Mapping[str, Any], options: Options) -> Table:
    """Use the arrays of one length. They may be HDF5 datasets, which are read only if used."""
    shapes = {name: shape for name, array in arrays.items() if (shape := _shape(array, options))}
    shapes = {name: shape for name, shape in shapes.items() if max(shape) > MAX_SETTINGS} or shapes
    if not shapes:
        raise ValueError("holds no array of numbers")
    for name in _named(list(shapes), options):
        if len(shapes[name]) > 2:
            raise ValueError(
                f"{name or 'its array'} has the shape {shapes[name]}, but needs one or two axes; "
                "save each trial as a file of its own"
            )
        check_orientation(*(*shapes[name], 1)[:2])
    lengths = [(name, shape[0]) for name, shape in shapes.items()]
    length = choose_by_name(lengths, options, "{} samples")
    names = [name for name, shape in shapes.items() if shape[0] == length and len(shape) < 3]
    return table_of_columns(
        [column for name in names for column in _columns(name, arrays[name], options)], options
    )


def table_of_columns(columns: list[Column], options: Options) -> Table:
    skip = options.skip or 0
    cells = pd.DataFrame({i: values[skip:] for i, (_, values) in enumerate(columns)})
    if cells.empty:
        raise ValueError("holds no numbers")
    depth = max(len(names) for names, _ in columns)
    headers = [[names[min(i, len(names) - 1)] for names, _ in columns] for i in range(depth)]
    rows = skip + 1 + np.arange(len(cells))
    return Table(cells.reset_index(drop=True), headers, rows)


def choose_by_name(sizes: Sequence[tuple[str, float]], options: Options, unit: str) -> float:
    """Return the one length or rate of the arrays that `--column` names, or else of all."""
    named = _named([name for name, _ in sizes], options)
    choices = [(name, size) for name, size in sizes if name in named]
    if len({size for _, size in choices}) != 1:
        held = listing([f"{name} ({unit.format(size)})" for name, size in choices])
        raise ValueError(f"choose with --column, by name, channels sampled alike from {held}")
    return choices[0][1]


def _named(names: list[str], options: Options) -> list[str]:
    wanted = {plain(name) for name in options.column}
    wanted |= {name.rpartition(":")[0] for name in wanted}
    spellings = {name: {plain(name), bare(name), plain(name.rpartition("/")[2])} for name in names}
    return [name for name in names if wanted & spellings[name]] or names


def _shape(array: Any, options: Options) -> tuple[int, ...]:
    """Return the axes that are longer than 1, time first; none for what holds no numbers."""
    if not (array.dtype.kind in "biufM" or array.dtype.names) or not array.size:
        return ()
    return tuple(n for n in array.shape if n != 1)[:: -1 if options.transpose else 1]


def _columns(name: str, array: Any, options: Options) -> Iterator[Column]:
    values = np.squeeze(array)
    native = np.uint8 if values.dtype == bool else values.dtype.newbyteorder("=")
    values = values.astype(native, copy=False)
    last_name = name.rpartition("/")[2]
    if values.dtype.names:
        for field in values.dtype.names:
            yield [f"{name}:{field}".lstrip(":"), field], values[field]
    elif values.ndim == 1:
        yield [name, last_name], values
    else:
        values = values.T if options.transpose else values
        for i, column in enumerate(values.T, start=1):
            yield [f"{name}:{i}", f"{last_name}:{i}", name] if name else [""], column
