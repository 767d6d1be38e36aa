"""The curves behind the delay, the dimension and the noise test."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fnnfast._palette import BLUE, GREY, ORANGE
from fnnfast.plots.style import fitted, plain_axes, show_percent

if TYPE_CHECKING:
    from fnnfast.series import Classification, DelayEstimate, DimensionEstimate, IntrinsicDimension


def false_neighbors(result: DimensionEstimate | Any, *, ax: Axes | None = None) -> Axes:
    """Draw the share of false neighbours against dimension.

    `result` comes from :func:`~fnnfast.estimate_dimension`, or is a fitted embedding.
    """
    is_estimate = hasattr(result, "false_fractions")
    fractions = result.false_fractions if is_estimate else fitted(result, "false_fractions_")
    dimensions = np.arange(1, len(fractions) + 1)
    ax = plain_axes(ax)
    ax.plot(dimensions, fractions, "o-", color=BLUE, markersize=4, clip_on=False)
    if is_estimate:
        ax.axhline(result.threshold, color=GREY, linestyle=":", linewidth=1)
        if result.dimension is not None:
            _mark(ax, result.dimension, fractions[result.dimension - 1], "dimension", "left")
        elif result.classification and not result.classification.has_dynamics:
            note = f"{result.verdict}: no dimension"
            ax.text(0.98, 0.95, note, transform=ax.transAxes, ha="right", va="top", color=ORANGE)
    ax.set(xlabel="Dimension", ylabel="False neighbours", ylim=(-0.03, 1))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    show_percent(ax.yaxis)
    return ax


def mutual_information(result: DelayEstimate, *, ax: Axes | None = None) -> Axes:
    """Draw the curve from :func:`~fnnfast.estimate_delay`, with the chosen delay marked."""
    ax = plain_axes(ax)
    ax.plot(result.mutual_information, color=BLUE)
    if result.delay is not None:
        _mark(ax, result.delay, result.mutual_information[result.delay], "delay", "center")
    ax.set(xlabel="Delay (samples)", ylabel="Mutual information (nats)")
    ax.set_ylim(bottom=0)
    ax.margins(x=0)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    return ax


def classification(result: Classification, *, ax: Axes | None = None) -> Axes:
    """Draw the evidence of :func:`~fnnfast.dynamics.classify`.

    That is the gain from nearest neighbours in the series, beside that in each surrogate.
    """
    ax = plain_axes(ax, size=(4.8, 2.4))
    gains = result.surrogate_gains
    if len(gains):
        ax.plot(gains, np.linspace(-0.25, 0.25, len(gains)), "o", color=GREY, markersize=4)
        ax.plot(result.gain, 1, "o", color=ORANGE if result.has_dynamics else BLUE, markersize=8)
        ax.set_xlim(min(-0.05, gains.min() - 0.02, result.gain - 0.02), 1)
    ax.set_yticks([0, 1], ["Surrogates", "Series"])
    ax.set(xlabel="Error of a linear forecast that neighbours explain", ylim=(-0.6, 1.6))
    tested = len(gains) and result.verdict != "periodic"  # Repetition decides that verdict.
    why = f" (p = {result.p_value:.2g})"
    if result.p_value == 1 and result._is_reversible:
        why = ": it gains as much when read backwards"
    ax.set_title(result.verdict.capitalize() + why * bool(tested))
    show_percent(ax.xaxis)
    return ax


def intrinsic_dimension(result: IntrinsicDimension, *, ax: Axes | None = None) -> Axes:
    """Draw the slope of :func:`~fnnfast.intrinsic_dimension` at each scale, and its value."""
    ax = plain_axes(ax)
    ax.plot(result.ranks, result.slopes, "o-", color=BLUE, markersize=4)
    if result.dimension is not None and result.rank is not None:
        ax.axhline(result.dimension, color=GREY, linestyle=":", linewidth=1)
        ax.plot(result.rank, result.dimension, "o", color=ORANGE, markersize=7)
    if len(result.ranks):
        ax.set_xscale("log", base=2)
        ax.set_xticks(result.ranks, map(str, result.ranks))
    ax.set(xlabel="Rank of neighbour", ylabel="Dimension at that scale")
    ax.set_ylim(0, 1.15 * result.slopes.max(initial=1))
    ax.set_title(f"Intrinsic dimension: {result.words}")
    return ax


def _mark(ax: Axes, x: int, y: float, name: str, align: str) -> None:
    ax.plot(x, y, "o", color=ORANGE, markersize=7, zorder=3, clip_on=False)
    ax.annotate(
        f"{name} {x}", (x, y), xytext=(0, 10), textcoords="offset points", color=ORANGE, ha=align
    )
