"""Windows over a recording: which samples they read, and which of them are usable."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fnnfast._arrays import Floats, Indices
from fnnfast.series.means import trailing_means
from fnnfast.series.recording import TRIAL_SPACING, Recording, remembered
from fnnfast.series.sampling import SOME, spread_rows

MAX_WINDOW_VALUES = 4096  # taps times channels


class TooShort(ValueError):
    """A series is too short, or has too many gaps, for what is asked of it."""

    @classmethod
    def of(cls, recording: Recording, needed: int) -> Self:
        """Name the number of samples in a row that would do."""
        label, longest = recording.label, recording.lengths.max()
        if longest >= needed:
            return cls(f"{label} has too many gaps: it needs as much as {needed} samples in a row")
        subject = "its longest trial" if len(recording.lengths) > 1 else "it"
        return cls(
            f"{label} is too short: {subject} has {longest} samples, and needs at least {needed}"
        )


def check_window_size(taps: int, channels: int) -> None:
    """Refuse a window past the size limit, before any work is spent on it."""
    if taps * channels > MAX_WINDOW_VALUES:
        raise ValueError(
            f"a window of {taps} taps and {channels} channels holds more than "
            f"{MAX_WINDOW_VALUES} values; use fewer channels, or fewer taps with a larger lag"
        )


@dataclass(frozen=True)
class Taps:
    """The layout of a window, oldest tap first.

    Tap ``j`` is the mean of the ``widths[j]`` samples that end ``backs[j]`` before the
    window's last sample. ``lag`` is the step between the most recent taps. With two
    ``passes`` a tap is the mean of as many such means, which weighs its samples by a triangle.
    """

    backs: Sequence[int]
    widths: Sequence[int]
    lag: int = 1
    passes: int = 1

    @classmethod
    def even(cls, count: int, lag: int = 1, width: int = 1, passes: int = 1) -> Self:
        """Return ``count`` taps of one width, ``lag`` samples apart."""
        check_window_size(count, 1)
        return cls(tuple(range((count - 1) * lag, -1, -lag)), (width,) * count, lag, passes)

    def __len__(self) -> int:
        return len(self.backs)

    @property
    def span(self) -> int:
        """The number of samples from a window's first to its last, inclusive."""
        pairs = zip(self.backs, self.widths, strict=True)
        return int(max(back + self.passes * (width - 1) for back, width in pairs)) + 1


