"""Divergence curves: the mean log distance between neighbours, as time goes on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

import fnnfast
from fnnfast._arrays import Floats, Indices
from fnnfast._checks import check_number
from fnnfast.embeddings.states import MIN_STATES, States, states_of
from fnnfast.series import Recording, classify
from fnnfast.series.checks import check_dt
from fnnfast.series.pooling import arrange
from fnnfast.series.sampling import FEW, MANY, spread_rows
from fnnfast.series.theiler import rows_needed, theiler_window

Method = Literal["rosenstein", "kantz"]

CYCLES = 10  # the default length of a curve
KANTZ = 10  # neighbours within the default radius; any radius holds four times as many at most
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
    method, dimension, delay, theiler
        The settings, given or chosen. For an embedding, its columns and None.
    """

    times: Floats = field(repr=False)
    values: Floats = field(repr=False)
    slope: float | None
    fit: tuple[float, float] | None
    saturation: float = field(repr=False)
    method: Method
    dimension: int
    delay: int | None
    theiler: int

    def __str__(self) -> str:
        curve = f"{self.method.capitalize()}'s divergence curve"
        if self.slope is None or self.fit is None:
            return f"{curve} has no slope, since it shows no range of exponential growth."
        return (
            f"{curve} has a slope of {self.slope:.3g} per unit of time, "
            f"from {self.fit[0]:.3g} to {self.fit[1]:.3g}."
        )

    def plot(self, ax: Any = None) -> Any:
        """Draw the curve, and the line fitted to it."""
        return fnnfast.plots.exponents.divergence(self, ax)


def divergence(
    x: Any,
    dt: float | None = None,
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
    x : Recording or array_like
    dt : float, optional
        The time between samples, and the unit of `fit` and `horizon`. By default that of ``x``.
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
        States this many samples apart, or fewer, are no neighbours. By default, at least a cycle.
    radius : float, optional
        Kantz's, in the states' units. By default, the median distance to the tenth neighbour.

    References
    ----------
    Rosenstein, Collins and De Luca, Physica D 65, 117 (1993). Kantz, Phys. Lett. A 185, 77 (1994).

    Examples
    --------
    >>> x = fnnfast.datasets.henon(5000).observed
    >>> round(divergence(x, dimension=2, delay=1, fit=(1, 8)).slope, 1)
    0.4
    """
    x = Recording.of(x)
    dt = x.dt if dt is None else check_dt(dt)
    if method not in ("rosenstein", "kantz"):
        raise ValueError(f"method must be 'rosenstein' or 'kantz', not {method!r}")
    if radius is not None and method != "kantz":
        raise ValueError("radius is for method='kantz'; Rosenstein takes the nearest neighbour")
    radius = None if radius is None else check_number(radius, "radius")
    span = None if fit is None else _steps_of(fit, dt)
    cycle = x.cycle
    states = states_of(x, embedding, dimension, delay, theiler_window(x, theiler, at_least=cycle))
    last = (
        _default_horizon(arrange(x), cycle) if horizon is None else _steps_of((0, horizon), dt)[1]
    )
    last = max(last, span[1] if span else 0)
    states.require(rows_needed(x, MIN_STATES, states.theiler), last)

    steps = np.union1d(_even_steps(0, last, FEW), _even_steps(*span or (0, 0), FEW))
    curve = _curve(states, steps, dt, method, radius, MANY)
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


def sketch_divergence(states: States, cycle: float, dt: float) -> Divergence | None:
    """Return Rosenstein's curve from a sample of the pairs and the times, with no slope."""
    steps = _even_steps(0, _default_horizon(states.recording, cycle), 10 * CYCLES)
    return _curve(states.select(slice(round(FEW * cycle))), steps, dt, "rosenstein", None, FEW)


def following(states: States, pairs: Indices, steps: Indices) -> Iterator[Floats]:
    """Yield the distance within each pair of rows, (2, pairs), so many steps later; or NaN."""
    ends, row_at = states.ends[pairs], states.rows_by_position()
    table = np.vstack([states.rows(), np.full(states.columns, np.nan)])  # Row -1 is no state.
    for step in steps:
        yield _distances(*table.take(row_at[states.recording.moved(ends, step)], axis=0))


def _steps_of(fit: Any, dt: float) -> tuple[int, int]:
    if np.shape(fit) != (2,):
        raise ValueError(f"fit must be a first and a last time, not {fit!r}")
    first, last = (round(check_number(time, "each time of fit and horizon") / dt) for time in fit)
    if last <= first:
        raise ValueError(f"the times {fit[0]} to {fit[1]} must span a step of dt={dt} or more")
    return first, last


def _default_horizon(recording: Recording, cycle: float) -> int:
    return max(1, min(round(CYCLES * cycle), int(recording.lengths.max()) // 3))


def _even_steps(first: int, last: int, most: int) -> Indices:
    return np.linspace(first, last, min(last - first, most) + 1).round().astype(np.int64)


def _curve(
    states: States, steps: Indices, dt: float, method: Method, radius: float | None, pairs: int
) -> Divergence | None:
    """Return None if no neighbours ever differ."""
    states, unit = states.rescaled()
    rows, usual = states.rows(), KANTZ if method == "kantz" else 1
    starts = spread_rows(len(rows), pairs // usual)
    squared, neighbors = states.library().nearest(4 * KANTZ if method == "kantz" else 1, starts)
    near = neighbors >= 0
    if method == "kantz":
        near &= squared <= (
            np.median(squared[:, usual - 1]) if radius is None else (radius / unit) ** 2
        )
    owner = np.nonzero(near)[0]
    followed = following(states, np.stack([starts[owner], neighbors[near]]), steps)

    values = np.empty(len(steps))
    for i, distances in enumerate(followed):
        known = ~np.isnan(distances)
        sums = np.bincount(owner[known], distances[known])
        values[i] = _mean_log(sums / np.bincount(owner[known]).clip(1), unit)
    if np.isnan(values).all():
        return None
    unrelated = np.random.default_rng(0).integers(len(rows), size=(2, pairs))
    saturation = _mean_log(_distances(*rows[unrelated]), unit)
    settings = method, states.dimension, states.delay, states.theiler
    return Divergence(steps.astype(np.float64) * dt, values, None, None, saturation, *settings)


def _distances(first: Floats, second: Floats) -> Floats:
    gaps = first - second
    return np.sqrt(np.einsum("ij,ij->i", gaps, gaps))


def _mean_log(distances: Floats, unit: float) -> float:
    apart = distances[distances > 0]
    return float(np.log(apart).mean()) + math.log(unit) if len(apart) else math.nan


def _growing_range(steps: Indices, curve: Divergence, cycle: float) -> tuple[int, int] | None:
    """Skip the first rise, in which neighbours lose the luck that made them nearest."""
    below = np.logical_and.accumulate(~(curve.values > curve.saturation - SATURATION))
    inside = steps[below & (steps >= cycle / 2)]
    return (int(inside[0]), int(inside[-1])) if len(inside) > 2 else None
