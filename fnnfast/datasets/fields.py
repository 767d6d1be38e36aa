"""Fields: systems with a value at every point of space."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fnnfast._arrays import Floats

from .._checks import check_count
from .solvers import MAX_SAMPLES, check_sampling
from .trajectory import Seed, Trajectory

Modes = NDArray[np.complex128]

HIGHEST_WAVE_NUMBER = 6  # Its amplitude is about 1e-7 of the largest.
LONGEST_STEP, SETTLE = 0.25, 250.0
MAX_LENGTH = 2000


def kuramoto_sivashinsky(
    n: int = 5000, *, seed: Seed = 0, dt: float = 1.0, length: float = 22.0, sites: int = 64
) -> Trajectory:
    """``u_t = -u u_x - u_xx - u_xxxx`` on a ring: flame fronts, and the simplest chaos in space.

    Parameters
    ----------
    length : float
        Of the ring. The attractor's dimension grows with it, and is about 4.3 at 22.
    sites : int
        Evenly spaced points at which the field is given. They do not change the solution.

    Returns
    -------
    Trajectory
        The states are the field, and its first site is observed.
    """
    check_sampling(n, dt)
    check_count(sites, "sites", maximum=10 * MAX_SAMPLES // n)
    if not 2 * math.pi < length <= MAX_LENGTH:
        raise ValueError(
            f"length must be over 2π, below which the field dies out, and at most {MAX_LENGTH}, "
            f"got {length}"
        )
    advance, count = stepper(length, dt), mode_count(length)
    modes = np.fft.rfft(np.random.default_rng(seed).normal(size=2 * count), norm="forward")[:count]
    modes[0] = 0  # The mean never changes, and would only make the pattern drift.
    modes = stepper(length, SETTLE)(modes)
    history = np.empty((n, count), complex)
    for row in history:
        row[:], modes = modes, advance(modes)
    waves = 2 * np.exp(2j * np.pi * np.outer(np.arange(count), np.arange(sites) / sites))
    field: Floats = history.real @ waves.real - history.imag @ waves.imag
    return Trajectory(field, field[:, 0].copy(), dt)


def mode_count(length: float) -> int:
    return math.ceil(HIGHEST_WAVE_NUMBER * length / (2 * math.pi))


def stepper(length: float, dt: float) -> Callable[[Modes], Modes]:
    """Return what moves Fourier modes, on the last axis, by ``dt``.

    It is the fourth-order exponential Runge-Kutta method of Cox and Matthews (2002).
    """
    steps, count = math.ceil(dt / LONGEST_STEP), mode_count(length)
    h, k = dt / steps, 2 * np.pi * np.arange(count) / length
    growth = h * (k**2 - k**4)
    whole, half = np.exp(growth), np.exp(growth / 2)
    # The weights cancel near 0, so each is a mean over a circle (Kassam and Trefethen, 2005).
    z = growth[:, None] + np.exp(1j * np.pi * (np.arange(16) + 0.5) / 16)
    midway, first, middle, last = (
        -0.5j * k * h * weight.mean(1).real
        for weight in (
            (np.exp(z / 2) - 1) / z,
            (np.exp(z) * (4 - 3 * z + z**2) - 4 - z) / z**3,
            2 * (np.exp(z) * (z - 2) + 2 + z) / z**3,
            (np.exp(z) * (4 - z) - 4 - 3 * z - z**2) / z**3,
        )
    )

    def square(modes: Modes) -> Modes:
        field = np.fft.irfft(modes, 3 * count, norm="forward")  # on a grid too fine to alias
        return np.fft.rfft(field * field, norm="forward")[..., :count]

    def advance(modes: Modes) -> Modes:
        for _ in range(steps):
            at_start = square(modes)
            guess = half * modes + midway * at_start
            at_guess = square(guess)
            at_middle = square(half * modes + midway * at_guess)
            at_end = square(half * guess + midway * (2 * at_middle - at_start))
            change = first * at_start + middle * (at_guess + at_middle) + last * at_end
            modes = whole * modes + change
        return modes

    return advance
