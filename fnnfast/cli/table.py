"""Read a recording from delimited text or a .npy file."""

import csv
import gzip
import io
import re
import unicodedata
import zlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fnnfast.cli.dialect import SEPARATORS, find_decimal, find_separator
from fnnfast.cli.header import find_header

SAMPLE_LINES = 50
MAX_WIDE_COLUMNS = 16
COMMENTS = ("# ", "#\t", "%", "//")


@dataclass(frozen=True)
class Table:
    """A file's cells, with each column's name and each row's line number."""

    names: list[str]
    cells: pd.DataFrame
    rows: NDArray[np.int64]
    decimal: str = "."

    def numbers(self, column: int) -> NDArray[np.float64]:
        """Return a column as floats, with NaN wherever a cell is no number."""
        cells = self.cells[column]
        if cells.dtype.kind not in "iuf":
            text = cells.astype(str).str.replace(self.decimal, ".")
            cells = pd.to_numeric(text, errors="coerce")
        return cells.to_numpy(np.float64)


def read_table(path: Path, *, decimal: str | None = None, transpose: bool = False) -> Table:
    """Read `path`; with `transpose`, each of its rows is a channel."""
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return _read_array(path, transpose)
    try:
        raw = gzip.decompress(path.read_bytes()) if suffix == ".gz" else path.read_bytes()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"not a complete gzip file ({error})") from None
    text = charset_normalizer.from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if text is None or "\0" in str(text):
        raise ValueError("not a text file; save it as CSV or .npy")
    plain = unicodedata.normalize("NFKC", str(text)).replace("\N{MINUS SIGN}", "-")
    try:
        return _read_text(plain, decimal, transpose)
    except (csv.Error, pd.errors.ParserError) as error:
        raise ValueError(f"not an even table ({error})") from None


def _read_array(path: Path, transpose: bool) -> Table:
    with path.open("rb") as file:
        try:
            array = np.lib.format.read_array(file, allow_pickle=False)
        except (ValueError, EOFError) as error:
            raise ValueError(f"not a .npy file of numbers ({error})") from None
    if array.ndim not in (1, 2) or array.dtype.kind not in "biuf" or not array.size:
        raise ValueError(f"needs a 1-D or 2-D array of numbers, not {array.dtype} {array.shape}")
    array = (array.T if transpose else array).astype(np.float64)
    array = array.reshape(len(array), -1)
    _check_orientation(*array.shape)
    return Table([""] * array.shape[1], pd.DataFrame(array), np.arange(1, len(array) + 1))


def _read_text(text: str, decimal: str | None, transpose: bool) -> Table:
    lines = re.split(r"\r{0,2}\n|\r", text.rstrip("\x1a"))
    while lines and (lines[-1].startswith(COMMENTS) or not lines[-1].strip(SEPARATORS + '"')):
        lines.pop()
    sample = _sample(lines)
    separator = find_separator(sample, lines[: min(SAMPLE_LINES, len(lines) // 2)], decimal)

    def split(line: str) -> list[str]:
        line = line.strip() if separator == " " else line
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        return [cell.strip() for cell in cells]

    if transpose:
        channels = [split(line) for line in lines if line.count(separator) > 2]
        if len({len(channel) for channel in channels}) != 1:
            raise ValueError("--transpose needs long rows of one length")
        turned = io.StringIO()
        csv.writer(turned, delimiter=";").writerows(zip(*channels, strict=True))
        return _read_text(turned.getvalue(), decimal, transpose=False)

    typical = [split(line) for line in sample]
    width = Counter(map(len, typical)).most_common(1)[0][0]
    _check_orientation(len(lines), width)
    typical = [row for row in typical if len(row) == width]
    decimal = decimal or find_decimal(typical)
    names, start = find_header(map(split, lines), typical)

    skipped = {*range(start), *(i for i, line in enumerate(lines) if line.startswith(COMMENTS))}
    rows = np.delete(np.arange(1, len(lines) + 1), list(skipped))
    for i in skipped:
        lines[i] = ""  # a stray quote in a title would swallow the rows after it
    cells = pd.read_csv(
        io.StringIO("\n".join(lines)),
        sep=r"\s+" if separator == " " else separator,
        names=range(width + 1),  # the spare column catches rows that are too long
        skiprows=skipped,
        decimal=decimal,
        skipinitialspace=True,
        skip_blank_lines=False,
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
    )
    if len(cells) != len(rows):
        row = next((row for row in rows if lines[row - 1].count('"') % 2), rows[0])
        raise ValueError(f"row {row} opens a quote that it does not close")
    uneven = cells.pop(width).notna().to_numpy()
    if separator == " ":  # a missing cell would shift the rest to the left
        uneven = uneven | (cells[0].notna() & cells[width - 1].isna()).to_numpy()
    if uneven.any():
        raise ValueError(f"row {rows[uneven.argmax()]} does not have {width} cells like the others")
    return Table(names, cells, rows, decimal)


def _sample(lines: list[str]) -> list[str]:
    """Take lines from all over the second half, where no title or header can mislead."""
    spread = lines[:: 1 + len(lines) // (4 * SAMPLE_LINES)]
    spread = [line for line in spread if re.search(r"\d", line) and not line.startswith(COMMENTS)]
    if not spread:
        raise ValueError("holds no numbers")
    return spread[len(spread) // 2 :]


def _check_orientation(n_rows: int, n_columns: int) -> None:
    if n_columns > max(n_rows, MAX_WIDE_COLUMNS):
        raise ValueError(
            f"has {n_rows} rows of {n_columns} values, but time runs down the rows; "
            "pass --transpose if each row is a channel"
        )
