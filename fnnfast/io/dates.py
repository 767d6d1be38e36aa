"""Read dates and times of day, however they are written."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from fnnfast._arrays import Floats

DAY = 86_400
DATE = re.compile(r"(?=.*\d)(?:.*\w[-/.]\w+[-/.]\d|.*\b\d{4}\b|[A-Z][a-z]{2}-\d\d$)")
MONTH_AND_YEAR = re.compile(r"[A-Z][a-z]{2}-\d\d")  # as spreadsheets show months
TIME_OF_DAY = re.compile(r"['\[]*(\d+):(\d\d)(?::(\d\d))?([.,]\d+)?[\]']*")


def date_readings(text: pd.Series) -> Iterator[pd.Series]:
    """Yield the dates, with NaT for other cells: twice if day and month may be either way round."""
    filled = text[text != ""]
    if filled.empty or not DATE.match(example := filled.iloc[len(filled) // 2]):
        return
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pandas's advice on formats
        if re.match(r"\d{4}-\d\d(?!\d)", example) and _parses(filled, "ISO8601", False):
            forms = {("ISO8601", False)}
        elif MONTH_AND_YEAR.fullmatch(example):
            forms = {("%b-%y", False)}
        else:
            orders = [False] if re.match(r"\d{4}", example) else [False, True]
            forms = {(guess_datetime_format(example, first) or "mixed", first) for first in orders}
        readings = [_parse(text, *form) for form in sorted(forms) if _parses(filled, *form)]
    yield from readings


def packed_dates(values: Floats) -> pd.Series | None:
    """Read numbers like 202401, 20240131 or 2024013123, if every one is a date."""
    known = values[np.isfinite(values)]
    digits = len(f"{known[0]:.0f}")
    if digits in (6, 8, 10, 12, 14) and not (known % 1).any():
        text = pd.Series(values).astype("Int64").astype("string")
        with suppress(ValueError):
            return pd.to_datetime(text, format="%Y%m%d%H%M%S"[: digits - 2])
    return None


def elapsed_seconds(text: pd.Series) -> Floats | None:
    """Read h:mm, h:mm:ss or m:ss.sss, counting on past midnight."""
    if not text.iloc[:: 1 + len(text) // 20].map(TIME_OF_DAY.fullmatch).notna().mean() > 0.5:
        return None
    parts = text.str.extract(f"^{TIME_OF_DAY.pattern}$")
    parts[3] = parts[3].str.replace(",", ".")
    first, second, third, fraction = parts.astype(float).to_numpy().T
    seconds = 60 * first + second
    if not np.isnan(third).all() or np.isnan(fraction).all():
        seconds = 60 * seconds + np.nan_to_num(third)
    seconds += np.nan_to_num(fraction)
    known = np.isfinite(seconds)
    if seconds[known].max() < DAY:
        seconds[known] = np.unwrap(seconds[known], period=DAY)
    return seconds


def _parses(filled: pd.Series, form: str, day_first: bool) -> bool:
    return _parse(filled.iloc[:: 1 + len(filled) // 50], form, day_first).notna().mean() > 0.8


def _parse(text: pd.Series, form: str, day_first: bool) -> pd.Series:
    return pd.to_datetime(text, format=form, dayfirst=day_first, utc=True, errors="coerce")
