"""Windows over a recording: which samples they read, and which of them are usable."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fnnfast.series.checks import Series
from fnnfast.series.recording import TRIAL_SPACING, Indices, Recording

MAX_WINDOW_VALUES = 4096  # taps times channels
ROWS_PER_CHUNK = 4096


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
    def even(cls, count: int, lag: int = 1, width: int = 1) -> Self:
        """Return ``count`` taps of one width, ``lag`` samples apart."""
        check_window_size(count, 1)
        return cls(tuple(range((count - 1) * lag, -1, -lag)), (width,) * count, lag)

    def __len__(self) -> int:
        return len(self.backs)

    @property
    def span(self) -> int:
        """The number of samples from a window's first to its last, inclusive."""
        return int(np.max(self.backs + self.passes * np.subtract(self.widths, 1))) + 1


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
        check_window_size(len(taps), recording.channels)
        self.recording, self.taps = recording, taps
        widths, slots = np.unique(taps.widths, return_inverse=True)
        means = [recording.samples] * len(widths)
        for _ in range(taps.passes):
            means = [_trailing_means(m, int(w)) for m, w in zip(means, widths, strict=True)]
        self.table = (np.concatenate(means) if len(means) > 1 else means[0]).ravel()
        firsts = (slots * len(recording) - np.asarray(taps.backs)) * recording.channels
        self.offsets = (firsts[:, None] + np.arange(recording.channels)).ravel()

        usable = recording.times % TRIAL_SPACING >= taps.span - 1
        if usable.any() and not recording.complete.all():
            filled = [~np.isnan(mean).any(axis=1) for mean in means]
            for slot, back in zip(slots, taps.backs, strict=True):
                usable[back:] &= filled[slot][: len(usable) - back]
        self.ends: Indices = np.flatnonzero(usable)

    def __len__(self) -> int:
        return len(self.ends)

    @property
    def times(self) -> Indices:
        """When each window ends, on the clock that Theiler windows go by."""
        return self.recording.times[self.ends]

    @property
    def trial(self) -> Indices:
        return self.times // TRIAL_SPACING

    @property
    def sample(self) -> Indices:
        """The number, within its trial, of the sample that each window describes."""
        return self.times % TRIAL_SPACING

    def rows(self, index: Any = None) -> Series:
        """Return all windows, or those indexed, as (rows, taps * channels), oldest tap first."""
        ends = self.ends if index is None else self.ends[index]
        return self.table.take(ends[..., None] * self.recording.channels + self.offsets)

    def chunks(self) -> Iterator[Series]:
        """Yield the rows a few thousand at a time."""
        for start in range(0, len(self), ROWS_PER_CHUNK):
            yield self.rows(slice(start, start + ROWS_PER_CHUNK))

    def select(self, index: Any) -> Self:
        """Keep the windows that a mask, a slice or ascending row numbers pick."""
        chosen = copy.copy(self)
        chosen.ends = self.ends[index]
        return chosen

    def spread(self, limit: int) -> Self:
        """Keep a fixed random choice of at most ``limit`` windows."""
        return self.select(spread_rows(len(self), limit))

    def find(self, steps: int) -> Indices:
        """Return, for each window, the row of the one ``steps`` samples later, or -1."""
        rows = np.full(len(self.recording) + 1, -1)
        rows[self.ends] = np.arange(len(self))
        return rows[self.recording.moved(self.ends, steps)]

    def moved(self, steps: int) -> Self:
        """Return the windows ``steps`` samples later, of windows that are `followed` by them."""
        later = copy.copy(self)
        later.ends = self.ends + steps
        return later

    def followed(self, steps: int) -> Self:
        """Keep the windows that have another ``steps`` samples later."""
        return self.select(self.find(steps) >= 0) if steps else self

    def require(self, count: int, ahead: int = 0) -> Self:
        """Return the windows that have another ``ahead`` samples later, if there are ``count``.

        Otherwise raise an error that names the length needed.
        """
        windows, recording = self.followed(ahead), self.recording
        if len(windows) >= count:
            return windows
        needed, longest = self.taps.span + ahead + count - 1, int(recording.lengths.max())
        if longest >= needed:
            raise ValueError(
                f"{recording.label} has too many gaps: {len(windows)} windows are whole, "
                f"and {count} are needed, as from {needed} samples in a row"
            )
        subject = "its longest trial" if recording.is_list else "it"
        raise ValueError(
            f"{recording.label} is too short: {subject} has {longest} samples, "
            f"and needs at least {needed}"
        )


def spread_rows(n: int, limit: int, seed: int = 0) -> Indices:
    """Pick at most ``limit`` of ``n`` rows in order; evenly spaced ones would alias a rhythm."""
    if n <= limit:
        return np.arange(n)
    return np.sort(np.random.default_rng(seed).choice(n, limit, replace=False))


def _trailing_means(samples: Series, width: int) -> Series:
    """Return the mean of each position's last ``width`` samples; NaN where all are gaps."""
    if width == 1:
        return samples
    present = ~np.isnan(samples)
    if present.all():
        return _trailing_sums(samples, width) / width
    with np.errstate(invalid="ignore"):
        counts = _trailing_sums(present.astype(np.float64), width)
        return _trailing_sums(np.where(present, samples, 0), width) / counts


def _trailing_sums(values: Series, width: int) -> Series:
    # By doubling, since with a running total a window's rounding would depend on all before it.
    sums, covered = values.copy(), 1
    for bit in f"{width:b}"[1:]:
        sums[covered:] = sums[covered:] + sums[:-covered]
        covered *= 2
        if bit == "1":
            sums[covered:] += values[:-covered]
            covered += 1
    return sums
