"""The map inside a flow: successive peaks, and the points at which an orbit crosses a plane."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.signal import find_peaks

from fnnfast._arrays import Floats
from fnnfast._checks import check_count
from fnnfast._palette import BLUE, GREY
from fnnfast.plots.style import channel_index, literal, plain_axes
from fnnfast.series.glitches import cleaned
from fnnfast.series.recording import Recording
from fnnfast.series.sampling import FEWEST
from fnnfast.series.scale import LONGEST_MAP_CYCLE
from fnnfast.series.slopes import white_noise
from fnnfast.series.spectra import vertex

PROMINENCE, ABOVE_NOISE = 0.1, 7  # in standard deviations of the series, and of its noise
LONGEST_HOLE = 1 / 8  # of a cycle. A longer one could hide a peak.


def return_map(x: Any, channel: int | str = 0, *, ax: Axes | None = None) -> Axes:
    """Draw each peak of a series against the one before it, as Lorenz did (1963).

    A thin curve shows a rule of one variable. If the series is a map already, each sample is
    drawn against the one before. No pair spans two trials, or a gap that could hide a peak.

    Parameters
    ----------
    x : Recording or array_like
    channel : int or str
    ax : Axes, optional
    """
    x = cleaned(x)
    one = x.pick([channel_index(x.labels, channel)])
    is_map = one.cycle <= LONGEST_MAP_CYCLE
    now = one.samples[:, 0] if is_map else _peaks(one)
    after = one.later(np.arange(len(one)), 1)[:, 0] if is_map else np.append(now[1:], np.nan)
    name = "Sample" if is_map else "Peak"
    name += f" of {literal(label)}," if isinstance(label := one.labels[0], str) else ""
    pairs = np.column_stack([now, after])
    return _successive(pairs, name, f"{x.label} has no two peaks in a row", ax)


def poincare_section(
    z: Any,
    unit: int | None = None,
    level: float | None = None,
    *,
    rising: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the points at which a trajectory crosses a plane.

    A cycle gives a few points, a torus a closed curve, and chaos a folded band.

    Parameters
    ----------
    z : array_like of shape (n, width), or a list of them
        An embedding or true states. Of the other columns, the two that vary most at the
        crossings are drawn; a lone one is drawn against its value at the crossing before.
    unit : int, optional
        The column that defines the plane. By default, the one that crosses most regularly.
    level : float, optional
        Its value there. By default its mean.
    rising : bool
        Whether the crossings upwards are drawn, or those downwards.
    ax : Axes, optional
    """
    z = Recording.of(z, "z")
    if z.channels < 2:
        raise ValueError("z needs at least two columns; embed the series, or use return_map")
    if unit is None and level is not None:
        raise ValueError("level needs a unit: the column that has that value on the plane")
    levels = z.mean_and_scale[0] if level is None else np.full(z.channels, level)
    heights = (z.samples - levels) * (1 if rising else -1)
    crosses = (heights[:-1] < 0) & (heights[1:] >= 0) & (np.diff(z.times) == 1)[:, None]
    crosses &= (z.complete[:-1] & z.complete[1:])[:, None]
    if unit is None:
        unit = int(np.argmin([_unevenness(z.times[:-1][column]) for column in crosses.T]))
    unit = check_count(unit, "unit", minimum=0, maximum=z.channels - 1)
    rows, plane = np.flatnonzero(crosses[:, unit]), f"$z_{{{unit + 1}}}$ = {levels[unit]:z.3g}"
    if not len(rows):
        raise ValueError(f"column {unit} of z never crosses {levels[unit]:g} in that direction")
    share = heights[rows, unit] / (heights[rows, unit] - heights[rows + 1, unit])
    points = z.samples[rows] + share[:, None] * (z.samples[rows + 1] - z.samples[rows])

    others = np.delete(np.arange(z.channels), unit)
    shown = np.sort(others[np.argsort(-points[:, others].var(axis=0))[:2]])
    names = [f"$z_{{{column + 1}}}$" for column in shown]
    if len(shown) == 2:
        ax = _dots(points[:, shown], ax)
        ax.set(xlabel=names[0], ylabel=names[1])
    else:
        missed = np.cumsum(~z.complete)[rows] + z.times[rows] - rows
        pairs = np.hstack([points[:-1, shown], points[1:, shown]])[np.diff(missed) == 0]
        ax = _successive(pairs, f"{names[0]} at crossing", "z has no two crossings in a row", ax)
    ax.set_title(f"{plane}, {'rising' if rising else 'falling'}", fontsize="medium")
    return ax


def _peaks(x: Recording) -> Floats:
    """Return the heights of one channel's peaks, with NaN wherever one may have been missed."""
    known = np.flatnonzero(x.complete)
    values, holes = x.samples[known, 0], np.diff(x.times[known]) - 1
    least = max(PROMINENCE * values.std(), ABOVE_NOISE * white_noise(x)[0])
    peaks = find_peaks(values, prominence=min(least, values.std()), wlen=int(8 * x.cycle))[0]
    is_whole = holes[peaks - 1] + holes[peaks] == 0
    heights = np.where(is_whole, vertex(values, peaks)[1], np.nan)
    breaks = np.flatnonzero(holes > LONGEST_HOLE * x.cycle)
    return np.insert(heights, peaks.searchsorted(breaks, "right"), np.nan)


def _unevenness(times: Any) -> float:
    """The spread of the logarithms of the times between crossings."""
    if len(times) < FEWEST:
        return 1e9 - len(times)
    return float(np.ptp(np.quantile(np.log(np.diff(times)), [0.15, 0.85])))


def _successive(pairs: Floats, name: str, fault: str, ax: Axes | None) -> Axes:
    if not len(pairs := pairs[~np.isnan(pairs).any(axis=1)]):
        raise ValueError(fault)
    ax = _dots(pairs, ax)
    ax.axline((pairs[0, 0],) * 2, slope=1, color=GREY, linewidth=0.8, zorder=1)
    ax.set(xlabel=f"{name} $n$", ylabel=f"{name} $n + 1$")
    return ax


def _dots(points: Floats, ax: Axes | None) -> Axes:
    ax = plain_axes(ax, size=(4, 4))
    size = np.clip(60 / np.sqrt(len(points)), 1, 5)
    style: Any = {"markersize": size, "markeredgewidth": 0, "rasterized": len(points) > 20_000}
    ax.plot(*points.T, "o", color=BLUE, **style)
    return ax
