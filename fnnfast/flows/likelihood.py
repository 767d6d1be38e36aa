"""How well a filter's errors are explained, and the noise and drift that explain them best."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import ndtri

from fnnfast.flows.model import Filtered, Model, Track
from fnnfast.series.sampling import FEWEST

FREEDOM = 6  # Errors follow Student's t, since a few turns of any orbit are hard to model.
LEAST_NOISE = 1e-10


def likeliest(model: Model, track: Track, drifts: Iterable[float]) -> tuple[float, Model]:
    """Return the least `surprise` at a track, and the model with the drift that gives it."""
    options = [adapted(replace(model, drift=drift), track) for drift in drifts]
    surprises = [surprise(option.follow(track)) for option in options]
    return min(surprises), options[np.argmin(surprises)]


def adapted(model: Model, track: Track) -> Model:
    """Return the model with the noise that a track has."""
    anchors = model.encode(track.inputs)
    for _ in range(2):
        model = with_noise(model, model.follow(track, anchors=anchors), 1)
    return model


def with_noise(model: Model, found: Filtered, share: float) -> Model:
    """Move the model's noise, by a share of the way, to what explains a filter's errors."""
    squares = found.errors**2 / found.variances
    known = np.isfinite(squares).all(axis=1)
    if known.sum() < FEWEST:
        return model
    ratios = np.median(squares[known], axis=0) / ndtri(0.75) ** 2
    return replace(model, noise=np.maximum(model.noise * ratios**share, LEAST_NOISE))


def trust(found: Filtered) -> Any:
    """Return each error's weight in least squares: about 1, and less for an outlier."""
    return (FREEDOM + 1) / (FREEDOM + found.errors**2 / found.variances)


def surprise(found: Filtered) -> float:
    """Twice the negative log likelihood, but for a constant."""
    return np.nansum(np.log(found.variances) - (FREEDOM + 1) * np.log(trust(found)))
