"""Read a file of any format into a `Table`, without yet asking what its columns mean."""

from pathlib import Path

from fnnfast.io.tables.formats import READERS
from fnnfast.io.tables.table import Options, Table
from fnnfast.io.tables.text import read_text

__all__ = ["Options", "Table", "read_table"]


def read_table(path: Path, options: Options) -> Table:
    """Read `path` in the format that its name ends in; any other name is text."""
    suffix = path.suffix.lower()
    path.open("rb").close()  # so that a missing file is reported alike in every format
    if options.sheet and suffix != ".xlsx":
        raise ValueError("has no sheets; --sheet is for .xlsx files")
    return READERS.get(suffix, read_text)(path, options)
