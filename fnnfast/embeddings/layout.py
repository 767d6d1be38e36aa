"""The taps of the default embedding: fine near the present, and coarse far from it."""

from collections.abc import Sequence

import numpy as np

from fnnfast.series import estimate_dimension
from fnnfast.series.recording import Recording
from fnnfast.series.scale import LONGEST_MAP_CYCLE
from fnnfast.series.windows import Taps, fitting_size

MOST_TAPS, COARSE_TAPS, LEAST_TAPS = 20, 8, 4
FIFTHS = (4, 2, 1, 1, 1)  # the widths, in lags, of each fifth of the taps, oldest first
REACH = 0.75  # of the target, against the window. Guesses further ahead would claim a unit.
# In cycles. Distances over a whole one would fold Lorenz's wings.
SHAPE_BACK, SHAPE_AHEAD, SHAPE_WIDTH = 0.4, 0.08, 0.06
SHAPE_TAPS = 16
MAP_FALSE_SHARE = 0.05  # Noise stays well above this in Kennel's test, and noisy maps fall below.


def past_taps(count: int, lag: float) -> Taps:
    """Lay taps end to end. Each is a mean of means, so a spike fades from one into the next."""
    widths = [max(1, round(lag * FIFTHS[-1 - 5 * age // count])) for age in range(count)]
    return _end_to_end(widths[::-1], passes=2)


def future_taps(past: Taps, reach: float = REACH) -> tuple[Taps, int]:
    """Mirror a window into the future, `reach` times as far, and say how much later it ends.

    Its first tap is centred on the present, which is what ``inverse_transform`` gives.
    """
    nearest, *others = (max(1, round(reach * width)) for width in reversed(past.widths))
    taps = _end_to_end([nearest | 1, *others])
    return taps, taps.span - 1 - nearest // 2


def shape_taps(past: Taps, reach: int, cycle: float, least: int) -> tuple[Taps, int]:
    """Lay at least `least` even taps around the present, and say how much later they end.

    They start no earlier than the window, and end at most `reach` samples after it.
    """
    width = max(1, min(round(SHAPE_WIDTH * cycle), reach + 1, past.span // 8))
    ahead = min(round(SHAPE_AHEAD * cycle), reach + 1 - width)
    span = min(max(SHAPE_BACK * cycle, least - 1 - ahead), past.span - width) + ahead
    lag = max(1, round(span / (SHAPE_TAPS - 1)))
    return Taps.even(1 + round(span) // lag, lag, width, passes=2), ahead + width - 1


def fitting_taps(recording: Recording, lag: float, count: int | None) -> Taps:
    """Return `past_taps`: narrower, and then fewer, if the stretches between gaps need it."""
    least, widest = count or LEAST_TAPS, round(max(FIFTHS) * max(1, lag)) + 1
    if count is None:  # A coarse series gets fewer taps over the same time.
        count = int(np.clip(round(MOST_TAPS * lag), COARSE_TAPS, MOST_TAPS))
        lag *= MOST_TAPS / count
    single = min(lag, 1.5 / max(FIFTHS))  # Under this lag, every tap is one sample.

    def past(lag: float) -> Taps:
        return past_taps(min(count, round(count * lag / single)), lag)

    def with_target(lag: float) -> Taps:
        # In wide taps, since narrower ones would only suffer more from gaps that are scattered.
        span = past(lag).span + future_taps(past(lag))[1]
        backs = (max(0, span - widest), *range(0, span - widest, widest))
        return Taps(backs, (min(widest, span),) * len(backs))

    return past(fitting_size(recording, with_target, lag, single * least / count))


def map_taps(recording: Recording, cycle: float) -> Taps | None:
    """Return a short window if the series behaves like a map.

    Each step of a map folds its attractor again, so a long window would add dimensions.
    """
    if cycle > LONGEST_MAP_CYCLE or recording.lengths.max() < 2 * MOST_TAPS:
        return None
    copies = estimate_dimension(recording, 1, threshold=MAP_FALSE_SHARE, noise_test=False).dimension
    return Taps.even(max(copies, LEAST_TAPS)) if copies else None


def _end_to_end(widths: Sequence[int], passes: int = 1) -> Taps:
    backs = tuple(sum(widths[i + 1 :]) for i in range(len(widths)))
    return Taps(backs, tuple(widths), min(widths), passes)
