"""What a generator returns, and independent runs for training and testing."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fnnfast._arrays import Floats

Seed = int | np.random.SeedSequence | None


@dataclass(frozen=True, eq=False)
class Trajectory:
    """One evenly sampled run of a system.

    Attributes
    ----------
    states : ndarray of shape (n, d)
        The full state: the truth that an embedding is scored against.
    observed : ndarray of shape (n,)
        The one measurement that an embedding is given.
    dt : float
        Time between rows.
    """

    states: Floats
    observed: Floats
    dt: float

    @property
    def times(self) -> Floats:
        """Time of each row, from 0."""
        return self.dt * np.arange(len(self.observed), dtype=np.float64)


class Splits(NamedTuple):
    """Three runs of one system, each from its own start."""

    train: Trajectory
    validation: Trajectory
    test: Trajectory


def splits(
    system: Callable[..., Trajectory],
    n: int = 5000,
    *,
    seed: int | None = 0,
    **parameters: Any,
) -> Splits:
    """Run a system three times, from independent random starts.

    Parameters
    ----------
    system : callable
        A generator, such as :func:`lorenz`.
    n : int
        Samples in each run.
    seed : int or None
        Picks all three starts. Two seeds share no run.
    **parameters
        Passed to ``system``.

    Returns
    -------
    Splits
        The ``train``, ``validation`` and ``test`` trajectories.
    """
    if parameters.keys() & {"start", "start_time"}:
        raise ValueError("splits picks three different starts itself: do not pass a start")
    seeds = np.random.SeedSequence(seed).spawn(3)
    return Splits(*(system(n, seed=child, **parameters) for child in seeds))
