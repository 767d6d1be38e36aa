"""What the reader makes of a file."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fnnfast.cli.timing import Timing

LISTED_NAMES = 12


@dataclass(frozen=True)
class Signals:
    """A file's chosen columns, evenly spaced in time, with NaN for gaps."""

    values: NDArray[np.float64]
    names: list[str]
    dt: float = 1.0
    unit: str = "sample"  # of `dt`: "s" wherever the file or --rate tells
    timing: Timing | None = None
    first_sample: int | None = None  # of a file that `embed` wrote

    @property
    def complete(self) -> NDArray[np.bool_]:
        return np.asarray(~np.isnan(self.values).any(axis=1))

    @property
    def time_label(self) -> str:
        """What an axis of `times` is called."""
        if self.timing and self.timing.clock.is_dated:
            has_zone = re.search(r":\d\d.*(Z|UTC|[-+]\d\d:?\d\d)$", self.timing.ends()[0])
            return self.timing.clock.name + " (UTC)" * bool(has_zone)
        if self.timing and (self.unit != "s" or self.timing.clock.seconds not in (1, None)):
            return self.timing.clock.name
        return "Time (s)" if self.unit == "s" else "Sample"

    def times(self, places: NDArray[np.int64]) -> NDArray[Any]:
        """Return when the samples at `places` fell, in the clock's own terms if it has any."""
        if not self.timing or (self.unit == "s" and not self.timing.clock.seconds):
            return places * self.dt
        clock = self.timing.clock
        times = np.interp(places, self.timing.places, clock.times[self.timing.order])
        return (1e3 * times).round().astype("datetime64[ms]") if clock.is_dated else times

    def lasting(self, samples: int) -> str:
        time = f" ({samples * self.dt:.6g} {self.unit})" if self.unit != "sample" else ""
        return f"{samples} samples{time}"

    def __str__(self) -> str:
        missing = int((~self.complete).sum())
        names, others = ", ".join(self.names[:LISTED_NAMES]), len(self.names[LISTED_NAMES:])
        return (
            f"{len(self.values)} samples of column {names}"
            + (f" and {others} more" if others else "")
            + (f", {self.dt:.6g} {self.unit} apart" if self.unit != "sample" else "")
            + (f", {missing} missing" if missing else "")
        )
