"""Figures of forecasts: a flow's run, and those behind the results' ``plot`` methods."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fnnfast._palette import BLUE, GREY, ORANGE
from fnnfast.plots.style import channel_index, fitted, plain_axes
from fnnfast.series.sampling import SOME

RUN_CYCLES = 25


def continuation(result: Any, ax: Axes | None, channel: int | str) -> Axes:
    names = result.names or range(result.channel_skill.shape[1])
    channel = channel_index(names, channel)
    past, values, lower, upper = (
        part.reshape(len(part), -1)[:, channel]
        for part in (result.history, result.values, result.lower, result.upper)
    )
    ax, steps = _joined(past, values, "forecast", ax), np.arange(1, len(values) + 1)
    label = f"{100 * result.level:g}% bounds"
    ax.fill_between(steps, lower, upper, color=ORANGE, alpha=0.2, linewidth=0, label=label)
    return _labelled(ax, names[channel])


def free_run(
    flow: Any, x: Any, n: int | None = None, channel: int | str = 0, *, ax: Axes | None = None
) -> Axes:
    """Draw the end of a series, and a `fnnfast.LatentFlow`'s own run from there.

    Parameters
    ----------
    flow : LatentFlow
    x : Recording or array_like
    n : int, optional
        The samples to draw of each. By default 25 cycles.
    channel : int or str
    ax : Axes, optional
    """
    n = round(RUN_CYCLES * max(fitted(flow, "cycle_"), 4)) if n is None else n
    x = flow.matched(x)
    run, column = flow.predict(x, n).reshape(n, -1), channel_index(x.labels, channel)
    return _labelled(
        _joined(x.trials[-1][-n:, column], run[:, column], "model", ax), x.labels[column]
    )


def _joined(past: Any, values: Any, label: str, ax: Axes | None) -> Axes:
    ax, style = plain_axes(ax, size=(7, 2.8)), ".-" if len(values) <= 50 else "-"
    ax.plot(np.arange(1 - len(past), 1), past, color=BLUE, linewidth=1, label="observed")
    steps = np.arange(1, len(values) + 1)
    ax.plot(steps, values, style, color=ORANGE, linewidth=1, markersize=3, label=label)
    return ax


def _labelled(ax: Axes, name: Any) -> Axes:
    ax.set_xlabel("Samples past the end")
    ax.set_ylabel(name if isinstance(name, str) else "", parse_math=False)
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
