"""Series whose verdict is known: noise of many kinds, cycles, tori and maps."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from scipy import signal

from fnnfast import datasets
from fnnfast._arrays import Floats

Random = np.random.Generator
Source = Callable[[int, Random], Floats]

SETTLING = 2000  # samples that a filter runs before its output is used


def _filtered(b: Floats | list[float], a: Floats | list[float], draw: str = "normal") -> Source:
    def make(n: int, random: Random) -> Floats:
        draws: dict[str, Callable[[int], Floats]] = {
            "normal": random.standard_normal,
            "exponential": random.standard_exponential,
            "student": lambda size: random.standard_t(3, size),
            "rare": lambda size: random.exponential(size=size) * (random.random(size) < 0.05),
        }
        return signal.lfilter(b, a, draws[draw](n + SETTLING))[SETTLING:]

    return make


def _power_law(n: int, random: Random) -> Floats:
    spectrum = np.fft.rfft(random.standard_normal(4 * n))
    return np.fft.irfft(spectrum / np.sqrt(1 + np.arange(len(spectrum))))[:n]


@cache
def _lorenz() -> Floats:
    return datasets.lorenz(30_000).states


def _shuffled_lorenz(column: int, n: int, random: Random) -> Floats:
    start = random.integers(len(_lorenz()) - n)
    spectrum = np.fft.rfft(_lorenz()[start : start + n, column])
    return np.fft.irfft(spectrum * np.exp(2j * np.pi * random.random(len(spectrum))), n)


def _volatile(n: int, random: Random) -> Floats:
    return np.exp(0.15 * _filtered([1], [1, -0.97])(n, random)) * random.standard_normal(n)


_ar1, _ar2 = _filtered([1], [1, -0.9]), _filtered([1], [1, -1.9, 0.95])
_low_pass = _filtered(*signal.butter(4, 0.05))

NOISES: dict[str, Source] = {
    "white": _filtered([1], [1]),
    "AR(1), 0.9": _ar1,
    "AR(2), 1.9 and -0.95": _ar2,
    "random walk": _filtered([1], [1, -1]),
    "random walk, summed": _filtered([1], [1, -2, 1]),
    "1/f": _power_law,
    "low-passed": _low_pass,
    "band-passed": _filtered(*signal.butter(2, [0.08, 0.12], "bandpass")),
    "Lorenz x, phases shuffled": partial(_shuffled_lorenz, 0),
    "Lorenz z, phases shuffled": partial(_shuffled_lorenz, 2),
    "exp of AR(1)": lambda n, random: np.exp(0.45 * _ar1(n, random)),
    "cube of AR(2)": lambda n, random: _ar2(n, random) ** 3,
    "AR(1), skewed shocks": _filtered([1], [1, -0.9], "exponential"),
    "AR(2), heavy-tailed shocks": _filtered([1], [1, -1.9, 0.95], "student"),
    "shot noise": _filtered([1], [1, -0.9], "rare"),
    "changing variance": _volatile,
    "low-passed, rounded": lambda n, random: np.round(15 * _low_pass(n, random)),
}
# Random, but seen through a step that no linear model describes.
DISTORTED: dict[str, Source] = {
    "low-passed, negative half cut off": lambda n, random: _low_pass(n, random).clip(0),
    "absolute value of AR(2)": lambda n, random: abs(_ar2(n, random)),
    "white, each value held 8 times": lambda n, random: random.standard_normal(n).repeat(8)[:n],
}


def _sine(n: int, random: Random) -> Floats:
    return np.sin(2 * np.pi * (np.arange(n) / random.uniform(8, 200) + random.random()))


def _run(system: Callable[..., datasets.Trajectory]) -> Source:
    return lambda n, random: system(n, seed=int(random.integers(2**31))).observed


def _runs(*names: str) -> dict[str, Source]:
    return {name: _run(getattr(datasets, name)) for name in names}


CYCLES = {"sine": _sine, **_runs("van_der_pol", "brusselator", "fitzhugh_nagumo", "predator_prey")}
TORI = _runs("torus", "two_torus", "three_torus", "langford")
MAPS = _runs("henon", "ikeda", "logistic")


def with_noise(x: Floats, level: float, random: Random) -> Floats:
    return x + level * x.std() * random.standard_normal(len(x))
