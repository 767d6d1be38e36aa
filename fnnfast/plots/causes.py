"""Figures of cross maps, behind their results' ``plot`` methods."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fnnfast._palette import BLUE, GREEN, ORANGE
from fnnfast.plots.style import plain_axes

MAX_LABELS, MAX_ANNOTATED = 40, 10  # channels of a matrix


def convergence(result: Any, ax: Axes | None) -> Axes:
    ax = plain_axes(ax)
    full = result.library_sizes[-1]
    ax.plot(result.library_sizes, result.curve, "o-", color=BLUE, markersize=4, label="cross map")
    ax.plot(full, result.reverse_skill, "s", color=ORANGE, markersize=5, label="reverse")
    ax.plot(
        full, result.anomaly_skill, "D", color=GREEN, markersize=4, label="less trend and season"
    )
    chance = np.quantile(result.null, 0.95)
    ax.axhline(chance, color=GREEN, linestyle=":", linewidth=1, label="95% of its surrogates")
    ax.set(xlabel="Library size", ylabel="ρ", xscale="log")
    ticks = result.library_sizes[::-2]
    ax.set_xticks(ticks, [str(size) for size in ticks])
    ax.minorticks_off()
    ax.set_title(f"Does {result.cause} drive {result.effect}?", fontsize="medium", parse_math=False)
    ax.legend(frameon=False)
    return ax


def matrix(result: Any, ax: Axes | None) -> Axes:
    count = len(result.names)
    pairs = np.where(np.eye(count, dtype=bool), np.nan, result.skill)
    ax = plain_axes(ax, size=(5, 4.2))
    image = ax.imshow(pairs, cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label="Cross-map ρ")
    every = -(-count // MAX_LABELS)
    ticks, names = range(0, count, every), result.names[::every]
    size = "medium" if count <= MAX_ANNOTATED else "x-small"
    style: dict[str, Any] = {"parse_math": False, "fontsize": size}
    ax.set_xticks(ticks, names, rotation=90 if max(map(len, names)) > 3 else 0, **style)
    ax.set_yticks(ticks, names, **style)
    ax.set(xlabel="Effect", ylabel="Cause")
    if count <= MAX_ANNOTATED:
        for i, j in np.argwhere(np.isfinite(pairs)):
            color = "white" if pairs[i, j] > 0.6 else "black"
            ax.text(j, i, f"{pairs[i, j]:.2f}", ha="center", va="center", color=color, size="small")
    return ax
