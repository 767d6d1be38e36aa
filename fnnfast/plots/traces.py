"""A series against time."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from fnnfast._arrays import Floats
from fnnfast._palette import BLUE, GREEN, GREY, ORANGE, PALE
from fnnfast.plots.style import COLORMAP, literal, plain_axes
from fnnfast.series.fields import MOST_PATTERNS
from fnnfast.series.recording import Recording

COLUMNS = 4000  # more than a figure has pixels across
COLORS = [BLUE, ORANGE, GREEN, *plt.get_cmap("Dark2")(range(2, 8))]
MAX_DIVIDERS = 100


def series(
    x: Any, *, dt: float | None = None, names: Sequence[str] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the whole of a series, with its gaps shaded and its trials end to end.

    Parameters
    ----------
    x : array_like of shape (n,) or (n, channels), or a list of them
        A long series is drawn by the extremes of short stretches, so no spike is lost.
        Over 32 channels are drawn as an image.
    dt : float, optional
        The time between samples, for an axis in time.
    names : sequence of str, optional
        The key to several channels. By default their column names, or their numbers.
    ax : Axes, optional
    """
    recording = Recording.of(x, refuse_codes=False)  # A picture is how such codes are found.
    dt = dt or (recording.dt if recording.unit != "sample" else None)
    samples, step = recording.samples, dt or 1
    names = recording.names if names is None else names
    if names is None:
        names = [f"Channel {number + 1}" for number in range(recording.channels)]
    if len(names) != recording.channels:
        raise ValueError(f"there are {len(names)} names for {recording.channels} channels")

    ax = plain_axes(ax, size=(7, 2.4))
    ax.set_xlabel(
        ("Time" if dt else "Sample") + ", trials end to end" * (len(recording.lengths) > 1)
    )
    if recording.channels > MOST_PATTERNS:
        extent = (-step / 2, (len(samples) - 0.5) * step, 0.5, recording.channels + 0.5)
        shown = samples[:: max(1, len(samples) // COLUMNS)].T
        ax.imshow(shown, cmap=COLORMAP, aspect="auto", origin="lower", extent=extent)
        ax.set_ylabel("Channel")
        return ax
    ax.set_prop_cycle(color=COLORS)
    starts = np.arange(0, len(samples), max(1, len(samples) // COLUMNS))
    positions, values = _outline(samples, starts)
    joins = np.unique(recording.bounds[1:-1])
    joins = joins if len(joins) <= MAX_DIVIDERS else joins[:0]
    breaks = np.searchsorted(positions, joins)
    lines = ax.plot(
        np.insert(positions * float(step), breaks, np.nan),
        np.insert(values, breaks, np.nan, axis=0),
        linewidth=0.8,
    )
    full_height = ax.get_xaxis_transform()
    if len(joins):
        ax.vlines((joins - 0.5) * step, 0, 1, transform=full_height, color=GREY, linewidth=0.6)
    if not recording.complete.all():
        gappy = np.logical_or.reduceat(~recording.complete, starts)
        changes = np.flatnonzero(np.diff(gappy, prepend=False, append=False))
        edges = ((np.append(starts, len(samples))[changes] - 0.5) * step).reshape(-1, 2)
        spans = [(begin, end - begin) for begin, end in edges]
        ax.broken_barh(spans, (0, 1), transform=full_height, color=PALE, linewidth=0.5)
    if recording.channels > 1:
        keyed = min(recording.channels, len(COLORS))  # After these the colours come round again.
        labels = [literal(name) for name in names[:keyed]]
        ax.legend(lines[:keyed], labels, ncols=5, loc="upper right", fontsize="small")
    ax.set_xlim(0, max(1, len(samples) - 1) * step)
    return ax


def _outline(samples: Floats, starts: np.ndarray) -> tuple[np.ndarray, Floats]:
    """Return the positions and values of a line through each stretch's lowest and highest."""
    if len(starts) == len(samples):
        return starts, samples
    extremes = np.stack([np.fmin.reduceat(samples, starts), np.fmax.reduceat(samples, starts)], 1)
    lasts = np.append(starts[1:], len(samples)) - 1
    return np.column_stack([starts, lasts]).ravel(), extremes.reshape(-1, samples.shape[1])
