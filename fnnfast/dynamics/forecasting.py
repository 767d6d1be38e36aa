"""What comes next: values past the end of a series, with the skill to expect of them."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

import fnnfast
from fnnfast._arrays import Floats
from fnnfast._checks import check_count, check_number
from fnnfast.dynamics import local
from fnnfast.dynamics.bounds import bounds
from fnnfast.dynamics.challenger import Challenger, is_worth_a_flow
from fnnfast.dynamics.contest import MIN_SAMPLES, Contest, too_little
from fnnfast.embeddings.states import States, given_states
from fnnfast.series.calendar import next_dates
from fnnfast.series.glitches import cleaned
from fnnfast.series.recording import Recording
from fnnfast.series.sampling import FEWEST
from fnnfast.series.windows import TooShort


@dataclass(frozen=True, eq=False)
class Forecast:
    """The result of :func:`forecast`. Entry ``i`` of each array belongs to step ``i + 1``.

    Attributes
    ----------
    values : ndarray of shape (horizon,) or (horizon, channels)
        The forecasts, in the units of ``x``.
    lower, upper : ndarray, shaped like ``values``
        Bounds that should hold the share ``level`` of what comes.
    level : float
    dates : pandas.Index or None
        Those of the steps, if ``x`` has dates.
    error : ndarray, shaped like ``values``
        The root mean square of the held-out errors.
    skill, linear_skill : ndarray of shape (horizon,)
        Held-out 1 - MSE / variance, of these forecasts and of the linear model's, averaged
        over channels. 1 is perfect, and 0 is no better than a constant.
    channel_skill : ndarray of shape (horizon, channels)
        NaN for a constant channel.
    models : tuple of str
        "linear", "simplex", "S-map", "analogue" or "flow": the model that leads at each step, in
        most channels.
    names : tuple of str, or None
    history : ndarray
        The last samples of ``x``, for the plot.
    theiler : int
    """

    values: Floats
    lower: Floats = field(repr=False)
    upper: Floats = field(repr=False)
    level: float = field(repr=False)
    dates: Any = field(repr=False)
    error: Floats = field(repr=False)
    skill: Floats
    linear_skill: Floats
    channel_skill: Floats = field(repr=False)
    models: tuple[str, ...] = field(repr=False)
    names: tuple[str, ...] | None
    history: Floats = field(repr=False)
    theiler: int = field(repr=False)

    def __str__(self) -> str:
        if not (self.skill > local.NOTABLE).any():
            return "No model forecasts this series: on held-out data, a constant does as well."
        ends = sorted({0, len(self.skill) - 1})
        parts = [
            f"{self.skill[i]:.2f} at step {i + 1} (linear model {self.linear_skill[i]:.2f})"
            for i in ends
        ]
        model = Counter(self.models).most_common(1)[0][0]
        model = {"linear": "the linear model", "analogue": "analogues", "flow": "a flow"}.get(
            model, model
        )
        share = "" if len(set(self.models)) == 1 else "mostly "
        return f"Forecasts, {share}by {model}, have a held-out skill of {' and '.join(parts)}."

    def to_frame(self) -> Any:
        """Return a row for each step, or its date: each channel's value, and then its bounds."""
        import pandas as pd

        steps = pd.RangeIndex(1, len(self.values) + 1, name="step")
        index = steps if self.dates is None else self.dates
        values, lower, upper = (
            pd.DataFrame(part, index, self.names and list(self.names))
            for part in (self.values, self.lower, self.upper)
        )
        if self.values.ndim == 1:
            return values.assign(lower=self.lower, upper=self.upper)
        return pd.concat([values, lower.add_suffix(" lower"), upper.add_suffix(" upper")], axis=1)

    def plot(self, ax: Any = None, channel: int | str = 0) -> Any:
        """Draw the end of one channel, and its forecast within its bounds."""
        return fnnfast.plots.forecasts.continuation(self, ax, channel)

    def plot_skill(self, ax: Any = None) -> Any:
        """Draw the held-out skill of each step, beside the linear model's."""
        return fnnfast.plots.forecasts.skills(self, ax)


