"""Figures of series, attractors, estimates and training runs.

Each function draws on the matplotlib axes given as `ax`, or on new ones, and
returns them. None changes matplotlib's global style.
"""

from fnnfast.plots import causes as causes
from fnnfast.plots import exponents as exponents
from fnnfast.plots import forecasts as forecasts
from fnnfast.plots import recurrences as recurrences
from fnnfast.plots.estimates import (
    classification,
    false_neighbors,
    intrinsic_dimension,
    mutual_information,
)
from fnnfast.plots.fits import history, sweep, variances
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
