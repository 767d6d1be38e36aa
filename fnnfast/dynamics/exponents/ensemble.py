"""Several estimates of the largest exponent, and the interval that they imply.

The constants were set on the tuning halves of `python -m bench lyapunov` and `bench chaos`.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from fnnfast._arrays import ROUNDING, Floats
from fnnfast.dynamics.exponents.tangents import Growth, Orbit, curved_maps, flat_maps
from fnnfast.embeddings.states import States

Views = Callable[[float], list[States]]  # the reconstructions that suit a time scale

NEIGHBORS = (18, 26)  # Fewer follow the noise, and more blur the folds.
WIDE = 64  # Maps that are fitted to noise stretch too, but not in neighbourhoods this wide.
# Short steps follow strong stretching best, but each one adds noise, and they cover less orbit.
STEPS_PER_CYCLE, SHORT_STEPS_PER_CYCLE = 6, 12
CLEAN_MISS, STRONG_GROWTH = 0.06, 0.55
CLEAN_MISFIT = 1e-7  # The maps of a clean series may bend more to fit it.
MAX_GROWTH = 1.3  # in one cycle. Faster chaos sets the time scale itself, as 1 / exponent.
SHORTEST_CYCLE = 3.0  # A coarsely sampled flow passes for a map, but needs more memory than one.

BATCHES, DEVIATIONS = 16, 2
# What all the estimates get wrong alike, as a share of the exponent: at best; from noise, which
# shows in how far the maps miss; and from neighbourhoods so large that they blur the folds.
LEAST_BIAS, BIAS_PER_MISS, BIAS_PER_RADIUS = 0.07, 0.6, 2.2


class Estimate(NamedTuple):
    """The first four are per sample."""

    exponent: float
    low: float
    high: float
    members: Floats
    cycle: float
    surprise: float  # the maps' held-out error in a sample, as a share of their radius


def longest_step(cycle: float) -> int:
    return max(1, int(cycle / STEPS_PER_CYCLE))


def map_cycle(views_at: Views, cycle: float) -> float:
    """Return the time scale of a coarse series, whose chaos may be much faster than its swings."""
    rate = _pilot(views_at, SHORTEST_CYCLE).growth(max(NEIGHBORS), curved_maps).rates.mean()
    return max(SHORTEST_CYCLE / 2, 1 / rate) if rate * cycle > MAX_GROWTH else cycle


def estimate(views_at: Views, cycle: float) -> Estimate:
    """Take the median over sizes of neighbourhood, and the reconstructions for a time scale."""
    pilot = _pilot(views_at, cycle)
    if cycle > SHORTEST_CYCLE:
        wide = pilot.growth(WIDE, flat_maps).rates.mean()
        if wide * cycle > MAX_GROWTH:
            pilot = _pilot(views_at, cycle := max(SHORTEST_CYCLE, 1 / wide))
    views, step, fit = views_at(cycle), pilot.step, curved_maps
    tried = pilot.growth(min(NEIGHBORS), fit)
    if np.median(tried.misses) < CLEAN_MISS:
        fit = partial(curved_maps, misfit=CLEAN_MISFIT)
        if tried.rates.mean() * cycle > STRONG_GROWTH:
            step = max(1, round(cycle / SHORT_STEPS_PER_CYCLE))
    growths = []
    for i, states in enumerate(views):
        is_pilot = (i, step) == (len(views) // 2, pilot.step)
        orbit = pilot if is_pilot else Orbit(states, step, cycle, max(NEIGHBORS), i / len(views))
        growths += [orbit.growth(count, fit) for count in NEIGHBORS]
    members = np.array([each.rates.mean() for each in growths])
    surprise = np.median([np.average(g.misses, weights=g.radii + ROUNDING) for g in growths]) / step
    return Estimate(*_interval(growths, members), members, float(cycle), float(surprise))


def _pilot(views_at: Views, cycle: float) -> Orbit:
    """Follow the middle reconstruction."""
    middle = len(views := views_at(cycle)) // 2
    return Orbit(views[middle], longest_step(cycle), cycle, WIDE, middle / len(views))


def _interval(growths: list[Growth], members: Floats) -> tuple[float, float, float]:
    """Return the median, less and plus its errors in quadrature."""
    exponent = float(np.median(members))
    along, miss, radius, trusted = np.median([*map(_summary, growths)], axis=0)
    shared = DEVIATIONS * along, BIAS_PER_MISS * miss * exponent, LEAST_BIAS * exponent
    below, above = (
        DEVIATIONS * np.sqrt(np.mean(half**2)) for half in np.split(np.sort(members - exponent), 2)
    )
    low = exponent - math.hypot(*shared, below, 1.2 * (trusted - exponent))
    high = exponent + math.hypot(*shared, above, BIAS_PER_RADIUS * radius * exponent)
    return exponent, low, high


def _summary(growth: Growth) -> tuple[float, ...]:
    """Return the standard error, the usual miss and radius, and the growth where the maps hold."""
    means = [batch.mean() for batch in np.array_split(growth.rates, BATCHES)]
    miss = float(np.median(growth.misses))
    trusted = growth.rates[growth.misses <= 2 * max(1, 3 * miss)]  # A map fails across a jump.
    error = np.std(means, ddof=1) / BATCHES**0.5
    return float(error), miss, float(np.median(growth.radii)), float(trusted.mean())