def forecast(
    x: Any, horizon: int, *, level: float = 0.9, flow: bool | None = None, embedding: Any = None
) -> Forecast:
    """Forecast the ``horizon`` samples that follow a series.

    Linear models, analogues, simplex and S-maps compete, at several time scales. The past
    is replayed: at six moments all are fitted on what came before, and those that have done best
    so far forecast what came next. The skill is that of these forecasts over the second half, so
    it is held out from both the fits and the choice. A linear model is used alone unless the
    others have clearly beaten it. A `fnnfast.LatentFlow` may then challenge the winners on the
    last fifth; if it wins, the skill is that of this fifth.

    Parameters
    ----------
    x : Recording or array_like
        At least ``25 + 3 * horizon`` samples. All trials teach, and the last is continued.
    horizon : int
    level : float
        The share of outcomes that the bounds should hold. If ``x`` is never negative, neither
        they nor the values are.
    flow : bool, optional
        Whether to fit a flow, which takes about ten seconds. By default one is fitted to a
        nonlinear series of 5000 samples and 100 cycles or more, from half a cycle ahead.
    embedding : fitted estimator, or rows that end with ``x``, optional
        The states for analogues, simplex and the S-map, in place of delays.

    Examples
    --------
    >>> result = forecast(fnnfast.datasets.henon(1000).observed, 3)
    >>> bool(result.skill[2] > 0.99 > 0.3 > result.linear_skill[2])
    True
    """
    horizon = check_count(horizon, "horizon")
    if check_number(level, "level", below=1) == 0:
        raise ValueError("level must be above 0: it is the share of outcomes within the bounds")
    recording = cleaned(x := Recording.of(x))
    standard = recording.standardized()
    # The recent past is fair evidence here, but what followed the latest states is not known yet.
    theiler = min(horizon, int(recording.complete.sum()) // 10)
    states = None if embedding is None else given_states(x, embedding, theiler)
    last = _last_origin(standard, states, horizon)
    steps = np.arange(horizon) + len(recording) - last
    contest = Contest(States(standard, theiler), last, int(steps[-1]), states)
    challenger = None
    if flow or (flow is None and embedding is None and is_worth_a_flow(recording, horizon)):
        with suppress(*[] if flow else [TooShort]):
            challenger = Challenger(recording, contest.origins, steps)

    (mean, scale), varying = recording.mean_and_scale, recording.varying
    floor = np.where(recording.extremes[0] < 0, -np.inf, 0)
    values, lower, upper, error = np.zeros((4, horizon, recording.channels))
    skill, linear_skill = np.full((2, horizon, recording.channels), np.nan)
    votes = np.empty((horizon, len(varying)), object)
    for slot, column in enumerate(varying):
        parts, least = contest.run(slot, steps), (floor - mean)[column] / scale[column]
        for part, outcome in challenger.challenge(parts, column) if challenger else parts:
            truth, at = outcome.truth, (part, column)
            if np.isfinite(truth).sum(axis=0).min() < FEWEST:
                raise too_little(recording, int(steps[-1]))
            values[at], votes[part, slot] = outcome.values.clip(least), outcome.models
            chosen, linear = outcome.forecasts.clip(least), outcome.linear_forecasts.clip(least)
            lower[at], upper[at] = bounds(values[at], chosen, truth, level)
            error[at] = np.sqrt(np.nanmean((chosen - truth) ** 2, axis=0))
            pair = torch.from_numpy(np.array([chosen, linear]))
            skill[at], linear_skill[at] = local.skill(pair, torch.from_numpy(truth))

    if np.isnan(skill).all(axis=1).any():
        raise ValueError("x is constant over its second half, so no forecast can be scored")
    shape = (-1,) if recording.is_flat else (-1, recording.channels)
    shown = np.maximum(np.array([values, lower, upper]) * scale + mean, floor).reshape(3, *shape)
    return Forecast(
        values=shown[0],
        lower=shown[1],
        upper=shown[2],
        level=float(level),
        dates=next_dates(x, horizon),
        error=(error * scale).reshape(shape),
        skill=np.nanmean(skill, axis=1),
        linear_skill=np.nanmean(linear_skill, axis=1),
        channel_skill=skill,
        models=tuple(Counter(step).most_common(1)[0][0] for step in votes),
        names=recording.names,
        history=recording.trials[-1][-max(4 * horizon, 50) :].reshape(shape).copy(),
        theiler=theiler,
    )


def _last_origin(recording: Recording, states: States | None, horizon: int) -> int:
    """Return the last position with a whole sample and a state, if enough come before it."""
    known = np.flatnonzero(recording.complete)
    known = known if states is None else known[np.isin(known, states.ends)]
    if len(known) < MIN_SAMPLES + 3 * horizon:
        raise too_little(recording, horizon)
    if known[-1] < recording.bounds[-2]:
        raise ValueError("the last trial of x has no whole sample to forecast from")
    return int(known[-1])
