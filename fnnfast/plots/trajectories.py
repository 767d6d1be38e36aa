"""A trajectory in two or three dimensions."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from mpl_toolkits.mplot3d import Axes3D
from mpl_toolkits.mplot3d.art3d import Line3DCollection

from fnnfast._arrays import Indices
from fnnfast._checks import check_count
from fnnfast.plots.style import COLORMAP, plain_axes, solid_axes
from fnnfast.series.recording import Recording

STRETCH = 2000  # rows in a row, where not all are drawn


def attractor(
    z: Any,
    units: tuple[int, ...] | None = None,
    *,
    color: Any = None,
    colorbar: bool | str | None = True,
    points: bool = False,
    max_points: int = 20_000,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Draw a trajectory in two or three dimensions.

    Parameters
    ----------
    z : array_like of shape (n, width), or a list of them
        An embedding or true states, at least two wide. No line crosses a row of NaN, or joins
        two trials.
    units : tuple of int, optional
        Two or three columns of `z`. By default, those of largest variance:
        three, unless `z` or `ax` has only two dimensions.
    color : array_like of shape (n,), or a list of them, optional
        Values that colour the trajectory. By default, the first unit drawn.
    colorbar : bool or str
        Whether to draw a key to the colours, or its label.
    points : bool
        Draw dots instead of a line, as suits maps.
    max_points : int
        The most rows to draw. They are taken in stretches from all over `z`.
    ax : Axes, optional
        Made with ``projection="3d"`` for three units.
    **style
        For the matplotlib collection, such as `cmap`, `linewidth` or `alpha`.
    """
    recording = Recording.of(z, "z")
    cloud, rows, width = recording.samples, np.flatnonzero(recording.complete), recording.channels
    if width < 2 or len(rows) < 2:
        raise ValueError(f"z needs at least two rows and two columns, not shape {len(rows), width}")
    rows = _stretches(rows, check_count(max_points, "max_points", minimum=2))
    if units is None:
        count = 3 if ax is None or isinstance(ax, Axes3D) else 2
        variances = cloud[recording.complete].var(axis=0)
        units = tuple(sorted(np.argsort(-variances, kind="stable")[:count].tolist()))
    if len(units) not in (2, 3) or not all(0 <= unit < width for unit in units):
        raise ValueError(f"units must be two or three columns from 0 to {width - 1}, not {units}")
    solid = len(units) == 3
    if ax is not None and solid != isinstance(ax, Axes3D):
        raise ValueError('three units need axes with projection="3d", and two need plain axes')
    shade = (
        cloud[:, units[0]]
        if color is None
        else Recording.of(color, "color", refuse_codes=False).samples[:, 0]
    )
    if len(shade) != len(cloud):
        raise ValueError(f"color has {len(shade)} values, but z has {len(cloud)} rows")

    path, shade = cloud[rows][:, list(units)], shade[rows]
    joined = np.diff(recording.times[rows]) == 1
    axes: Any = solid_axes(ax) if solid else plain_axes(ax, size=(4.8, 4))
    if points or not joined.any():
        style = {"c": shade, "cmap": COLORMAP, "s": 2, "linewidths": 0, **style}
        drawn = axes.scatter(*path.T, **style)
    else:
        segments: Any = np.stack([path[:-1], path[1:]], axis=1)[joined]
        drawn = (Line3DCollection if solid else LineCollection)(segments, array=shade[:-1][joined])
        drawn.set(cmap=COLORMAP, linewidth=np.clip(35 / np.sqrt(len(path)), 0.25, 1.2), alpha=0.85)
        drawn.set(**style)
        (axes.add_collection3d if solid else axes.add_collection)(drawn)
        axes.autoscale_view()
    labels = [f"$z_{{{unit + 1}}}$" for unit in units]
    axes.set(**{f"{name}label": label for name, label in zip("xyz", labels, strict=False)})
    if colorbar:
        label = colorbar if isinstance(colorbar, str) else labels[0] if color is None else ""
        _add_key(axes, drawn, label, left=solid)
    return axes


def _stretches(rows: Indices, limit: int) -> Indices:
    if len(rows) <= limit:
        return rows
    count = max(1, limit // STRETCH)
    starts = np.linspace(0, len(rows) - limit // count, count).astype(np.int64)
    return rows[(starts[:, None] + np.arange(limit // count)).ravel()]


def _add_key(ax: Any, drawn: Any, label: str, left: bool) -> None:
    # As a child of the axes, so that it takes no room from a caller's other panels.
    drawn.autoscale_None()
    scale = ScalarMappable(drawn.norm, drawn.cmap)
    place = ax.inset_axes((-0.03 if left else 1.04, 0.25, 0.025, 0.5))
    key = ax.figure.colorbar(scale, cax=place, ticklocation="left" if left else "right")
    place.set_title(label, fontsize="medium")
    key.outline.set_visible(False)
    place.tick_params(labelsize="small", length=2)
