"""A series as every function takes it: channels, gaps and trials in one value."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fnnfast.series.checks import Series, as_columns, check_upright, is_trial_list

Indices = NDArray[np.int64]
Names = tuple[str, ...]

TRIAL_SPACING = 2**32  # on the clock: beyond any Theiler window, and exact in a double


@dataclass(frozen=True, eq=False)
class Recording:
    """The trials of a series, laid end to end. A *position* is a row of ``samples``.

    Attributes
    ----------
    samples : ndarray of shape (positions, channels)
        float64, with NaN for gaps. It may share memory with the input, so never write to it.
    bounds : ndarray
        Trial ``i`` holds positions ``bounds[i]`` to ``bounds[i + 1]``.
    names : tuple of str, or None
        The channels' names, if they came with any.
    is_list, is_flat : bool
        Whether it came as a list of trials, and with no axis for channels.
    label : str
        What error messages call it.
    """

    samples: Series
    bounds: Indices
    names: Names | None = None
    is_list: bool = False
    is_flat: bool = False
    label: str = "x"

    @classmethod
    def of(cls, x: Any, name: str = "x") -> Self:
        """Check a series of shape (samples,) or (samples, channels), or a list of such trials.

        Arrays, lists, pandas objects and tensors all serve. NaN is a gap; infinity is an error.
        """
        if isinstance(x, cls):
            return x
        is_list = is_trial_list(x)
        items = x if is_list else [x]
        labels = [f"{name}[{i}]" for i in range(len(x))] if is_list else [name]
        trials = [as_columns(item, label) for item, label in zip(items, labels, strict=True)]
        longest = max(range(len(trials)), key=lambda i: trials[i].size)
        check_upright(trials[longest], labels[longest])
        names, channels = _names(items[longest]), trials[longest].shape[1]
        for i, trial in enumerate(trials):
            if len(trial) and trial.shape[1] != channels:
                raise ValueError(
                    f"{labels[i]} has {trial.shape[1]} channels, "
                    f"but {labels[longest]} has {channels}"
                )
            trials[i] = _by_name(trial.reshape(-1, channels), _names(items[i]), names, labels[i])
        samples = np.concatenate(trials) if len(trials) > 1 else trials[0]
        bounds = np.cumsum([0, *map(len, trials)])
        return cls(samples, bounds, names, is_list, _is_flat(items[longest]), name)

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def channels(self) -> int:
        return self.samples.shape[1]

    @property
    def lengths(self) -> Indices:
        return np.diff(self.bounds)

    @property
    def trials(self) -> list[Series]:
        return [self.samples[begin:end] for begin, end in pairwise(self.bounds)]

    @cached_property
    def times(self) -> Indices:
        """Each position on one clock, which runs through gaps and sets trials far apart."""
        origins = np.arange(len(self.bounds) - 1) * TRIAL_SPACING - self.bounds[:-1]
        return np.arange(len(self)) + np.repeat(origins, self.lengths)

    @cached_property
    def complete(self) -> NDArray[np.bool_]:
        """Whether each position has a value in every channel."""
        complete = np.ones(len(self), bool)
        complete[np.flatnonzero(np.isnan(self.samples)) // self.channels] = False
        return complete

    def with_samples(self, samples: NDArray[Any]) -> Self:
        """Return other values, one row for each position, in the same trials."""
        samples = np.asarray(samples, np.float64).reshape(len(self), -1)
        names = self.names if samples.shape[1] == self.channels else None
        return replace(self, samples=samples, names=names)

    def matched(self, names: Names | None, channels: int) -> Self:
        """Return the channels in the order in which a model was fitted on them."""
        if self.channels != channels:
            raise ValueError(
                f"{self.label} has {self.channels} channels, but the model was fitted on {channels}"
            )
        samples = _by_name(self.samples, self.names, names, self.label)
        return replace(self, samples=samples, names=names)

    def mean_and_scale(self) -> tuple[Series, Series]:
        """Return each channel's mean and standard deviation; a constant one has a scale of 1."""
        low, high = self._range
        # Dividing by a power of two is exact, and keeps the squares of extreme units in range.
        unit = np.ldexp(0.5, np.frexp(np.maximum(-low, high))[1])
        scaled = self.samples / unit
        average, deviate = (np.mean, np.std) if self.complete.all() else (np.nanmean, np.nanstd)
        mean, scale = average(scaled, axis=0) * unit, deviate(scaled, axis=0) * unit
        return np.where(low == high, low, mean), np.where(low == high, 1.0, scale)

    def standardized(self) -> Self:
        """Return the channels that vary, each with mean 0 and variance 1."""
        mean, scale = self.mean_and_scale()
        varies = np.less(*self._range)
        samples = ((self.samples - mean) / scale).compress(varies, axis=1)
        names = self.names and tuple(np.array(self.names, object)[varies])
        return replace(self, samples=samples, names=names)

    def moved(self, positions: Indices, steps: int | Indices) -> Indices:
        """Return the positions ``steps`` later, or earlier if negative; -1 outside the trial."""
        moved = (positions + steps).clip(0, len(self) - 1)
        return np.where(self.times[moved] - self.times[positions] == steps, moved, -1)

    def later(self, positions: Indices, steps: int | Indices) -> Series:
        """Return the samples ``steps`` after ``positions``; NaN outside the trial."""
        moved = self.moved(positions, steps)
        return np.where(moved[..., None] < 0, np.nan, self.samples.take(moved, axis=0))

    def per_trial(self, values: NDArray[Any], skip: int = 0) -> Any:
        """Split one value for each position as the input was, without each trial's first few."""
        pieces = [values[begin:end][skip:] for begin, end in pairwise(self.bounds)]
        return pieces if self.is_list else pieces[0]

    @cached_property
    def _range(self) -> tuple[Series, Series]:
        low, high = np.fmin.reduce(self.samples), np.fmax.reduce(self.samples)
        if np.isnan(low).any():
            empty = int(np.isnan(low).argmax())
            column = f"column {self.names[empty] if self.names else empty} of "
            raise ValueError(f"{column * (self.channels > 1)}{self.label} has only gaps (NaN)")
        if (low == high).all():
            raise ValueError(f"{self.label} is constant, so it has no dynamics to reconstruct")
        return low, high


def _is_flat(item: Any) -> bool:
    return (item.ndim if hasattr(item, "ndim") else np.asarray(item).ndim) == 1


def _names(item: Any) -> Names | None:
    columns = tuple(getattr(item, "columns", ()))
    return columns if columns and all(isinstance(name, str) for name in columns) else None


def _by_name(samples: Series, names: Names | None, wanted: Names | None, label: str) -> Series:
    if names is None or wanted is None or names == wanted:
        return samples
    if set(names) != set(wanted) or len(set(names)) < len(names):
        raise ValueError(f"{label} has the channels {list(names)}, but needs {list(wanted)}")
    return samples.take([names.index(name) for name in wanted], axis=1)
