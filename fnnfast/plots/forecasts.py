"""Figures of forecasts, behind their results' ``plot`` methods."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fnnfast._palette import BLUE, GREY, ORANGE
from fnnfast.plots.style import plain_axes
from fnnfast.series.sampling import SOME


def continuation(result: Any, ax: Axes | None, channel: int | str) -> Axes:
    names = result.names or ()
    if isinstance(channel, str):
        if channel not in names:
            raise ValueError(f"there is no channel {channel!r}; the names are {list(names)}")
        channel = names.index(channel)
    past, values, error = (
        part.reshape(len(part), -1)[:, channel]
        for part in (result.history, result.values, result.error)
    )
    steps = np.arange(1, len(values) + 1)
    ax = plain_axes(ax, size=(7, 2.8))
    ax.plot(np.arange(1 - len(past), 1), past, color=BLUE, linewidth=1, label="observed")
    ax.plot(steps, values, ".-", color=ORANGE, linewidth=1, markersize=3, label="forecast")
    band = values - 2 * error, values + 2 * error
    ax.fill_between(steps, *band, color=ORANGE, alpha=0.2, linewidth=0, label="± 2 held-out RMSE")
    ax.set_xlabel("Samples past the end")
    ax.set_ylabel(names[channel] if names else "", parse_math=False)
    ax.legend(frameon=False, ncols=3, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)
    return ax


def skills(result: Any, ax: Axes | None) -> Axes:
    steps = np.arange(1, len(result.skill) + 1)
    ax = plain_axes(ax)
    ax.plot(steps, result.linear_skill, ".--", color=GREY, markersize=4, label="linear model")
    ax.plot(steps, result.skill, ".-", color=BLUE, markersize=4, label="forecast")
    ax.axhline(0, color=GREY, linewidth=0.6)
    ax.set(xlabel="Samples ahead", ylabel="Held-out skill")
    ax.set_ylim(top=1.03)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.legend(frameon=False)
    return ax


def prediction(result: Any, ax: Axes | None) -> Axes:
    values, observed = result.pairs
    shown = slice(None, None, 1 + len(values) // SOME)
    ax = plain_axes(ax, size=(4, 4))
    dots = ax.plot(observed[shown], values[shown], ".", markersize=3, alpha=0.5)
    if len(dots) == 1:
        dots[0].set_color(BLUE)
    else:
        legend = ax.legend(dots, result.names or [str(i) for i in range(len(dots))], frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
    middle = sum(ax.get_xlim()) / 2
    ax.axline((middle, middle), slope=1, color=GREY, linewidth=1)
    ax.set(xlabel="Observed", ylabel=f"Forecast by {result.method}, {result.horizon} ahead")
    return ax


def dimensions(result: Any, ax: Axes | None) -> Axes:
    ax = plain_axes(ax)
    ax.plot(
        np.arange(1, len(result.correlation) + 1),
        result.correlation,
        "o-",
        color=BLUE,
        markersize=4,
    )
    if result.dimension is not None:
        ax.plot(result.dimension, result.correlation[result.dimension - 1], "o", color=ORANGE)
    ax.set(xlabel="Dimension", ylabel="Simplex ρ")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return ax
