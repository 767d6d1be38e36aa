"""Divergence curves: the mean log distance between neighbours, as time goes on."""

import math
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from fnnfast._checks import check_count, check_number
from fnnfast.dynamics.reconstruction import chosen_states
from fnnfast.neighbors import Library
from fnnfast.series import classify
from fnnfast.series.checks import Series
from fnnfast.series.recording import Indices
from fnnfast.series.scale import estimate_scale
from fnnfast.series.windows import Windows, spread_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Method = Literal["rosenstein", "kantz"]

CYCLES = 10  # the default length of a curve
MIN_STATES = 50
MAX_STEPS, MAX_PAIRS = 1000, 20_000
SKETCH_STEPS, SKETCH_PAIRS, SKETCH_CYCLES = 100, 1000, 3000
KANTZ_USUAL, KANTZ_MOST = 10, 40  # neighbours within the default radius, and within any
SATURATION = 1.5  # Growth is exponential until this far below the log of the attractor's size.


@dataclass(frozen=True, eq=False)
class Divergence:
    """The result of :func:`divergence`. Its ``str`` is one sentence.

    Attributes
    ----------
    times, values : ndarray
        The curve: time since the states were neighbours, and their mean log distance.
    slope : float or None
        Of a least-squares line over `fit`, per unit of time.
    fit : (float, float) or None
        The first and last time of that line. None if none was given, and none could be found.
    saturation : float
        The mean log distance between unrelated states, at which the curve levels off.
    method : {"rosenstein", "kantz"}
    theiler : int
    """

    times: Series = field(repr=False)
    values: Series = field(repr=False)
    slope: float | None
    fit: tuple[float, float] | None
    saturation: float = field(repr=False)
    method: Method
    theiler: int

    def __str__(self) -> str:
        curve = f"{self.method.capitalize()}'s divergence curve"
        if self.slope is None or self.fit is None:
            return f"{curve} has no slope, since it shows no range of exponential growth."
        return (
            f"{curve} has a slope of {self.slope:.3g} per unit of time, "
            f"from {self.fit[0]:.3g} to {self.fit[1]:.3g}."
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the curve, and the line fitted to it."""
        from fnnfast.dynamics.exponents import figures

        return figures.divergence(self, ax)


def divergence(
    x: Any,
    dt: float = 1.0,
    *,
    method: Method = "rosenstein",
    fit: tuple[float, float] | None = None,
    horizon: float | None = None,
    embedding: Any = None,
    dimension: int | None = None,
    delay: int | None = None,
    theiler: int | None = None,
    radius: float | None = None,
) -> Divergence:
    """Follow neighbouring states, and fit a line to S(t) = ⟨log d(t)⟩.

    For Rosenstein, d is the distance from a state to its nearest neighbour, t later. For Kantz it
    is the mean over its neighbours within `radius`. The slope depends on the reconstruction and
    on the range, so report both; for the exponent itself, use :func:`lyapunov`.

    Parameters
    ----------
    x : array_like or list of array_like
        A series, which may have gaps and several channels, or a list of trials.
    dt : float
        The time between samples, and the unit of `fit` and `horizon`.
    fit : (float, float), optional
        The first and last time of the line. By default, from half a cycle until the curve nears
        saturation, and none for noise.
    horizon : float, optional
        The last time of the curve. By default ten cycles, or the end of `fit` if that is later.
    embedding : estimator or array_like, optional
        A fitted estimator, or rows that end with the series.
    dimension, delay : int, optional
        Of the delay coordinates that are used without `embedding`. By default, estimated.
    theiler : int, optional
        States this many samples apart, or fewer, are no neighbours. By default, one cycle.
    radius : float, optional
        Kantz's, in the states' units. By default, the median distance to the tenth neighbour.

    References
    ----------
    Rosenstein, Collins and De Luca, Physica D 65, 117 (1993). Kantz, Phys. Lett. A 185, 77 (1994).

    Examples
    --------
    >>> from fnnfast import datasets
    >>> x = datasets.henon(5000).observed
    >>> round(divergence(x, dimension=2, delay=1, fit=(1, 8)).slope, 1)
    0.4
    """
    dt = check_dt(dt)
    if method not in ("rosenstein", "kantz"):
        raise ValueError(f"method must be 'rosenstein' or 'kantz', not {method!r}")
    if radius is not None and method != "kantz":
        raise ValueError("radius is for method='kantz'; Rosenstein takes the nearest neighbour")
    radius = None if radius is None else check_number(radius, "radius")
    span = None if fit is None else _steps_of(fit, dt)
    states, cycle = chosen_states(x, embedding, dimension, delay), estimate_scale(x).cycle
    theiler = round(cycle) if theiler is None else check_count(theiler, "theiler", minimum=0)
    last = _default_horizon(states, cycle) if horizon is None else _steps_of((0, horizon), dt)[1]
    last = max(last, span[1] if span else 0)
    states.require(MIN_STATES + 2 * min(theiler, int(states.recording.lengths.max())), last)

    steps = _even_steps(0, last, MAX_STEPS)
    if span:
        steps = np.union1d(steps, _even_steps(*span, MAX_STEPS))
    curve = _curve(states, steps, dt, method, theiler, radius, MAX_PAIRS)
    if curve is None:
        raise ValueError(
            "no state has a neighbour to part from: the series repeats exactly"
            + (", or the radius is too small" if radius is not None else "")
        )
    if span is None and classify(x).has_dynamics:
        span = _growing_range(steps, curve, cycle)
    if span is None:
        return curve
    inside = (span[0] <= steps) & (steps <= span[1]) & ~np.isnan(curve.values)
    if inside.sum() < 2:
        raise ValueError(f"the curve has under two points from {span[0] * dt} to {span[1] * dt}")
    slope = float(np.polyfit(steps[inside], curve.values[inside], 1)[0]) / dt
    return replace(curve, slope=slope, fit=(span[0] * dt, span[1] * dt))


def sketch_divergence(states: Windows, cycle: float, dt: float) -> Divergence | None:
    """Return Rosenstein's curve from a sample of the pairs, with no slope."""
    steps = _even_steps(0, _default_horizon(states, cycle), SKETCH_STEPS)
    states = states.select(slice(round(SKETCH_CYCLES * cycle)))
    return _curve(states, steps, dt, "rosenstein", round(cycle), None, SKETCH_PAIRS)


def check_dt(dt: Any) -> float:
    if check_number(dt, "dt") == 0:
        raise ValueError("dt must be above 0: it is the time between samples")
    return float(dt)


def _steps_of(fit: Any, dt: float) -> tuple[int, int]:
    if np.shape(fit) != (2,):
        raise ValueError(f"fit must be a first and a last time, not {fit!r}")
    first, last = (round(check_number(time, "each time of fit and horizon") / dt) for time in fit)
    if last <= first:
        raise ValueError(f"the times {fit[0]} to {fit[1]} must span a step of dt={dt} or more")
    return first, last


def _default_horizon(states: Windows, cycle: float) -> int:
    return max(1, min(round(CYCLES * cycle), int(states.recording.lengths.max()) // 3))


def _even_steps(first: int, last: int, most: int) -> Indices:
    return np.linspace(first, last, min(last - first, most) + 1).round().astype(np.int64)


def _curve(
    states: Windows,
    steps: Indices,
    dt: float,
    method: Method,
    theiler: int,
    radius: float | None,
    pairs: int,
) -> Divergence | None:
    """Return None if no neighbours ever differ."""
    # A power of two scales exactly, and keeps the squares of extreme units in range.
    unit = math.ldexp(1, math.frexp(np.abs(states.rows()).max())[1])
    rows, count = states.rows() / unit, KANTZ_MOST if method == "kantz" else 1
    starts = spread_rows(len(rows), pairs // min(count, KANTZ_USUAL))
    squared, neighbors = Library(rows, states.times, theiler).nearest(count, starts)
    near = neighbors >= 0
    if method == "kantz":
        usual = np.median(squared[:, KANTZ_USUAL - 1])
        near &= squared <= (usual if radius is None else (radius / unit) ** 2)
    owner = np.nonzero(near)[0]
    ends = states.ends[np.stack([starts[owner], neighbors[near]])]

    table = np.full((len(states.recording) + 1, rows.shape[1]), np.nan)  # Row -1 is no state.
    table[states.ends] = rows
    values = np.empty(len(steps))
    for i, step in enumerate(steps):
        distances = _distances(*table.take(states.recording.moved(ends, step), axis=0))
        known = ~np.isnan(distances)
        sums = np.bincount(owner[known], distances[known])
        values[i] = _mean_log(sums / np.bincount(owner[known]).clip(1), unit)
    if np.isnan(values).all():
        return None
    unrelated = np.random.default_rng(0).integers(len(rows), size=(2, pairs))
    saturation = _mean_log(_distances(*rows[unrelated]), unit)
    return Divergence(
        steps.astype(np.float64) * dt, values, None, None, saturation, method, theiler
    )


def _distances(first: Series, second: Series) -> Series:
    gaps = first - second
    return np.sqrt(np.einsum("ij,ij->i", gaps, gaps))


def _mean_log(distances: Series, unit: float) -> float:
    apart = distances[distances > 0]
    return float(np.log(apart).mean()) + math.log(unit) if len(apart) else math.nan


def _growing_range(steps: Indices, curve: Divergence, cycle: float) -> tuple[int, int] | None:
    """Skip the first rise, in which neighbours lose the luck that made them nearest."""
    below = np.logical_and.accumulate(~(curve.values > curve.saturation - SATURATION))
    inside = steps[below & (steps >= cycle / 2)]
    return (int(inside[0]), int(inside[-1])) if len(inside) > 2 else None
