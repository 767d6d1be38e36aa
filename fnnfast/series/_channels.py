"""The form in which the delay and dimension estimates take a series."""

import numpy as np
from numpy.typing import ArrayLike

from fnnfast.series.checks import Series, as_series, check_varies


def varying_channels(x: ArrayLike) -> Series:
    """Return the standardised channels of `x`, without the constant ones."""
    series = as_series(x)
    check_varies(series)
    spread = np.ptp(series, axis=0)
    # Dividing by the range first keeps the variance of huge or tiny values in range.
    series = series[:, spread > 0] / spread[spread > 0]
    return (series - series.mean(axis=0)) / series.std(axis=0)
