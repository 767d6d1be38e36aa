"""The pictures that the commands write. They need no display."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from numpy.typing import NDArray

from fnnfast import plots
from fnnfast._files import atomic_path
from fnnfast._palette import BLUE, GREY
from fnnfast.plots.style import COLORMAP, plain_axes, show_percent
from fnnfast.series.recording import Recording
from fnnfast.series.sampling import SOME

if TYPE_CHECKING:
    from fnnfast.series import DelayEstimate, DimensionEstimate, IntrinsicDimension


def save(figure: Figure, path: Path) -> None:
    with atomic_path(path) as draft:
        figure.savefig(draft, dpi=150)


def embedding(x: Recording, z: NDArray[Any], has_dynamics: bool) -> Figure:
    """Draw the series, the variances of the units in `z`, and the attractor."""
    figure = Figure(figsize=(11, 5), layout="constrained")
    grid = figure.add_gridspec(2, 2)
    ax = plots.series(x.samples, names=x.labels, ax=figure.add_subplot(grid[0, 0]))
    ax.set_title("Series")

    variances, units = np.nanvar(z, axis=0), np.arange(1, z.shape[1] + 1)
    ax = plain_axes(figure.add_subplot(grid[1, 0]))
    ax.bar(units, variances / variances.sum(), width=0.7, color=BLUE)
    ax.set(xlabel="Unit of $z$", ylabel="Share of variance", xticks=units[:: 1 + len(units) // 12])
    show_percent(ax.yaxis)

    ax = figure.add_subplot(grid[:, 1], projection="3d" if z.shape[1] > 2 else None)
    if z.shape[1] == 1:
        plots.series(z, ax=ax).set_ylabel("$z_1$")
    else:
        # Lines between the points of a map would hide its attractor.
        jumps = np.nanmean(np.square(np.diff(z, axis=0))) > variances.mean()
        plots.attractor(z, points=bool(jumps), ax=ax)
    ax.set_title("Reconstruction" if has_dynamics else "Reconstruction, of what may be noise")
    return figure


def estimates(
    delay: DelayEstimate, dimension: DimensionEstimate, intrinsic: IntrinsicDimension
) -> Figure:
    """Draw the curves of mutual information, of false neighbours and of the intrinsic dimension."""
    figure = Figure(figsize=(13, 3.4), layout="constrained")
    plots.mutual_information(delay, ax=figure.add_subplot(1, 3, 1))
    plots.false_neighbors(dimension, ax=figure.add_subplot(1, 3, 2))
    plots.intrinsic_dimension(intrinsic, ax=figure.add_subplot(1, 3, 3))
    return figure


def demo(truth: NDArray[Any], z: NDArray[Any], dt: float) -> Figure:
    """Draw x above the true and the rebuilt attractor, all coloured by x."""
    figure = Figure(figsize=(10, 6.2))
    x = truth[:, 0]
    norm = Normalize(*np.quantile(x, [0.01, 0.99]))

    ax = figure.add_axes((0.07, 0.75, 0.89, 0.17))
    trace = np.column_stack([dt * np.arange(len(x)), x])[:SOME]
    segments: Any = np.stack([trace[:-1], trace[1:]], axis=1)
    style: dict[str, Any] = {"norm": norm, "cmap": COLORMAP}
    ax.add_collection(LineCollection(segments, array=x, linewidth=1.1, capstyle="round", **style))
    ax.set(xlim=(0, trace[-1, 0]), ylim=1.1 * np.abs(x).max() * np.array([-1, 1]), ylabel="$x$")
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=8, color=GREY)
    ax.spines[:].set_color(GREY)
    ax.set_title("One measured variable of the Lorenz system, against time", fontsize=12)

    plane = np.pad(z, [(0, 0), (0, 1)])[:, :2]  # A barely trained network may have one unit.
    panels = {
        "The true attractor, which the model never sees": truth[:, ::2],
        f"Rebuilt from $x$ alone: the first two of {z.shape[1]} learned units": plane,
    }
    for left, (title, cloud) in zip((0.04, 0.53), panels.items(), strict=True):
        ax = figure.add_axes((left, 0.02, 0.45, 0.6))
        plots.attractor(
            cloud, color=x, colorbar=False, ax=ax, linewidth=0.45, **style
        ).set_axis_off()
        ax.set_title(title, fontsize=12)
    return figure
