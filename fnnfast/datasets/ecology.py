"""Species that compete for resources (Huisman and Weissing, Nature 402, 407, 1999)."""

from operator import mul, truediv
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from .solvers import Run, integrate
from .trajectory import Trajectory

SUPPLY = (6.0, 10.0, 14.0, 4.0, 9.0)
# Rows are resources and columns are species.
HALF_SATURATION = (
    (0.39, 0.34, 0.30, 0.24, 0.23),
    (0.22, 0.39, 0.34, 0.30, 0.27),
    (0.27, 0.22, 0.39, 0.34, 0.30),
    (0.30, 0.24, 0.22, 0.39, 0.34),
    (0.34, 0.30, 0.22, 0.20, 0.39),
)
CONTENT = (
    (0.04, 0.04, 0.07, 0.04, 0.04),
    (0.08, 0.08, 0.08, 0.10, 0.08),
    (0.10, 0.10, 0.10, 0.10, 0.14),
    (0.05, 0.03, 0.03, 0.03, 0.03),
    (0.07, 0.09, 0.07, 0.07, 0.07),
)


def ecosystem(
    n: int = 5000,
    *,
    dt: float = 1.0,
    observe: int = 0,
    growth: float = 1.0,
    mortality: float = 0.25,
    turnover: float = 0.25,
    supply: ArrayLike = SUPPLY,
    half_saturation: ArrayLike = HALF_SATURATION,
    content: ArrayLike = CONTENT,
    **run: Unpack[Run],
) -> Trajectory:
    """Chaotic competition of five plankton species for five resources.

    Parameters
    ----------
    observe : int
        The state column to observe. The author's file has the first species (0),
        where the paper says the first resource (5).
    growth, mortality, turnover : float
        The paper's r, m and D.
    supply : array_like of shape (resources,)
        The paper's S.
    half_saturation, content : array_like of shape (resources, species)
        The paper's K and c.
    **run
        ``seed``, ``start`` and ``transient``, as in :func:`integrate`.

    Returns
    -------
    Trajectory
        States are the species, then the resources.
    """
    inflow, k, c = (np.asarray(a, dtype=np.float64) for a in (supply, half_saturation, content))
    if k.ndim != 2 or c.shape != k.shape or inflow.shape != k.shape[:1]:
        raise ValueError(
            "half_saturation and content must be (resources, species) and supply (resources,), "
            f"got {k.shape}, {c.shape} and {inflow.shape}"
        )
    n_species, needs, uses, supplies = (
        k.shape[1],
        k.T.tolist(),
        c.tolist(),
        inflow.tolist(),
    )

    def equations(*state: float) -> list[float]:
        resources = state[n_species:]
        births, slopes = [], []
        for i, need in enumerate(needs):
            # The scarcest resource limits growth: min R / (K + R) = 1 / (1 + max K / R).
            births.append(
                born := growth * state[i] / (1 + max(map(truediv, need, resources, strict=True)))
            )
            slopes.append(born - mortality * state[i])
        for j, use in enumerate(uses):
            slopes.append(
                turnover * (supplies[j] - resources[j]) - sum(map(mul, use, births, strict=True))
            )
        return slopes

    near = [0.1 + (i + 1) / 100 for i in range(n_species)] + supplies
    # Each change of limiting resource is a kink, at which a tight tolerance costs many steps.
    states = integrate(equations, near, n, dt, 1000, tolerance=1e-6, **run).states
    return Trajectory(states, states[:, observe].copy(), dt)
