"""Figures of divergence curves, behind their results' ``plot`` methods."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fnnfast._palette import BLUE, GREY, ORANGE
from fnnfast.plots.style import plain_axes


def divergence(curve: Any, ax: Axes | None) -> Axes:
    ax = _curve(curve, ax)
    if curve.slope is not None:
        inside = (curve.fit[0] <= curve.times) & (curve.times <= curve.fit[1])
        times, values = curve.times[inside], curve.values[inside]
        line = np.nanmean(values - curve.slope * times) + curve.slope * times
        ax.plot(times, line, color=ORANGE, linewidth=2, label=f"slope {curve.slope:.3g}")
    ax.legend(frameon=False, fontsize="small")
    return ax


def exponent(result: Any, ax: Axes | None) -> Axes:
    curve = result.curve
    if curve is None:
        ax = plain_axes(ax)
        ax.set_axis_off()
        words = textwrap.fill(str(result), 50)
        ax.text(0.5, 0.5, words, ha="center", va="center", transform=ax.transAxes)
        return ax
    ax = _curve(curve, ax)
    ax.set_ylim(ax.get_ylim())
    # The lines go through the curve where it has climbed half of the way.
    heights = np.nan_to_num(curve.values, nan=-np.inf)
    middle = np.argmax(heights >= (np.nanmin(curve.values) + heights.max()) / 2)
    offsets = curve.times - curve.times[middle]
    climb = np.ptp(ax.get_ylim()) / 2
    ends = np.array([offsets[0], offsets[-1]]) * result.interval[1]
    offsets = np.insert(ends.clip(-climb, climb) / (result.interval[1] or 1), 1, 0)
    times = curve.times[middle] + offsets
    low, best, high = (
        curve.values[middle] + slope * offsets
        for slope in (result.interval[0], result.exponent, result.interval[1])
    )
    ax.plot(times, best, color=ORANGE, label=f"exponent {result.exponent:.3g}")
    ax.fill_between(times, low, high, color=ORANGE, alpha=0.2, linewidth=0, label="its interval")
    ax.legend(frameon=False, fontsize="small")
    return ax


def _curve(curve: Any, ax: Axes | None) -> Axes:
    ax = plain_axes(ax)
    ax.plot(curve.times, curve.values, color=BLUE, label="neighbours")
    ax.axhline(curve.saturation, color=GREY, linestyle="--", linewidth=1, label="unrelated states")
    ax.set(xlabel="Time since they were neighbours", ylabel="Mean log distance")
    return ax