class Windows:
    """The usable windows of a recording, in order, in memory linear in its length.

    A window lies within one trial. A tap averages the samples that it has, and a window
    with an empty tap is left out. Each window describes its last sample.

    Attributes
    ----------
    recording : Recording
    taps : Taps
    ends : ndarray
        The position of each window's last sample.
    table, offsets : ndarray
        The window that ends at position ``p`` is ``table[p * channels + offsets]``.
    """

    def __init__(self, recording: Recording, taps: Taps) -> None:
        channels, widths = recording.channels, sorted(set(taps.widths))
        check_window_size(len(taps), channels)
        self.recording, self.taps, self.ends = recording, taps, usable_ends(recording, taps)
        means = [recording.samples] * len(widths)
        for _ in range(taps.passes):
            means = list(map(trailing_means, means, widths, strict=True))
        self.table = (np.concatenate(means) if len(means) > 1 else means[0]).ravel()
        pairs = zip(taps.backs, taps.widths, strict=True)
        firsts = [(widths.index(width) * len(means[0]) - back) * channels for back, width in pairs]
        self.offsets = np.add.outer(firsts, np.arange(channels)).ravel()

    def __len__(self) -> int:
        return len(self.ends)

    @property
    def times(self) -> Indices:
        """When each window ends, on the clock that Theiler windows go by."""
        return self.recording.times[self.ends]

    @property
    def sample(self) -> Indices:
        """The number, within its trial, of the sample that each window describes."""
        return self.times % TRIAL_SPACING

    def rows(self, index: Any = None, table: Any = None) -> Floats:
        """Return all windows, or those indexed, as (rows, taps * channels); or another table's."""
        ends = self.ends if index is None else self.ends[index]
        table = self.table if table is None else table
        return table.take(ends[..., None] * self.recording.channels + self.offsets)

    def chunks(self) -> Iterator[Floats]:
        """Yield the rows a few thousand at a time."""
        return (self.rows(slice(start, start + SOME)) for start in range(0, len(self), SOME))

    def laid_out(self, rows: Floats | None = None) -> Recording:
        """Return a recording with each window, or another row for it, at its end; else gaps."""
        rows = self.rows() if rows is None else rows
        samples = np.full((len(self.recording), rows.shape[1]), np.nan)
        samples[self.ends] = rows
        return self.recording.with_samples(samples)

    def select(self, index: Any) -> Self:
        """Keep the windows that a mask, a slice or ascending row numbers pick."""
        return self._ending(self.ends[index])

    def spread(self, limit: Any) -> Self:
        """Keep a fixed random choice of at most ``limit`` windows."""
        return self.select(spread_rows(len(self), limit)) if len(self) > limit else self

    def rows_by_position(self) -> Indices:
        """Return the row of the window that ends at each position, or -1, as for position -1."""
        rows = np.full(len(self.recording) + 1, -1)
        rows[self.ends] = np.arange(len(self))
        return rows

    def find(self, steps: int) -> Indices:
        """Return, for each window, the row of the one ``steps`` samples later, or -1."""
        return self.rows_by_position()[self.recording.moved(self.ends, steps)]

    def moved(self, steps: int) -> Self:
        """Return the windows ``steps`` samples later, of windows that are `followed` by them."""
        return self._ending(self.ends + steps)

    def followed(self, steps: int, by: Recording | None = None) -> Self:
        """Keep the windows that have another, or a whole sample of ``by``, ``steps`` later."""
        if by is None:
            return self.select(self.find(steps) >= 0) if steps else self
        later = by.moved(self.ends, steps)
        return self.select((later >= 0) & by.complete[later])

    def require(self, count: int, steps: int = 0, by: Recording | None = None) -> Self:
        """Return the windows that are `followed`, if there are ``count`` of them."""
        windows = self.followed(steps, by)
        if len(windows) < count:
            blamed = self.recording if by is None or by.complete.all() else by
            raise TooShort.of(
                blamed, max(self.taps.span + steps, self.taps.span, 1 - steps) + count - 1
            )
        return windows

    def _ending(self, ends: Indices) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self), ends=ends)
        return other


def usable_ends(recording: Recording, taps: Taps) -> Indices:
    """Return the positions at which a window lies within one trial, and has no empty tap."""
    is_whole = recording.complete.all()
    if is_whole and len(recording.bounds) == 2:
        return np.arange(taps.span - 1, len(recording))
    usable = recording.times % TRIAL_SPACING >= taps.span - 1
    if not is_whole and usable.any():
        for back, width in zip(taps.backs, taps.widths, strict=True):
            reach = taps.passes * (width - 1)
            filled = _waits(recording) <= reach if reach else recording.complete
            usable[back:] &= filled[: len(usable) - back]
    return usable.nonzero()[0]


def fitting_size(
    recording: Recording,
    layout: Callable[[float], Taps],
    size: float,
    least: float,
    wanted: Any = None,
) -> float:
    """Shrink the ``size`` of a layout, down to ``least``, until ``wanted`` windows are usable.

    By default that is one for every other sample, or for every fourth of a long series.
    """
    whole = recording.complete.sum()
    wanted = wanted or min(whole / 2, max(SOME / 2, whole / 4))
    while size > least and len(usable_ends(recording, layout(size))) < wanted:
        size = max(least, 0.9 * size)
    return size


def fading_windows(
    recording: Recording, span: float, lag: int, fade: float
) -> tuple[Windows, Floats]:
    """Return windows of means of ``lag`` samples over about ``span``, and each value's weight.

    The oldest weighs exp(-fade). Older samples average out noise and undo folds, but chaos has
    made them a wild function of the present state.
    """

    def layout(count: float) -> Taps:
        return Taps.even(round(count), lag, width=lag)

    taps = layout(fitting_size(recording, layout, max(1, span / lag), least=2))
    weights = np.exp(-fade * np.array(taps.backs) / span)
    return Windows(recording, taps), np.repeat(weights, recording.channels)


@remembered
def _waits(recording: Recording) -> Any:
    """The samples since each position last had a value, in the channel that has waited longest."""
    positions = np.arange(len(recording), dtype=np.int32)
    seen = np.where(np.isnan(recording.samples), np.int32(-(2**30)), positions[:, None])
    return positions - np.maximum.accumulate(seen, out=seen).min(axis=1)
