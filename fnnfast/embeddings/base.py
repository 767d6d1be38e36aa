"""What all embeddings share: the steps of a fit, and rows that line up with the series."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fnnfast import metrics, series
from fnnfast._arrays import Floats, Indices
from fnnfast.embeddings import storage
from fnnfast.embeddings.frames import NamedOutput
from fnnfast.series.checks import as_columns
from fnnfast.series.recording import Recording
from fnnfast.series.sampling import SOME
from fnnfast.series.theiler import theiler_window
from fnnfast.series.windows import Taps, Windows

ACTIVE_SHARE = 0.01  # of the largest variance
MEASURED_ROWS = 2**14
_BLOCK, _ALIGNMENT = 256, 16


class Embedding(NamedOutput, TransformerMixin, BaseEstimator, ABC, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Base class of the estimators, which map each window of a series to a point.

    A subclass defines `choose_taps`, `to_latent` and `from_latent`, and `learn` if it learns.

    Attributes
    ----------
    n_active_ : int
        How many latent units have over 1% of the largest variance.
    active_units_ : ndarray
        Their indices, largest variance first.
    variances_, latent_mean_ : ndarray
        Of all latent units, on the training series.
    layout_ : Taps
        The samples that a window reads: ``taps_`` taps, the latest ones ``lag_`` apart, which
        span ``window_`` samples.
    offset_ : int
        Row ``i`` of an embedding describes sample ``i + offset_``, its window's last.
    mean_, scale_ : ndarray
        The training statistics of each channel, which standardise all input.
    n_features_in_, feature_names_in_
        The number of channels, and their names if they had any.
    """

    def fit(self, x: Any, y: None = None) -> Self:
        """Learn the embedding of a series. A fit that fails leaves the estimator as it was.

        Parameters
        ----------
        x : array_like or list of array_like
            A series of shape (samples,) or (samples, channels), or a list of trials. NaN is a gap.
        y : None
            Ignored.
        """
        draft, windows = self.start_fit(x)
        draft.learn(windows)
        draft.measure(windows)
        return self.finish_fit(draft)

    def transform(self, x: Any) -> Any:
        """Embed a series, or each of a list of trials.

        Returns
        -------
        ndarray of shape (samples - offset_, units), or a list of them
            Row ``i`` depends on no sample after ``i + offset_``. It is NaN where a gap
            leaves a tap empty.

        Examples
        --------
        >>> x = fnnfast.datasets.lorenz(500).observed
        >>> model = fnnfast.ETDEmbedding(3).fit(x)
        >>> model.transform(x).shape, x[model.offset_ :].shape
        ((491, 3), (491,))
        """
        windows = self.windows(x)
        return self.as_output(windows.recording.per_trial(self._embed(windows), self.offset_), x)

    def fit_transform(self, x: Any, y: None = None, **fit_params: Any) -> Any:
        """Fit to ``x``, then embed it."""
        return self.fit(x, y, **fit_params).transform(x)

    def inverse_transform(self, z: Any) -> Any:
        """Map rows of an embedding back to the samples that they describe.

        ``inverse_transform(transform(x))[i]`` estimates ``x[i + offset_]``. A network whose
        target lies wholly past that sample gives the target's first tap instead.

        Returns
        -------
        ndarray of shape (rows, channels), or a list of them
            In the units of the series; of shape (rows,) if it had one axis.
        """
        check_is_fitted(self)
        taps = self.target_taps()
        centres = np.add(taps.backs, np.subtract(taps.widths, 1) / 2)
        return self._map_back(z, int(np.abs(centres - self.target_shift()).argmin()))

    def decode(self, z: Any) -> Any:
        """Map rows of an embedding back to whole windows, or to a network's targets.

        Returns
        -------
        ndarray of shape (rows, taps_, channels), or a list of them
            In the units of the series; of shape (rows, taps_) if it had one axis.
        """
        check_is_fitted(self)
        return self._map_back(z, slice(None))

    def score(self, x: Any, y: None = None) -> float:
        """Return the `forecast_skill` of the embedding of ``x``, one delay ahead.

        The delay is that of ``x``, so every model gets the same task. Pass held-out data,
        as ``GridSearchCV`` does.
        """
        windows = self.windows(x)
        recording = windows.recording
        trials = recording.with_samples(self._embed(windows)).trials
        # Windows that overlap share their noise, so they are never neighbours.
        theiler = theiler_window(recording, at_least=self.window_)
        horizon = series.choose_delay(recording)
        return metrics.forecast_skill(recording, trials, horizon, theiler=theiler)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model, atomically, to one safetensors file that `load` reads."""
        check_is_fitted(self)
        kind = type(self)
        if not kind.__module__.startswith("fnnfast."):
            raise TypeError(f"only fnnfast's own estimators can be saved; pickle {kind.__name__}")
        storage.write(storage.Saved(kind.__name__, self._fitted_params, self.fitted_state()), path)

    @abstractmethod
    def choose_taps(self, recording: Recording) -> Taps:
        """Lay out the window for a standardised recording."""

    def learn(self, windows: Windows) -> None:
        """Set the fitted attributes that `to_latent` and `from_latent` read."""

    @abstractmethod
    def to_latent(self, rows: Floats) -> Floats:
        """Map standardised windows, (rows, taps * channels), to all latent units."""

    @abstractmethod
    def from_latent(self, latent: Floats) -> Floats:
        """Map all latent units to standardised windows, (rows, taps * channels)."""

    def target_taps(self) -> Taps:
        """Return the layout of a decoded window."""
        return self.layout_

    def target_shift(self) -> int:
        """Return by how many samples a decoded window follows the encoded one."""
        return 0

    def fewest_active(self) -> int:
        """Return how many units count as active, however small they are."""
        return 1

    def output_units(self) -> Indices:
        """Return the latent units that `transform` gives."""
        return np.arange(len(self.variances_))

    def start_fit(self, x: Any) -> tuple[Self, Windows]:
        """Return a draft of this estimator with its scaling and window chosen, and the windows."""
        draft = copy.copy(self)
        draft.__dict__ = {k: v for k, v in vars(self).items() if not storage.is_fitted_name(k)}
        recording = Recording.of(x)
        draft.n_features_in_, draft.input_ndim_ = recording.channels, 2 - recording.is_flat
        if recording.names:
            draft.feature_names_in_ = np.array(recording.names, object)
        recording = draft.learn_scaling(recording)
        draft.layout_ = draft.choose_taps(recording)
        windows = Windows(recording, draft.layout_)
        windows.require(2, draft.target_shift())  # one window alone has no variance
        return draft, windows

    def learn_scaling(self, recording: Recording) -> Recording:
        """Set the fitted attributes that `standardize` reads, and return its result."""
        self.mean_, self.scale_ = recording.mean_and_scale
        return self.standardize(recording)

    def measure(self, windows: Windows) -> None:
        """Find the variances of the latent units, and the active ones."""
        latent = np.concatenate([self.to_latent(c) for c in windows.spread(MEASURED_ROWS).chunks()])
        if (latent == latent[0]).all():
            raise ValueError("every window of x maps to one point, so there is no embedding")
        self.latent_mean_, self.variances_ = latent.mean(axis=0), latent.var(axis=0)
        by_variance = np.argsort(-self.variances_, kind="stable")
        large = int((self.variances_ > ACTIVE_SHARE * self.variances_.max()).sum())
        self.active_units_ = by_variance[: max(large, self.fewest_active())]
        self.n_active_ = len(self.active_units_)

    def finish_fit(self, draft: Self) -> Self:
        """Take over all the fitted attributes of a draft at once."""
        self.__dict__ = vars(draft) | {"_fitted_params": draft.get_params(deep=False)}
        return self

    def matched(self, x: Any, name: str = "x") -> Recording:
        """Return a series with the channels that were fitted, in their order."""
        names = tuple(getattr(self, "feature_names_in_", ())) or None
        return Recording.of(x, name).matched(names, self.n_features_in_)

    def standardize(self, x: Any, name: str = "x") -> Recording:
        """Return a series with the channels and the scaling that were fitted."""
        return self.matched(x, name).scaled(self.mean_, self.scale_)

    def unstandardize(self, samples: Floats) -> Floats:
        """Undo `standardize`, on the last axis."""
        return samples * self.scale_ + self.mean_

    def window_channels(self) -> int:
        """Return how many channels `standardize` gives."""
        return self.n_features_in_

    def windows(self, x: Any) -> Windows:
        """Return the standardised windows that the fitted model reads from a series."""
        check_is_fitted(self)
        return Windows(self.standardize(x), self.layout_).require(1)

    def fitted_state(self) -> dict[str, Any]:
        """Return what the fit learned, as arrays and plain values."""
        return {name: value for name, value in vars(self).items() if storage.is_fitted_name(name)}

    def restore(self, state: dict[str, Any]) -> None:
        """Undo `fitted_state`."""
        self.__dict__ |= state
        self.finish_fit(self)

    @property
    def taps_(self) -> int:
        return len(self.layout_)

    @property
    def lag_(self) -> int:
        return self.layout_.lag

    @property
    def window_(self) -> int:
        return self.layout_.span

    @property
    def offset_(self) -> int:
        return self.layout_.span - 1

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_active_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _embed(self, windows: Windows) -> Floats:
        """Return a row for each position of the recording."""
        units = self.output_units()
        z = np.full((len(windows.recording), len(units)), np.nan)
        _fill(z, windows.ends, windows.sample, lambda i: self.to_latent(windows.rows(i))[:, units])
        return z

    def _map_back(self, z: Any, taps: int | slice) -> Any:
        if isinstance(z, list | tuple) and z and np.ndim(z[0]) == 2:
            return [self._map_back(item, taps) for item in z]
        z, units = as_columns(z, "z"), self.output_units()
        if np.isinf(z).any():
            raise ValueError("z has inf; mark a missing value with NaN")
        if z.shape[1] != len(units):
            raise ValueError(f"z has {z.shape[1]} columns, but this embedding has {len(units)}")
        whole = np.flatnonzero(~np.isnan(z).any(axis=1))
        shape = (len(self.target_taps()), self.window_channels())

        def decode(index: Indices) -> Floats:
            latent = np.tile(self.latent_mean_, (len(index), 1))
            latent[:, units] = z[whole[index]]
            return self.unstandardize(self.from_latent(latent).reshape(-1, *shape)[:, taps])

        samples = np.full((len(z), *np.empty(shape[0])[taps].shape, self.n_features_in_), np.nan)
        _fill(samples, whole, whole, decode)
        return samples[..., 0] if self.input_ndim_ == 1 else samples


def _fill(
    result: Floats, places: Indices, numbers: Indices, compute: Callable[[Indices], Floats]
) -> None:
    """Set ``result[places[i]]`` to ``compute(i)``, with the working memory of one chunk.

    Vector kernels round a row by its place in a block. So blocks are always full, and the place
    follows from the row's number in its trial: then gaps and other trials change no bit of it.
    """
    slots = np.cumsum((np.diff(numbers, prepend=-1) - 1) % _ALIGNMENT + 1) - 1
    for start in range(0, slots.max(initial=-1) + 1, SOME):
        first, last = slots.searchsorted([start, start + SOME])
        own = slots[first:last] - start
        index = np.full((own[-1] // _BLOCK + 1) * _BLOCK, first)
        index[own] = np.arange(first, last)
        values = compute(index)[own]
        if not np.isfinite(values).all():
            raise ValueError("the result overflows: the input lies far outside the training data")
        result[places[first:last]] = values
