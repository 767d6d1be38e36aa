"""Turn a column's cells into numbers."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fnnfast._arrays import Floats

NUMBER = re.compile(r"[-+−]?(\d([\d.,]|[\s'’](?=\d{3}))*|[.,]\d+)([eEdD][-+]?\d+)? ?%?")
GAP = re.compile(r"|[-+]?nan|#?n/?a|<na>|null|none|\?|#[a-z/0]+[!?]", re.IGNORECASE)
# "1,020" and "1.020" are a thousand and twenty to half of the world.
EITHER_WAY = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"


def to_numbers(cells: pd.Series, decimal: str) -> Floats:
    """Return the cells as floats, with NaN wherever one is no number."""
    if cells.dtype.kind in "iuf":
        return cells.to_numpy(np.float64, na_value=np.nan)
    codes, distinct = pd.factorize(cells)
    text = as_text(pd.Series(distinct)).str.normalize("NFKC").str.replace("−", "-")
    text = text[text.str.contains("^[-+.,0-9]+ ?[^:/]*$")]
    if text.str.endswith("%").all():
        text = text.str.rstrip("% ")
    thousands = "[, '’]" if decimal == "." else "[. '’]"
    grouped = rf"[-+]?[1-9]\d{{0,2}}(?:{thousands}\d{{3}})+(?:[{decimal}]\d*)?"
    if text[text.str.contains(thousands)].str.fullmatch(grouped).all():
        text = text.str.replace(thousands, "", regex=True)
    text = text.str.replace(decimal, ".").str.replace("[dD]", "e", regex=True)
    numbers = np.full(len(distinct) + 1, np.nan)  # the last is for empty cells
    numbers[text.index] = pd.to_numeric(text, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    return numbers[codes]


def as_text(cells: pd.Series) -> pd.Series:
    return cells.astype(str).where(cells.notna(), "").str.strip()


def is_gap(cell: str, missing: Sequence[str]) -> bool:
    return bool(GAP.fullmatch(cell)) or cell in missing


def without_codes(values: Floats, missing: Sequence[str]) -> Floats:
    """Return `values` with NaN for each number among `missing`."""
    codes = pd.to_numeric([code.replace(",", ".") for code in missing], errors="coerce")
    for code in codes:
        # A file of float32 holds only the nearest value to the code.
        values = np.where(np.isclose(values, code, rtol=1e-7, atol=0), np.nan, values)
    return values


def check_thousands(cells: pd.Series) -> None:
    """Refuse "1,020" among "980". Alone it is at worst a change of units."""
    if cells.dtype.kind in "iuf":
        return
    text = as_text(cells.drop_duplicates())
    marked = text[text.str.contains(r"\d[.,]\d")]
    if len(marked) and marked.str.fullmatch(EITHER_WAY).all():
        whole = text[text.str.fullmatch(r"[-+]?\d{3}")]
        if len(whole):
            raise ValueError(
                f"the mark in {marked.iloc[0]!r}, among numbers like {whole.iloc[0]!r}, may be "
                "for decimals or thousands; give the decimal mark as --decimal . or --decimal ,"
            )
