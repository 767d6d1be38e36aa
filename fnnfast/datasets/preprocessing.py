"""The smoothing and detrending that the paper applies to raw recordings."""

import numpy as np
from numpy.typing import ArrayLike

from ..series.checks import as_series, check_count
from .trajectory import Array


def smooth(x: ArrayLike, window: int = 15, order: int = 3, *, keep_every: int = 1) -> Array:
    """Smooth with a Savitzky-Golay filter, then downsample.

    Parameters
    ----------
    x : array_like of shape (n,) or (n, channels)
    window, order : int
        Samples in each local fit, and its polynomial order.
    keep_every : int
        Downsampling factor. The paper's ECG uses the defaults with ``keep_every=10``.

    Returns
    -------
    ndarray
        With as many axes as ``x``.
    """
    from scipy.signal import savgol_filter

    check_count(keep_every, "keep_every")
    return savgol_filter(_longer_than(window, x), window, order, axis=0)[::keep_every]


def detrend(x: ArrayLike, window: int) -> Array:
    """Subtract a centred moving average, mirroring the series at its ends.

    Parameters
    ----------
    x : array_like of shape (n,) or (n, channels)
    window : int
        Samples in the average. The paper's geyser uses one day: 1440.

    Returns
    -------
    ndarray
        With the shape of ``x``.
    """
    from scipy.ndimage import uniform_filter1d

    series = _longer_than(window, x)
    return series - uniform_filter1d(series, window, axis=0)


def _longer_than(window: int, x: ArrayLike) -> Array:
    check_count(window, "window")
    series = as_series(x)
    if window > len(series):
        raise ValueError(f"window is {window} samples, but x has only {len(series)}")
    return series.reshape(np.shape(x))
