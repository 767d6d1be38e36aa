"""Planar limit cycles. Each observes x; ``run`` goes to :func:`integrate`."""

from typing import Unpack

from .solvers import Run, integrate
from .trajectory import Trajectory


def van_der_pol(
    n: int = 5000, *, dt: float = 0.1, mu: float = 2.0, **run: Unpack[Run]
) -> Trajectory:
    """The van der Pol oscillator: ``x' = v, v' = mu (1 - x²) v - x``."""
    return integrate(lambda x, v: (v, mu * (1 - x * x) * v - x), (1.0, 1.0), n, dt, **run)


def brusselator(
    n: int = 5000,
    *,
    dt: float = 0.15,
    a: float = 1.0,
    b: float = 3.0,
    **run: Unpack[Run],
) -> Trajectory:
    """The Brusselator: ``x' = a + x² y - (b + 1) x, y' = b x - x² y``."""

    def equations(x: float, y: float) -> tuple[float, ...]:
        return a + x * x * y - (b + 1) * x, b * x - x * x * y

    return integrate(equations, (1.0, 1.0), n, dt, **run)


def fitzhugh_nagumo(
    n: int = 5000,
    *,
    dt: float = 0.5,
    current: float = 0.5,
    a: float = 0.7,
    b: float = 0.8,
    rate: float = 0.08,
    **run: Unpack[Run],
) -> Trajectory:
    """A spiking neuron: ``x' = x - x³/3 - w + current, w' = rate (x + a - b w)``."""

    def equations(x: float, w: float) -> tuple[float, ...]:
        return x - x * x * x / 3 - w + current, rate * (x + a - b * w)

    return integrate(equations, (1.0, 1.0), n, dt, 200, **run)


def predator_prey(
    n: int = 5000,
    *,
    dt: float = 0.3,
    capacity: float = 4.0,
    attack: float = 1.0,
    death: float = 0.5,
    **run: Unpack[Run],
) -> Trajectory:
    """The Rosenzweig-MacArthur cycle of logistic prey x and a saturating predator y."""

    def equations(x: float, y: float) -> tuple[float, ...]:
        eaten = attack * x * y / (1 + x)
        return x * (1 - x / capacity) - eaten, eaten - death * y

    return integrate(equations, (2.0, 1.0), n, dt, 300, **run)
