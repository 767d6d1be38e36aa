"""The colours and axes that every figure shares."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from fnnfast._checks import check_count
from fnnfast._palette import RAINBOW

COLORMAP = LinearSegmentedColormap.from_list("fnnfast", RAINBOW)


def plain_axes(ax: Axes | None, size: tuple[float, float] = (4.8, 3.2)) -> Axes:
    """Return ``ax``, or the axes of a new figure of ``size`` inches, with two spines."""
    ax = ax or plt.figure(figsize=size, layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def solid_axes(ax: Any) -> Any:
    """Return ``ax``, or new axes, set up for three dimensions."""
    ax = ax or plt.figure(figsize=(5.4, 4.4), layout="constrained").add_subplot(projection="3d")
    for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
        axis.pane.set(facecolor="#f4f5f7", edgecolor="#d5d9de")
        axis.set_major_locator(MaxNLocator(4))
    ax.grid(False)
    ax.tick_params(labelsize="small", pad=0)
    ax.set_box_aspect((1, 1, 0.9), zoom=0.88)  # leaves room for the labels
    return ax


def show_percent(axis: Axis) -> None:
    """Label shares in percent, with as many digits as each tick has."""
    axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda share, _: f"{round(100 * share, 9) + 0:g}%")


def literal(text: object) -> str:
    """Keep a user's text from being read as a formula."""
    return str(text).replace("$", r"\$")


def channel_index(labels: Sequence[Any], channel: int | str) -> int:
    """Return the column of a channel, given by its name or its number."""
    if not isinstance(channel, str):
        return check_count(channel, "channel", -len(labels), len(labels) - 1)
    if channel not in labels:
        names = [label for label in labels if isinstance(label, str)]
        raise ValueError(f"there is no channel {channel!r}; the names are {names}")
    return labels.index(channel)


def fitted(model: Any, attribute: str) -> Any:
    """Return a fitted attribute, or raise an error that names it."""
    value = getattr(model, attribute, None)
    if value is None:
        raise ValueError(f"this plot needs {attribute}, which this {type(model).__name__} lacks")
    return value
