"""The dates that follow a recording's."""

import warnings
from typing import Any

import numpy as np

from fnnfast.series.recording import Recording


def next_dates(x: Recording, count: int) -> Any:
    """Return a pandas index of the next samples' dates, periods or durations, or None."""
    if x.last_dates is None:
        return None
    import pandas as pd

    dates = pd.Index(x.last_dates)
    if len(dates) < 2 or not dates.is_unique:
        return None
    if isinstance(dates, pd.PeriodIndex):
        every = np.diff(dates.asi8).min()
        ordinals = dates.asi8[-1] + every * np.arange(1, count + 1)
        return pd.PeriodIndex.from_ordinals(ordinals, freq=dates.freq, name=dates.name)
    spread = pd.date_range if isinstance(dates, pd.DatetimeIndex) else pd.timedelta_range
    return spread(dates[-1], periods=count + 1, freq=_step(dates), name=dates.name)[1:]


def _step(dates: Any) -> Any:
    """Months and business days are uneven, so the calendar's rule goes before the usual step."""
    import pandas as pd

    with warnings.catch_warnings(action="ignore"):  # Its type will change, and either serves.
        if rule := dates.freq or (len(dates) > 2 and dates.inferred_freq):
            return rule
    steps = dates[1:] - dates[:-1]
    if isinstance(dates, pd.DatetimeIndex) and steps.min() >= pd.Timedelta(days=28):
        months = int(np.diff(12 * dates.year + dates.month).min())
        if dates.is_month_end.all():
            return pd.offsets.MonthEnd(months)
        if dates.day.nunique() == 1:
            return pd.DateOffset(months=months)
    return steps[steps <= 1.5 * steps.median()].mean()
