"""The growth of a small perturbation, carried along the orbit by maps fitted to neighbours.

Sano and Sawada, Phys. Rev. Lett. 55, 1082 (1985); Eckmann et al., Phys. Rev. A 34, 4971 (1986).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fnnfast.neighbors import Library
from fnnfast.series.checks import Series
from fnnfast.series.recording import Indices
from fnnfast.series.windows import Windows, spread_rows

# Prior variances of the terms of a local map, beside 1 for the linear ones, at unit radius.
CONSTANT, QUADRATIC, MISFIT = 10.0, 8e-4, 5e-6
FLAT_MISFIT = 5e-5
ROUNDING = 1e-6  # of the states' size

LIBRARY_PER_CYCLE = 48  # In a denser one, all neighbours would come from one pass of the orbit.
MAX_LIBRARY = 20_000
STRETCH, MAX_STRETCHES = 500, 6  # The orbit is followed for this many steps, this many times.
DOUBLINGS = 9  # A perturbation has 2**9 steps to find the direction that grows fastest.


class Growth(NamedTuple):
    rates: Series  # the log growth per sample, at each step of the orbit
    miss: float  # the usual error of a map's forecast, over the radius of its neighbourhood


class Orbit:
    """States ``step`` samples apart, each with ``count`` neighbours from other cycles.

    Of a long series it takes evenly spread stretches, which a ``phase`` from 0 to 1 shifts.
    """

    def __init__(self, states: Windows, step: int, cycle: float, count: int, phase: float) -> None:
        rows, times, later = states.rows, states.times, states.find(step)
        followed = np.flatnonzero(later >= 0)
        beats = states.sample[followed] % step
        orbit = _stretches(followed[beats == np.bincount(beats).argmax()], phase)
        size = min(MAX_LIBRARY, int(LIBRARY_PER_CYCLE * len(followed) / cycle))
        known = followed[spread_rows(len(followed), size)]

        library = Library(rows(known).astype(np.float32), times[known], theiler=cycle)
        neighbors = known[library.nearest(count, rows(orbit), times[orbit])[1]]
        self.before = rows(neighbors) - rows(orbit)[:, None]
        self.after = rows(later[neighbors]) - rows(later[orbit])[:, None]
        self.previous = _previous(orbit, later[orbit], states, cycle)
        self.step, self.rounding = step, ROUNDING * np.sqrt(rows(known).var(axis=0).sum())

    def growth(self, count: int, fit: Callable[[Series, Series], tuple[Series, Series]]) -> Growth:
        """Carry a perturbation through the maps that ``fit`` makes of ``count`` neighbours."""
        before, after = self.before[:, :count], self.after[:, :count]
        radius = _norms(before) / np.sqrt(count)
        alike = radius <= self.rounding
        scale = np.where(alike, 1, radius)[:, None, None]
        maps, offsets = fit(before / scale, after / scale)
        maps[alike] = np.eye(maps.shape[-1])  # Equal neighbours show neither growth nor decay.
        miss = float(np.median(np.linalg.norm(offsets, axis=1)))
        return Growth(log_stretches(maps, self.previous) / self.step, miss)


def curved_maps(before: Series, after: Series) -> tuple[Series, Series]:
    """Fit ``after ≈ c + before @ J + quadratic terms`` to each set of neighbours; return J and c.

    Both are (states, neighbours, columns), measured from a state and from its image. The quadratic
    terms take up the attractor's curvature, which a linear fit reads as growth. It is a ridge
    regression in its kernel form.
    """
    count, transposed = before.shape[1], np.ascontiguousarray(before.mT)
    products = before @ transposed
    kernel = products * (1 + QUADRATIC * products) + (CONSTANT + MISFIT * count * np.eye(count))
    weights = np.linalg.solve(kernel, after)
    return transposed @ weights, CONSTANT * np.ones(count) @ weights


def flat_maps(before: Series, after: Series) -> tuple[Series, Series]:
    """As `curved_maps` without the quadratic terms. On many neighbours it cannot follow noise."""
    count, columns = before.shape[1:]
    mean = np.full((1, count), 1 / count)
    center = mean @ before
    transposed = (before - center).mT
    ridge = FLAT_MISFIT * count * np.eye(columns)
    maps = np.linalg.solve(transposed @ before + ridge, transposed @ after)
    return maps, (mean @ after - center @ maps)[:, 0]


def log_stretches(maps: Series, previous: Indices) -> Series:
    """Return the log of the factor by which each map stretches what the maps before it hand on."""
    handed = _normalized(maps[previous])
    earlier = previous
    for _ in range(DOUBLINGS):
        handed = _normalized(handed[earlier] @ handed)
        earlier = earlier[earlier]
    return np.log(np.maximum(_norms(handed @ maps), ROUNDING))


def _stretches(orbit: Indices, phase: float) -> Indices:
    spacing = max(STRETCH, len(orbit) / MAX_STRETCHES)
    return orbit[(np.arange(len(orbit)) + phase * spacing) % spacing < STRETCH]


def _previous(orbit: Indices, images: Indices, states: Windows, cycle: float) -> Indices:
    """Say which step leads to each step.

    The growing direction depends on the state alone. So after a gap, or at the start of a trial,
    it is taken over from the step that lands nearest, and needs no time to settle.
    """
    previous = np.arange(len(orbit)) - 1
    starts = np.flatnonzero(images[previous] != orbit)
    rows, times = states.rows, states.times
    landings = Library(rows(images), times[images], theiler=cycle)
    previous[starts] = landings.nearest(1, rows(orbit[starts]), times[orbit[starts]])[1][:, 0]
    return previous


def _norms(matrices: Series) -> Series:
    return np.sqrt(np.einsum("sij,sij->s", matrices, matrices))


def _normalized(matrices: Series) -> Series:
    """Scale to norm 1. A perturbation that a map has wiped out starts afresh."""
    norms, columns = _norms(matrices)[:, None, None], matrices.shape[-1]
    return np.where(
        norms > 0, matrices / np.where(norms > 0, norms, 1), np.eye(columns) / columns**0.5
    )
