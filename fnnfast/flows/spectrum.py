"""A flow's Lyapunov exponents, and the dimension that they imply."""

import math
from typing import NamedTuple

import numpy as np

from fnnfast._arrays import Floats
from fnnfast.flows.model import Model
from fnnfast.series.intrinsic import IntrinsicDimension

CYCLES, STEPS = 100, (2000, 10_000)  # in each run
SHORTFALL, EXCESS = 0.7, 0.5  # dimensions
SETTLING = 0.2  # the share of a run in which its frame turns into place
RESOLUTION = 4  # An exponent that gives less growth than exp(4) over a whole run is zero.


class Spectrum(NamedTuple):
    exponents: Floats  # per step
    dimension: float


def spectrum_of(
    model: Model, starts: Floats, cycle: float, shown: IntrinsicDimension
) -> Spectrum | None:
    """Return the exponents that the dimension rests on. A recording says nothing of the others.

    A spare unit that dies away slowly adds up to a whole dimension that the attractor lacks. Its
    exponent is left out, where the recording has ``shown`` fewer. The result is None if the two
    dimensions still disagree.
    """
    least = (shown.dimension or 0) - SHORTFALL
    most = np.inf if shown.dimension is None or shown.is_lower_bound else shown.dimension + EXCESS
    steps = int(np.clip(CYCLES * cycle, *STEPS))
    every = exponents(model.run(starts, steps, jacobians=True).jacobians)
    every[np.abs(every) < RESOLUTION / steps] = 0
    while (dimension := kaplan_yorke(every)) > most:
        if (every < 0).sum() < 2:
            return None
        every = np.delete(every, (every < 0).argmax())
    return (
        Spectrum(every[: max(1, math.ceil(dimension))], dimension) if dimension >= least else None
    )


def exponents(jacobians: Floats) -> Floats:
    """Return all exponents per step, largest first, from (runs, steps, units, units).

    This is the method of Benettin et al. (1980).
    """
    frames, growths = np.eye(jacobians.shape[-1]), []
    for step in jacobians.swapaxes(0, 1):
        frames, stretch = np.linalg.qr(step @ frames)
        growths.append(stretch.diagonal(axis1=1, axis2=2).copy())
    logs = np.log(np.abs(growths[int(SETTLING * len(growths)) :]) + 1e-300)
    return np.sort(logs.mean(axis=(0, 1)))[::-1]


def kaplan_yorke(spectrum: Floats) -> float:
    """Return the number of exponents, with a share of the last, whose sum is zero."""
    sums = np.cumsum(spectrum)
    whole = int((sums >= 0).sum())
    if whole in (0, len(sums)):
        return float(whole)
    return float(whole + sums[whole - 1] / -spectrum[whole])


def listed(spectrum: Floats) -> str:
    """Write exponents to two digits."""
    return ", ".join(np.format_float_positional(v, 2, fractional=False, trim="-") for v in spectrum)
