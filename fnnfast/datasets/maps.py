"""Chaotic maps. Each observes x, and takes ``seed``, ``start`` and ``transient`` (in steps)."""

import math
from typing import Unpack

from .solvers import Run, iterate
from .trajectory import Trajectory


def henon(n: int = 5000, *, a: float = 1.4, b: float = 0.3, **run: Unpack[Run]) -> Trajectory:
    """The Hénon map: ``x, y -> 1 - a x² + y, b x``."""
    return iterate(lambda x, y: (1 - a * x * x + y, b * x), (0.1, 0.1), n, **run)


def ikeda(n: int = 5000, *, u: float = 0.9, **run: Unpack[Run]) -> Trajectory:
    """The Ikeda map: ``z -> 1 + u z exp(i (0.4 - 6 / (1 + |z|²)))``, with ``z = x + i y``."""

    def equations(x: float, y: float) -> tuple[float, ...]:
        turn = 0.4 - 6 / (1 + x * x + y * y)
        cos, sin = math.cos(turn), math.sin(turn)
        return 1 + u * (x * cos - y * sin), u * (x * sin + y * cos)

    return iterate(equations, (0.1, 0.1), n, **run)


def logistic(n: int = 5000, *, r: float = 3.9, **run: Unpack[Run]) -> Trajectory:
    """The logistic map: ``x -> r x (1 - x)``."""
    return iterate(lambda x: (r * x * (1 - x),), (0.3,), n, **run)
