"""A series as every function takes it: channels, gaps and trials in one value."""

from collections.abc import Callable
from functools import cached_property, wraps
from itertools import pairwise
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

import fnnfast
from fnnfast._arrays import Floats, Indices, binary_unit
from fnnfast.series import checks

if TYPE_CHECKING:
    from fnnfast.io.timing import Timing


TRIAL_SPACING = 2**32  # on the clock: beyond any Theiler window, and exact in a double
_FIELDS = ("samples", "bounds", "labels", "is_named", "is_list", "is_flat", "label", "dt", "unit")
_ORIGIN = ("dates", "last_dates", "path", "notes", "timing")  # which hold only for the whole


class Recording:
    """A series that is checked once, carries its `dt`, and remembers what is found out about it.

    Every function that takes a series takes a recording too, or anything that makes one.

    Parameters
    ----------
    x : array_like of shape (samples,) or (samples, channels), or a list of such trials
        Arrays, lists, pandas objects and tensors all serve, and are copied. NaN is a gap.
        Infinity, a code such as -999 and dates that go back are errors.
    dt : float, optional
        The time between samples.
    unit : str, optional
        That of `dt`. Reports turn "s" into minutes, days or years as suits them.

    Attributes
    ----------
    samples : ndarray of shape (positions, channels)
        The trials end to end, read-only. Trial ``i`` runs from ``bounds[i]`` to ``bounds[i + 1]``.
    labels : tuple
        What results call the channels: their names, or else their numbers.

    Examples
    --------
    >>> recording = Recording(np.sin(2 * np.pi * np.arange(2000) / 40), dt=0.01, unit="s")
    >>> print(recording)
    2000 samples of column 0, 0.01 s apart
    >>> recording.verdict, recording.cycle * recording.dt
    ('periodic', 0.4)
    """

    samples: Floats
    bounds: Indices
    labels: tuple[Any, ...]
    is_named: bool  # whether the labels tell channels apart from one recording to another
    is_list: bool  # whether it came as a list of trials
    is_flat: bool  # whether it came with no axis for channels
    label: str  # what error messages call it
    dt: float = 1.0
    unit: str = "sample"
    dates: tuple[Any, ...] | None = None  # the first and the last of each trial
    last_dates: Any = None  # those of the last few rows, which show the calendar's rule
    path: Any = None  # of the file that it was read from
    notes: tuple[str, ...] = ()  # what reading that file warned of
    timing: Timing | None = None  # that file's clock
    given: Any = None  # what it was made from, for others' estimators

    def __init__(self, x: Any, dt: float | None = None, unit: str | None = None) -> None:
        given = Recording.of(x, "the series")
        vars(self).update(vars(given.changed()) | {k: getattr(given, k) for k in _ORIGIN})
        self.samples = given.samples.copy()  # What is remembered must stay true.
        self.samples.flags.writeable = False
        if dt is not None:
            self.dt, self.unit, self.timing = checks.check_dt(dt), "time unit", None
        self.unit = unit or self.unit

    @classmethod
    def of(cls, x: Any, name: str = "x", *, refuse_codes: bool = True) -> Recording:
        """Return a recording as it is, and check anything else, without a copy."""
        if isinstance(x, cls):
            return x
        if isinstance(x, list | tuple) and x and all(isinstance(part, cls) for part in x):
            return _joined(x)
        recording = object.__new__(cls)
        vars(recording).update(checks.read_series(x, name), given=x)
        checks.check_values(recording, refuse_codes)
        return recording

    @property
    def cycle(self) -> float:
        """The samples in one cycle: the period of a rhythm, or the usual time between swings."""
        return fnnfast.series.estimate_scale(self).cycle

    @property
    def verdict(self) -> str:
        """The word of :func:`~fnnfast.dynamics.classify`."""
        return fnnfast.series.classify(self).verdict

    @property
    def names(self) -> tuple[str, ...] | None:
        return self.labels if self.is_named else None

    @property
    def channels(self) -> int:
        return self.samples.shape[1]

    @property
    def lengths(self) -> Indices:
        return self.bounds[1:] - self.bounds[:-1]

    @property
    def trials(self) -> list[Floats]:
        return [self.samples[begin:end] for begin, end in pairwise(self.bounds)]

    @cached_property
    def memory(self) -> dict[Any, Any]:
        """The results of `remembered` functions."""
        return {}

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

    @property
    def blank(self) -> Any:
        """Whether each position has no value at all."""
        return ~self.complete if self.complete.all() else np.isnan(self.samples).all(axis=1)

    @cached_property
    def extremes(self) -> Floats:
        """Each channel's lowest and highest value, as (2, channels)."""
        rows, fold = self.samples, 256 // self.channels
        if self.channels > 1 and len(rows) > fold > 1:  # numpy is slow to reduce narrow rows.
            wide = rows[len(rows) % fold :].reshape(-1, fold * self.channels)
            parts = np.fmin.reduce(wide), np.fmax.reduce(wide), rows[:fold].ravel()
            rows = np.concatenate(parts).reshape(-1, self.channels).T.copy().T
        return np.array([np.fmin.reduce(rows), np.fmax.reduce(rows)])

    @property
    def varying(self) -> Indices:
        """The channels that are not constant."""
        return np.flatnonzero(np.less(*self.extremes))

    @cached_property
    def mean_and_scale(self) -> tuple[Floats, Floats]:
        """Each channel's mean and standard deviation; a constant one has a scale of 1."""
        low, high = self.extremes
        if np.isnan(low).any():
            raise ValueError(f"{self.column(np.isnan(low).argmax())} has only gaps (NaN)")
        if (low == high).all():
            raise ValueError(f"{self.label} is constant, so it has no dynamics to reconstruct")
        unit = binary_unit(np.maximum(-low, high))
        scaled = self.samples / unit
        average, deviate = (np.mean, np.std) if self.complete.all() else (np.nanmean, np.nanstd)
        mean, scale = average(scaled, axis=0) * unit, deviate(scaled, axis=0) * unit
        return np.where(low == high, low, mean), np.where(low == high, 1.0, scale)

    def __len__(self) -> int:
        return len(self.samples)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.samples[:, 0] if self.is_flat else self.samples, dtype, copy=copy)

    def __getitem__(self, key: str | slice) -> Recording:
        """Return the channel of that name, or a slice of the samples."""
        if isinstance(key, str) and key in self.labels:
            dated = {"dates": self.dates, "last_dates": self.last_dates}
            part = self.pick([self.labels.index(key)], is_flat=True, **dated)
        elif isinstance(key, slice) and key.step is None and range(len(self))[key]:
            part = self.at(np.arange(*key.indices(len(self))))
        else:
            raise KeyError(f"{key!r} is no stretch of samples, and not among {list(self.labels)}")
        part.samples.flags.writeable = False
        return part

    def __repr__(self) -> str:
        gaps, trials = int((~self.complete).sum()), len(self.lengths)
        return (
            f"{len(self)} samples of column {checks.listing(self.labels)}"
            + f", in {trials} trials" * self.is_list
            + f", {self.dt:.6g} {self.unit} apart" * (self.unit != "sample")
            + f", {gaps} missing" * bool(gaps)
        )

    def column(self, channel: Any) -> str:
        """Name a channel, as error messages do."""
        return f"column {self.labels[channel]} of " * (self.channels > 1) + self.label

    def place(self, position: Any) -> tuple[str, int]:
        """Return a position's trial as a subscript, if there are trials, and its row there."""
        trial, row = divmod(self.times[position], TRIAL_SPACING)
        return f"[{trial}]" * self.is_list, row

    def changed(self, **fields: Any) -> Recording:
        """Return a recording with other fields, unchecked, which remembers nothing."""
        other = object.__new__(Recording)
        vars(other).update({name: getattr(self, name) for name in _FIELDS}, **fields)
        if "times" in vars(self) and other.bounds is self.bounds:
            vars(other)["times"] = self.times
        return other

    def with_samples(self, samples: NDArray[Any]) -> Recording:
        """Return other values, one row for each position, in the same trials."""
        other = self.changed(samples=np.asarray(samples, np.float64).reshape(len(self), -1))
        if other.channels != self.channels:
            other.labels, other.is_named = tuple(range(other.channels)), False
        return other

    def pick(self, channels: Any, **fields: Any) -> Recording:
        labels = tuple(self.labels[channel] for channel in channels)
        return self.changed(samples=self.samples.take(channels, axis=1), labels=labels, **fields)

    def at(self, positions: Indices) -> Recording:
        """Return the samples at some positions; those that follow each other make a trial."""
        joins = 1 + np.flatnonzero(np.diff(self.times[positions]) != 1)
        bounds = np.concatenate([[0], joins, [len(positions)]])
        return self.changed(samples=self.samples.take(positions, axis=0), bounds=bounds)

    def matched(self, names: tuple[str, ...] | None, channels: int) -> Recording:
        """Return the channels in the order in which a model was fitted on them."""
        if self.channels != channels:
            raise ValueError(
                f"{self.label} has {self.channels} channels, but the model was fitted on {channels}"
            )
        order = checks.order_by_name(self.names, names, self.label)
        return self if order is None else self.pick(order)

    def scaled(self, mean: Floats, scale: Floats) -> Recording:
        samples = (self.samples - mean) / scale
        return self.changed(samples=samples, complete=self.complete)

    def standardized(self) -> Recording:
        """Return the channels that vary, each with mean 0 and variance 1."""
        standard, varying = self.scaled(*self.mean_and_scale), self.varying
        return standard if len(varying) == self.channels else standard.pick(varying)

    def moved(self, positions: Indices, steps: int | Indices) -> Indices:
        """Return the positions ``steps`` later, or earlier if negative; -1 outside the trial."""
        moved = positions + steps
        elapsed = self.times.take(moved, mode="clip") - self.times[positions]
        return np.where(elapsed == steps, moved, -1)

    def later(self, positions: Indices, steps: int | Indices) -> Floats:
        """Return the samples ``steps`` after ``positions``; NaN outside the trial."""
        moved = self.moved(positions, steps)
        return np.where(moved[..., None] < 0, np.nan, self.samples.take(moved, axis=0))

    def per_trial(self, values: NDArray[Any], skip: int = 0) -> Any:
        """Split one value for each position as the input was, without each trial's first few."""
        pieces = [values[begin:end][skip:] for begin, end in pairwise(self.bounds)]
        return pieces if self.is_list else pieces[0]


def _joined(parts: Any) -> Recording:
    first = parts[0]
    for part in parts:
        checks.check_one_dt(first, part, "trials")
    samples = np.concatenate([part.matched(first.names, first.channels).samples for part in parts])
    bounds = np.cumsum([0, *(length for part in parts for length in part.lengths)])
    return first.changed(samples=samples, bounds=bounds, is_list=True)


def remembered[Finder: Callable[..., Any]](find: Finder) -> Finder:
    """Give a function of a series a checked `Recording`, which keeps the result."""

    @wraps(find)
    def recall(x: Any, *settings: Any) -> Any:
        recording, key = Recording.of(x), (recall, *settings)
        if key not in recording.memory:
            found = find(recording, *settings)
            recording.memory[key] = ... if found is recording else found  # No cycle keeps it alive.
        return recording if recording.memory[key] is ... else recording.memory[key]

    return cast(Finder, recall)
