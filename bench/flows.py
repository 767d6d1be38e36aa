"""84 chaotic flows from dysts 0.96 (Gilpin, NeurIPS 2021), each with its largest exponent.

They are dysts's autonomous, bounded flows that numba compiles and whose exponent is over 0.1 a
period. Every other name is for tuning. The rest are run once, for the manual.
"""

import importlib
import json
import sys
from collections.abc import Callable
from functools import cache
from importlib import resources
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple
from unittest import mock

import joblib
import numpy as np
import pooch
from numpy.typing import NDArray

Array = NDArray[np.float64]
Half = Literal["tuning", "untouched"]

SAMPLES, TRANSIENT, PER_PERIOD = 15_000, 2000, 40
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
    """15,000 states at 40 a period, and the largest exponent along them, per sample."""

    name: str
    states: Array
    exponent: float
    half: Half

    @property
    def dimension(self) -> int:
        return self.states.shape[1]

    def observed(self, noise: float = 0.0, seed: int = 0) -> Array:
        """The first coordinate, plus white noise of `noise` times its standard deviation."""
        x = self.states[:, 0]
        random = np.random.default_rng([seed, NAMES.index(self.name)])
        return x + noise * x.std() * random.standard_normal(len(x))


def flows(half: Half) -> list[Flow]:
    return [flow(name) for name in HALVES[half]]


def flow(name: str) -> Flow:
    """Integrate one flow, or read it from the user's cache, which changed code empties."""
    memory = joblib.Memory(pooch.os_cache("fnnfast") / "flows", verbose=0)
    states, exponent = memory.cache(_integrate)(
        name, _catalogue()[name], SAMPLES, TRANSIENT, PER_PERIOD
    )
    return Flow(name, states, exponent, "tuning" if name in HALVES["tuning"] else "untouched")


@cache
def _catalogue() -> dict[str, Any]:
    return json.loads((resources.files("dysts") / "data/chaotic_attractors.json").read_text())


@cache
def _equations(name: str) -> Callable[..., tuple[float, ...]]:
    # dysts's base classes import a forecasting stack, which its equations do not need.
    bare = SimpleNamespace(DynSys=object, DynSysDelay=object, staticjit=staticmethod)
    with mock.patch.dict(sys.modules, {"dysts.base": bare}):
        return getattr(importlib.import_module("dysts.flows"), name)._rhs


def _integrate(
    name: str, entry: dict[str, Any], samples: int, transient: int, per_period: int
) -> tuple[Array, float]:
    """Follow an orbit and a twin that is pulled back after each sample (Benettin et al., 1980).

    All of the arithmetic is in this one function, because the cache is keyed on its code.
    """
    from numba import njit
    from numba.np.unsafe import ndarray

    to_fixed_tuple: Any = ndarray.to_fixed_tuple  # Compiled code calls it without its context.
    equations = njit(_equations(name))
    state = np.array(entry["initial_conditions"], dtype=float)
    scale = np.array(entry.get("std") or np.ones_like(state))
    parameters = tuple(np.array(v, float)[()] for _, v in sorted(entry["parameters"].items()))
    size, dt, apart = len(state), entry["period"] / per_period, 1e-8
    steps = int(np.clip(dt / (2 * entry["dt"]), 20, 200))
    h = dt / steps

    @njit
    def runge_kutta(u: Array, k: Array, trial: Array) -> None:
        for _ in range(steps):
            for stage, share in enumerate((0.0, 0.5, 0.5, 1.0)):
                for i in range(size):
                    trial[i] = u[i] + share * h * k[stage - 1, i]
                rates = equations(*(to_fixed_tuple(trial, size) + (0.0,) + parameters))  # noqa: RUF005
                for i in range(size):
                    k[stage, i] = rates[i]
            for i in range(size):
                u[i] += h / 6 * (k[0, i] + 2 * k[1, i] + 2 * k[2, i] + k[3, i])

    scratch = np.zeros((4, size)), np.zeros(size)
    twin = state + apart * scale
    states, stretches = np.empty((transient + samples, size)), np.empty(transient + samples)
    for t in range(len(states)):
        runge_kutta(state, *scratch)
        runge_kutta(twin, *scratch)
        states[t], stretches[t] = state, np.sqrt((((twin - state) / scale) ** 2).sum()) / apart
        twin = state + (twin - state) / stretches[t]
    return states[transient:], float(np.log(stretches[transient:]).mean())
