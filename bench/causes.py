"""Cross mapping: does it find the direction of a real link, and keep quiet without one?

Every setting is left to `cross_map`, the season and the lag too. An alarm is p ≤ 0.05.
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.integrate import odeint

from bench.driven import DRIVEN, LAGS, SMOOTH, Driven
from bench.forecast import Maker, autoregressive, ricker
from bench.timing import print_table
from fnnfast import datasets
from fnnfast._arrays import Floats
from fnnfast.dynamics import CrossMap, cross_map, cross_map_matrix

Pair = Callable[[int, Generator], tuple[Floats, Floats]]

LEVEL = 0.05
TRANSIENT = 200
CHANNELS = 10  # of a table


def logistic_maps(n: int, rng: Generator, coupling: float = 0.1) -> tuple[Floats, Floats]:
    rates = rng.uniform(3.7, 3.8, 2)
    states = [rng.uniform(0.2, 0.6, 2)]
    for _ in range(n + TRANSIENT):
        x, y = states[-1]
        states.append(np.array([x * rates[0] * (1 - x), y * (rates[1] * (1 - y) - coupling * x)]))
    last = np.array(states[-n:])
    return last[:, 0], last[:, 1]


def henon_maps(n: int, rng: Generator) -> tuple[Floats, Floats]:
    """The pair of Schiff et al. (1996), at a coupling of 0.3, well short of synchrony."""
    x, y = rng.uniform(0, 0.1, (2, 2)).tolist()
    for _ in range(n + TRANSIENT):
        y.append(1.4 - (0.3 * x[-1] + 0.7 * y[-1]) * y[-1] + 0.3 * y[-2])
        x.append(1.4 - x[-1] ** 2 + 0.3 * x[-2])
    return np.array(x[-n:]), np.array(y[-n:])


def forced_rickers(n: int, rng: Generator, coupling: float = 0.0) -> tuple[Floats, Floats]:
    """Two noisy populations that feel the same year of 12 samples."""
    states = [rng.uniform(0.5, 1.5, 2)]
    for t, shock in enumerate(rng.normal(0, 0.1, (n + TRANSIENT, 2))):
        now = states[-1]
        growth = 2.8 * (1 - now) + 0.8 * np.sin(np.pi * t / 6) - [0, coupling * now[0]]
        states.append(now * np.exp(growth + shock))
    last = np.array(states[-n:])
    return last[:, 0], last[:, 1]


def rossler_lorenz(n: int, rng: Generator) -> tuple[Floats, Floats]:
    """The pair of Le Van Quyen et al. (1999), at a coupling of 1."""

    def slope(u: Floats, _: float) -> list[float]:
        a, b, c, x, y, z = u.tolist()
        driver = [-6 * (b + c), 6 * (a + 0.2 * b), 6 * (0.2 + c * (a - 5.7))]
        return [*driver, 10 * (y - x), 28 * x - y - x * z + b * b, x * y - 8 / 3 * z]

    return _observe(slope, 0.05, n, rng)


def two_lorenz(n: int, rng: Generator) -> tuple[Floats, Floats]:
    def slope(u: Floats, _: float) -> list[float]:
        a, b, c, x, y, z = u.tolist()
        driver = [10 * (b - a), 28 * a - b - a * c, a * b - 8 / 3 * c]
        return [*driver, 10 * (y - x) + 3 * (a - x), 35 * x - y - x * z, x * y - 8 / 3 * z]

    return _observe(slope, 0.05, n, rng)


def _observe(slope: Callable, dt: float, n: int, rng: Generator) -> tuple[Floats, Floats]:
    times = dt * np.arange(n + TRANSIENT)
    states = odeint(slope, rng.uniform(0.5, 2, 6), times, rtol=1e-6, atol=1e-6)[-n:]
    return states[:, 0], states[:, 3]


def with_noise(pair: Pair, share: float) -> Pair:
    def make(n: int, rng: Generator) -> tuple[Floats, Floats]:
        x, y = (s + share * s.std() * rng.normal(size=n) for s in pair(n, rng))
        return x, y

    return make


def twice(make: Maker) -> Pair:
    return lambda n, rng: (make(n, rng), make(n, rng))


def trending(n: int, rng: Generator) -> Floats:
    return 5 * np.linspace(0, 1, n) ** rng.uniform(1, 2) + autoregressive(0.5)(n, rng)


def season(*periods: float, sharpness: float = 0.0, multiplied: bool = False) -> Maker:
    """Cycles at any phase, with AR(1) noise; a sharp one is a brief peak."""

    def make(n: int, rng: Generator) -> Floats:
        waves = sum(np.sin(2 * np.pi * np.arange(n) / p + rng.uniform(0, 7)) for p in periods)
        shape = np.exp(sharpness * waves) if sharpness else np.asarray(waves)
        noise = 0.4 * autoregressive(0.5)(n, rng)
        return shape * np.exp(noise) if multiplied else shape / shape.std() + noise

    return make


def sawtooths(n: int, rng: Generator) -> tuple[Floats, Floats]:
    period = rng.uniform(8, 40)
    teeth = (np.arange(n) + rng.uniform(0, period, (2, 1))) % period
    return teeth[0, :], teeth[1, :]


def flow(system: Callable[..., datasets.Trajectory]) -> Maker:
    return lambda n, rng: system(n, seed=int(rng.integers(2**31))).observed


LINKED: dict[str, tuple[Pair, int]] = {
    "logistic maps": (logistic_maps, 1000),
    "logistic maps, short": (logistic_maps, 100),
    "logistic maps, 20% noise": (with_noise(logistic_maps, 0.2), 1000),
    "Hénon maps": (henon_maps, 1000),
    "Ricker maps in a shared season": (partial(forced_rickers, coupling=0.4), 360),
    "Rössler drives Lorenz": (rossler_lorenz, 3000),
    "Lorenz drives Lorenz": (two_lorenz, 3000),
    "Lorenz drives Lorenz, 10% noise": (with_noise(two_lorenz, 0.1), 3000),
}
UNLINKED: dict[str, tuple[Pair, int]] = {
    "white noise": (twice(autoregressive()), 100),
    "AR(1), 0.95": (twice(autoregressive(0.95)), 300),
    "AR(2), 1.9 and -0.95": (twice(autoregressive(1.9, -0.95)), 500),
    "random walks": (twice(autoregressive(1.0)), 300),
    "trends": (twice(trending), 200),
    "skewed AR(1)": (twice(lambda n, rng: np.exp(0.6 * autoregressive(0.8)(n, rng))), 300),
    "logistic maps": (partial(logistic_maps, coupling=0.0), 300),
    "Ricker maps": (twice(ricker), 100),
    "Lorenz": (twice(flow(datasets.lorenz)), 1000),
    "Rössler": (twice(flow(datasets.rossler)), 1000),
    "season of 12": (twice(season(12)), 120),
    "sharp season of 52.18": (twice(season(52.18, sharpness=4)), 520),
    "season of 12, multiplied by noise": (twice(season(12, sharpness=1.5, multiplied=True)), 360),
    "seasons of 24 and 168": (twice(season(24, 168)), 1000),
    "season on a trend": (twice(lambda n, rng: season(12)(n, rng) + trending(n, rng)), 240),
    "Ricker maps in a shared season": (forced_rickers, 360),
    "sawtooths of one period": (sawtooths, 600),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--linked", type=int, default=20, help="runs of each linked pair")
    parser.add_argument("--unlinked", type=int, default=60, help="runs of each unlinked pair")
    parser.add_argument("--lagged", type=int, default=55, help="runs of each driven map")
    parser.add_argument("--tables", type=int, default=20, help="of each unlinked kind")
    parser.add_argument(
        "--seed", type=int, default=1000, help="the first; lower ones tuned the test"
    )


def run(args: argparse.Namespace) -> None:
    if args.linked:
        seeds = range(args.seed, args.seed + args.linked)
        print_table([{"linked": name} | linked_row(*case, seeds) for name, case in LINKED.items()])
    if args.unlinked:
        seeds = range(args.seed, args.seed + args.unlinked)
        print_table(
            [{"unlinked": name} | unlinked_row(*case, seeds) for name, case in UNLINKED.items()]
        )
    if args.lagged:
        seeds = range(args.seed, args.seed + args.lagged)
        for systems in (DRIVEN, SMOOTH):
            print_table([{"driven": k} | lagged_row(case, seeds) for k, case in systems.items()])
    if args.tables:
        seeds = range(args.seed, args.seed + args.tables)
        alarms = {name: table_alarms(*case, seeds) for name, case in UNLINKED.items()}
        alarms["all"] = [alarm for each in alarms.values() for alarm in each]
        print_table([{"tables": k, "with any alarm": _share(v)} for k, v in alarms.items()])


def linked_row(pair: Pair, n: int, seeds: range) -> dict[str, object]:
    pairs = [pair(n, np.random.default_rng(seed)) for seed in seeds]
    right = [cross_map(cause=x, effect=y) for x, y in pairs]
    wrong = [cross_map(cause=y, effect=x) for x, y in pairs]
    return {
        "samples": n,
        "ρ": f"{np.mean([r.skill for r in right]):.2f}",
        "reverse ρ": f"{np.mean([r.skill for r in wrong]):.2f}",
        "found": _share([*map(_is_found, right)]),
        "found backwards": _share([*map(_is_found, wrong)]),
        "reverse alarms": _share([r.p_value <= LEVEL for r in wrong]),
    }


def unlinked_row(pair: Pair, n: int, seeds: range) -> dict[str, object]:
    pairs = (pair(n, np.random.default_rng(seed)) for seed in seeds)
    results = [cross_map(cause=x, effect=y) for x, y in pairs]
    return {
        "samples": n,
        "ρ": f"{np.mean([r.skill for r in results]):.2f}",
        "shared period": _share([r.period is not None for r in results]),
        "false alarms": _share([r.p_value <= LEVEL for r in results]),
    }


def table_alarms(pair: Pair, n: int, seeds: range) -> list[bool]:
    """Tell whether any p-value is an alarm, in each table of unlinked channels."""
    tables = (
        np.vstack([pair(n, rng) for _ in range(CHANNELS // 2)]).T
        for rng in map(np.random.default_rng, seeds)
    )
    return [bool((cross_map_matrix(table).p_values <= LEVEL).any()) for table in tables]


def lagged_row(system: Driven, seeds: range) -> dict[str, object]:
    lags = [LAGS[seed % len(LAGS)] for seed in seeds]
    rngs = [*map(np.random.default_rng, seeds)]
    linked, unlinked = (
        [*map(system.make, lags, rngs, strict=True)],
        [system.make(None, rng) for rng in rngs],
    )
    row: dict[str, object] = {"samples": system.samples}
    for suffix, horizon in {"": None, ", horizon 0": 0}.items():
        results = [cross_map(cause=x, effect=y, horizon=horizon) for x, y in linked]
        found = [*map(_is_found, results)]
        near = [abs(r.lag - lag) <= 1 for r, lag in zip(results, lags, strict=True)]
        chances = [cross_map(cause=x, effect=y, horizon=horizon).p_value for x, y in unlinked]
        row[f"found{suffix}"] = _share(found)
        row[f"with its lag{suffix}"] = _share([*np.logical_and(found, near)])
        row[f"false alarms{suffix}"] = _share([p <= LEVEL for p in chances])
    told = (
        cross_map(cause=x, effect=y, horizon=-k) for (x, y), k in zip(linked, lags, strict=True)
    )
    return row | {"found, told the lag": _share([*map(_is_found, told)])}


def _is_found(result: CrossMap) -> bool:
    return result.p_value <= LEVEL and result.skill > result.reverse_skill


def _share(flags: list[bool]) -> str:
    return f"{np.mean(flags):.0%}"
