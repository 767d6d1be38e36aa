"""Figures of series, attractors, estimates and training runs.

Each function draws on the matplotlib axes given as `ax`, or on new ones, and
returns them. None changes matplotlib's global style.
"""

from fnnfast.plots.estimates import (
    classification,
    false_neighbors,
    intrinsic_dimension,
    mutual_information,
)
from fnnfast.plots.fits import history, sweep, variances
from fnnfast.plots.style import BLUE as BLUE
from fnnfast.plots.style import COLORMAP as COLORMAP
from fnnfast.plots.style import GREEN as GREEN
from fnnfast.plots.style import GREY as GREY
from fnnfast.plots.style import ORANGE as ORANGE
from fnnfast.plots.style import plain_axes as plain_axes
from fnnfast.plots.traces import series
from fnnfast.plots.trajectories import attractor

__all__ = [
    "attractor",
    "classification",
    "false_neighbors",
    "history",
    "intrinsic_dimension",
    "mutual_information",
    "series",
    "sweep",
    "variances",
]
