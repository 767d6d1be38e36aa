"""Systems whose dimensions run from 1 to over 20, each with its Lyapunov spectrum.

The untouched half has other parameters than the tuning half, and families of its own.
"""

from collections.abc import Callable

import numpy as np

from bench.flows import Half
from bench.orbits import SAMPLES, Advance, Orbit, cached, follow, runge_kutta
from fnnfast._arrays import Floats
from fnnfast.datasets import fields

MOST_EXPONENTS = 24
LAGS = 60  # A chain of so many first-order lags stands in for a delay.


def lorenz96(sites: int, forcing: float) -> Orbit:
    def rates(u: Floats, out: Floats) -> None:
        for i in range(sites):
            out[i] = (u[(i + 1) % sites] - u[i - 2]) * u[i - 1] - u[i] + forcing

    return _from_near(0.1, sites, runge_kutta(rates, 0.05, 4))


def chain(size: int, gain: float) -> Orbit:
    """Baier and Sahle's Rössler system with more variables."""

    def rates(u: Floats, out: Floats) -> None:
        out[0] = gain * u[0] - u[1]
        for i in range(1, size - 1):
            out[i] = u[i - 1] - u[i + 1]
        out[-1] = 0.1 + 4 * u[-1] * (u[-2] - 2)

    return _from_near(0.1, size, runge_kutta(rates, 0.25, 10))


def thomas(size: int, damping: float) -> Orbit:
    def rates(u: Floats, out: Floats) -> None:
        for i in range(size):
            out[i] = np.sin(u[(i + 1) % size]) - damping * u[i]

    return _from_near(0.1, size, runge_kutta(rates, 0.6, 3))


def mackey_glass(delay: float) -> Orbit:
    return _delayed(lambda now, then: 0.2 * then / (1 + then**10) - 0.1 * now, delay, delay / 12)


def ikeda(delay: float, gain: float) -> Orbit:
    return _delayed(lambda now, then: gain * np.sin(then) - now, delay, delay / 20)


def rosslers(count: int, coupling: float) -> Orbit:
    """A ring of detuned Rössler oscillators. Their summed x comes first, to be observed."""

    def rates(u: Floats, out: Floats) -> None:
        for i in range(count):
            x, y, z, pace = u[i], u[count + i], u[2 * count + i], 0.9 + 0.2 * i / count
            pull = coupling * (u[(i + 1) % count] - x)
            out[i], out[count + i] = pull - pace * y - z, pace * x + 0.2 * y
            out[2 * count + i] = 0.2 + z * (x - 7)

    states, spectrum = _from_near(1.0, 3 * count, runge_kutta(rates, 0.2, 8))
    return Orbit(np.c_[states[:, :count].sum(1), states[:, 1:]], spectrum)


def van_der_pol(damping: float) -> Orbit:
    def rates(u: Floats, out: Floats) -> None:
        out[0], out[1] = u[1], damping * (1 - u[0] ** 2) * u[1] - u[0]

    return _from_near(1.0, 2, runge_kutta(rates, 0.17, 20))


def brusselator(feed: float) -> Orbit:
    def rates(u: Floats, out: Floats) -> None:
        made = u[0] ** 2 * u[1] - feed * u[0]
        out[0], out[1] = 1 + made - u[0], -made

    return _from_near(1.0, 2, runge_kutta(rates, 0.17, 20))


def torus(count: int, seed: int) -> Orbit:
    """Rotations at unrelated rates, summed with falling amplitudes and seen through a curve."""
    random = np.random.default_rng([count, seed])
    rates = 2 * np.pi / 50 * random.uniform(0.9, 1.1, count) * 1.45 ** np.arange(count)
    circles = np.exp(1j * (np.outer(np.arange(SAMPLES), rates) + random.uniform(0, 7, count)))
    x = circles.real @ 0.8 ** np.arange(count)
    states = np.c_[x + 0.15 * x**2, circles.real, circles.imag]
    return Orbit(states, np.r_[np.zeros(count), -np.inf])


def kuramoto_sivashinsky(length: float) -> Orbit:
    """The field at 64 sites."""
    step, count = fields.stepper(length, 1.0), fields.mode_count(length)

    def advance(rows: Floats) -> Floats:
        modes = np.pad(
            np.ascontiguousarray(rows).view(complex), ((0, 0), (1, 0))
        )  # The mean stays at 0.
        return np.ascontiguousarray(step(modes)[:, 1:]).view(float)

    modes, spectrum = _from_near(0.0, 2 * count - 2, advance)
    field = np.fft.irfft(np.pad(modes.view(complex), ((0, 0), (1, 0))), 192, norm="forward")
    return Orbit(field[:, ::3], spectrum)


Rung = tuple[Callable[..., Orbit], *tuple[float, ...]]
_RUNGS: dict[Half, list[Rung]] = {
    "tuning": [
        *((van_der_pol, damping) for damping in (1, 4)),
        (brusselator, 3),
        *((torus, count, seed) for count in (1, 2, 3, 4, 5) for seed in (0, 1)),
        (lorenz96, 4, 13.5),
        *((lorenz96, sites, 8.5) for sites in (5, 6, 7, 8, 10, 13, 16, 30)),
        *((chain, size, 0.3) for size in (3, 5, 7)),
        (chain, 9, 0.25),
        *((thomas, size, 0.16) for size in (3, 4, 5, 7, 11, 15)),
        *((mackey_glass, delay) for delay in (20, 26, 32, 50, 80, 150)),
    ],
    "untouched": [
        *((van_der_pol, damping) for damping in (0.5, 2.5)),
        *((brusselator, feed) for feed in (2.4, 3.6)),
        *((torus, count, 2) for count in (1, 2, 3, 4, 5)),
        (lorenz96, 4, 16),
        *((lorenz96, sites, 10) for sites in (5, 6, 7, 9, 12, 20, 36)),
        *((chain, size, 0.27) for size in (4, 5, 7, 11)),
        *((thomas, size, 0.13) for size in (3, 5, 6, 9, 13)),
        *((mackey_glass, delay) for delay in (23, 29, 40, 65)),
        *((ikeda, delay, gain) for delay, gain in ((2, 4), (2, 6), (3, 8), (5, 10))),
        *((rosslers, count, 0.03) for count in (2, 3, 5)),
        *((kuramoto_sivashinsky, length) for length in (22, 36, 60)),
    ],
}
HALVES = {
    half: {f"{rung[0].__name__}({', '.join(map(str, rung[1:]))})": rung for rung in rungs}
    for half, rungs in _RUNGS.items()
}


def orbit(name: str) -> Orbit:
    return cached(_named, name)


def _named(name: str) -> Orbit:
    rung = (HALVES["tuning"] | HALVES["untouched"])[name]
    return rung[0](*rung[1:])


def _from_near(level: float, size: int, advance: Advance) -> Orbit:
    start = level + 0.1 * np.random.default_rng(size).random(size)
    return follow(advance, start, min(size, MOST_EXPONENTS))


def _delayed(slope: Callable[[float, float], float], delay: float, dt: float) -> Orbit:
    from numba import njit

    compiled = njit(slope)

    def rates(u: Floats, out: Floats) -> None:
        out[0] = compiled(u[0], u[-1])
        for i in range(1, LAGS + 1):
            out[i] = LAGS / delay * (u[i - 1] - u[i])

    states, spectrum = _from_near(0.9, LAGS + 1, runge_kutta(rates, dt, 8))
    return Orbit(states[:, ::6], spectrum)
