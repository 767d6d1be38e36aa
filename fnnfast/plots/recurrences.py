"""The recurrence plot, behind `Recurrence.plot`."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from fnnfast._palette import BLUE, PALE
from fnnfast.plots.style import plain_axes

SHADES = LinearSegmentedColormap.from_list("recurrence", ["white", BLUE]).with_extremes(bad=PALE)


def recurrence(result: Any, ax: Axes | None, size: int) -> Axes:
    image, side = result.image(size), result.n_samples
    # Large cells all hold about the overall rate, so full colour goes to the densest few.
    darkest = np.quantile(image[image > 0], 0.98)
    ax = plain_axes(ax, size=(5.2, 4.4))
    ax.spines[:].set_visible(True)
    extent = (-0.5, side - 0.5, -0.5, side - 0.5)
    drawn = ax.imshow(image, SHADES, vmin=0, vmax=darkest, origin="lower", extent=extent)
    if len(image) < side:
        ax.figure.colorbar(drawn, ax=ax, shrink=0.8, label="Share of pairs that recur")
    ax.set(xlabel="Sample", ylabel="Sample")
    return ax
