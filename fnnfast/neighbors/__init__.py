"""Exact nearest neighbours and close pairs, on any device."""

from .arguments import MAX_K, MAX_ROWS, MAX_UNITS
from .backends import backend_info
from .choices import using
from .fallback import false_by_kennel
from .inspection import prefix_distances, prefix_neighbors
from .library import Library

__all__ = [
    "MAX_K",
    "MAX_ROWS",
    "MAX_UNITS",
    "Library",
    "backend_info",
    "false_by_kennel",
    "prefix_distances",
    "prefix_neighbors",
    "using",
]
