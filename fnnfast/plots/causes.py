"""Figures of cross maps, behind their results' ``plot`` methods."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from mpl_toolkits.axes_grid1 import make_axes_locatable

from fnnfast._palette import BLUE, GREEN, GREY, ORANGE, PALE
from fnnfast.plots.style import plain_axes
from fnnfast.series.noise.verdict import SIGNIFICANT

MAX_LABELS, MAX_ANNOTATED = 40, 10  # channels of a matrix


def convergence(result: Any, ax: Axes | None) -> Axes:
    is_scanned = len(result.lags) > 1
    ax = plain_axes(ax, size=(4.8 + 3 * is_scanned, 3.2))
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
    title = textwrap.fill(f"Does {result.cause} drive {result.effect}?", 36)
    ax.set_title(title, fontsize="medium", parse_math=False)
    ax.legend(edgecolor="none", fontsize="small")
    if is_scanned:
        _by_lag(result, make_axes_locatable(ax).append_axes("right", "100%", 0.45, sharey=ax))
    return ax


def _by_lag(result: Any, ax: Axes) -> None:
    plain_axes(ax).plot(result.lags, result.lag_skills, "o-", color=BLUE, markersize=3)
    ax.axvspan(result.lags[0], 0, color=PALE, alpha=0.5, linewidth=0)
    ax.set(xlabel="Samples from cause to effect", xmargin=0.02)
    if result.p_value <= SIGNIFICANT:
        ax.axvline(result.lag, color=GREY, linestyle="--", linewidth=1)
        ax.set_title(f"Lag {result.lag}", fontsize="medium")


def matrix(result: Any, ax: Axes | None) -> Axes:
    count = len(result.names)
    pairs = np.where(np.eye(count, dtype=bool), np.nan, result.skill)
    shown = np.where(result.links | (not result.is_tested), pairs, np.nan)
    ax = plain_axes(ax, size=(5, 4.2))
    image = ax.imshow(shown, cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label="Cross-map ρ")
    every = -(-count // MAX_LABELS)
    ticks, names = range(0, count, every), result.names[::every]
    size = "medium" if count <= MAX_ANNOTATED else "x-small"
    style: dict[str, Any] = {"parse_math": False, "fontsize": size}
    ax.set_xticks(ticks, names, rotation=90 if max(map(len, names)) > 3 else 0, **style)
    ax.set_yticks(ticks, names, **style)
    ax.set(xlabel="Effect", ylabel="Cause")
    found = "Links, in colour" if result.links.any() else "No link is significant"
    ax.set_title(found if result.is_tested else "Skills, untested", fontsize="medium")
    if count <= MAX_ANNOTATED:
        small = "small" if count <= MAX_ANNOTATED // 2 else "x-small"
        for i, j in np.argwhere(np.isfinite(pairs)):
            color = GREY if np.isnan(shown[i, j]) else "white" if pairs[i, j] > 0.6 else "black"
            text = f"{pairs[i, j]:.2f}" + f"\nlag {result.lags[i, j]}" * int(result.links[i, j])
            ax.text(int(j), int(i), text, ha="center", va="center", color=color, size=small)
    return ax
