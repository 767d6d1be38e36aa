"""Choose among trained flows on held-out data."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from fnnfast.flows.faithfulness import Sample, judge
from fnnfast.flows.following import valid_time
from fnnfast.flows.likelihood import adapted
from fnnfast.flows.model import Model, Track
from fnnfast.flows.spectrum import Spectrum, spectrum_of
from fnnfast.series.intrinsic import IntrinsicDimension
from fnnfast.series.sampling import spread_rows

DRIFTS = (3e-4, 1e-2, 0.3)
STARTS, CYCLES_AHEAD, MOST_AHEAD = 64, 20, 1000
VALID = 0.25  # the mean square error, over the variance, up to which a forecast holds
NEAR_MISS = 1.5  # Chance alone parts such a model from a faithful one.
RIVAL = 0.6  # of the longest valid time


class Choice(NamedTuple):
    model: Model
    valid_steps: float
    fault: str
    spectrum: Spectrum | None


def choose(
    models: Sequence[Model],
    track: Track,
    data: Sample,
    shown: IntrinsicDimension,
    rng: np.random.Generator,
) -> Choice:
    """Return the faithful model that forecasts longest, and the spectrum of the smallest like it.

    Spare units forecast better, but each adds an exponent that the system does not have. A model
    that forecasts much worse than the best has missed something, however its run looks.
    """
    models = [adapted(model, track) for model in models]
    limit = VALID + 9 * min(model.noise.sum() for model in models)
    score = partial(_valid_steps, track=track, data=data, limit=limit)
    models = [max((replace(m, drift=drift) for drift in DRIFTS), key=score) for m in models]
    times = {model: score(model, first=data.unseen) for model in models}
    rivals = [model for model in models if times[model] >= RIVAL * max(times.values())]

    rivals.sort(key=times.__getitem__, reverse=True)
    verdict = cache(partial(judge, track=track, data=data, rng=rng))
    faithful = (model for model in rivals if not verdict(model).fault)
    if (best := next(faithful, None)) is None:
        return Choice(rivals[0], times[rivals[0]], verdict(rivals[0]).fault, None)
    for model in sorted(rivals, key=lambda model: model.units):
        _, starts, misfit = verdict(model)
        if misfit <= NEAR_MISS and (spectrum := spectrum_of(model, starts, data.cycle, shown)):
            return Choice(best, times[best], "", spectrum)
    return Choice(best, times[best], "it has another dimension than the recording shows", None)


def steps_ahead(cycle: float) -> int:
    """Return how far forecasts are followed."""
    return int(min(CYCLES_AHEAD * cycle, MOST_AHEAD))


def _valid_steps(model: Model, track: Track, data: Sample, limit: float, first: int = 0) -> float:
    states = model.follow(track).states
    known = first + np.flatnonzero(~np.isnan(states[first:, 0]))
    starts, ahead = known[spread_rows(len(known), STARTS)], steps_ahead(data.cycle)
    truth = data.steps.later(starts[:, None], np.arange(ahead))
    errors = model.run(states[starts], ahead).values - truth
    return valid_time(np.square(errors).sum(axis=-1).T, limit)
