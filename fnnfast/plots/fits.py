"""What a fit, or a sweep of fits, found."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fnnfast._palette import BLUE, GREEN, GREY, ORANGE
from fnnfast.plots.style import fitted, plain_axes, show_percent


def variances(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw each latent unit's share of the variance, with the active units in colour.

    `model` is a fitted embedding. Bar ``i`` is column ``i`` of its `transform`, as on the axes
    of :func:`attractor`, and the units that it leaves out follow.
    """
    variance = np.asarray(fitted(model, "variances_"))
    shown = model.output_units()
    by_variance = np.argsort(-variance, kind="stable")
    order = np.concatenate([shown, by_variance[~np.isin(by_variance, shown)]])
    share, numbers = variance[order] / variance.sum(), np.arange(1, len(order) + 1)
    active = np.isin(order, model.active_units_)
    ax = plain_axes(ax)
    bars = ax.bar(numbers, share, width=0.7, color=np.where(active, BLUE, GREY).tolist())
    if len(numbers) <= 12:
        ax.bar_label(bars, [f"{s:.0%}" if s >= 0.01 else "<1%" for s in share], fontsize="x-small")
    if not active.all():
        key = [bars[active.argmax()], bars[active.argmin()]]
        ax.legend(key, ["active", "inactive"], frameon=False, fontsize="small")
    ax.set(xlabel=f"Unit ({model.n_active_} active)", ylabel="Share of variance")
    ax.set_xticks(numbers[:: -(-len(numbers) // 12)])
    show_percent(ax.yaxis)
    return ax


def history(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the terms of a fitted network's loss against the training step."""
    record = fitted(model, "history_")
    ax = plain_axes(ax)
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
    ax = plain_axes(ax)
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
