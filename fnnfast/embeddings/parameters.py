"""Estimator parameters as seeds and as JSON."""

import copy
from dataclasses import asdict
from importlib import import_module
from typing import Any

import numpy as np

from fnnfast._checks import check_count
from fnnfast.series.windows import Taps

_PENALTY_MODULES = ("fnnfast.losses", "fnnfast.compat")
_GENERATORS = (np.random.RandomState, np.random.Generator)


def as_seed(random_state: Any) -> int:
    """Turn a ``random_state`` into a seed, without advancing any generator."""
    if isinstance(random_state, _GENERATORS):
        return int.from_bytes(copy.deepcopy(random_state).bytes(4))
    if random_state is None:
        return int(np.random.default_rng().integers(2**32))
    return check_count(random_state, "random_state", minimum=0) % 2**32


def encode_parameter(value: Any) -> Any:
    """Return ``value`` as JSON data. A user's own object leaves only its type's name."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | tuple | np.ndarray):
        return [encode_parameter(item) for item in value]
    if isinstance(value, _GENERATORS):
        return as_seed(value)
    if isinstance(value, Taps):
        return {"taps": {name: encode_parameter(item) for name, item in asdict(value).items()}}
    kind = type(value)
    for module in _PENALTY_MODULES:
        if kind.__module__.startswith(module) and hasattr(value, "settings"):
            settings = {name: encode_parameter(item) for name, item in value.settings().items()}
            return {"module": module, "penalty": kind.__name__, "settings": settings}
    return f"<{kind.__name__}, not saved>"


def decode_parameter(value: Any) -> Any:
    """Undo `encode_parameter`; only fnnfast's own classes are ever constructed."""
    if isinstance(value, list):
        return tuple(decode_parameter(item) for item in value)
    if not isinstance(value, dict):
        return value
    if "taps" in value:
        return Taps(**{name: decode_parameter(item) for name, item in value["taps"].items()})
    from fnnfast.losses import Penalty

    module = import_module(value["module"]) if value["module"] in _PENALTY_MODULES else None
    kind = getattr(module, value["penalty"], None)
    if not (isinstance(kind, type) and issubclass(kind, Penalty)):
        raise ValueError(f"the saved penalty {value['penalty']} is unknown; upgrade fnnfast")
    return kind(**value["settings"])
