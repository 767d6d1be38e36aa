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
from fnnfast.plots.forecasts import free_run
from fnnfast.plots.sections import poincare_section, return_map
from fnnfast.plots.traces import series
from fnnfast.plots.trajectories import attractor

__all__ = [
    "attractor",
    "classification",
    "false_neighbors",
    "free_run",
    "history",
    "intrinsic_dimension",
    "mutual_information",
    "poincare_section",
    "return_map",
    "series",
    "sweep",
    "variances",
]
