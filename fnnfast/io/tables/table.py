"""What every format is read into, and the options that say how."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fnnfast._arrays import Indices
from fnnfast._checks import check_count
from fnnfast.io.tables.numbers import NUMBER
from fnnfast.series.checks import FEW_COLUMNS, listing

UNIT = re.compile(r"[(\[].*[)\]]|-|[kmµμun]?[sV]|mv|(?i:secs?|seconds?|min|h)")


@dataclass
class Options:
    """The command-line options of the same names."""

    column: Any = ()
    decimal: str | None = None
    transpose: bool = False
    skip: int | None = None
    sheet: str | None = None
    missing: Any = ()
    rate: float | None = None
    clock: str | None = None
    no_clock: bool = False

    def __post_init__(self) -> None:
        self.column, self.missing = (
            [str(item) for item in np.ravel(np.array(() if items is None else items, object))]
            for items in (self.column, self.missing)
        )
        self.skip = self.skip and check_count(self.skip, "skip", minimum=0)
        if self.rate is not None and not 0 < self.rate < np.inf:
            raise ValueError(f"rate must be a positive number, not {self.rate}")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}")


@dataclass(frozen=True)
class Table:
    """A file's cells, in columns numbered from 0."""

    cells: pd.DataFrame
    headers: list[list[str]]  # each as wide as the cells
    rows: Indices  # as an editor numbers them
    decimal: str = "."
    rate: float | None = None  # in hertz, where the format records it
    is_text: bool = False  # so that titles and totals may pass for samples

    @property
    def width(self) -> int:
        return self.cells.shape[1]

    def names(self, column: int) -> list[str]:
        """Return what the header rows call a column, the most telling name first."""
        return [row[column] for row in self._ranked_headers if row[column]]

    def label(self, column: int) -> str:
        return next(iter(self.names(column)), str(column + 1))

    def listing(self, columns: Iterable[int]) -> str:
        return listing([self.label(column) for column in columns])

    def find(self, wanted: str) -> int:
        """Return the column of that name in any header row or, failing that, position."""
        is_number = wanted.strip().isdecimal()
        # The 2 of "Channels, 2" names nothing.
        headers = [row for row in reversed(self.headers) if _names_each(row) or not is_number]
        for simplify, key in ((str, wanted), (plain, plain(wanted)), (bare, plain(wanted))):
            for row in headers:
                found = [i for i, name in enumerate(row) if name and simplify(name) == key]
                if len(found) == 1:
                    return found[0]
                if found:
                    raise ValueError(
                        f"several columns are called {wanted!r}; give one's full name or position: "
                        + " or ".join(f"{i + 1} ({self.label(i)})" for i in found[:FEW_COLUMNS])
                    )
        if is_number and 1 <= int(wanted) <= self.width:
            return int(wanted) - 1
        columns = self.listing(range(self.width))
        raise ValueError(f"has no column {wanted!r}; its columns are {columns}")

    @cached_property
    def _ranked_headers(self) -> list[list[str]]:
        """Put rows of names before rows of numbers or units."""

        def faults(row: list[str]) -> tuple[bool, bool, bool]:
            has_number, has_unit = (any(map(kind.fullmatch, row)) for kind in (NUMBER, UNIT))
            return not _names_each(row), has_number, has_unit

        # Names come above their units, but in two columns "Subject, Ann" may come above both.
        return sorted(self.headers[:: -1 if self.is_text and self.width < 3 else 1], key=faults)


def plain(name: str) -> str:
    """Return a name without differences of case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def bare(name: str) -> str:
    """Return a plain name without its unit in brackets."""
    return re.sub(r" ?[(\[].*", "", plain(name))


def check_orientation(n_rows: int, n_columns: int) -> None:
    if n_columns > max(n_rows, FEW_COLUMNS):
        raise ValueError(
            f"has {n_rows} rows of {n_columns} values, but time runs down the rows; "
            "pass --transpose if each row is a channel"
        )


def _names_each(row: list[str]) -> bool:
    return all(row[1:]) and len(set(row)) == len(row)
