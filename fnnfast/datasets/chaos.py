"""Chaotic flows in three dimensions. Each observes x; ``run`` goes to :func:`integrate`."""

from typing import Unpack

from .solvers import Equations, Run, integrate, integrate_noisy
from .trajectory import Trajectory

_NEAR_LORENZ = (-8.0, -14.0, 16.0)


def _lorenz_equations(sigma: float, rho: float, beta: float) -> Equations:
    return lambda x, y, z: (sigma * (y - x), x * (rho - z) - y, x * y - beta * z)


def lorenz(
    n: int = 5000,
    *,
    dt: float = 0.04,
    sigma: float = 10.0,
    rho: float = 28.0,
    beta: float = 2.667,
    **run: Unpack[Run],
) -> Trajectory:
    """The Lorenz attractor: ``x' = sigma (y - x), y' = x (rho - z) - y, z' = x y - beta z``.

    Parameters
    ----------
    n : int
        Samples to return.
    dt : float
        Time between samples.
    sigma, rho, beta : float
        The defaults are those of Gilpin (2020).
    **run
        ``seed``, ``start`` and ``transient``, as in :func:`integrate`.

    Returns
    -------
    Trajectory
        States (x, y, z), with x observed.
    """
    return integrate(_lorenz_equations(sigma, rho, beta), _NEAR_LORENZ, n, dt, 40, **run)


def stochastic_lorenz(
    n: int = 5000,
    *,
    noise: float = 0.5,
    dt: float = 0.04,
    substeps: int = 100,
    sigma: float = 10.0,
    rho: float = 28.0,
    beta: float = 2.667,
    **run: Unpack[Run],
) -> Trajectory:
    """:func:`lorenz` with white noise driving each variable, by Euler-Maruyama.

    Parameters
    ----------
    noise : float
        Over a short time t the noise moves each variable by ``noise * sqrt(t)`` RMS.
    substeps : int
        Solver steps per sample.
    """
    equations = _lorenz_equations(sigma, rho, beta)
    return integrate_noisy(equations, _NEAR_LORENZ, n, dt, 20, noise, substeps, **run)


def rossler(
    n: int = 5000,
    *,
    dt: float = 0.125,
    a: float = 0.2,
    b: float = 0.2,
    c: float = 5.7,
    **run: Unpack[Run],
) -> Trajectory:
    """The Rössler attractor: ``x' = -y - z, y' = x + a y, z' = b + z (x - c)``."""

    def equations(x: float, y: float, z: float) -> tuple[float, ...]:
        return -y - z, x + a * y, b + z * (x - c)

    return integrate(equations, (5.0, 1.0, 1.0), n, dt, 200, **run)


def chua(
    n: int = 5000,
    *,
    dt: float = 0.05,
    alpha: float = 15.6,
    beta: float = 28.0,
    inner: float = -8 / 7,
    outer: float = -5 / 7,
    **run: Unpack[Run],
) -> Trajectory:
    """Chua's double scroll; ``inner`` and ``outer`` are the diode's two slopes."""

    def equations(x: float, y: float, z: float) -> tuple[float, ...]:
        diode = outer * x + (inner - outer) * (abs(x + 1) - abs(x - 1)) / 2
        return alpha * (y - x - diode), x - y + z, -beta * y

    return integrate(equations, (0.7, 0.01, 0.01), n, dt, **run)


def halvorsen(
    n: int = 5000, *, dt: float = 0.03, a: float = 1.27, **run: Unpack[Run]
) -> Trajectory:
    """Halvorsen's attractor: ``x' = -a x - 4 y - 4 z - y²``, and its cyclic shifts."""

    def equations(x: float, y: float, z: float) -> tuple[float, ...]:
        return (
            -a * x - 4 * (y + z) - y * y,
            -a * y - 4 * (z + x) - z * z,
            -a * z - 4 * (x + y) - x * x,
        )

    return integrate(equations, (-5.0, 0.1, 0.1), n, dt, 50, **run)
