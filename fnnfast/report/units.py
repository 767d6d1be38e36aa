"""Times in the unit that suits a recording: beats in seconds, seasons in years."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from fnnfast._arrays import Indices
from fnnfast.io.dates import DAY
from fnnfast.series import Recording

UNITS = {"year": 365.25 * DAY, "day": DAY, "hour": 3600, "minute": 60, "second": 1}


@dataclass(frozen=True)
class TimeUnit:
    name: str
    step: float  # between samples, in this unit

    @classmethod
    def fitting(cls, x: Recording, samples: float) -> TimeUnit:
        """Return the largest unit of which that many samples make about one, or more."""
        if x.unit != "s":
            return cls(x.unit, x.dt)
        name = next(
            (name for name, size in UNITS.items() if samples * x.dt > 0.99 * size), "second"
        )
        return cls(name, x.dt / UNITS[name])

    def spell(self, samples: float) -> str:
        number = significant(samples * self.step) if self.name != "sample" else f"{samples:,.0f}"
        return f"{number} {self.name}{'s' * (number != '1' and not self.name.endswith('s'))}"


def time_label(x: Recording) -> str:
    """Return what an axis of `times` is called."""
    if x.timing and x.timing.clock.is_dated:
        has_zone = re.search(r":\d\d.*(Z|UTC|[-+]\d\d:?\d\d)$", x.timing.ends()[0])
        return x.timing.clock.name + " (UTC)" * bool(has_zone)
    if x.timing and (x.unit != "s" or x.timing.clock.seconds not in (1, None)):
        return x.timing.clock.name
    return "Sample" if x.unit == "sample" else f"Time ({x.unit})"


def times(x: Recording, places: Indices) -> Any:
    """Return when the samples at `places` fell, in the clock's own terms if it has any."""
    if not x.timing or (x.unit == "s" and not x.timing.clock.seconds):
        return places * x.dt
    found = np.interp(places, x.timing.places, x.timing.clock.times[x.timing.order])
    return (1e3 * found).round().astype("datetime64[ms]") if x.timing.clock.is_dated else found


def significant(value: float, digits: int = 3) -> str:
    if value and not 1e-4 <= abs(value) < 1e7:
        return f"{value:.{digits}g}".replace("-", "−")
    return np.format_float_positional(value, digits, fractional=False, trim="-").replace("-", "−")
