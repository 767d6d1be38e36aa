"""Estimator parameters as JSON."""

from importlib import import_module
from typing import Any

import numpy as np

_PENALTY_MODULES = ("fnnfast.losses", "fnnfast.compat")


def encode_parameter(value: Any) -> Any:
    """Return ``value`` as JSON data. A user's own object leaves only its type's name."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | tuple | np.ndarray):
        return [encode_parameter(item) for item in value]
    kind = type(value)
    for module in _PENALTY_MODULES:
        if kind.__module__.startswith(module) and hasattr(value, "settings"):
            settings = {name: encode_parameter(item) for name, item in value.settings().items()}
            return {"module": module, "penalty": kind.__name__, "settings": settings}
    return f"<{kind.__name__}, not saved>"


def decode_parameter(value: Any) -> Any:
    """Undo `encode_parameter`; only fnnfast's own penalties are ever constructed."""
    if isinstance(value, list):
        return tuple(decode_parameter(item) for item in value)
    if not isinstance(value, dict):
        return value
    from fnnfast.losses import Penalty

    module = import_module(value["module"]) if value["module"] in _PENALTY_MODULES else None
    kind = getattr(module, value["penalty"], None)
    if not (isinstance(kind, type) and issubclass(kind, Penalty)):
        raise ValueError(f"the saved penalty {value['penalty']} is unknown; upgrade fnnfast")
    return kind(**value["settings"])
