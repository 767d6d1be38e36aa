"""The two forecasters of empirical dynamic modelling: simplex projection and the S-map."""

from typing import Any

import numpy as np
import torch

from fnnfast._arrays import Floats
from fnnfast._checks import check_count, check_number
from fnnfast.dynamics import local
from fnnfast.dynamics.dimensions import observed, predictive_states, standard
from fnnfast.dynamics.predictions import Prediction
from fnnfast.dynamics.regression import SMap
from fnnfast.embeddings.states import States, given_states
from fnnfast.series.checks import check_one_dt
from fnnfast.series.glitches import cleaned
from fnnfast.series.recording import Recording
from fnnfast.series.sampling import FEW, MANY, spread_rows

THETAS = (0.0, 0.5, 1.0, 2.0, 4.0, 8.0)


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
    x : Recording or array_like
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
    >>> x = fnnfast.datasets.henon(1000).observed
    >>> simplex(x[500:], library=x[:500]).skill > 0.99
    True
    """
    task = _Task(x, library, embedding, dimension, delay, horizon, theiler)
    count = task.asked.columns + 1 if neighbors is None else check_count(neighbors, "neighbors")
    known, outcomes = task.library(count)
    search, estimates = known.library(), []
    for start in range(0, len(task.asked), step := max(1, 2**22 // count // outcomes.shape[1])):
        queries = task.asked.select(slice(start, start + step))
        squared, index = search.nearest(
            count, queries.rows(), queries.times if library is None else None
        )
        estimates.append(
            np.einsum("qk,qko->qo", local.simplex_weights(squared), outcomes.take(index, axis=0))
        )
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
    max_library: int = MANY,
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
    >>> smap(fnnfast.datasets.henon(1000).observed).theta
    8.0
    """
    if theta is not None:
        theta = check_number(theta, "theta", below=100)
    task = _Task(x, library, embedding, dimension, delay, horizon, theiler)
    asked, count = task.asked, 2 * (task.asked.columns + 1)
    known, outcomes = task.library(count, check_count(max_library, "max_library", minimum=count))
    model, tried = SMap(known, outcomes), None
    if theta is None:
        some = spread_rows(len(known), FEW)
        fits = np.array([model.fit(known.rows(some), known.times[some], t)[0] for t in THETAS])
        scores = local.skill(torch.from_numpy(fits), torch.from_numpy(outcomes[some])).nanmean(-1)
        tried = dict(zip(THETAS, scores.tolist(), strict=True))
        theta = THETAS[int(scores.nan_to_num(-torch.inf).argmax())]
    estimates, slopes = model.fit(asked.rows(), asked.times if library is None else None, theta)
    slopes *= task.scale[:, None]
    if embedding is None:
        slopes /= np.concatenate([task.scale] * asked.dimension)
    return task.result("S-map", estimates, theta, tried, task.in_place(slopes))


class _Task:
    """The states to forecast from, and those of the library, which sets the scaling."""

    def __init__(
        self,
        x: Any,
        library: Any,
        embedding: Any,
        dimension: Any,
        delay: Any,
        horizon: int,
        theiler: Any,
    ) -> None:
        self._horizon = check_count(horizon, "horizon")
        self._x = self._source = x = Recording.of(x)
        if library is not None:
            self._source = Recording.of(library, "library").matched(x.names, x.channels)
            check_one_dt(x, self._source, "x and library")
            if not (embedding is None or hasattr(embedding, "fit")):
                raise ValueError("with a library, embedding must be a fitted estimator")
        self._mean, self.scale = cleaned(self._source).mean_and_scale
        asked = self._known = predictive_states(self._source, embedding, dimension, delay, theiler)
        if library is not None and embedding is None:
            asked = States(cleaned(x).scaled(self._mean, self.scale), asked.theiler, asked.taps)
        elif library is not None:
            asked = given_states(x, embedding, asked.theiler)
        self.asked = asked.require(1)

    def library(self, neighbors: int, limit: float = np.inf) -> tuple[States, Floats]:
        """Return the states whose outcomes are known, and those outcomes."""
        targets = standard(self._source)
        known = observed(self._known, self._horizon, targets, neighbors).spread(limit)
        return known, targets.samples.take(known.ends + self._horizon, axis=0)

    def in_place(self, values: Floats) -> Any:
        """Lay out one row for each query as ``x`` is laid out."""
        full = np.full((len(self._x), *values.shape[1:]), np.nan)
        full[self.asked.ends] = values
        return self._x.per_trial(full[:, 0] if self._x.is_flat else full)

    def result(self, method: str, estimates: Floats, *extras: Any) -> Prediction:
        asked, values = self.asked, self.in_place(estimates * self.scale + self._mean)
        outcomes = self.in_place(cleaned(self._x).later(asked.ends, self._horizon))
        settings = asked.dimension, asked.delay, self._horizon, asked.theiler, self._x.names
        return Prediction(values, outcomes, method, *settings, *extras)
