"""How much a sample tells about a later one."""

from math import log

import numpy as np
from numpy.typing import NDArray

from fnnfast._arrays import Floats
from fnnfast.series.recording import Recording
from fnnfast.series.sampling import MOST, LaggedPairs

# Blurring fine bins resolves about as much as 16 plain ones, without their
# edges, which put false minima in the curve of a periodic signal.
N_BINS = 64
BLUR = 1.2


class Dependence:
    """Mutual information and correlation, from one histogram of pairs for each channel."""

    def __init__(self, recording: Recording) -> None:
        self._pairs = LaggedPairs(recording, MOST)
        self._channels = []
        for channel in recording.samples.T:
            bins = _bin_numbers(channel, channel[self._pairs.starts])
            self._channels.append((bins, bins[self._pairs.starts] * np.intp(N_BINS + 1)))

    def at(self, lag: int) -> tuple[float, float] | None:
        """Return both, averaged over the channels; None if gaps leave no pair at this lag."""
        ends = self._pairs.ends(lag)
        information, correlation, measured = 0.0, 0.0, 0
        for bins, rows in self._channels:
            counts = np.bincount(rows[: len(ends)] + bins.take(ends), minlength=(N_BINS + 1) ** 2)
            joint = _BLURRING @ counts.astype(np.float32).reshape(N_BINS + 1, -1) @ _BLURRING.T
            margins = np.array([joint @ _ONES, _ONES @ joint])
            total = float(margins[0] @ _ONES)
            if total:
                information += (_sum_x_log_x(joint) - _sum_x_log_x(margins)) / total + log(total)
                both = margins[0] + margins[1]
                centred = _LEVELS - both @ _LEVELS / (2 * total)
                correlation += 2 * float(centred @ joint @ centred / (both @ centred**2))
                measured += 1
        return (information / measured, correlation / measured) if measured else None


def _blurring() -> NDArray[np.float32]:
    """Return the matrix that spreads each bin over its neighbours, and drops that of the gaps."""
    blur = np.exp(-0.5 * ((_LEVELS[:, None] - _LEVELS) / BLUR) ** 2)
    blur[blur < 1e-9] = 0  # products of the far tails would be slow subnormal numbers
    return np.pad(blur / blur.sum(axis=0), [(0, 0), (0, 1)])


_LEVELS, _ONES = np.arange(N_BINS, dtype=np.float32), np.ones(N_BINS, np.float32)
_BLURRING = _blurring()


def _bin_numbers(channel: Floats, values: Floats) -> NDArray[np.uint8]:
    """Give each sample one of `N_BINS` bins across ``values``, and each gap the next bin."""
    values = np.sort(values[~np.isnan(values)])
    # Quantiles, so that one spike cannot squeeze everything else into a single bin.
    trimmed = len(values) // 1000 + 1
    if len(values) > 100 and values[trimmed] < values[~trimmed]:
        low, high = values[trimmed], values[~trimmed]
    else:
        low, high = np.nanmin(channel), np.nanmax(channel)
    bins = channel - low
    bins *= N_BINS / (high - low)
    return np.fmin(bins.clip(0, N_BINS - 1, out=bins), N_BINS, out=bins).astype(np.uint8)


def _sum_x_log_x(values: NDArray[np.float32]) -> float:
    return float(np.vdot(values, np.log(values + np.float32(1e-30))))
