"""Motion on tori."""

import math
from collections.abc import Sequence
from typing import Unpack

import numpy as np

from .solvers import Run, check_sampling, integrate
from .trajectory import Seed, Trajectory

_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


def torus(
    n: int = 5000,
    *,
    seed: Seed = 0,
    dt: float = 0.16,
    radius: float = 1.0,
    tube: float = 0.5,
    winding: float = 10.3,
    start_time: float | None = None,
) -> Trajectory:
    """The paper's curve wound round a torus in three dimensions, with x observed.

    Its equations depend on time alone, so this is their exact solution, placed
    as in the author's file: through ``(radius, 0, 0)`` at time 0.

    Parameters
    ----------
    radius, tube : float
        Radii of the ring and of its cross-section.
    winding : float
        Turns round the tube per turn round the ring. The curve closes if this is
        rational: the default closes after ten turns.
    start_time : float, optional
        Time of the first sample; by default ``seed`` picks it.
    """
    check_sampling(n, dt)
    if start_time is None:
        start_time = np.random.default_rng(seed).uniform(0, 1000)
    t = start_time + dt * np.arange(n)
    reach = radius + tube * np.cos(winding * t)
    x = reach * np.cos(t) - tube
    return Trajectory(np.c_[x, reach * np.sin(t), tube * np.sin(winding * t)], x, dt)


def two_torus(n: int = 5000, *, seed: Seed = 0, dt: float = 0.2) -> Trajectory:
    """``cos t + 0.8 cos φt``, φ the golden ratio; the state is each term's cosine and sine."""
    return _sum_of_cosines((1, _GOLDEN_RATIO), (1, 0.8), n, dt, seed)


def three_torus(n: int = 5000, *, seed: Seed = 0, dt: float = 0.2) -> Trajectory:
    """:func:`two_torus` plus ``0.6 cos (1 + √2)t``."""
    return _sum_of_cosines((1, _GOLDEN_RATIO, 1 + math.sqrt(2)), (1, 0.8, 0.6), n, dt, seed)


def langford(
    n: int = 5000, *, dt: float = 0.05, omega: float = 3.5, **run: Unpack[Run]
) -> Trajectory:
    """Langford's attracting 2-torus: a limit cycle in radius and z, spun at rate ``omega``."""

    def equations(x: float, y: float, z: float) -> tuple[float, ...]:
        lift = 0.6 + z - z * z * z / 3 - (x * x + y * y) * (1 + 0.25 * z)
        return (z - 0.7) * x - omega * y, omega * x + (z - 0.7) * y, lift

    return integrate(equations, (0.5, 0.5, 0.1), n, dt, **run)


def _sum_of_cosines(
    frequencies: Sequence[float],
    amplitudes: Sequence[float],
    n: int,
    dt: float,
    seed: Seed,
) -> Trajectory:
    check_sampling(n, dt)
    phases = np.random.default_rng(seed).uniform(0, 2 * np.pi, len(frequencies))
    circles = amplitudes * np.exp(1j * (phases + np.outer(dt * np.arange(n), frequencies)))
    return Trajectory(circles.view(np.float64), circles.real.sum(axis=1), dt)
