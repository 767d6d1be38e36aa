"""Read delimited text."""

import csv
import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd

from fnnfast.io.tables.dialect import SEPARATORS, find_decimal, find_separator
from fnnfast.io.tables.header import header_rows, rows_above_data
from fnnfast.io.tables.numbers import EITHER_WAY
from fnnfast.io.tables.table import Options, Table, check_orientation

SAMPLE_LINES = 50
COMMENTS = ("# ", "#\t", "%", "//")


def read_text(path: Path, options: Options) -> Table:
    """Read a text file, which is gzipped if its name ends in .gz."""
    lines = re.split(r"\r{0,2}\n|\r", _decode(path))
    try:
        head = lines[: min(SAMPLE_LINES, len(lines) // 2)]
        separator = find_separator(_sample(lines), head, options.decimal)
        if options.transpose:
            lines = [line for line in lines if not line.startswith(COMMENTS)]
            return read_rows((_split(line, separator) for line in lines), options)
        return _read_lines(lines, separator, options)
    except (csv.Error, pd.errors.ParserError) as error:
        raise ValueError(f"not an even table ({error})") from None


def read_rows(rows: Iterable[list[str]], options: Options) -> Table:
    """Read rows that are already split into cells."""
    if options.transpose:
        channels = [row for row in rows if sum(map(bool, row)) > 3]
        if len(set(map(len, channels))) != 1:
            raise ValueError("--transpose needs long rows of one length")
        rows = map(list, zip(*channels, strict=True))
    text = io.StringIO()
    csv.writer(text, delimiter=";", lineterminator="\n").writerows(rows)
    return _read_lines(text.getvalue().split("\n"), ";", options)


def _decode(path: Path) -> str:
    raw = path.read_bytes()
    try:
        raw = gzip.decompress(raw) if path.suffix.lower() == ".gz" else raw
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"not a complete gzip file ({error})") from None
    text = charset_normalizer.from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if text is None or "\0" in str(text):
        raise ValueError("not a text file, and its name ends in no format that fnnfast reads")
    return str(text).rstrip("\x1a")


def _read_lines(lines: list[str], separator: str, options: Options) -> Table:
    while lines and (lines[-1].startswith(COMMENTS) or not lines[-1].strip(SEPARATORS + '"')):
        lines.pop()
    skip = options.skip or 0
    typical = [_split(line, separator) for line in _sample(lines[skip:])]
    width = Counter(map(len, typical)).most_common(1)[0][0]
    check_orientation(len(lines), width)
    typical = [row for row in typical if len(row) == width]
    decimal = options.decimal or find_decimal(typical)

    split_lines = (_split(line, separator) for line in lines)
    above = list(islice(split_lines, skip))
    above += rows_above_data(split_lines, typical, options)
    headers = header_rows(above, typical, spaced=separator == " ")

    is_data = [not line.startswith(COMMENTS) for line in lines]
    rows = 1 + len(above) + np.flatnonzero(is_data[len(above) :])
    # As text, such columns still show whether "1.020" stands among "980".
    short = re.compile(rf"[-+]?\d{{0,3}}|{EITHER_WAY}")
    as_text = [i for i in range(width) if all(short.fullmatch(row[i]) for row in typical)]
    cells = pd.read_csv(
        io.BytesIO("\n".join([*(lines[row - 1] for row in rows.tolist()), ""]).encode()),
        sep=r"\s+" if separator == " " else separator,
        names=range(width + 1),  # the spare column catches rows that are too long
        dtype=dict.fromkeys(as_text, object),
        decimal=decimal,
        skipinitialspace=True,
        skip_blank_lines=False,
        keep_default_na=False,
        na_values=["", "NaN", "nan", "NA"],
        low_memory=False,
        on_bad_lines="skip",
    )
    uneven = cells.pop(width).notna().to_numpy()
    if separator == " ":  # a missing cell would shift the rest to the left
        uneven = uneven | (cells[0].notna() & cells[width - 1].isna()).to_numpy()
    if len(cells) != len(rows) or uneven.any() or not isinstance(cells.index, pd.RangeIndex):
        _check_rows(lines, rows.tolist(), separator, width)
    return Table(cells, headers, rows, decimal, is_text=True)


def _check_rows(lines: list[str], rows: list[int], separator: str, width: int) -> None:
    """Find, the slow way, the row that spoils the table."""
    for row in rows:
        cells = _split(lines[row - 1], separator)
        if lines[row - 1].count('"') % 2:
            raise ValueError(f"row {row} opens a quote that it does not close")
        too_short = separator == " " and 0 < len(cells) < width
        if too_short or any(cells[width:]) or len(cells) > width + 1:
            raise ValueError(f"row {row} does not have {width} cells like the others")


def _split(line: str, separator: str) -> list[str]:
    line = line.strip() if separator == " " else line
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _sample(lines: list[str]) -> list[str]:
    """Take lines from all over the second half, where no title or header can mislead."""
    data = [line for line in lines if line and not line.startswith(COMMENTS)]
    spread = [
        line for line in data[:: 1 + len(data) // (4 * SAMPLE_LINES)] if re.search(r"\d", line)
    ]
    if not spread:
        raise ValueError("holds no numbers")
    return spread[len(spread) // 2 :]
