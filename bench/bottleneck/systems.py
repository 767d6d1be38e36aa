"""The systems of the bottleneck's benchmark, and the unit counts accepted for each.

The ranges are model-labelled, not proven minima. Each starts at the smallest integer above the
attractor's dimension (Kaplan-Yorke), and is wider where one observed coordinate is not expected
to unfold the attractor in so few.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from fnnfast import datasets
from fnnfast.datasets import Trajectory


class System(NamedTuple):
    """A generator, and the fewest and most units accepted."""

    name: str
    generator: Callable[..., Trajectory]
    accepted: tuple[int, int]

    def generate(self, n: int, seed: int) -> Trajectory:
        """Run the system for ``n`` samples from the start that ``seed`` picks."""
        return self.generator(n, seed=seed)


SYSTEMS = (
    System("van der Pol", datasets.van_der_pol, (2, 2)),
    System("Brusselator", datasets.brusselator, (2, 2)),
    System("Lorenz", partial(datasets.lorenz, dt=0.02, beta=8 / 3), (3, 3)),
    System("Rössler", partial(datasets.rossler, dt=0.2), (3, 3)),
    System("2-torus", datasets.two_torus, (3, 4)),
    System("3-torus", datasets.three_torus, (4, 6)),
    System("Mackey-Glass 17", datasets.mackey_glass, (3, 4)),
    System("Mackey-Glass 30", partial(datasets.mackey_glass, dt=3, delay=30), (4, 6)),
    System("hyperchaotic Lorenz", datasets.hyperchaotic_lorenz, (4, 5)),
    System("hyperchaotic Rössler", datasets.hyperchaotic_rossler, (4, 5)),
    System("Lorenz-96, N = 5", datasets.lorenz96, (4, 5)),
    System("Lorenz-96, N = 6", partial(datasets.lorenz96, sites=6), (5, 7)),
    System("ecosystem", partial(datasets.ecosystem, dt=2), (3, 5)),
)
