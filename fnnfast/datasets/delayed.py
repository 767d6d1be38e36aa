"""Delay equations. The state is four values of x, from now back to one delay ago."""

import numpy as np

from .solvers import integrate_delayed
from .trajectory import Seed, Trajectory


def mackey_glass(
    n: int = 5000,
    *,
    seed: Seed = 0,
    dt: float = 2.0,
    delay: float = 17.0,
    gain: float = 0.2,
    decay: float = 0.1,
    power: float = 10.0,
) -> Trajectory:
    """Mackey-Glass: ``x' = gain u / (1 + u**power) - decay x``, with ``u = x(t - delay)``."""
    return integrate_delayed(lambda u: gain * u / (1 + u**power), decay, delay, n, dt, seed)


def ikeda_delay(
    n: int = 5000,
    *,
    seed: Seed = 0,
    dt: float = 0.075,
    delay: float = 2.0,
    gain: float = 5.0,
) -> Trajectory:
    """Ikeda's optical cavity: ``x' = gain sin x(t - delay) - x``."""
    return integrate_delayed(lambda u: gain * np.sin(u), 1.0, delay, n, dt, seed)
