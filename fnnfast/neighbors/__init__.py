"""Exact nearest neighbours in every prefix of the units, on any device."""

from .arguments import MAX_K, MAX_ROWS, MAX_UNITS
from .backends import backend_info, using
from .inspection import prefix_distances, prefix_neighbors
from .library import Library

__all__ = [
    "MAX_K",
    "MAX_ROWS",
    "MAX_UNITS",
    "Library",
    "backend_info",
    "prefix_distances",
    "prefix_neighbors",
    "using",
]
