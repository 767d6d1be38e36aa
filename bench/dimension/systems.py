"""The systems of the dimension benchmark, and the unit counts accepted for each.

The ranges are model-labelled, not proven minima. Each starts at the smallest
integer above the attractor's dimension D (Kaplan-Yorke), and is wider where one
observed coordinate is not expected to unfold the attractor in so few. The
ranges of the "other" systems were fixed before any embedding was run. Chua and the
coupled Rösslers have since served to design the bottleneck; keep the rest out of tuning.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

from fnnfast import datasets
from fnnfast.datasets import Trajectory


class System(NamedTuple):
    """A generator, its forecast horizon in samples, and the fewest and most units accepted."""

    name: str
    generator: Callable[..., Trajectory]
    horizon: int
    accepted: tuple[int, int]
    group: Literal["tuning", "other", "maps"]

    def generate(self, n: int, seed: int) -> Trajectory:
        """Run the system for ``n`` samples from the start that ``seed`` picks."""
        return self.generator(n, seed=seed)


SYSTEMS = (
    System("van der Pol", datasets.van_der_pol, 100, (2, 2), "tuning"),
    System("Brusselator", datasets.brusselator, 100, (2, 2), "tuning"),
    System("Lorenz", partial(datasets.lorenz, dt=0.02, beta=8 / 3), 30, (3, 3), "tuning"),
    System("Rössler", partial(datasets.rossler, dt=0.2), 100, (3, 3), "tuning"),
    System("2-torus", datasets.two_torus, 100, (3, 4), "tuning"),
    System("3-torus", datasets.three_torus, 100, (4, 6), "tuning"),
    System("Mackey-Glass 17", datasets.mackey_glass, 100, (3, 4), "tuning"),
    System(
        "Mackey-Glass 30",
        partial(datasets.mackey_glass, dt=3, delay=30),
        40,
        (4, 6),
        "tuning",
    ),
    System("hyperchaotic Lorenz", datasets.hyperchaotic_lorenz, 10, (4, 5), "tuning"),
    System("hyperchaotic Rössler", datasets.hyperchaotic_rossler, 25, (4, 5), "tuning"),
    System("Lorenz-96, N = 5", datasets.lorenz96, 25, (4, 5), "tuning"),
    System("Lorenz-96, N = 6", partial(datasets.lorenz96, sites=6), 5, (5, 7), "tuning"),
    System("ecosystem", partial(datasets.ecosystem, dt=2), 15, (3, 5), "tuning"),
    # Two planar cycles whose observed coordinate and its rate fix the state.
    System("FitzHugh-Nagumo", datasets.fitzhugh_nagumo, 100, (2, 2), "other"),
    System("predator-prey", datasets.predator_prey, 100, (2, 2), "other"),
    # D = 2: a torus fits in three dimensions, or in four as two flat circles.
    System("Langford", datasets.langford, 100, (3, 4), "other"),
    # D = 2.1 and 2.2, each in three state variables, like Lorenz.
    System("Chua", datasets.chua, 30, (3, 3), "other"),
    System("Halvorsen", datasets.halvorsen, 25, (3, 3), "other"),
    # D = 3.1 in four state variables, like the other two hyperchaotic flows.
    System("hyperchaotic Lü", datasets.hyperchaotic_lu, 25, (4, 5), "other"),
    # D = 3.9 with no finite state to bound it, so two spare units, like Mackey-Glass 30.
    System("Ikeda delay", datasets.ikeda_delay, 40, (4, 6), "other"),
    # D just over 4 in six state variables, like Lorenz-96 with N = 6.
    System("coupled Rössler", datasets.coupled_rossler, 30, (5, 7), "other"),
    # Two successive values of x fix the state.
    System("Hénon", datasets.henon, 2, (2, 2), "maps"),
    # D = 1.7 in the plane, but delays of x cross themselves until there are four.
    System("Ikeda", datasets.ikeda, 2, (2, 4), "maps"),
    # One value fixes the future, and a second the last step of the past.
    System("logistic", datasets.logistic, 2, (1, 2), "maps"),
)
