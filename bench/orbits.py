"""Orbits with their Lyapunov spectra, and so their true dimensions."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
import pooch

from fnnfast._arrays import Floats

Advance = Callable[[Floats], Floats]  # moves each row by one sample

SAMPLES, TRANSIENT = 15_000, 2000
APART = 1e-8
ZERO = 2e-4  # per sample. A sum of exponents that is truly zero can come out this far below.


class Orbit(NamedTuple):
    """15,000 states, and the leading exponents along them, per sample."""

    states: Floats
    spectrum: Floats

    @property
    def kaplan_yorke(self) -> float:
        """The dimension of Kaplan and Yorke, or the number of exponents if they never shrink."""
        sums = np.cumsum(self.spectrum)
        whole = int((sums >= -ZERO).sum())
        if whole in (0, len(sums)):
            return float(whole)
        return whole + max(sums[whole - 1], 0) / -self.spectrum[whole]


def cached(compute: Callable[..., Orbit], *arguments: Any) -> Orbit:
    """Compute an orbit, or read it from the user's cache. A change to its module empties that."""
    code = [Path(file).read_bytes() for file in (__file__, inspect.getfile(compute))]
    memory = joblib.Memory(pooch.os_cache("fnnfast") / "orbits", verbose=0)
    return memory.cache(_call, ignore=["compute"])(compute, code, arguments)


def follow(advance: Advance, start: Floats, count: int, scale: Floats | float = 1.0) -> Orbit:
    """Follow an orbit and ``count`` twins, set at right angles after each sample.

    This is the method of Benettin et al. (1980).
    """
    state, frame = start, np.linalg.qr(np.random.default_rng(0).normal(size=(len(start), count)))[0]
    states, growth = np.empty((SAMPLES, len(start))), np.zeros(count)
    for t in range(-TRANSIENT, SAMPLES):
        moved = advance(np.vstack([state, state + APART * scale * frame.T]))
        state = moved[0]
        frame, stretch = np.linalg.qr(((moved[1:] - state) / (APART * scale)).T)
        if t >= 0:
            states[t] = state
            growth += np.log(np.abs(stretch.diagonal()) + 1e-300)
    return Orbit(states, np.sort(growth)[::-1] / SAMPLES)


def runge_kutta(rates: Callable[[Floats, Floats], None], dt: float, steps: int) -> Advance:
    """Compile ``steps`` steps of the classical method, for ``rates(state, out)``."""
    from numba import njit

    compiled, h = njit(rates), dt / steps

    @njit
    def advance(rows: Floats) -> Floats:
        size = rows.shape[1]
        k, trial = np.zeros((4, size)), np.zeros(size)
        for u in rows:
            for _ in range(steps):
                for stage, share in enumerate((0.0, 0.5, 0.5, 1.0)):
                    for i in range(size):
                        trial[i] = u[i] + share * h * k[stage - 1, i]
                    compiled(trial, k[stage])
                for i in range(size):
                    u[i] += h / 6 * (k[0, i] + 2 * k[1, i] + 2 * k[2, i] + k[3, i])
        return rows

    return advance


def _call(compute: Callable[..., Orbit], code: list[bytes], arguments: tuple[Any, ...]) -> Orbit:
    return compute(*arguments)
