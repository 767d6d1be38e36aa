"""Bounds for a forecast, from the errors of held-out forecasts like it."""

import numpy as np
from scipy.special import ndtri, stdtrit

from fnnfast._arrays import Floats

LEAST_ALIKE = 50
LEAST_SEPARATE = 3


def bounds(values: Floats, forecasts: Floats, truth: Floats, level: float) -> Floats:
    """Return the lower and the upper bound of each step's value, as (2, steps).

    ``forecasts`` and ``truth`` are (held-out forecasts in order of time, steps), with NaN for the
    unknown. Only the quarter nearest to the value count, since errors often grow with the level.
    """
    errors = truth - forecasts
    distances = np.where(np.isnan(errors), np.inf, np.abs(forecasts - values))
    alike = distances.argsort(axis=0)[: max(LEAST_ALIKE, len(errors) // 4)]
    tails = np.array([1 - level, 1 + level]) / 2
    low, high = np.nanquantile(np.take_along_axis(errors, alike, 0), tails, 0, method="weibull")

    # Forecasts that overlap share their errors, and a few separate ones understate the spread.
    known = np.isfinite(errors).sum(axis=0)
    products = np.nansum(errors[1:] * errors[:-1], axis=0)
    likeness = np.clip(products / (np.nansum(errors**2, axis=0) + 1e-300), 0, 1)
    separate = np.maximum(known * (1 - likeness) / (1 + likeness), LEAST_SEPARATE)
    allowance = stdtrit(separate, tails[1]) / ndtri(tails[1]) * np.sqrt(1 + 1 / separate)
    middle, reach = (high + low) / 2, allowance * (high - low) / 2
    return values + np.array([np.minimum(middle - reach, 0), np.maximum(middle + reach, 0)])
