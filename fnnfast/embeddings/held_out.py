"""How well an embedding forecasts data that it has not seen."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import clone

from fnnfast.metrics import forecast_skill
from fnnfast.series.fields import MOST_PATTERNS
from fnnfast.series.glitches import cleaned
from fnnfast.series.recording import Recording
from fnnfast.series.sampling import MANY
from fnnfast.series.theiler import theiler_window


def held_out_skill(model: Any, x: Recording, horizon: int, is_new: bool) -> float:
    """Score a model on ``x``. One that has seen it is fitted again on half, to score the rest."""
    x = model.matched(x)
    middle = int(np.median(np.flatnonzero(~x.blank))) if is_new or _was_fitted_on(model, x) else 0
    if middle:
        with warnings.catch_warnings(action="ignore"):  # the whole series has given them
            model = clone(model).fit(x[:middle])
    unseen = x[middle : middle + 2 * MANY + model.offset_]
    scored = few_channels(unseen)
    # Windows that overlap share their noise, so they are never neighbours.
    theiler = theiler_window(scored, at_least=max(horizon, model.window_))
    return forecast_skill(
        scored.samples[model.offset_ :], model.transform(unseen), horizon, theiler=theiler
    )


def few_channels(x: Recording) -> Recording:
    """Return the channels to forecast, of which a few will do."""
    every = -(-x.channels // MOST_PATTERNS)
    return cleaned(x if every == 1 else x.pick(range(0, x.channels, every)))


def _was_fitted_on(model: Any, x: Recording) -> bool:
    """Tell by the channels' statistics. A model's scale leaves out any baseline that it removes."""
    x = x if getattr(model, "limits_", None) is None else cleaned(x)
    means, scales = np.abs(np.subtract(x.mean_and_scale, [model.mean_, model.scale_]))
    differences = means if getattr(model, "baseline_removed_", False) else means + scales
    return bool((differences < 1e-6 * model.scale_).all())
