"""The double pendulum, simulated or filmed."""

import math
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from fnnfast._arrays import Floats

from .solvers import Run, check_sampling, integrate
from .trajectory import Trajectory


def double_pendulum(
    n: int = 5000,
    *,
    dt: float = 0.04,
    lengths: tuple[float, float] = (1.0, 1.0),
    masses: tuple[float, float] = (1.0, 1.0),
    gravity: float = 9.81,
    **run: Unpack[Run],
) -> Trajectory:
    """Two point masses on rigid arms, without friction, released near the horizontal.

    Returns
    -------
    Trajectory
        States (θ₁, θ₂, ω₁, ω₂), with ω₁ observed. Angles are measured from straight
        down and wrapped to [-π, π]. Each start has its own energy.
    """
    if min(*lengths, *masses) <= 0:
        raise ValueError(f"lengths and masses must be above 0, got {lengths} and {masses}")
    (upper, lower), share = lengths, masses[1] / sum(masses)

    def equations(a: float, b: float, spin_a: float, spin_b: float) -> tuple[float, ...]:
        cos, sin = math.cos(a - b), math.sin(a - b)
        force_a = -share * lower * spin_b * spin_b * sin - gravity * math.sin(a)
        force_b = upper * spin_a * spin_a * sin - gravity * math.sin(b)
        inertia = 1 - share * cos * cos
        return (
            spin_a,
            spin_b,
            (force_a - share * cos * force_b) / (upper * inertia),
            (force_b - cos * force_a) / (lower * inertia),
        )

    states = integrate(equations, (1.7, 1.7, 0.0, 0.0), n, dt, 10, **run).states
    return _swing(states[:, :2], states[:, 2:], dt)


def markers_to_angles(markers: ArrayLike, dt: float, *, down: ArrayLike = (0, -1)) -> Trajectory:
    """Turn the filmed positions of a pendulum's joints into angles and angular velocities.

    Parameters
    ----------
    markers : array_like of shape (n, joints, 2) or (n, 2 * joints)
        x and y of the pivot, then of each joint out to the tip.
    dt : float
        Time between frames. An arm must turn less than half a turn in it.
    down : array_like of shape (2,)
        The direction of gravity: ``(0, 1)`` for image coordinates.

    Returns
    -------
    Trajectory
        Each arm's angle from ``down`` (positive from the x axis towards the y axis),
        then each arm's velocity by central differences. The first velocity is observed.
    """
    points = np.asarray(markers, dtype=np.float64)
    if points.ndim == 2 and points.shape[1] % 2 == 0:
        points = points.reshape(len(points), points.shape[1] // 2, 2)
    if points.ndim != 3 or points.shape[2] != 2 or min(points.shape) < 2:
        raise ValueError(
            "markers must have shape (frames, joints, 2) or (frames, 2 * joints), with at "
            f"least 2 frames and 2 joints, got {np.shape(markers)}"
        )
    check_sampling(len(points), dt)
    gravity = np.asarray(down, dtype=np.float64) @ (1, 1j)
    if not 0 < abs(gravity) < math.inf:
        raise ValueError(f"down must be a direction, got {down!r}")
    arms = np.diff(points, axis=1) @ (1, 1j)
    if len(lost := np.argwhere(~np.isfinite(arms) | (arms == 0))):
        raise ValueError(f"markers are missing or coincide in frame {lost[0, 0]}")
    angles = np.unwrap(np.angle(arms / gravity), axis=0)
    return _swing(angles, np.gradient(angles, dt, axis=0), dt)


def _swing(angles: Floats, velocities: Floats, dt: float) -> Trajectory:
    wrapped = angles - 2 * np.pi * np.round(angles / (2 * np.pi))
    return Trajectory(np.hstack([wrapped, velocities]), velocities[:, 0].copy(), dt)
