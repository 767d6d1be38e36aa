"""The two forecasters of empirical dynamic modelling: simplex projection and the S-map."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from fnnfast._checks import check_count, check_number
from fnnfast.dynamics import delays, local
from fnnfast.dynamics.reconstruction import given_states
from fnnfast.dynamics.regression import SMap
from fnnfast.neighbors import Library
from fnnfast.series.recording import Names, Recording
from fnnfast.series.windows import spread_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

THETAS = (0.0, 0.5, 1.0, 2.0, 4.0, 8.0)
THETA_QUERIES = 1000
MAX_THETA = 100


@dataclass(frozen=True, eq=False)
class Prediction:
    """The result of :func:`simplex` or :func:`smap`.

    Attributes
    ----------
    values, observed : ndarray, or a list with one for each trial
        Shaped like ``x``. Row ``i`` holds the forecast made at sample ``i``, and what came
        ``horizon`` samples later. Either is NaN where there is none.
    skill, correlation : float
        1 - MSE / variance and Pearson's ρ, averaged over channels. NaN if under 3 outcomes
        are known, or they are constant.
    method : str
    dimension, delay, horizon, theiler : int
        The settings used. For an embedding, the dimension is its width and the delay is None.
    names : tuple of str, or None
    theta : float or None
    skill_by_theta : dict or None
        The skill of each θ tried, if it was chosen from the data.
    slopes : ndarray, list or None
        The S-map's coefficients: ``values`` with one more axis, over the columns of the state.
        Delays come newest first, with the channels side by side in each.
    """

    values: Any = field(repr=False)
    observed: Any = field(repr=False)
    skill: float
    correlation: float
    method: str
    dimension: int
    delay: int | None
    horizon: int
    theiler: int
    names: Names | None
    theta: float | None = None
    skill_by_theta: dict[float, float] | None = field(default=None, repr=False)
    slopes: Any = field(default=None, repr=False)

    def __str__(self) -> str:
        theta = "" if self.theta is None else f" with θ = {self.theta:g}"
        start = (
            f"In dimension {self.dimension}, {self.method}{theta} forecasts {self.horizon} ahead"
        )
        if np.isnan(self.skill):
            return f"{start}, but too few different outcomes are known to score it."
        return f"{start} with a skill of {self.skill:.3f} (ρ = {self.correlation:.3f})."

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the forecasts against their outcomes."""
        from fnnfast.dynamics import forecast_plots

        return forecast_plots.prediction(self, ax)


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
        squared, index = search.nearest(count, task.queries[part], clock)
        estimates.append(local.blend(outcomes, index, local.simplex_weights(squared)))
    return task.result("simplex", torch.cat(estimates))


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
        fits = torch.stack([model.fit(states[some], times[some], t)[0] for t in THETAS])
        scores = local.skill(fits, outcomes[some]).nanmean(-1)
        tried = dict(zip(THETAS, scores.tolist(), strict=True))
        theta = THETAS[int(scores.nan_to_num(-torch.inf).argmax())]
    estimates, slopes = model.fit(task.queries, task.times, theta)
    slopes = task.in_place(slopes.numpy() * task.scale[:, None] / task.column_scale)
    return replace(
        task.result("S-map", estimates), theta=theta, skill_by_theta=tried, slopes=slopes
    )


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
        self._source, self._own = (
            r.with_samples((r.samples - self._mean) / self.scale) for r in (source, self._x)
        )
        if embedding is None:
            delay, self.theiler = delays.time_scales(source, delay, theiler)
            if dimension is None:
                dimension = delays.best_dimension(source, delay, self.theiler)
            self._known = delays.delay_windows(self._source, dimension, delay)
            asked = delays.delay_windows(self._own, dimension, delay)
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
        self.queries = torch.from_numpy(delays.newest_first(asked))
        self.times = torch.from_numpy(asked.times) if library is None else None

    def library(self, neighbors: int, limit: int = 2**62) -> tuple[Tensor, Tensor, Tensor]:
        """Return the states whose outcomes are known, their times, and those outcomes."""
        needed = delays.states_needed(neighbors, self.theiler, self._source)
        windows, outcomes = delays.observed(self._known, self._source, self.horizon, needed)
        kept = spread_rows(len(windows), limit)
        windows = windows.select(kept)
        states = torch.from_numpy(delays.newest_first(windows))
        return states, torch.from_numpy(windows.times), outcomes[kept]

    def in_place(self, values: Any) -> Any:
        """Lay out one row for each query as ``x`` is laid out."""
        full = np.full((len(self._x), *values.shape[1:]), np.nan)
        full[self._ends] = values
        return self._x.per_trial(full[:, 0] if self._x.is_flat else full)

    def result(self, method: str, estimates: Tensor) -> Prediction:
        truth = torch.from_numpy(self._own.later(self._ends, self.horizon))
        scores = [float(f(estimates, truth).nanmean()) for f in (local.skill, local.correlation)]
        skill, rho = scores if truth.isfinite().all(1).sum() >= 3 else (np.nan, np.nan)
        values = self.in_place(estimates.numpy() * self.scale + self._mean)
        observed = self.in_place(self._x.later(self._ends, self.horizon))
        settings = self._dimension, self._delay, self.horizon, self.theiler, self._x.names
        return Prediction(values, observed, skill, rho, method, *settings)
