"""The two forecasters of empirical dynamic modelling: simplex projection and the S-map."""

from typing import Any

import numpy as np
import torch

from fnnfast._checks import check_count, check_number
from fnnfast.dynamics import delays, local
from fnnfast.dynamics.predictions import Prediction
from fnnfast.dynamics.reconstruction import given_states
from fnnfast.dynamics.regression import Floats, SMap
from fnnfast.neighbors import Library
from fnnfast.series.recording import Indices, Recording
from fnnfast.series.windows import spread_rows

THETAS = (0.0, 0.5, 1.0, 2.0, 4.0, 8.0)
THETA_QUERIES = 1000
MAX_THETA = 100


def simplex(
    x: Any,
    dimension: int | None = None,
    *,
    delay: int | None = None,
    horizon: int = 1,
    theiler: int | None = None,
    neighbors: int | None = None,
    library: Any = None,
    embedding: Any = None,
) -> Prediction:
    """Forecast from each state of a series, by what followed its nearest neighbours.

    The forecast is the mean of their outcomes, weighted by exp(-d / d₁), where d₁ is the
    distance to the nearest (Sugihara and May, Nature 344, 734, 1990).

    Parameters
    ----------
    x : array_like of shape (samples,) or (samples, channels), or a list of such trials
        Channels are standardised, share one state, and are all forecast.
    dimension : int, optional
        E, the delays of each channel. By default :func:`choose_dimension`'s, and at least 2.
    delay, horizon, theiler : int, optional
        τ, Tp and the exclusion radius, in samples. None is chosen from the data.
    neighbors : int, optional
        By default one more than the columns of a state.
    library : array_like, optional
        Another series to take the neighbours and the defaults from. Without one, each state
        of ``x`` is forecast from those outside its Theiler window.
    embedding : fitted estimator, or rows that end with ``x``, optional
        The states, in place of delays.

    Examples
    --------
    >>> from fnnfast.datasets import henon
    >>> x = henon(1000).observed
    >>> simplex(x[500:], library=x[:500]).skill > 0.99
    True
    """
    task = _Task(x, library, embedding, dimension, delay, horizon, theiler)
    count = task.columns + 1 if neighbors is None else check_count(neighbors, "neighbors")
    states, times, outcomes = task.library(count)
    search = Library(states, times, task.theiler)
    estimates = []
    for start in range(0, len(task.queries), step := max(1, 2**22 // count)):
        part = slice(start, start + step)
        clock = None if task.times is None else task.times[part]
        squared, index = map(torch.from_numpy, search.nearest(count, task.queries[part], clock))
        weights = local.simplex_weights(squared)
        estimates.append(local.blend(torch.from_numpy(outcomes), index, weights).numpy())
    return task.result("simplex", np.concatenate(estimates))


def smap(
    x: Any,
    dimension: int | None = None,
    theta: float | None = None,
    *,
    delay: int | None = None,
    horizon: int = 1,
    theiler: int | None = None,
    library: Any = None,
    max_library: int = 10_000,
    embedding: Any = None,
) -> Prediction:
    """Forecast from each state of a series, by a linear model fitted around that state.

    Every row of the library and its outcome are multiplied by exp(-θ d / mean d), and fitted
    by least squares with an intercept (Sugihara, Phil. Trans. R. Soc. A 348, 477, 1994).

    Parameters
    ----------
    theta : float, optional
        0 gives one linear model, and larger values more local ones. By default, whichever of
        0, 0.5, 1, 2, 4 and 8 predicts the library best.
    max_library : int
        A larger library is thinned at random to this many states, which keeps the time linear.

    The other parameters are those of :func:`simplex`.

    Examples
    --------
    >>> from fnnfast.datasets import henon
    >>> smap(henon(1000).observed).theta
    8.0
    """
    if theta is not None:
        theta = check_number(theta, "theta", below=MAX_THETA)
    task = _Task(x, library, embedding, dimension, delay, horizon, theiler)
    count = 2 * (task.columns + 1)
    limit = check_count(max_library, "max_library", minimum=count)
    states, times, outcomes = task.library(count, limit)
    model, tried = SMap(states, outcomes, times, task.theiler), None
    if theta is None:
        some = spread_rows(len(states), THETA_QUERIES)
        fits = np.array([model.fit(states[some], times[some], t)[0] for t in THETAS])
        scores = local.skill(torch.from_numpy(fits), torch.from_numpy(outcomes[some])).nanmean(-1)
        tried = dict(zip(THETAS, scores.tolist(), strict=True))
        theta = THETAS[int(scores.nan_to_num(-torch.inf).argmax())]
    estimates, slopes = model.fit(task.queries, task.times, theta)
    slopes = task.in_place(slopes * (task.scale[:, None] / task.column_scale))
    return task.result("S-map", estimates, theta, tried, slopes)


class _Task:
    """The states to forecast from and the library's, standardised, with the settings checked."""

    def __init__(
        self,
        x: Any,
        library: Any,
        embedding: Any,
        dimension: int | None,
        delay: int | None,
        horizon: int,
        theiler: int | None,
    ) -> None:
        self.horizon = check_count(horizon, "horizon")
        self._x = source = Recording.of(x)
        if library is not None:
            source = Recording.of(library, "library").matched(self._x.names, self._x.channels)
        self._mean, self.scale = source.mean_and_scale()
        self._source, own = (
            r.with_samples((r.samples - self._mean) / self.scale) for r in (source, self._x)
        )
        if embedding is None:
            dimension, delay, self.theiler = delays.settings(source, dimension, delay, theiler)
            self._known = delays.delay_windows(self._source, dimension, delay)
            asked = self._known if library is None else delays.delay_windows(own, dimension, delay)
            self.column_scale = np.tile(self.scale, dimension)
        else:
            if dimension is not None or delay is not None:
                raise ValueError("give either an embedding, or a dimension and a delay")
            if library is not None and not hasattr(embedding, "fit"):
                raise ValueError("with a library, embedding must be a fitted estimator")
            self.theiler = delays.time_scales(source, 1, theiler)[1]
            asked = given_states(x, embedding)
            self._known = asked if library is None else given_states(library, embedding)
            dimension = check_count(len(asked.offsets), "embedding's width", 1, delays.MAX_COLUMNS)
            self.column_scale = np.ones(dimension)
        self._dimension, self._delay, self._ends = dimension, delay, asked.require(1).ends
        self.columns = len(self.column_scale)
        self.queries = delays.newest_first(asked)
        self.times = asked.times if library is None else None

    def library(self, neighbors: int, limit: int = 2**62) -> tuple[Floats, Indices, Floats]:
        """Return the states whose outcomes are known, their times, and those outcomes."""
        needed = delays.states_needed(neighbors, self.theiler, self._source)
        windows, outcomes = delays.observed(self._known, self._source, self.horizon, needed)
        kept = spread_rows(len(windows), limit)
        windows = windows.select(kept)
        return delays.newest_first(windows), windows.times, outcomes[kept]

    def in_place(self, values: Any) -> Any:
        """Lay out one row for each query as ``x`` is laid out."""
        full = np.full((len(self._x), *values.shape[1:]), np.nan)
        full[self._ends] = values
        return self._x.per_trial(full[:, 0] if self._x.is_flat else full)

    def result(self, method: str, estimates: Floats, *extras: Any) -> Prediction:
        values = self.in_place(estimates * self.scale + self._mean)
        observed = self.in_place(self._x.later(self._ends, self.horizon))
        settings = self._dimension, self._delay, self.horizon, self.theiler, self._x.names
        return Prediction(values, observed, method, *settings, *extras)
