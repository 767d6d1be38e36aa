"""Turn equations into trajectories: flows, noisy flows, delay equations and maps."""

import math
import warnings
from collections.abc import Callable, Sequence
from typing import TypedDict

import numpy as np
from numpy.typing import ArrayLike

from fnnfast._arrays import Floats

from .._checks import check_count, check_number
from .trajectory import Seed, Trajectory

MAX_SAMPLES = 100_000_000
START_SPREAD = 0.1

# Called with one plain float per coordinate, which costs far less than small arrays.
Equations = Callable[..., Sequence[float]]


class Run(TypedDict, total=False):
    """Keywords that flows and maps share; :func:`integrate` describes them."""

    seed: Seed
    start: ArrayLike | None
    transient: float | None


def integrate(
    equations: Equations,
    near: Sequence[float],
    n: int,
    dt: float,
    settle: float = 100.0,
    tolerance: float = 1e-8,
    *,
    seed: Seed = 0,
    start: ArrayLike | None = None,
    transient: float | None = None,
) -> Trajectory:
    """Integrate an autonomous flow with LSODA, and observe its first coordinate.

    Parameters
    ----------
    equations : callable
        Takes one float per coordinate and returns their time derivatives.
    near : sequence of float
        A point in the attractor's basin. A random start lies within 10% of it.
    n : int
        Samples to return.
    dt : float
        Time between samples. The solver picks its own steps.
    settle : float
        Time that a random start needs to reach the attractor.
    tolerance : float
        The solver's relative and absolute error per step.
    seed : int, SeedSequence or None
        Picks the random start.
    start : array_like, optional
        An exact start in place of the random one.
    transient : float, optional
        Time to discard: by default ``settle``, or 0 if ``start`` is given.

    Returns
    -------
    Trajectory
    """
    from scipy.integrate import ODEintWarning, odeint

    check_sampling(n, dt)
    state, transient = _begin(near, settle, np.random.default_rng(seed), start, transient)
    times = np.r_[0.0, transient + dt * np.arange(n)]
    try:
        with warnings.catch_warnings(action="error", category=ODEintWarning):
            states = odeint(
                lambda s, _: equations(*s.tolist()),
                state,
                times,
                rtol=tolerance,
                atol=tolerance,
                mxstep=1_000_000,
            )
    except (ODEintWarning, OverflowError) as error:
        raise _diverged() from error
    return _observe_first(states[1:], dt)


def integrate_noisy(
    equations: Equations,
    near: Sequence[float],
    n: int,
    dt: float,
    settle: float,
    noise: float,
    substeps: int,
    *,
    seed: Seed = 0,
    start: ArrayLike | None = None,
    transient: float | None = None,
) -> Trajectory:
    """Integrate a flow driven by white noise, by ``substeps`` Euler-Maruyama steps a sample."""
    check_sampling(n, dt)
    check_count(substeps, "substeps")
    check_number(noise, "noise")
    rng = np.random.default_rng(seed)
    state, transient = _begin(near, settle, rng, start, transient)
    step = dt / substeps

    def advance(*point: float) -> Sequence[float]:
        current: Sequence[float] = point
        for kicks in rng.normal(0, noise * math.sqrt(step), (substeps, len(point))).tolist():
            terms = zip(current, equations(*current), kicks, strict=True)
            current = [value + step * slope + kick for value, slope, kick in terms]
        return current

    return _observe_first(_orbit(advance, state, n, round(transient / dt)), dt)


def iterate(
    equations: Equations,
    near: Sequence[float],
    n: int,
    *,
    seed: Seed = 0,
    start: ArrayLike | None = None,
    transient: float | None = None,
) -> Trajectory:
    """Iterate a map; a random start is first given 1000 steps to reach the attractor."""
    check_sampling(n, 1.0)
    state, transient = _begin(near, 1000, np.random.default_rng(seed), start, transient)
    return _observe_first(_orbit(equations, state, n, round(transient)), 1.0)


def integrate_delayed(
    feedback: Callable[[Floats], Floats],
    decay: float,
    delay: float,
    n: int,
    dt: float,
    seed: Seed,
) -> Trajectory:
    """Solve ``x'(t) = feedback(x(t - delay)) - decay x(t)`` by the trapezoid rule.

    The true state is the whole of the last ``delay``. Four evenly spaced values
    stand in for it, from ``x(t)`` back to ``x(t - delay)``.
    """
    from scipy.signal import lfilter

    check_sampling(n, dt)
    if not 0 < delay < math.inf:
        raise ValueError(f"delay must be finite and above 0, got {delay}")
    steps = 600  # per delay
    grid = np.linspace(0, delay, steps + 1)
    half = delay / steps / 2
    keep, gain = (1 - decay * half) / (1 + decay * half), half / (1 + decay * half)
    times = 60 * delay + dt * np.arange(n)[:, None] - np.linspace(0, delay, 4)
    flat_times, states = times.ravel(), np.empty(times.size)
    order = np.argsort(flat_times)
    starts = delay * np.arange(int(times.max() / delay) + 2)
    cuts = np.searchsorted(flat_times[order], starts)
    x = np.full(steps + 1, np.random.default_rng(seed).uniform(0.5, 1.2))
    # Within one delay the feedback is already known, so the equation is a linear filter.
    for begin, first, last in zip(starts, cuts, cuts[1:], strict=False):
        drive = feedback(x)
        x = lfilter([1], [1, -keep], np.r_[x[-1], gain * (drive[1:] + drive[:-1])])
        due = order[first:last]
        states[due] = np.interp(flat_times[due] - begin, grid, x)
    return _observe_first(states.reshape(times.shape), dt)


def check_sampling(n: int, dt: float) -> None:
    """Refuse a sample count or spacing that describes no run."""
    if check_count(n, "n") > MAX_SAMPLES:
        raise ValueError(f"n must be at most {MAX_SAMPLES:,}, got {n}")
    if not 0 < dt < math.inf:
        raise ValueError(f"dt must be finite and above 0, got {dt}")


def _begin(
    near: Sequence[float],
    settle: float,
    rng: np.random.Generator,
    start: ArrayLike | None,
    transient: float | None,
) -> tuple[Floats, float]:
    if transient is None:
        transient = settle if start is None else 0.0
    check_number(transient, "transient")
    if start is None:
        start = near * rng.uniform(1 - START_SPREAD, 1 + START_SPREAD, len(near))
    state = np.atleast_1d(np.asarray(start, dtype=np.float64))
    if state.shape != (len(near),) or not np.isfinite(state).all():
        raise ValueError(f"start must be {len(near)} finite numbers, got {start!r}")
    return state, transient


def _orbit(advance: Equations, start: Floats, n: int, skip: int) -> Floats:
    states = np.empty((n, len(start)))
    state = start.tolist()
    for row in range(-skip, n):
        states[max(row, 0)] = state
        state = advance(*state)
    return states


def _observe_first(states: Floats, dt: float) -> Trajectory:
    if not np.isfinite(states).all():
        raise _diverged()
    return Trajectory(states, states[:, 0].copy(), dt)


def _diverged() -> ValueError:
    return ValueError("the trajectory diverged: check the parameters and the start")
