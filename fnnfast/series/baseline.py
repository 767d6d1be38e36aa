"""A baseline that wanders under a signal, told apart from a slow variable of its dynamics."""

from typing import Any

import numpy as np

from fnnfast.neighbors import Library
from fnnfast.series.fields import telling_channels
from fnnfast.series.means import moving_means
from fnnfast.series.noise.analogues import LONG
from fnnfast.series.recording import remembered
from fnnfast.series.sampling import FEW, SOME, spread_rows
from fnnfast.series.windows import Taps, Windows

LEAST_SHARE = 0.08  # of the variance. A weaker baseline does not show in the attractor.
TAPS = 10
LEAST_EXPLAINED = 0.15  # of the level's variance, by the shape, if the level is part of the state


@remembered
def baseline_wanders(x: Any) -> bool:
    """Tell whether a signal's level moves slowly, and is no part of its state.

    The shape of a turn of Lorenz's x tells its wing, and so its level. That of a heartbeat says
    nothing of the baseline under it.
    """
    recording, cycle = telling_channels(x), x.cycle
    level = recording.with_samples(moving_means(recording, cycle))
    lasting = level.samples * level.later(np.arange(len(level)), round(cycle))
    if np.isnan(lasting).all() or np.nanmean(lasting) < LEAST_SHARE:
        return False

    width = max(1, round(cycle / TAPS))
    windows = Windows(recording, Taps.even(TAPS, width, width)).spread(SOME)
    if len(windows) < LONG.min_rows:
        return False
    rows = windows.rows().reshape(len(windows), TAPS, -1)
    levels = rows.mean(axis=1)
    shapes = (rows - levels[:, None]).reshape(len(rows), -1).astype(np.float32)
    queries = spread_rows(len(rows), FEW)
    neighbors = Library(shapes, windows.times, windows.taps.span).nearest(LONG.neighbors, queries)[
        1
    ]
    error = np.mean((levels[neighbors].mean(axis=1) - levels[queries]) ** 2)
    return bool(error > (1 - LEAST_EXPLAINED) * levels.var(axis=0).mean())
