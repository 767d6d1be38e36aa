"""The intrinsic dimension, and whether a recording can show all of it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

import fnnfast
from fnnfast._arrays import Floats, Indices
from fnnfast.series.baseline import baseline_wanders
from fnnfast.series.fields import reduced
from fnnfast.series.means import without_baseline
from fnnfast.series.noise import Classification, classify
from fnnfast.series.recording import remembered
from fnnfast.series.scale import LONGEST_MAP_CYCLE
from fnnfast.series.slopes import slope_curve, white_noise

# The value comes from a short window, in which chaos has had little time to fold the states.
# A long one has room for more dimensions, and so shows whether the short one was full.
SHORT, LONG = 0.9, 2.0  # in cycles
LEVEL = 0.9  # Slopes at successive ranks are level if the smaller is this share of the larger.
ROUND_UP = 0.6  # A unit too many does less harm than one too few.


@dataclass(frozen=True, eq=False)
class IntrinsicDimension:
    """The result of :func:`intrinsic_dimension`. Its ``str`` is one sentence.

    Attributes
    ----------
    dimension : float or None
        None if the series cannot be told from noise, or is too short.
    is_lower_bound : bool
        Whether the attractor may have more dimensions than the recording can show.
    reason : str
        Why there is only a bound, or no dimension; otherwise empty.
    ranks, slopes : ndarray
        The dimension as measured between each rank of neighbour and four times that rank.
    rank : int or None
        The one at which the value was read.
    cycle : float
        The samples in one cycle, which set the windows. Closer states were not neighbours.
    classification : Classification
    """

    dimension: float | None
    is_lower_bound: bool
    reason: str = field(repr=False)
    ranks: Indices = field(repr=False)
    slopes: Floats = field(repr=False)
    rank: int | None = field(repr=False)
    cycle: float = field(repr=False)
    classification: Classification = field(repr=False)

    @property
    def least_units(self) -> int:
        """The fewest coordinates that hold such an attractor: 2 for a cycle, and 3 for Lorenz."""
        if self.dimension is None:
            return 1
        # In a plane, a flow can only repeat itself (Poincaré and Bendixson).
        is_irregular = self.cycle > LONGEST_MAP_CYCLE and self.classification.verdict != "periodic"
        return max(int(self.dimension + ROUND_UP) + 1, 3 * is_irregular)

    @property
    def words(self) -> str:
        """The value as it is said: "about 2.1", "at least about 5" or "none"."""
        return in_words(self.dimension, self.is_lower_bound)

    def __str__(self) -> str:
        if self.dimension is None:
            return f"There is no intrinsic dimension: {self.reason}."
        return f"The intrinsic dimension is {self.words}{f': {self.reason}' * self.is_lower_bound}."

    def plot(self, ax: Any = None) -> Any:
        """Draw the slope at each scale, and mark where it was read."""
        return fnnfast.plots.intrinsic_dimension(self, ax=ax)


def in_words(dimension: float | None, is_lower_bound: bool) -> str:
    """Give a value with no more digits than it deserves."""
    if dimension is None:
        return "none"
    return f"at least about {round(dimension)}" if is_lower_bound else f"about {dimension:.1f}"


@remembered
def intrinsic_dimension(x: Any) -> IntrinsicDimension:
    """Estimate the dimension of the attractor behind a series: 1 for a cycle, 2.06 for Lorenz.

    In D dimensions, the distance to a state's k-th neighbour grows as ``k ** (1 / D)``. That
    slope is read where it stays level over the most scales above the noise. From one channel
    of 10,000 samples it can show up to about 5 dimensions; past that it is a lower bound.
    ``x`` may have up to 4096 channels.

    References
    ----------
    Badii and Politi, J. Stat. Phys. 40, 725 (1985). Eckmann and Ruelle, Physica D 56, 185 (1992).

    Examples
    --------
    >>> t = np.arange(5000)
    >>> round(intrinsic_dimension(np.sin(t / 7) + np.sin(t / 4.3)).dimension)
    2
    >>> intrinsic_dimension(np.random.default_rng(0).normal(size=2000)).dimension is None
    True
    """
    recording, cycle, classification = reduced(x), x.cycle, classify(x)
    if baseline_wanders(x):
        recording = without_baseline(recording, cycle)
    noise = white_noise(recording) if cycle > LONGEST_MAP_CYCLE else np.zeros(recording.channels)
    curve = slope_curve(recording, cycle, SHORT, noise)

    def result(
        reason: str, value: float | None = None, rank: int | None = None
    ) -> IntrinsicDimension:
        is_bound = value is not None and bool(reason)
        shown = curve.ranks, curve.slopes
        return IntrinsicDimension(value, is_bound, reason, *shown, rank, cycle, classification)

    if not (classification.has_dynamics or _beats_surrogates(classification)):
        return result(classification.clause)
    if len(curve.slopes) < 2:
        return result("the series is too short, or too broken up, to have enough neighbours")

    # Noise, white or not, steepens the curve at small scales, and regular sampling can flatten it.
    slopes, ranks = curve.slopes[curve.first :], curve.ranks[curve.first :]
    start = _longest_level(slopes)
    at = int(slopes.argmin()) if start is None else start
    value, rank = float(slopes[at : at + 2].mean()), int(ranks[at])

    longer = slope_curve(recording, cycle, LONG, noise, 2 * rank)
    if not classification.has_dynamics:
        reason = "the series is barely nonlinear, and noise would look much the same"
    elif not len(longer.slopes) or longer.slopes[-1] > longer.most:
        reason = "the recording is too short to show more"
    elif curve.is_blurred:
        reason = "noise hides all but the largest scales"
    elif start is None or (noise.any() and value < LEVEL**3 * slopes[0]):
        reason = "it changes with the scale, which may be noise or more dimensions"
    else:
        reason = ""
    if reason:  # Curvature lifts the slope of a large attractor, so a bound takes the least nearby.
        value = float(slopes[at : at + 3].min())
    if cycle > LONGEST_MAP_CYCLE:
        value = max(value, 1.0)  # A period of whole samples makes a loop look like a few points.
    return result(reason, value, rank)


def _longest_level(slopes: Floats) -> int | None:
    """Return where the longest run of level slopes starts, or the first of several."""
    is_level = np.minimum(slopes[:-1], slopes[1:]) >= LEVEL * np.maximum(slopes[:-1], slopes[1:])
    starts, stops = np.flatnonzero(np.diff(is_level, prepend=False, append=False)).reshape(-1, 2).T
    return int(starts[(stops - starts).argmax()]) if len(starts) else None


def _beats_surrogates(classification: Classification) -> bool:
    """Chaos in many dimensions is barely nonlinear. That is enough for a bound, not for a value."""
    chance = max(0.01, 3 * classification.surrogate_gains.max(initial=0))
    return classification.gain > chance and not classification._is_reversible
