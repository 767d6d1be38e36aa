"""Chaotic flows in four or more dimensions. ``run`` goes to :func:`integrate`."""

from dataclasses import replace
from typing import Unpack

from .solvers import Run, integrate
from .trajectory import Trajectory


def hyperchaotic_lorenz(
    n: int = 5000,
    *,
    dt: float = 0.05,
    sigma: float = 10.0,
    rho: float = 28.0,
    beta: float = 8 / 3,
    **run: Unpack[Run],
) -> Trajectory:
    """The Lorenz equations with ``+ w`` in ``x'``, and ``w' = -y z - w``."""

    def equations(x: float, y: float, z: float, w: float) -> tuple[float, ...]:
        return sigma * (y - x) + w, x * (rho - z) - y, x * y - beta * z, -y * z - w

    return integrate(equations, (1.0, 2.0, 20.0, 1.0), n, dt, **run)


def hyperchaotic_rossler(
    n: int = 5000,
    *,
    dt: float = 0.25,
    a: float = 0.25,
    b: float = 3.0,
    c: float = 0.5,
    d: float = 0.05,
    **run: Unpack[Run],
) -> Trajectory:
    """Rössler's hyperchaos: ``x' = -y - z, y' = x + a y + w, z' = b + x z, w' = d w - c z``."""

    def equations(x: float, y: float, z: float, w: float) -> tuple[float, ...]:
        return -y - z, x + a * y + w, b + x * z, d * w - c * z

    return integrate(equations, (-20.0, 0.0, 0.15, 15.0), n, dt, 300, **run)


def hyperchaotic_lu(
    n: int = 5000,
    *,
    dt: float = 0.02,
    a: float = 36.0,
    b: float = 3.0,
    c: float = 20.0,
    d: float = 1.0,
    **run: Unpack[Run],
) -> Trajectory:
    """Lü's hyperchaos: ``x' = a (y - x) + w, y' = c y - x z, z' = x y - b z, w' = x z + d w``."""

    def equations(x: float, y: float, z: float, w: float) -> tuple[float, ...]:
        return a * (y - x) + w, c * y - x * z, x * y - b * z, x * z + d * w

    return integrate(equations, (5.0, 8.0, 12.0, 21.0), n, dt, 30, **run)


def coupled_rossler(
    n: int = 5000,
    *,
    dt: float = 0.2,
    coupling: float = 0.02,
    detuning: float = 0.1,
    **run: Unpack[Run],
) -> Trajectory:
    """Two unsynchronised Rössler oscillators, coupled through x; their summed x is observed."""
    fast, slow = 1 + detuning, 1 - detuning

    def equations(x: float, y: float, z: float, u: float, v: float, w: float) -> tuple[float, ...]:
        pull = coupling * (u - x)
        first = -fast * y - z + pull, fast * x + 0.2 * y, 0.2 + z * (x - 8)
        return *first, -slow * v - w - pull, slow * u + 0.2 * v, 0.2 + w * (u - 8)

    pair = integrate(equations, (5.0, 1.0, 0.1, -4.0, 3.0, 0.1), n, dt, 200, **run)
    return replace(pair, observed=pair.states[:, 0] + pair.states[:, 3])


def lorenz96(
    n: int = 5000,
    *,
    dt: float = 0.05,
    sites: int = 5,
    forcing: float = 8.0,
    **run: Unpack[Run],
) -> Trajectory:
    """Lorenz-96 on a ring of ``sites``: ``x[i]' = (x[i+1] - x[i-2]) x[i-1] - x[i] + forcing``."""
    if sites < 4:
        raise ValueError(f"sites must be at least 4, got {sites}")

    def equations(*x: float) -> list[float]:
        return [(x[i + 1 - sites] - x[i - 2]) * x[i - 1] - x[i] + forcing for i in range(sites)]

    return integrate(equations, [forcing] * sites, n, dt, 50, **run)
