"""Figures of attractors, estimates and training runs.

Each function draws on the matplotlib axes given as `ax`, or on new ones, and
returns them. None changes matplotlib's global style.
"""

from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator, PercentFormatter
from mpl_toolkits.mplot3d import Axes3D
from mpl_toolkits.mplot3d.art3d import Line3DCollection
from numpy.typing import ArrayLike

from fnnfast.series.checks import as_series, check_count

if TYPE_CHECKING:
    from fnnfast.series import DelayEstimate, DimensionEstimate

__all__ = [
    "attractor",
    "false_neighbors",
    "history",
    "mutual_information",
    "series",
    "sweep",
    "variances",
]

BLUE, ORANGE, GREEN, GREY = "#1f5a96", "#d9622b", "#2a9078", "#9aa1a9"
# No pale end, so that every part of a thin line shows on white.
COLORMAP = LinearSegmentedColormap.from_list(
    "fnnfast", ["#0f9b9b", "#1f5a96", "#53308c", "#c23a6b", "#f08a24"]
)


def attractor(
    z: ArrayLike,
    units: tuple[int, ...] | None = None,
    *,
    color: ArrayLike | None = None,
    points: bool = False,
    max_points: int = 20_000,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Draw a trajectory in two or three dimensions.

    Parameters
    ----------
    z : array_like of shape (n, width)
        An embedding or true states, at least two wide.
    units : tuple of int, optional
        Two or three columns of `z`. By default, those of largest variance:
        three, unless `z` or `ax` has only two dimensions.
    color : array_like of shape (n,), optional
        Values that colour the trajectory. By default, the first unit drawn.
    points : bool
        Draw dots instead of a line, as suits maps.
    max_points : int
        Only this many rows from the start are drawn.
    ax : Axes, optional
        Made with ``projection="3d"`` for three units.
    **style
        For the matplotlib collection, such as `cmap`, `linewidth` or `alpha`.
    """
    cloud = as_series(z, "z")
    width = cloud.shape[1]
    if width < 2 or len(cloud) < 2:
        raise ValueError(f"z needs at least two rows and two columns, not shape {cloud.shape}")
    if units is None:
        count = 3 if ax is None or isinstance(ax, Axes3D) else 2
        units = tuple(sorted(np.argsort(-cloud.var(axis=0), kind="stable")[:count].tolist()))
    if len(units) not in (2, 3) or not all(0 <= unit < width for unit in units):
        raise ValueError(f"units must be two or three columns from 0 to {width - 1}, not {units}")
    solid = len(units) == 3
    if ax is not None and solid != isinstance(ax, Axes3D):
        raise ValueError('three units need axes with projection="3d", and two need plain axes')
    shade = cloud[:, units[0]] if color is None else as_series(color, "color")[:, 0]
    if len(shade) != len(cloud):
        raise ValueError(f"color has {len(shade)} values, but z has {len(cloud)} rows")

    shown = slice(check_count(max_points, "max_points", minimum=2))
    path, shade = cloud[shown, list(units)], shade[shown]
    axes: Any = _solid_axes(ax) if solid else _axes(ax, size=(4.2, 4))
    if points:
        axes.scatter(*path.T, **{"c": shade, "cmap": COLORMAP, "s": 2, "linewidths": 0, **style})
    else:
        segments: Any = np.stack([path[:-1], path[1:]], axis=1)
        line = (Line3DCollection if solid else LineCollection)(segments, array=shade[:-1])
        line.set(cmap=COLORMAP, linewidth=np.clip(35 / np.sqrt(len(path)), 0.25, 1.2), alpha=0.85)
        line.set(**style)
        (axes.add_collection3d if solid else axes.add_collection)(line)
        axes.autoscale_view()
    for name, unit in zip("xyz", units, strict=False):
        axes.set(**{f"{name}label": f"$z_{{{unit + 1}}}$"})
    return axes


def series(x: ArrayLike, *, dt: float | None = None, ax: Axes | None = None) -> Axes:
    """Draw a series of shape (n,) or (n, channels) against samples, or against time if `dt`."""
    values = as_series(x)
    ax = _axes(ax, size=(7, 2.4))
    ax.set_prop_cycle(color=[BLUE, ORANGE, GREEN, *plt.get_cmap("Dark2")(range(2, 8))])
    ax.plot(np.arange(len(values)) * (dt or 1), values, linewidth=0.8)
    ax.set_xlabel("Time" if dt else "Sample")
    ax.margins(x=0)
    return ax


def variances(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw each latent unit's share of the variance, with the active units in colour.

    `model` is a fitted embedding.
    """
    variance = np.asarray(_fitted(model, "variances_"))
    share = variance / variance.sum()
    units = np.arange(1, len(share) + 1)
    active = np.isin(units - 1, model.active_units_)
    ax = _axes(ax)
    bars = ax.bar(units, share, width=0.7, color=np.where(active, BLUE, GREY).tolist())
    if len(units) <= 12:
        ax.bar_label(bars, [f"{s:.0%}" if s >= 0.005 else "<1%" for s in share], fontsize="x-small")
    ax.set(xlabel=f"Unit ({model.n_active_} active)", ylabel="Share of variance")
    ax.set_xticks(units[:: -(-len(units) // 12)])
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return ax


def false_neighbors(result: "DimensionEstimate | Any", *, ax: Axes | None = None) -> Axes:
    """Draw the share of false neighbours against dimension.

    `result` comes from :func:`~fnnfast.estimate_dimension`, or is a fitted embedding.
    """
    is_estimate = hasattr(result, "false_fractions")
    fractions = result.false_fractions if is_estimate else _fitted(result, "false_fractions_")
    dimensions = np.arange(1, len(fractions) + 1)
    ax = _axes(ax)
    ax.plot(dimensions, fractions, "o-", color=BLUE, markersize=4, clip_on=False)
    if is_estimate:
        ax.axhline(result.threshold, color=GREY, linestyle=":", linewidth=1)
        if result.dimension is not None:
            _mark(ax, result.dimension, fractions[result.dimension - 1], "dimension", "left")
    ax.set(xlabel="Dimension", ylabel="False neighbours", ylim=(-0.03, 1))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return ax


def mutual_information(result: "DelayEstimate", *, ax: Axes | None = None) -> Axes:
    """Draw the curve from :func:`~fnnfast.estimate_delay`, with the chosen delay marked."""
    ax = _axes(ax)
    ax.plot(result.mutual_information, color=BLUE)
    if result.delay is not None:
        _mark(ax, result.delay, result.mutual_information[result.delay], "delay", "center")
    ax.set(xlabel="Delay (samples)", ylabel="Mutual information (nats)")
    ax.set_ylim(bottom=0)
    ax.margins(x=0)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    return ax


def history(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the terms of a fitted network's loss against the training step."""
    record = _fitted(model, "history_")
    ax = _axes(ax)
    colors = {"loss": GREY, "reconstruction": BLUE, "penalty": ORANGE, "validation": GREEN}
    for name, color in colors.items():
        values = np.asarray(record.get(name, []))
        shown = values > 0  # an unused penalty has no place on a log scale
        if shown.any():
            ax.plot(np.asarray(record["step"])[shown], values[shown], color=color, label=name)
    ax.set(xlabel="Step", ylabel="Loss", yscale="log")
    ax.legend(frameon=False)
    return ax


def sweep(result: Any, *, ax: Axes | None = None) -> Axes:
    """Draw validation error against strength for the result of :func:`~fnnfast.sweep`.

    Dots are seeds, the line is their median, and labels give the active units.
    """
    table = result.table
    medians = table.groupby("strength")[["validation_error", "n_active"]].median()
    ax = _axes(ax)
    ax.plot(table["strength"], table["validation_error"], "o", color=BLUE, alpha=0.4, markersize=4)
    ax.plot(medians.index, medians["validation_error"], color=BLUE)
    # Linear near zero, so that the unregularised model has a place on the axis.
    weakest = min((strength for strength in medians.index if strength > 0), default=1)
    ax.set_xscale("symlog", linthresh=weakest, linscale=0.6)
    ax.set_xticks(medians.index, [f"{strength:.2g}" for strength in medians.index])
    ax.minorticks_off()
    above = ax.get_xaxis_transform()
    for strength, count in medians["n_active"].items():
        ax.text(strength, 1.02, f"{count:g}", transform=above, ha="center", color=ORANGE)
    ax.set_title("Active units", color=ORANGE, fontsize="medium", pad=20)
    ax.set(xlabel="Strength", ylabel="Validation error")
    ax.autoscale_view()
    ax.set_ylim(bottom=0)
    return ax


def _fitted(model: Any, attribute: str) -> Any:
    value = getattr(model, attribute, None)
    if value is None:
        raise ValueError(f"this plot needs {attribute}, which this {type(model).__name__} lacks")
    return value


def _axes(ax: Axes | None, size: tuple[float, float] = (4.8, 3.2)) -> Axes:
    ax = ax or plt.figure(figsize=size, layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _solid_axes(ax: Any) -> Any:
    ax = ax or plt.figure(figsize=(4.8, 4.4), layout="constrained").add_subplot(projection="3d")
    for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
        axis.pane.set(facecolor="#f4f5f7", edgecolor="#d5d9de")
        axis.set_major_locator(MaxNLocator(4))
    ax.grid(False)
    ax.tick_params(labelsize="small", pad=0)
    ax.set_box_aspect((1, 1, 0.9), zoom=0.88)  # leaves room for the labels
    return ax


def _mark(ax: Axes, x: int, y: float, name: str, align: str) -> None:
    ax.plot(x, y, "o", color=ORANGE, markersize=7, zorder=3, clip_on=False)
    ax.annotate(
        f"{name} {x}", (x, y), xytext=(0, 10), textcoords="offset points", color=ORANGE, ha=align
    )
