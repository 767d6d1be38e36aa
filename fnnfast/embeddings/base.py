"""What all embeddings share: standardising, windows, chunks and row alignment."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fnnfast.embeddings import storage
from fnnfast.series import checks
from fnnfast.series.checks import Series
from fnnfast.series.windows import sliding_windows, window_span

Rows = NDArray[np.float64]
Indices = NDArray[np.intp]

ROWS_PER_CHUNK = 4096
ACTIVE_SHARE = 0.01  # of the largest variance
MAX_WINDOW_VALUES = 4096  # taps times channels
_SAMPLE_ROWS = 2**14
_ROW_MULTIPLE = 256


# set_output is off: it would give the rows the input's index, which is longer.
class Embedding(TransformerMixin, BaseEstimator, ABC, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Base class of the estimators, which map each window of a series to a point.

    Attributes
    ----------
    n_active_ : int
        How many latent units have over 1% of the largest variance.
    active_units_ : ndarray
        Their indices, largest variance first.
    variances_, latent_mean_ : ndarray
        Of all latent units, on the training series.
    offset_ : int
        Row ``i`` of an embedding describes sample ``i + offset_``.
    taps_, lag_, window_ : int
        A row reads ``taps_`` samples, ``lag_`` apart, which span ``window_`` samples.
    mean_, scale_ : ndarray
        The training statistics of each channel, which standardise all input.
    n_features_in_ : int
        The number of channels.
    """

    def fit(self, x: Any, y: None = None) -> Self:
        """Learn the embedding of a series.

        Parameters
        ----------
        x : array_like or list of array_like
            A series of shape (samples,) or (samples, channels), or a list of them.
        y : None
            Ignored.
        """
        trajectories = self._begin_fit(x)
        self._fit(trajectories)
        self._end_fit(trajectories)
        return self

    def transform(self, x: Any) -> Any:
        """Embed a series, or each of a list of them.

        Returns
        -------
        ndarray of shape (samples - window_ + 1, units), or a list of them
            One float64 row per full window.
        """
        check_is_fitted(self)
        units = self._output_units()

        def embed(windows: Rows) -> Rows:
            return self._encode(windows.reshape(len(windows), -1))[:, units]

        embeddings = [
            _map_chunks(embed, sliding_windows(series, self.taps_, self.lag_))
            for series in self._standardize(x, "x", self.window_)
        ]
        return embeddings if checks.is_trajectory_list(x) else embeddings[0]

    def fit_transform(self, x: Any, y: None = None, **fit_params: Any) -> Any:
        """Fit to ``x``, then embed it."""
        return self.fit(x, y, **fit_params).transform(x)

    def inverse_transform(self, z: Any) -> Any:
        """Map rows of an embedding back to the samples that they describe.

        ``inverse_transform(transform(x))[i]`` estimates ``x[i + offset_]``. A network whose
        target lies wholly past that sample gives the target's first sample instead.

        Returns
        -------
        ndarray of shape (rows, channels), or a list of them
            In the units of the series; of shape (rows,) if it had one axis.
        """
        return self._map_back(z, only_described=True)

    def decode(self, z: Any) -> Any:
        """Map rows of an embedding back to whole windows, or to a network's targets.

        Returns
        -------
        ndarray of shape (rows, taps_, channels), or a list of them
            In the units of the series; of shape (rows, taps_) if it had one axis.
        """
        return self._map_back(z, only_described=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model, atomically, to one safetensors file that `load` reads."""
        check_is_fitted(self)
        storage.save(self, path)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_active_")

    @abstractmethod
    def _choose_window(self, trajectories: list[Series]) -> tuple[int, int]:
        """Return the number of taps and the lag between them."""

    def _fit(self, trajectories: list[Series]) -> None:
        """Learn from standardised trajectories."""

    @abstractmethod
    def _encode(self, windows: Rows) -> Rows:
        """Map standardised windows, (rows, taps * channels), to all latent units."""

    @abstractmethod
    def _decode(self, latent: Rows) -> Rows:
        """Map all latent units to standardised windows, (rows, taps * channels)."""

    def _choose_units(self) -> Indices:
        """Return the active units, largest variance first."""
        by_variance = np.argsort(-self.variances_, kind="stable")
        return by_variance[self.variances_[by_variance] > ACTIVE_SHARE * self.variances_.max()]

    def _output_units(self) -> Indices:
        return np.arange(len(self.variances_))

    def _described_tap(self) -> int:
        """Return the tap of a decoded window that `inverse_transform` gives."""
        return self.offset_ // self.lag_

    def _fitted_state(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if storage.is_fitted_name(name)}

    def _restore(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)
        self._fitted_params = self.get_params(deep=False)

    def _begin_fit(self, x: Any) -> list[Series]:
        """Forget any earlier fit, learn the scaling and the window, and standardise ``x``."""
        for name in self._fitted_state():
            delattr(self, name)
        self._fitted_params = self.get_params(deep=False)
        trajectories = checks.as_trajectories(x)
        samples = np.concatenate(trajectories)
        checks.check_varies(samples)
        self.mean_, self.scale_ = _mean_and_scale(samples)
        self.n_features_in_ = samples.shape[1]
        self.input_ndim_ = int(np.ndim(x[0] if checks.is_trajectory_list(x) else x))
        trajectories = self._standardize(trajectories, "x", 1)

        self.offset_ = 0
        self.taps_, self.lag_ = self._choose_window(trajectories)
        self.window_ = window_span(self.taps_, self.lag_)
        checks.check_lengths(trajectories, self._samples_needed())
        if len(trajectories) == 1:  # one window alone has no variance
            checks.check_lengths(trajectories, self._samples_needed() + 1)
        if self.taps_ * self.n_features_in_ > MAX_WINDOW_VALUES:
            raise ValueError(
                f"a window of {self.taps_} taps and {self.n_features_in_} channels holds more "
                f"than {MAX_WINDOW_VALUES} values; use fewer taps with a larger lag"
            )
        return trajectories

    def _samples_needed(self) -> int:
        return self.window_

    def _end_fit(self, trajectories: list[Series]) -> Rows:
        """Measure the units and choose the active ones; return the latents used for it."""
        latent = np.concatenate(
            [self._encode(windows) for windows in self._window_chunks(trajectories, _SAMPLE_ROWS)]
        )
        self._check_latent(latent)
        self.latent_mean_, self.variances_ = latent.mean(axis=0), latent.var(axis=0)
        self.active_units_ = self._choose_units()
        self.n_active_ = len(self.active_units_)
        return latent

    def _check_latent(self, latent: Rows) -> None:
        if (latent == latent[0]).all():
            raise ValueError("every window of x maps to one point, so there is no embedding")

    def _window_chunks(self, trajectories: list[Series], limit: float = np.inf) -> Iterator[Rows]:
        """Yield flat windows in time order: all, or a fixed random choice of about ``limit``."""
        views = [sliding_windows(series, self.taps_, self.lag_) for series in trajectories]
        share = limit / sum(len(view) for view in views)
        rng = np.random.default_rng(0)  # even spacing would alias with a periodic series
        for view in views:
            rows = np.arange(len(view))
            rows = rows if share >= 1 else rows[rng.random(len(rows)) < share]
            for start in range(0, len(rows), ROWS_PER_CHUNK):
                chunk = view[rows[start : start + ROWS_PER_CHUNK]]
                yield chunk.reshape(len(chunk), -1)

    def _standardize(self, x: Any, name: str, min_length: int) -> list[Series]:
        trajectories = checks.as_trajectories(x, name)
        channels = trajectories[0].shape[1]
        if channels != self.n_features_in_:
            raise ValueError(
                f"{name} has {channels} channels, but the model was fitted on {self.n_features_in_}"
            )
        checks.check_lengths(trajectories, min_length, name)
        return [(series - self.mean_) / self.scale_ for series in trajectories]

    def _map_back(self, z: Any, only_described: bool) -> Any:
        check_is_fitted(self)
        if isinstance(z, list | tuple) and z and np.ndim(z[0]) == 2:
            return [self._map_back(item, only_described) for item in z]
        z, units = checks.as_table(z, "z"), self._output_units()
        if z.shape[1] != len(units):
            raise ValueError(f"z has {z.shape[1]} columns, but this embedding has {len(units)}")
        taps = self._described_tap() if only_described else slice(None)

        def decode(rows: Rows) -> Rows:
            latent = np.tile(self.latent_mean_, (len(rows), 1))
            latent[:, units] = rows
            windows = self._decode(latent).reshape(len(rows), self.taps_, -1)
            return windows[:, taps] * self.scale_ + self.mean_

        samples = _map_chunks(decode, z)
        return samples[..., 0] if self.input_ndim_ == 1 else samples


def as_seed(random_state: Any) -> int:
    """Turn a ``random_state`` into a seed, without advancing any generator."""
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(copy.deepcopy(random_state).bytes(4))
    if random_state is None:
        return int(np.random.default_rng().integers(2**32))
    return checks.check_count(random_state, "random_state", minimum=0) % 2**32


def _mean_and_scale(samples: Series) -> tuple[Rows, Rows]:
    """Return each channel's mean and deviation; a constant channel standardises to zero."""
    constant = (samples == samples[0]).all(axis=0)
    # Dividing by a power of two is exact, and keeps the squares of extreme units in range.
    unit = np.ldexp(0.5, np.frexp(np.abs(samples).max(axis=0))[1])
    scaled = samples / unit
    mean, deviation = scaled.mean(axis=0) * unit, scaled.std(axis=0) * unit
    return np.where(constant, samples[0], mean), np.where(constant, 1.0, deviation)


def _map_chunks(function: Callable[[Rows], Rows], rows: Rows) -> Rows:
    """Apply a row-wise function with no more working memory than one chunk needs."""
    result = np.empty(0)
    for start in range(0, len(rows), ROWS_PER_CHUNK):
        count = min(ROWS_PER_CHUNK, len(rows) - start)
        # Vector kernels round a ragged tail differently, so repeat the last row to fill it.
        padded = np.arange(start, start + count + -count % _ROW_MULTIPLE).clip(max=len(rows) - 1)
        chunk = function(rows[padded])[:count]
        if not np.isfinite(chunk).all():
            raise ValueError("the result overflows: the input lies far outside the training data")
        if start == 0:
            result = np.empty((len(rows), *chunk.shape[1:]))
        result[start : start + count] = chunk
    return result
