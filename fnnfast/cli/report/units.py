"""Times in the unit that suits a recording: beats in seconds, seasons in years."""

from dataclasses import dataclass

import numpy as np

from fnnfast.cli.dates import DAY

UNITS = {"year": 365.25 * DAY, "day": DAY, "hour": 3600, "minute": 60, "second": 1}


@dataclass(frozen=True)
class TimeUnit:
    name: str
    step: float  # between samples, in this unit

    @classmethod
    def fitting(cls, dt: float, unit: str, samples: float) -> "TimeUnit":
        """Return the largest unit of which that many samples make about one, or more."""
        if unit != "s":
            return cls(unit, dt)
        name = next((name for name, size in UNITS.items() if samples * dt > 0.99 * size), "second")
        return cls(name, dt / UNITS[name])

    def spell(self, samples: float) -> str:
        number = significant(samples * self.step) if self.name != "sample" else f"{samples:,.0f}"
        return f"{number} {self.name}{'s' * (number != '1')}"


def significant(value: float, digits: int = 3) -> str:
    if value and not 1e-4 <= abs(value) < 1e7:
        return f"{value:.{digits}g}".replace("-", "−")
    return np.format_float_positional(value, digits, fractional=False, trim="-").replace("-", "−")
