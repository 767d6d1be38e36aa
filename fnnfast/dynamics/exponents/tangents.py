"""The growth of a small perturbation, carried along the orbit by maps fitted to neighbours.

Sano and Sawada, Phys. Rev. Lett. 55, 1082 (1985); Eckmann et al., Phys. Rev. A 34, 4971 (1986).
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from fnnfast._arrays import ROUNDING, Floats, Indices
from fnnfast.dynamics.regression import fit_locally, solve_positive
from fnnfast.embeddings.states import States
from fnnfast.series.sampling import FEW, MOST, spread_rows

# Prior variances of a local map's quadratic terms and of its errors, beside 1 for the linear terms.
QUADRATIC, MISFIT = 8e-4, 5e-6
BENDING, CUBIC = 50, 4  # Times the radius squared, they add to the first, and give cubic terms.

LIBRARY_PER_CYCLE = 48  # In a denser one, all neighbours would come from one pass of the orbit.
STRETCH, MAX_STRETCHES = 500, 6  # The orbit is followed for this many steps, this many times.
DOUBLINGS = 9  # A perturbation has 2**9 steps to find the direction that grows fastest.


class Growth(NamedTuple):
    rates: Floats  # the log growth per sample, at each step of the orbit
    misses: Floats  # the error of each map's held-out forecast, over its radius
    radii: Floats  # of each neighbourhood, over the usual distance between two states


class Orbit:
    """States ``step`` samples apart, each with ``count`` neighbours from other cycles.

    Of a long series it takes evenly spread stretches, which a ``phase`` from 0 to 1 shifts.
    """

    def __init__(self, states: States, step: int, cycle: float, count: int, phase: float) -> None:
        rows, times, later = states.rows, states.times, states.find(step)
        followed = np.flatnonzero(later >= 0)
        count = min(count, len(followed) - 2 * states.theiler - 1) if len(followed) < FEW else count
        beats = states.sample[followed] % step
        orbit = _stretches(followed[beats == np.bincount(beats).argmax()], phase)
        known = followed[thinned(len(followed), cycle)]

        library = states.select(known).library(np.float32)
        neighbors = known[library.nearest(count, rows(orbit), times[orbit])[1]]
        self.before = rows(neighbors) - rows(orbit)[:, None]
        self.after = rows(later[neighbors]) - rows(later[orbit])[:, None]
        self.previous = _previous(orbit, later[orbit], states)
        self.step, self.size = step, np.sqrt(2 * rows(known).var(axis=0).sum())

    def growth(self, count: int, fit: Callable[[Floats, Floats, Floats], Floats]) -> Growth:
        """Carry a perturbation through the maps that ``fit`` makes of ``count`` neighbours."""
        before, after = self.before[:, :count], self.after[:, :count]
        radius = _norms(before) / np.sqrt(before.shape[1])
        alike = radius <= ROUNDING * self.size
        scale = np.where(alike, 1, radius)[:, None, None]
        fitted = fit(before / scale, after / scale, scale / self.size)
        offsets, maps = fitted[:, 0], fitted[:, 1:]
        maps[alike] = np.eye(maps.shape[-1])  # Equal neighbours show neither growth nor decay.
        rates = log_stretches(maps.astype(np.float32), self.previous).astype(np.float64) / self.step
        return Growth(rates, np.linalg.norm(offsets, axis=1), radius / self.size)


def thinned(count: int, cycle: float) -> Indices:
    """Choose which of so many states make the library."""
    return spread_rows(count, min(MOST, int(LIBRARY_PER_CYCLE * count / cycle)))


def curved_maps(before: Floats, after: Floats, radii: Floats, misfit: float = MISFIT) -> Floats:
    """Fit ``after ≈ c + before @ J + quadratic terms`` to each set of neighbours; return c above J.

    Both are (states, neighbours, columns), measured from a state and from its image. The quadratic
    terms take up the attractor's curvature, which a linear fit reads as growth. They enter as
    errors that neighbours share.
    """
    count, products = before.shape[1], before @ before.mT.copy()
    quadratic = QUADRATIC * (1 + BENDING * radii**2)
    covariance = products * (quadratic * CUBIC * radii**2)
    covariance += quadratic
    covariance *= np.square(products, out=products)
    covariance[:, range(count), range(count)] += misfit * count
    return fit_locally(before, partial(solve_positive, covariance), 1, after)


def flat_maps(before: Floats, after: Floats, radii: Floats) -> Floats:
    """As `curved_maps`, with larger errors in place of the curvature. It cannot follow noise."""
    return fit_locally(before, np.copy, 10 * MISFIT * before.shape[1], after)


def log_stretches(maps: Floats, previous: Indices) -> Floats:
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


def _previous(orbit: Indices, images: Indices, states: States) -> Indices:
    """Say which step leads to each step.

    The growing direction depends on the state alone. So after a gap, or at the start of a trial,
    it is taken over from the step that lands nearest, and needs no time to settle.
    """
    previous = np.arange(len(orbit)) - 1
    starts = np.flatnonzero(images[previous] != orbit)
    landings, first = states.select(images).library(), states.select(orbit[starts])
    previous[starts] = landings.nearest(1, first.rows(), first.times)[1][:, 0]
    return previous


def _norms(matrices: Floats) -> Floats:
    return np.sqrt(np.einsum("sij,sij->s", matrices, matrices))


def _normalized(matrices: Floats) -> Floats:
    """Scale to norm 1, in place. A perturbation that a map has wiped out starts afresh."""
    norms = _norms(matrices)
    matrices[norms == 0], norms[norms == 0] = np.eye(matrices.shape[-1]), matrices.shape[-1] ** 0.5
    matrices /= norms[:, None, None]
    return matrices
