"""Whether real neighbours do what an exponent says of them.

Chaos multiplies a distance, so a nearer neighbour keeps its lead over a farther one while both
move away. Random kicks add as much to the one as to the other, and the lead is lost.
"""

import numpy as np

from fnnfast._arrays import ROUNDING, Floats, Indices
from fnnfast.dynamics.exponents.curves import following
from fnnfast.dynamics.exponents.ensemble import Estimate
from fnnfast.dynamics.exponents.tangents import thinned
from fnnfast.embeddings.states import States
from fnnfast.series.sampling import FEW, spread_rows

MOST_CYCLES = 300  # Among more, the nearest neighbours would differ by noise alone.
NEAR, FAR = slice(2), slice(4, 16)  # ranks among the passes of the orbit
LYAPUNOV_TIMES = 3  # for which neighbours are followed
LEAST_GROWTH = 0.49  # of what the exponent foretells for that time
LEAST_LEAD = 0.86  # the share of its lead that the nearer keeps while it moves e times as far
LUCK = 1.5  # that either may owe to chance, times the root of the number of states
MOST_SURPRISE = 1.25  # the held-out error of the maps, over the growth in the same time


def doubt_of(states: States, found: Estimate) -> str:
    """Say why a positive exponent may not be that of deterministic chaos, if it may not."""
    times = LYAPUNOV_TIMES * np.linspace(0, 1, 13) ** 1.5 / found.exponent
    steps = np.unique(times.clip(max=states.recording.lengths.max() / 3).round()).astype(np.int64)
    near, far = _log_distances(states, found.cycle, steps).T
    growth, luck = np.fmax.accumulate(near - near[0]), LUCK / len(states) ** 0.5
    if not growth[-1] > (LEAST_GROWTH + luck) * found.exponent * steps[-1]:
        return "real neighbours part much more slowly than that"
    # The first growth may be that of noise, which made the nearest look nearer than they are.
    starts, lead = np.linspace(0, 1, 5), far - near
    starts = starts[(starts == 0) | (starts + near[0] < -2)]
    before, after = (np.interp(starts + by, growth, lead, right=0) for by in (0, 1))
    keeps_lead = (after - luck > LEAST_LEAD * np.maximum(before, 0.1)).any()
    # A short series has no close neighbours, but its maps can still foresee how far ones part.
    if keeps_lead or found.surprise < MOST_SURPRISE * found.exponent:
        return ""
    return "near neighbours part as soon as farther ones, as under random kicks"


def _log_distances(states: States, cycle: float, steps: Indices) -> Floats:
    """Return the mean log distance of the near and of the far neighbours, as (steps, 2).

    It is log(d / (1 - d)), in units of the attractor's size, which grows evenly to the end.
    """
    starts = spread_rows(len(states), FEW // 2)
    neighbors = _passes(states, starts, cycle)
    pairs = np.stack(np.broadcast_arrays(starts[:, None], neighbors)).reshape(2, -1)
    size = np.sqrt(2 * states.spread(FEW).rows().var(axis=0).sum())
    logs = np.log(np.array([*following(states, pairs, steps)]) / size + ROUNDING)
    logs = np.ma.masked_invalid(np.where(neighbors < 0, np.nan, logs.reshape(-1, *neighbors.shape)))
    near, far = logs[..., NEAR].mean(axis=2), logs[..., FAR].mean(axis=2)
    masked = np.ma.stack([near.mean(axis=1), near.mean(axis=1) + (far - near).mean(axis=1)], axis=1)
    means = np.minimum(masked.filled(np.nan), -0.1)
    return means - np.log(-np.expm1(means))


def _passes(states: States, starts: Indices, cycle: float) -> Indices:
    """Return the nearest state of each pass of the orbit by each start, nearest first; then -1."""
    known, times = thinned(len(states), cycle), states.times
    every = max(1, round(len(states) / cycle / MOST_CYCLES))
    known = known[known // round(FAR.stop * cycle) % every == 0]
    library = states.select(known).library(np.float32)
    found = library.nearest(min(FAR.stop**2, len(known)), states.rows(starts), times[starts])[1]
    found = np.where(found < 0, -1, known[found])
    by_time = found.argsort(axis=1)
    is_new = np.diff(np.take_along_axis(found, by_time, 1), prepend=-np.inf) > cycle / 8
    ranks = np.full(found.shape, found.shape[1])
    ranks[is_new] = np.minimum.reduceat(by_time.ravel(), np.flatnonzero(is_new))
    found = np.pad(found, [(0, 0), (0, 1)], constant_values=-1)
    return np.take_along_axis(found, np.sort(ranks)[:, : FAR.stop], 1)
