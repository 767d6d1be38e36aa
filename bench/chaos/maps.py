"""Chaotic maps from the literature, each seen through its first variable.

Most are in appendix A of Sprott, Chaos and Time-Series Analysis (2003). The exponents are
measured here, from the equations.
"""

from collections.abc import Callable
from functools import cache
from math import cos, exp, log, pi, sin, sqrt, tanh
from typing import Any, NamedTuple

import numpy as np

from bench.flows import Half
from bench.orbits import follow
from fnnfast._arrays import Floats

TRANSIENT = 500


class Map(NamedTuple):
    step: Callable[..., Any]
    start: tuple[float, ...]

    def observed(self, n: int, random: np.random.Generator) -> Floats:
        state, values = np.multiply(self.start, 1 + 1e-3 * random.random()).tolist(), []
        for _ in range(TRANSIENT + n):
            state = self.step(*state)
            values.append(state[0])
        return np.array(values[TRANSIENT:])


@cache
def exponent(system: Map) -> float:
    def advance(rows: Floats) -> Floats:
        return np.array([system.step(*row) for row in rows.tolist()])

    return float(follow(advance, np.array(system.start), 1).spectrum[0])


def _line(step: Callable[[float], float], start: float = 0.3) -> Map:
    return Map(lambda x: (step(x),), (start,))


def _ikeda(x: float, y: float) -> tuple[float, float]:
    turn = 0.4 - 6 / (1 + x * x + y * y)
    return 1 + 0.9 * (x * cos(turn) - y * sin(turn)), 0.9 * (x * sin(turn) + y * cos(turn))


def _flour_beetles(larvae: float, pupae: float, adults: float) -> tuple[float, ...]:
    eggs = 10.45 * adults * exp(-0.01731 * larvae - 0.0131 * adults)
    return eggs, 0.8 * larvae, pupae * exp(-0.35 * adults) + 0.04 * adults


def _predator_prey(x: float, y: float) -> tuple[float, float]:
    return x * exp(3 * (1 - x) - 5 * y), x * (1 - exp(-5 * y))


MAPS: dict[Half, dict[str, Map]] = {
    "tuning": {
        "logistic": _line(lambda x: 3.99 * x * (1 - x)),
        "logistic, two bands": _line(lambda x: 3.65 * x * (1 - x)),
        "logistic, three bands": _line(lambda x: 3.852 * x * (1 - x)),
        "Ricker": _line(lambda x: 20 * x * exp(-x)),
        "tent": _line(lambda x: 1.9999 * min(x, 1 - x)),
        "cusp": _line(lambda x: 1 - 1.9 * sqrt(abs(x))),
        "Rényi": _line(lambda x: 1.7 * x % 1),
        "Hénon": Map(lambda x, y: (1 - 1.4 * x * x + y, 0.3 * x), (0.1, 0.1)),
        "Holmes": Map(lambda x, y: (y, -0.2 * x + 2.77 * y - y**3), (1.6, 0.1)),
        "delayed logistic": Map(lambda x, y: (2.27 * x * (1 - y), x), (0.1, 0.1)),
        "Ikeda": Map(_ikeda, (0.1, 0.1)),
        "Clifford": Map(
            lambda x, y: (sin(-1.4 * y) + cos(-1.4 * x), sin(1.6 * x) + 0.7 * cos(1.6 * y)),
            (0.1, 0.1),
        ),
        "Lorenz's map": Map(lambda x, y, z: (x * y - z, x, y), (0.5, 0.5, -1.0)),
    },
    "untouched": {
        "sine": _line(lambda x: 0.99 * sin(pi * x)),
        "cubic": _line(lambda x: 2.9 * x * (1 - x * x)),
        "Gaussian": _line(lambda x: exp(-6.2 * x * x) - 0.5),
        "Pinchers": _line(lambda x: abs(tanh(2 * (x - 0.5)))),
        "Spence": _line(lambda x: abs(log(x))),
        "sine circle": _line(lambda x: (x + 0.5 - sin(2 * pi * x) / pi) % 1),
        "skew tent": _line(lambda x: min(x / 0.35, (1 - x) / 0.65)),
        "Hassell": _line(lambda x: 90 * x / (1 + x) ** 10),
        "Maynard Smith and Slatkin": _line(lambda x: 5 * x / (1 + x**6)),
        "Singer": _line(lambda x: 1.07 * x * (7.86 - x * (23.31 - x * (28.75 - 13.302875 * x)))),
        "Lozi": Map(lambda x, y: (1 - 1.7 * abs(x) + 0.5 * y, x), (-0.1, 0.1)),
        "Tinkerbell": Map(
            lambda x, y: (x * x - y * y + 0.9 * x - 0.6 * y, 2 * x * y + 2 * x + 0.5 * y),
            (0.01, 0.5),
        ),
        "Burgers": Map(lambda x, y: (0.75 * x - y * y, 1.75 * y + x * y), (-0.1, 0.1)),
        "Kaplan and Yorke": Map(
            lambda y, x: (0.2 * y + cos(4 * pi * x), 1.9999 * x % 1), (0.1, 0.3)
        ),
        "predator and prey": Map(_predator_prey, (0.5, 0.5)),
        "flour beetles": Map(_flour_beetles, (250.0, 5.0, 100.0)),
        "Baier and Klein": Map(lambda x, y, z: (1.76 - y * y - 0.1 * z, x, y), (0.1, 0.1, 0.1)),
        "de Jong": Map(
            lambda x, y: (sin(1.4 * y) - cos(-2.3 * x), sin(2.4 * x) - cos(-2.1 * y)), (0.1, 0.1)
        ),
        "Gingerbreadman": Map(lambda x, y: (1 + abs(x) - y, x), (0.5, 3.7)),
        "Rulkov": Map(lambda x, y: (4.3 / (1 + x * x) + y, y - 0.001 * (x + 0.1)), (-1.0, -2.8)),
    },
}
