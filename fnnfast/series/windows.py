"""Sliding windows over a series, without copying it."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from fnnfast.series.checks import Series, check_count, check_lengths


def window_span(taps: int, lag: int = 1) -> int:
    """Return the number of samples from a window's first tap to its last, inclusive."""
    return (taps - 1) * lag + 1


def sliding_windows(series: Series, taps: int, lag: int = 1) -> Series:
    """Return every full window of a series as a read-only view.

    Parameters
    ----------
    series : ndarray of shape (samples, channels)
    taps : int
        Samples in a window.
    lag : int
        Samples from one tap to the next.

    Returns
    -------
    ndarray of shape (rows, taps, channels)
        Entry ``[i, j]`` is sample ``i + j * lag``.
    """
    span = window_span(check_count(taps, "taps"), check_count(lag, "lag"))
    check_lengths([series], span)
    return sliding_window_view(series, span, axis=0)[:, :, ::lag].transpose(0, 2, 1)


def window_starts(lengths: Sequence[int], span: int) -> NDArray[np.int64]:
    """Return where windows can start in trajectories laid end to end, so that none spans two."""
    firsts = np.cumsum([0, *lengths[:-1]])
    ranges = zip(firsts, firsts + np.asarray(lengths) - span + 1, strict=True)
    return np.concatenate([np.arange(first, stop, dtype=np.int64) for first, stop in ranges])
