"""The smoothing and detrending that the paper applies to raw recordings."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fnnfast._arrays import Floats
from fnnfast._checks import check_count
from fnnfast.series.means import trailing_means
from fnnfast.series.recording import Recording


def smooth(x: Any, window: int = 15, order: int = 3, *, keep_every: int = 1) -> Any:
    """Smooth with a Savitzky-Golay filter, then downsample.

    Parameters
    ----------
    x : array_like of shape (n,) or (n, channels), or a list of them
    window, order : int
        Samples in each local fit, and its polynomial order.
    keep_every : int
        Downsampling factor. The paper's ECG uses the defaults with ``keep_every=10``.

    Returns
    -------
    ndarray
        With as many axes as ``x``. Gaps stay, and so widen over any stretch between them that
        is shorter than the window.
    """
    from scipy.signal import savgol_filter

    def smooth_channel(values: Floats) -> Floats:
        smoothed = np.full(len(values), np.nan)
        edges = np.flatnonzero(np.diff(np.isnan(values), prepend=True, append=True))
        for begin, end in edges.reshape(-1, 2):
            if end - begin >= window:
                smoothed[begin:end] = savgol_filter(values[begin:end], window, order)
        return smoothed[::keep_every]

    check_count(keep_every, "keep_every")
    return _each_channel(smooth_channel, x, window)


def detrend(x: Any, window: int) -> Any:
    """Subtract a centred moving average, mirroring the series at its ends.

    Parameters
    ----------
    x : array_like of shape (n,) or (n, channels), or a list of them
    window : int
        Samples in the average. The paper's geyser uses one day: 1440.

    Returns
    -------
    ndarray
        With the shape and the gaps of ``x``.
    """

    def detrend_channel(values: Floats) -> Floats:
        mirrored = np.concatenate(
            [values[: window // 2][::-1], values, values[: -1 - (window - 1) // 2 : -1]]
        )
        return values - trailing_means(mirrored, window)[window - 1 :]

    return _each_channel(detrend_channel, x, window)


def _each_channel(function: Callable[[Floats], Floats], x: Any, window: int) -> Any:
    recording = Recording.of(x)
    if check_count(window, "window") > (longest := recording.lengths.max()):
        raise ValueError(f"window is {window} samples, but x has only {longest}")
    trials = [np.column_stack([function(c) for c in trial.T]) for trial in recording.trials]
    trials = [trial[:, 0] if recording.is_flat else trial for trial in trials]
    return trials if recording.is_list else trials[0]
