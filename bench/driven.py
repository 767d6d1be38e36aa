"""Maps that are driven at a known lag. `cross_map` was tuned on `SMOOTH`, but not on `DRIVEN`."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from fnnfast._arrays import Floats

LAGS = range(11)
TRANSIENT = 300

Rule = Callable[[float, float, float, float], float]  # of the last two values, a push and a shock


class Driven(NamedTuple):
    driver: Rule
    follower: Rule
    samples: int
    noise: float = 0.0  # of measurement, as a share of each series' deviation
    missing: float = 0.0

    def make(self, lag: int | None, rng: Generator) -> tuple[Floats, Floats]:
        """The follower's sample t feels the driver's t - lag. With None it feels a twin's."""
        x, twin = (self._follow(self.driver, None, rng) for _ in range(2))
        y = self._follow(self.follower, np.roll(twin if lag is None else x, lag or 0), rng)
        pair = np.array([x, y])[:, TRANSIENT:]
        pair += self.noise * pair.std(axis=1)[:, None] * rng.normal(size=pair.shape)
        x, y = np.where(rng.random(pair.shape) < self.missing, np.nan, pair)
        return x, y

    def _follow(self, rule: Rule, pushes: Floats | None, rng: Generator) -> Floats:
        shocks, values = rng.normal(size=TRANSIENT + self.samples), [*rng.uniform(0.1, 0.3, 2)]
        for push, shock in zip(0 * shocks if pushes is None else pushes, shocks, strict=True):
            values.append(rule(values[-1], values[-2], push, shock))
        return np.array(values[2:])


def sine(now: float, _: float, push: float, shock: float) -> float:
    return (0.97 - 0.06 * np.tanh(push) ** 2 + 0.02 * np.tanh(push)) * np.sin(np.pi * now)


def cubic(now: float, _: float, push: float, shock: float) -> float:
    return (2.55 - 0.2 * push) * now * (1 - now**2)


def full_cubic(now: float, _: float, push: float, shock: float) -> float:
    return 2.59 * now * (1 - now**2)


def tent(now: float, _: float, push: float, shock: float) -> float:
    return (0.98 - 0.1 * push) * min(now / 0.4, (1 - now) / 0.6)


def lozi(now: float, before: float, push: float, shock: float) -> float:
    return 1 - 1.55 * abs(now) + 0.3 * before + 0.1 * push


def population(now: float, _: float, push: float, shock: float) -> float:
    """The model of Maynard Smith and Slatkin, in a noisy environment."""
    return 5 * now / (1 + now**5) * np.exp(0.05 * shock - 0.15 * push)


def red_noise(now: float, _: float, push: float, shock: float) -> float:
    return 0.6 * now + 0.8 * shock


def white_noise(now: float, _: float, push: float, shock: float) -> float:
    return shock


def linear(first: float, second: float) -> Rule:
    return lambda now, before, push, shock: (
        first * now + second * before + np.tanh(push) + 0.3 * shock
    )


SMOOTH = {
    "noise rings a resonance": Driven(white_noise, linear(1.3, -0.7), 400, noise=0.05),
    "red noise rings a resonance": Driven(red_noise, linear(1.3, -0.7), 400, noise=0.05),
    "noise fills a store": Driven(white_noise, linear(0.8, 0), 400, noise=0.05),
    "red noise fills a store": Driven(red_noise, linear(0.8, 0), 400, noise=0.05),
}
DRIVEN = {
    "tent drives cubic": Driven(tent, cubic, 500),
    "sine drives tent, short": Driven(sine, tent, 200),
    "cubic drives Lozi, 5% noise": Driven(full_cubic, lozi, 1000, noise=0.05),
    "cubic in four bands drives Lozi, 5% noise": Driven(cubic, lozi, 1000, noise=0.05),
    "Lozi drives sine weakly, 5% missing": Driven(lozi, sine, 500, missing=0.05),
    "two populations, 10% noise": Driven(population, population, 500, noise=0.1),
    "red noise drives a population": Driven(red_noise, population, 500),
}
