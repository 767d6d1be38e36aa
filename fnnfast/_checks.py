"""Checks on numeric arguments. The loss runs them at every step, so plain types go first."""

import math
from numbers import Integral, Real
from typing import Any


def check_count(value: Any, name: str, minimum: int = 1, maximum: float = math.inf) -> int:
    """Return ``value`` as an int, if it is an integer from ``minimum`` to ``maximum``."""
    if type(value) is not int and (isinstance(value, bool) or not isinstance(value, Integral)):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    count = int(value)
    if count < minimum:
        raise ValueError(f"{name} must be at least {minimum}, not {value}")
    if count > maximum:
        raise ValueError(f"{name} must be at most {maximum}, not {value}")
    return count


def check_number(value: Any, name: str, below: float | None = math.inf) -> float:
    """Return ``value`` as a float, if it is from 0 up to, but not at, ``below``.

    With ``below=None``, infinity passes too.
    """
    plain = type(value) is float or type(value) is int
    if not plain and (isinstance(value, bool) or not isinstance(value, Real)):
        raise TypeError(f"{name} must be a number, not {value!r}")
    number = float(value)
    if not number >= 0:
        raise ValueError(f"{name} must be at least 0, not {value}")
    if below is not None and number >= below:
        limit = "finite" if below == math.inf else f"below {below}"
        raise ValueError(f"{name} must be {limit}, not {value}")
    return number
