"""Several estimates of the largest exponent, and the interval that they imply.

The constants were set on the tuning flows of `python -m bench lyapunov`.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fnnfast._arrays import Floats
from fnnfast.dynamics.exponents.tangents import Growth, Orbit, curved_maps, flat_maps
from fnnfast.embeddings.states import States

NEIGHBORS = (18, 26)  # Fewer follow the noise, and more blur the folds.
# Short steps follow strong stretching best, but each one adds noise, and they cover less orbit.
STEPS_PER_CYCLE, SHORT_STEPS_PER_CYCLE = 6, 12
CLEAN_MISS, STRONG_GROWTH = 0.06, 0.55
# Maps that are fitted to noise stretch too. Such growth vanishes in wide neighbourhoods.
WIDE, VANISHES = 64, 0.25
MAX_GROWTH = 1.3  # in one cycle. Faster chaos sets the time scale itself, as 1 / exponent.
SHORTEST_CYCLE = 3.0  # A coarsely sampled flow passes for a map, but needs more memory than one.

# The interval's half-width adds four errors in quadrature.
# Two are twice a deviation: that between batches of the orbit, and that between the estimates.
BATCHES, DEVIATIONS = 16, 2
# What all the estimates get wrong alike, as a share of the exponent: at best, and from noise,
# which shows in how far the maps miss.
LEAST_BIAS, BIAS_PER_MISS = 0.07, 0.7


class Estimate(NamedTuple):
    """Each is per sample."""

    exponent: float
    low: float
    high: float
    members: Floats


def longest_step(cycle: float) -> int:
    return max(1, int(cycle / STEPS_PER_CYCLE))


def estimate(views_at: Callable[[float], list[States]], cycle: float, periodic: bool) -> Estimate:
    """Take the median over sizes of neighbourhood, and the reconstructions for a time scale."""
    pilot, wide = _pilot(views_at(cycle), cycle)
    if cycle > SHORTEST_CYCLE and wide * cycle > MAX_GROWTH:
        cycle = max(SHORTEST_CYCLE, 1 / wide)
        pilot, wide = _pilot(views_at(cycle), cycle)
    views, step = views_at(cycle), pilot.step
    tried = [pilot.growth(count, curved_maps) for count in NEIGHBORS]
    if tried[0].miss < CLEAN_MISS and tried[0].rates.mean() * cycle > STRONG_GROWTH:
        step = max(1, round(cycle / SHORT_STEPS_PER_CYCLE))

    growths = []
    for i, states in enumerate(views):
        if (i, step) == (len(views) // 2, pilot.step):
            growths += tried
        else:
            orbit = Orbit(states, step, cycle, max(NEIGHBORS), i / len(views))
            growths += [orbit.growth(count, curved_maps) for count in NEIGHBORS]
    members = np.array([each.rates.mean() for each in growths])
    exponent, margin = float(np.median(members)), _margin(growths, members)
    low, high = min(exponent - margin, wide), max(exponent, 0.0) + margin
    if periodic or exponent <= 0 or wide < VANISHES * exponent:
        # Noise can pull an estimate below zero, but a shift along a flow never decays.
        exponent, low = max(0.0, min(exponent, wide)), min(0.0, low)
    return Estimate(exponent, low, high, members)


def _pilot(views: list[States], cycle: float) -> tuple[Orbit, float]:
    """Follow the middle reconstruction, and return its growth in wide neighbourhoods too."""
    middle = len(views) // 2
    orbit = Orbit(views[middle], longest_step(cycle), cycle, WIDE, middle / len(views))
    return orbit, float(orbit.growth(WIDE, flat_maps).rates.mean())


def _margin(growths: list[Growth], members: Floats) -> float:
    size = float(np.median(members))
    return math.hypot(
        DEVIATIONS * float(np.median([_standard_error(each.rates) for each in growths])),
        DEVIATIONS * members.std(ddof=1),
        LEAST_BIAS * size,
        BIAS_PER_MISS * float(np.median([each.miss for each in growths])) * size,
    )


def _standard_error(rates: Floats) -> float:
    means = [batch.mean() for batch in np.array_split(rates, BATCHES)]
    return float(np.std(means, ddof=1) / BATCHES**0.5)
