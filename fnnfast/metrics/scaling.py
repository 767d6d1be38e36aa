"""The correlation dimension, over a range of radii in which the correlation sum is a power law."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from fnnfast._arrays import Floats, Indices
from fnnfast.series.recording import Recording
from fnnfast.series.theiler import theiler_window

from .clouds import normalized, sample_rows
from .correlation import Pairs, slope

LEAST_PAIRS = 100  # within the smallest radius of a fit
# A range ends at the first share of the pairs if it can. Towards the second, the cloud's edges
# bend the curve, but a regular orbit may be straight nowhere else.
LAST_SHARE, WIDEST_SHARE = 0.04, 0.3
ROOM = 0.6  # A range that ends lower must leave so many dimensions unfilled, or it may be noise.
LEAST_GROWTH = 30  # of the number of pairs over a range
LEAST_RADIUS_RATIO = 2
STRAIGHT = 0.06  # the most that the slope of a third of the range strays, as a share
_PARTS = 4


@dataclass(frozen=True, eq=False)
class CorrelationDimension:
    """A correlation dimension, and the curve that it is the log-log slope of.

    Attributes
    ----------
    dimension : float or None
        None if no range of radii scales.
    interval : (float, float) or None
        About 95%, for the sampling error and the curve's bend.
    scaling_range : (float, float) or None
        The radii between which the slope was fitted.
    radii, sums : ndarray
        Radii in the units of the points, and the share of pairs within each.
    theiler : int
    """

    dimension: float | None
    interval: tuple[float, float] | None
    scaling_range: tuple[float, float] | None
    radii: Floats = field(repr=False)
    sums: Floats = field(repr=False)
    theiler: int

    def __str__(self) -> str:
        if self.interval is None or self.scaling_range is None:
            return "There is no correlation dimension: no range of radii follows a power law."
        (low, high), (first, last) = self.interval, self.scaling_range
        return (
            f"The correlation dimension is {self.dimension:.2f} ({low:.2f} to {high:.2f}), "
            f"between radii {first:.3g} and {last:.3g}."
        )


def correlation_dimension(
    points: ArrayLike,
    *,
    quantiles: tuple[float, float] | None = None,
    max_rows: int | None = 2000,
    theiler: int | None = None,
    seed: int = 0,
) -> CorrelationDimension:
    """Estimate D in ``C(r) ∝ r^D``, where C is the share of pairs of states within r.

    Pairs of coincident points are left out, as a point's pair with itself is.

    Parameters
    ----------
    points : array_like of shape (n, d), or a list of them
    quantiles : (float, float), optional
        Fit between these shares of the pairs, straight or not. By default the fit takes the
        widest straight stretch of the curve.
    max_rows : int or None
        Size of the random subsample. Time grows with its square, and memory linearly.
    theiler : int, optional
        Leave out the pairs this close in time. By default chosen from the data.
    seed : int
        Picks the subsample.

    Returns
    -------
    CorrelationDimension

    References
    ----------
    Grassberger and Procaccia, Phys. Rev. Lett. 50, 346 (1983).

    Examples
    --------
    >>> round(correlation_dimension(fnnfast.datasets.lorenz(5000).states).dimension)
    2
    """
    if quantiles is not None and (len(quantiles) != 2 or not 0 < quantiles[0] < quantiles[1] <= 1):
        raise ValueError(f"quantiles must be (low, high), 0 < low < high <= 1, not {quantiles}")
    recording = Recording.of(points, "points")
    whole = recording.complete
    cloud, theiler = normalized(recording, whole), theiler_window(recording, theiler)
    rows = sample_rows(len(cloud), max_rows, seed)
    pairs = Pairs(cloud[rows], recording.times[whole][rows], theiler)
    widest = np.abs(cloud).argmax() % cloud.shape[1]
    unit = np.ptp(recording.samples[whole, widest]) / np.ptp(cloud[:, widest])

    fitted: slice | None = slice(None)
    if quantiles is None:
        lowest = min(2 * LEAST_PAIRS / len(rows) ** 2, LAST_SHARE / LEAST_GROWTH)
        radii, counts, total = pairs.curve(lowest, LAST_SHARE)
        fitted = _widest_straight(radii, counts, np.linalg.matrix_rank(pairs.cloud) - ROOM, total)
        if fitted is None:
            radii, counts, total = pairs.curve(LAST_SHARE / LEAST_GROWTH, WIDEST_SHARE)
            fitted = _widest_straight(radii, counts, 0, total, WIDEST_SHARE)
        sums = counts / max(total, 1)
    else:
        radii, sums = pairs.between(quantiles, "points")
    if fitted is None:
        return CorrelationDimension(None, None, None, unit * radii, sums, theiler)
    dimension = slope(radii[fitted], sums[fitted])
    margin = _margin(pairs, radii[fitted], sums[fitted])
    low, high = (unit * radii[fitted][[0, -1]]).tolist()
    interval = max(dimension - margin, 0), dimension + margin
    return CorrelationDimension(dimension, interval, (low, high), unit * radii, sums, theiler)


def _widest_straight(
    radii: Floats, counts: Indices, steepest: float, total: int, share: float = LAST_SHARE
) -> slice | None:
    """Return the straight stretch that ends nearest below ``share`` of the pairs.

    One that ends below `LAST_SHARE` may be no steeper than ``steepest``.
    """
    usual, top = (
        min(int(counts.searchsorted(s * total)), len(counts) - 1) for s in (LAST_SHARE, share)
    )
    for last in range(top, 0, -1):
        found = _straight_stretch(radii, counts, last)
        if found and (last >= usual or slope(radii[found], counts[found]) <= steepest):
            return found
    return None


def _straight_stretch(radii: Floats, counts: Indices, last: int) -> slice | None:
    """Return the widest stretch to ``last`` whose thirds have one slope, to within their noise."""
    first = np.arange(max(last - 4, 0))
    allowed = (counts[first] >= LEAST_PAIRS) & (counts[last] >= LEAST_GROWTH * counts[first])
    allowed &= radii[last] >= LEAST_RADIUS_RATIO * radii[first]
    first = first[allowed]
    knots = np.linspace(first, last, 4).round().astype(int)
    rises, runs = (np.diff(np.log(values[knots]), axis=0) for values in (counts, radii))
    overall = rises.sum(axis=0) / runs.sum(axis=0)
    noise = 1.5 * counts[knots[:-1]] ** -0.5 / runs
    straight = (abs(rises / runs - overall) <= np.hypot(STRAIGHT * overall, noise)).all(axis=0)
    return slice(first[straight][0], last + 1) if straight.any() else None


def _margin(pairs: Pairs, radii: Floats, sums: Floats) -> float:
    """Combine the slope's spread over parts of the series with its change over the range."""
    slopes = []
    for part in np.array_split(np.arange(len(pairs.times)), _PARTS):
        counts, _ = Pairs(pairs.cloud[part], pairs.times[part], pairs.theiler).count(radii)
        slopes.append(
            np.polyfit(np.log(radii), np.log(counts + 0.5), 1, w=np.sqrt(counts + 0.5))[0]
        )
    half = len(radii) // 2
    bend = slope(radii[: half + 1], sums[: half + 1]) - slope(radii[half:], sums[half:])
    return float(np.hypot(2 * np.std(slopes, ddof=1) / np.sqrt(_PARTS), bend))
