"""The array types that the package passes around, and their rescaling."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

ROUNDING = 1e-6  # A smaller share of a signal's size is lost in float32.


def binary_unit(sizes: Any) -> Any:
    """Return a power of two just under each size, to keep the squares of extreme units in range.

    Dividing by it is exact.
    """
    return np.ldexp(0.5, np.frexp(sizes)[1])
