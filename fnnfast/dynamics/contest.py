"""Which models compete to forecast each channel, and on which windows."""

from collections.abc import Iterator
from functools import partial, reduce

import numpy as np

from fnnfast._arrays import Indices
from fnnfast.dynamics.replay import Model, Outcome, Replay
from fnnfast.embeddings.states import States, principal_states
from fnnfast.series.recording import Recording
from fnnfast.series.sampling import FEWEST, MOST, SOME, spread_rows
from fnnfast.series.windows import Taps, TooShort, fitting_size

MIN_SAMPLES = 25  # and three more for each step
LAGS = (1, 4, 16, 64, 256, 1024)
SAMPLES_PER_LAG = 100
MAX_TAPS = 32  # Two channels have room for as many, and local models for half as many columns.
MAX_COMPONENTS = 8  # of several channels, in their joint state
DIMENSIONS = (1, 2, 4, 8, 16)


class Contest:
    """The models that forecast a series' ``own`` standardised rows, ``reach`` past ``last``.

    A channel is forecast from its own past and from that of all channels, at each time scale.
    The user's ``states``, if any, replace those of the local models.
    """

    def __init__(self, own: States, last: int, reach: int, states: States | None) -> None:
        self._own, self._has_states, recording = own, states is not None, own.recording
        joint = principal_states(own, own.theiler, count=MAX_COMPONENTS)
        lags = [lag for lag in LAGS if lag == 1 or lag * SAMPLES_PER_LAG <= len(own)]
        windows = [_windows(joint, last, lag) for lag in lags]
        self._layouts = [each.taps for each in windows]

        needed = windows if states is None else [*windows, states]
        ends = reduce(lambda a, b: a[np.isin(a, b)], (each.ends for each in needed))
        ends = ends[ends < last]
        if len(ends) < 2 * FEWEST:
            raise too_little(recording, reach)
        self._density = min(1, MOST / len(ends))
        origins = np.append(ends[spread_rows(len(ends), MOST)], last)
        self._replay = Replay(recording, origins, reach)
        self._shared = [model for each in windows for model in self._models(each)]
        if states is not None:
            rows = self._replay.rows(states.rescaled(centred=True)[0])
            self._shared.append(self._replay.local(rows, [states.columns], 1, states.theiler))

    @property
    def origins(self) -> Indices:
        """Where the forecasts that are scored start, and then the one past the end."""
        return self._replay.scored

    def run(self, column: int, steps: Indices) -> Iterator[tuple[slice, Outcome]]:
        """Forecast one channel, some steps at a time."""
        channel = self._own.recording.pick([column])
        own = partial(States, channel, self._own.theiler)
        unbroken = sum(back == i for i, back in enumerate(self._layouts[0].backs[::-1]))
        latest = self._replay.rows(own(Taps.even(unbroken)))
        models = [self._replay.autoregression(latest), *self._shared]
        if self._own.columns > 1:
            models += [model for taps in self._layouts for model in self._models(own(taps))]
        return self._replay.run(models, channel, steps)

    def _models(self, states: States) -> Iterator[list[Model]]:
        rows = self._replay.rows(states)
        yield self._replay.regression(rows)
        if not self._has_states:
            widths = [dimension * states.recording.channels for dimension in DIMENSIONS]
            widths = [width for width in widths if width <= min(states.columns, MAX_TAPS // 2)]
            # Windows a fraction of a tap apart are alike, and would crowd out other neighbours.
            every = max(1, int(states.taps.lag * self._density / 4))
            yield self._replay.local(rows, widths, every, states.theiler)


def too_little(recording: Recording, reach: int) -> TooShort:
    return TooShort.of(recording, MIN_SAMPLES + 3 * reach)


def _windows(joint: States, last: int, lag: int) -> States:
    """Return the latest sample and means of ``lag`` before it, as far as leaves enough windows.

    Taps that the end of the series lacks are left out, so that the model can be used there.
    """
    recording = joint.recording
    count = min(MAX_TAPS, 2 * MAX_TAPS // joint.columns, len(joint) // (7 * lag))
    count = min(count, 1 + (last - recording.bounds[-2]) // lag)
    before = recording.later(np.array([last]), -1 - np.arange((count - 1) * lag))
    filled = ~np.isnan(before[:, 0].reshape(-1, lag)).all(axis=1)
    backs = (1 + lag * np.flatnonzero(filled)).tolist()

    def layout(count: float) -> Taps:
        return Taps((*backs[: int(count)][::-1], 0), (*[lag] * int(count), 1), lag)

    wanted = min(len(joint) * 2 // 3, SOME)  # Short trials have few to spare.
    return States(
        recording, joint.theiler, layout(fitting_size(recording, layout, len(backs), 0.9, wanted))
    )
