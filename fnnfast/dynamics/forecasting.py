"""What comes next: values past the end of a series, with the skill to expect of them."""

from collections import Counter
from dataclasses import dataclass, field
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fnnfast._checks import check_count
from fnnfast.dynamics import local
from fnnfast.dynamics.delays import time_scales
from fnnfast.dynamics.reconstruction import given_states
from fnnfast.dynamics.replay import Model, Replay, bands
from fnnfast.series.recording import Indices, Names, Recording
from fnnfast.series.windows import Taps, Windows, spread_rows

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

Floats = NDArray[np.float64]

MIN_SAMPLES = 25  # and three more for each step
MIN_SCORED = 8
MAX_ORIGINS = 50_000
MAX_TAPS = 32
MAX_COMPONENTS = 8  # of several channels, in their joint state
MAX_LINEAR_COLUMNS, MAX_LOCAL_COLUMNS = 64, 16
DIMENSIONS = (1, 2, 3, 4, 6, 8)


@dataclass(frozen=True, eq=False)
class Forecast:
    """The result of :func:`forecast`. Entry ``i`` of each array belongs to step ``i + 1``.

    Attributes
    ----------
    values : ndarray of shape (horizon,) or (horizon, channels)
        The forecasts, in the units of ``x``.
    error : ndarray, shaped like ``values``
        The root mean square of the held-out errors.
    skill, linear_skill : ndarray of shape (horizon,)
        Held-out 1 - MSE / variance, of these forecasts and of the linear model's, averaged
        over channels. 1 is perfect, and 0 is no better than a constant.
    channel_skill : ndarray of shape (horizon, channels)
        NaN for a constant channel.
    models : tuple of str
        "linear", "simplex" or "S-map": the model of each step, or that of most channels.
    names : tuple of str, or None
    history : ndarray
        The last samples of ``x``, for the plot.
    """

    values: Floats
    error: Floats = field(repr=False)
    skill: Floats
    linear_skill: Floats
    channel_skill: Floats = field(repr=False)
    models: tuple[str, ...] = field(repr=False)
    names: Names | None
    history: Floats = field(repr=False)

    def __str__(self) -> str:
        if not (self.skill > 0.05).any():
            return "No model forecasts this series: on held-out data, a constant does as well."
        ends = sorted({0, len(self.skill) - 1})
        parts = [
            f"{self.skill[i]:.2f} at step {i + 1} (linear model {self.linear_skill[i]:.2f})"
            for i in ends
        ]
        model = Counter(self.models).most_common(1)[0][0].replace("linear", "the linear model")
        share = "" if len(set(self.models)) == 1 else "mostly "
        return f"Forecasts, {share}by {model}, have a held-out skill of {' and '.join(parts)}."

    def to_frame(self) -> "pd.DataFrame":
        """Return the values, with a row for each step and a column for each channel."""
        import pandas as pd

        steps = pd.RangeIndex(1, len(self.values) + 1, name="step")
        return pd.DataFrame(self.values, steps, self.names and list(self.names))

    def plot(self, ax: "Axes | None" = None, channel: int | str = 0) -> "Axes":
        """Draw the end of one channel, and its forecast within twice the held-out error."""
        from fnnfast.dynamics import forecast_plots

        return forecast_plots.continuation(self, ax, channel)

    def plot_skill(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the held-out skill of each step, beside the linear model's."""
        from fnnfast.dynamics import forecast_plots

        return forecast_plots.skills(self, ax)


def forecast(x: Any, horizon: int, *, embedding: Any = None) -> Forecast:
    """Forecast the ``horizon`` samples that follow a series.

    Linear models, simplex and S-maps compete, at several time scales and dimensions. The past
    is replayed: at six moments all are fitted on what came before, and the one that has done
    best so far forecasts what came next. The skill is that of those forecasts over the second
    half, so it is held out from both the fits and the choice. A linear model is kept unless
    another has clearly beaten it.

    Parameters
    ----------
    x : array_like of shape (samples,) or (samples, channels), or a list of such trials
        At least ``25 + 3 * horizon`` samples. All trials teach, and the last is continued.
    horizon : int
    embedding : fitted estimator, or rows that end with ``x``, optional
        The states for simplex and the S-map, in place of delays.

    Examples
    --------
    >>> from fnnfast.datasets import henon
    >>> result = forecast(henon(1000).observed, 3)
    >>> bool(result.skill[2] > 0.99 > 0.3 > result.linear_skill[2])
    True
    """
    horizon = check_count(horizon, "horizon")
    recording = Recording.of(x)
    standard = recording.standardized()
    states = None if embedding is None else given_states(x, embedding)
    last = _last_origin(standard, states, horizon)
    steps = np.arange(horizon) + len(recording) - last
    joint = _components(standard)
    delay = time_scales(standard, None, 0)[0]
    layouts = [_layout(joint, last, lag) for lag in _lags(delay, recording)]
    windows = [Windows(joint, taps) for taps in layouts]
    replay = Replay(standard, _origins([*windows, states], last, delay), int(steps[-1]))
    shared = _models(replay, windows, with_local=states is None)
    if states is not None:
        rows = replay.rows(states)
        shared.append(replay.local(rows - rows[0], [rows.shape[1]]))

    backs = layouts[0].backs[::-1]
    unbroken = Taps.even(sum(back == i for i, back in enumerate(backs)))

    mean, scale = recording.mean_and_scale()
    varying = np.flatnonzero(np.nanmin(recording.samples, 0) < np.nanmax(recording.samples, 0))
    values, error = np.zeros((2, horizon, recording.channels))
    skill, linear_skill = np.full((2, horizon, recording.channels), np.nan)
    votes = np.empty((horizon, len(varying)), object)
    for slot, column in enumerate(varying):
        channel = standard.with_samples(standard.samples[:, slot])
        alone = [Windows(channel, taps) for taps in layouts if len(varying) > 1]
        models = [replay.autoregression(replay.rows(Windows(channel, unbroken)))]
        models += _models(replay, alone, with_local=states is None) + shared
        for band in bands(steps):
            *forecasts, votes[band, slot] = replay.run(models, channel, steps[band])
            values[band, column] = forecasts[1][-1]
            truth, chosen, linear = (f[replay.scored] for f in forecasts)
            if truth.isfinite().sum(0).min() < MIN_SCORED:
                raise ValueError(_too_little(recording, int(steps[-1])))
            error[band, column] = (chosen - truth).square().nanmean(0).sqrt()
            skill[band, column] = local.skill(chosen, truth)
            linear_skill[band, column] = local.skill(linear, truth)

    if np.isnan(skill).all(axis=1).any():
        raise ValueError("x is constant over its second half, so no forecast can be scored")
    shape = (-1,) if recording.is_flat else (-1, recording.channels)
    return Forecast(
        values=(values * scale + mean).reshape(shape),
        error=(error * scale).reshape(shape),
        skill=np.nanmean(skill, axis=1),
        linear_skill=np.nanmean(linear_skill, axis=1),
        channel_skill=skill,
        models=tuple(Counter(step).most_common(1)[0][0] for step in votes),
        names=recording.names,
        history=recording.trials[-1][-max(4 * horizon, 50) :].reshape(shape).copy(),
    )


def _last_origin(recording: Recording, states: Windows | None, horizon: int) -> int:
    """Return the last position with a whole sample and a state, if enough come before it."""
    known = np.flatnonzero(recording.complete)
    known = known if states is None else known[np.isin(known, states.ends)]
    if len(known) < MIN_SAMPLES + 3 * horizon:
        raise ValueError(_too_little(recording, horizon))
    if known[-1] < recording.bounds[-2]:
        raise ValueError("the last trial of x has no whole sample to forecast from")
    return int(known[-1])


def _too_little(recording: Recording, reach: int) -> str:
    needed, longest = MIN_SAMPLES + 3 * reach, recording.lengths.max()
    subject = "its longest trial" if recording.is_list else "it"
    fault = f"is too short: {subject} has {longest} samples"
    return (
        f"x {fault if longest < needed else 'has too many gaps'}, and a forecast {reach} past "
        f"the last whole sample needs {needed} in a row"
    )


def _components(recording: Recording) -> Recording:
    """Return the leading principal components of the channels."""
    whole = recording.samples[recording.complete]
    axes = np.linalg.eigh(whole.T @ whole)[1][:, ::-1]
    return recording.with_samples(recording.samples @ axes[:, :MAX_COMPONENTS])


def _lags(delay: int, recording: Recording) -> list[int]:
    """Return the time scales to try: every sample, half a delay, and two delays."""
    longest = max(1, len(recording) // 100)
    return sorted({min(lag, longest) for lag in (1, max(1, delay // 2), 2 * delay)})


def _layout(recording: Recording, last: int, lag: int) -> Taps:
    """Return the latest sample and means of ``lag`` before it, as far as leaves enough windows.

    Taps that the end of the series lacks are left out, so that the model can be used there.
    """
    count = min(MAX_TAPS, MAX_LINEAR_COLUMNS // recording.channels, len(recording) // (7 * lag))
    before = recording.later(np.array([last]), -1 - np.arange((count - 1) * lag))
    filled = ~np.isnan(before[:, 0].reshape(-1, lag)).all(axis=1)
    backs = (1 + lag * np.flatnonzero(filled)).tolist()
    whole = int(recording.complete.sum())
    while True:
        taps = Taps((*backs[::-1], 0), (*[lag] * len(backs), 1))
        if not backs or len(Windows(recording, taps)) >= min(whole // 2, 5000):
            return taps
        backs = backs[: len(backs) * 3 // 4]


def _origins(windows: list[Windows | None], last: int, delay: int) -> Indices:
    """Return the positions that have every window; a sample of them if they are many or alike."""
    ends = reduce(lambda a, b: a[np.isin(a, b)], (w.ends for w in windows if w is not None))
    ends = ends[ends < last]
    if len(ends) < 2 * MIN_SCORED:
        raise ValueError(_too_little(windows[0].recording, 1))
    limit = min(MAX_ORIGINS, max(2000, 8 * len(ends) // delay))
    return np.append(ends[spread_rows(len(ends), limit)], last)


def _models(replay: Replay, windows: list[Windows], with_local: bool) -> list[list[Model]]:
    models = []
    for each in windows:
        rows, channels = replay.rows(each), each.recording.channels
        widths = [d * channels for d in DIMENSIONS]
        widths = [w for w in widths if w <= min(rows.shape[1], MAX_LOCAL_COLUMNS)]
        models += [replay.regression(rows), replay.local(rows, widths)][: 1 + with_local]
    return models
