"""Build an estimator from command-line options, and describe it once fitted."""

import sys
from argparse import Namespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import fnnfast
from fnnfast.cli.arguments import METHODS
from fnnfast.cli.messages import say
from fnnfast.embeddings.base import ACTIVE_SHARE

PARAMETERS = {
    "units": "n_latent",
    "window": "time_window",
    "lag": "lag",
    "delay": "delay",
    "steps": "n_steps",
    "seed": "random_state",
    "device": "device",
}
# Harmless where a method has no use for them, so one script can loop over methods.
OPTIONAL = ("seed", "device")


def fitting_options(args: Namespace) -> dict[str, Any]:
    """Return the options of `PARAMETERS` that the user gave."""
    return {name: value for name in PARAMETERS if (value := getattr(args, name, None)) is not None}


def build_model(method: str, args: Namespace) -> Any:
    model = getattr(fnnfast, METHODS[method])()
    accepted = model.get_params()
    settings = {"random_state": 0, "verbose": sys.stderr.isatty()}
    for option, value in fitting_options(args).items():
        if PARAMETERS[option] not in accepted and option not in OPTIONAL:
            raise ValueError(f"--{option} does not apply to --method {method}")
        settings[PARAMETERS[option]] = value
    return model.set_params(**{name: settings[name] for name in settings if name in accepted})


def say_window(model: Any, length: str) -> None:
    say("window", length + (f", in {model.taps_} taps" if model.taps_ != model.window_ else ""))


def active_units(z: NDArray[Any]) -> int:
    """Count the units that are active in these rows, whatever the model was fitted on."""
    variances = np.nanvar(z, axis=0)
    return int((variances > ACTIVE_SHARE * variances.max()).sum())
