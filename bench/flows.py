"""84 chaotic flows from dysts 0.96 (Gilpin, NeurIPS 2021), each with its Lyapunov spectrum.

They are dysts's autonomous, bounded flows that numba compiles and whose exponent is over 0.1 a
period. Every other name is for tuning. The rest are run once, for the manual.
"""

import json
from functools import cache
from importlib import resources
from typing import Any, Literal, NamedTuple

import numpy as np

from bench.orbits import Orbit, cached, follow, runge_kutta
from fnnfast._arrays import Floats

Half = Literal["tuning", "untouched"]

PER_PERIOD = 40
NAMES = """
Aizawa Arneodo AtmosphericRegime BelousovZhabotinsky Blasius BurkeShaw Chen ChenLee Chua
CoevolvingPredatorPrey Coullet Dadras Finance GenesioTesi GlycolyticOscillation Hadley Halvorsen
HastingsPowell HindmarshRose HyperBao HyperCai HyperJha HyperLorenz HyperLu HyperPang HyperQi
HyperRossler HyperWang HyperXu HyperYan HyperYangChen ItikBanksTumor JerkCircuit Laser LiuChen
Lorenz Lorenz84 LorenzBounded LorenzCoupled LorenzStenflo LuChen LuChenCheng MooreSpiegel
NewtonLiepnik NuclearQuadrupole PehlivanWei Qi QiChen RabinovichFabrikant RayleighBenard
RikitakeDynamo Rossler Rucklidge Sakarya SaltonSea SanUmSrisuchinwong ShimizuMorioka SprottB
SprottC SprottD SprottE SprottF SprottG SprottH SprottI SprottJ SprottJerk SprottK SprottL SprottM
SprottN SprottO SprottP SprottQ SprottR SprottS SprottTorus Thomas ThomasLabyrinth WangSun
WindmiReduced YuWang YuWang2 ZhouChen
""".split()  # noqa: SIM905
HALVES: dict[Half, list[str]] = {"tuning": NAMES[::2], "untouched": NAMES[1::2]}


class Flow(NamedTuple):
    """15,000 states at 40 a period, their largest exponent per sample, and their dimension."""

    name: str
    states: Floats
    exponent: float
    dimension: float  # of Kaplan and Yorke
    half: Half

    def observed(self, noise: float = 0.0, seed: int = 0) -> Floats:
        """The first coordinate, plus white noise of `noise` times its standard deviation."""
        x = self.states[:, 0]
        random = np.random.default_rng([seed, NAMES.index(self.name)])
        return x + noise * x.std() * random.standard_normal(len(x))


def flows(half: Half) -> list[Flow]:
    return [flow(name) for name in HALVES[half]]


def flow(name: str) -> Flow:
    orbit = cached(_integrate, name, _catalogue()[name])
    half: Half = "tuning" if name in HALVES["tuning"] else "untouched"
    return Flow(name, orbit.states, float(orbit.spectrum[0]), orbit.kaplan_yorke, half)


@cache
def _catalogue() -> dict[str, Any]:
    return json.loads((resources.files("dysts") / "data/chaotic_attractors.json").read_text())


def _integrate(name: str, entry: dict[str, Any]) -> Orbit:
    import dysts.flows
    from numba.np.unsafe import ndarray

    to_fixed_tuple: Any = ndarray.to_fixed_tuple  # Compiled code calls it without its context.
    equations = getattr(dysts.flows, name)._rhs  # which dysts has compiled
    start = np.array(entry["initial_conditions"], dtype=float)
    parameters = tuple(np.array(v, float)[()] for _, v in sorted(entry["parameters"].items()))
    size, dt = len(start), entry["period"] / PER_PERIOD

    def rates(u: Floats, out: Floats) -> None:
        values = equations(*(to_fixed_tuple(u, size) + (0.0,) + parameters))  # noqa: RUF005
        for i in range(size):
            out[i] = values[i]

    steps = int(np.clip(dt / (2 * entry["dt"]), 20, 200))
    return follow(runge_kutta(rates, dt, steps), start, size, np.array(entry.get("std") or 1.0))
