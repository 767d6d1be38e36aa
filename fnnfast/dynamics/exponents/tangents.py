"""The growth of a small perturbation, carried along the orbit by maps fitted to neighbours.

Sano and Sawada, Phys. Rev. Lett. 55, 1082 (1985); Eckmann et al., Phys. Rev. A 34, 4971 (1986).
"""

import numpy as np

from fnnfast.neighbors import Library
from fnnfast.series.checks import Series
from fnnfast.series.recording import Indices
from fnnfast.series.windows import Windows, spread_rows

NEIGHBORS = (18, 28)  # Fewer follow the noise, and more blur the folds; both give an estimate.
# Prior variances of the terms of a local map, beside 1 for the linear ones, at unit radius.
CONSTANT, QUADRATIC, MISFIT = 10.0, 2e-3, 2e-5
ROUNDING = 1e-6  # of the states' size

LIBRARY_PER_CYCLE = 48  # In a denser one, all neighbours would come from one pass of the orbit.
MAX_LIBRARY = 20_000
STRETCH, MAX_STRETCHES = 500, 6  # The orbit is followed for this many steps, this many times.
DOUBLINGS = 9  # A perturbation has 2**9 steps to find the direction that grows fastest.


def growth_rates(states: Windows, step: int, cycle: float) -> Series:
    """Return the log growth per sample at each step of the orbit, a row for each of `NEIGHBORS`."""
    rows, times, later = states.rows(), states.times, states.find(step)
    followed = np.flatnonzero(later >= 0)
    orbit = _stretches(followed[states.sample[followed] % step == 0])
    size = min(MAX_LIBRARY, int(LIBRARY_PER_CYCLE * len(followed) / cycle))
    known = followed[spread_rows(len(followed), size)]

    library = Library(rows[known].astype(np.float32), times[known], theiler=cycle)
    neighbors = known[library.nearest(max(NEIGHBORS), rows[orbit], times[orbit])[1]]
    before = rows.take(neighbors, axis=0) - rows[orbit, None]
    after = rows.take(later[neighbors], axis=0) - rows[later[orbit], None]

    previous = _previous(orbit, later[orbit], rows, times, cycle)
    rounding = ROUNDING * np.sqrt(rows[known].var(axis=0).sum())
    maps = (jacobians(before[:, :k], after[:, :k], rounding) for k in NEIGHBORS)
    return np.array([log_stretches(each, previous) for each in maps]) / step


def jacobians(before: Series, after: Series, rounding: float = 0.0) -> Series:
    """Fit ``after ≈ c + before @ J + quadratic terms`` to each set of neighbours, and return J.

    Both are (states, neighbours, columns). The quadratic terms take up the attractor's
    curvature, which a linear fit reads as growth. It is a ridge regression in its kernel form.
    """
    count, columns = before.shape[1:]
    radius = np.sqrt(np.einsum("ski,ski->s", before, before) / count)[:, None, None]
    scale = np.where(radius > rounding, radius, 1)
    offsets = before / scale
    transposed = np.ascontiguousarray(offsets.mT)
    products = offsets @ transposed
    kernel = products * (1 + QUADRATIC * products) + (CONSTANT + MISFIT * count * np.eye(count))
    fitted = transposed @ np.linalg.solve(kernel, after) / scale
    # Neighbours that coincide show neither growth nor decay.
    return np.where(radius > rounding, fitted, np.eye(columns))


def log_stretches(maps: Series, previous: Indices) -> Series:
    """Return the log of the factor by which each map stretches what the maps before it hand on."""
    handed = _normalized(maps[previous])
    earlier = previous
    for _ in range(DOUBLINGS):
        handed = _normalized(handed[earlier] @ handed)
        earlier = earlier[earlier]
    return np.log(np.maximum(_norms(handed @ maps), ROUNDING))


def _stretches(orbit: Indices) -> Indices:
    stretch = np.arange(len(orbit)) // STRETCH
    return orbit[np.isin(stretch, spread_rows(stretch[-1] + 1, MAX_STRETCHES))]


def _previous(
    orbit: Indices, images: Indices, rows: Series, times: Indices, cycle: float
) -> Indices:
    """Say which step leads to each step.

    The growing direction depends on the state alone. So after a gap, or at the start of a trial,
    it is taken over from the step that lands nearest, and needs no time to settle.
    """
    previous = np.arange(len(orbit)) - 1
    starts = np.flatnonzero(images[previous] != orbit)
    landings = Library(rows[images], times[images], theiler=cycle)
    previous[starts] = landings.nearest(1, rows[orbit[starts]], times[orbit[starts]])[1][:, 0]
    return previous


def _norms(matrices: Series) -> Series:
    return np.sqrt(np.einsum("sij,sij->s", matrices, matrices))


def _normalized(matrices: Series) -> Series:
    """Scale to norm 1. A perturbation that a map has wiped out starts afresh."""
    norms, columns = _norms(matrices)[:, None, None], matrices.shape[-1]
    return np.where(
        norms > 0, matrices / np.where(norms > 0, norms, 1), np.eye(columns) / columns**0.5
    )
