"""The recurrence matrix of some states. It is swept in csrc/recurrence, and never stored."""

import math

import numpy as np
import torch

# isort: split
import _fnnfast

from fnnfast.neighbors import Library
from fnnfast.neighbors.backends import choices
from fnnfast.neighbors.conversions import squared_limits
from fnnfast.series.checks import Series
from fnnfast.series.recording import Indices
from fnnfast.series.windows import Windows

MAX_STATES, NARROW = 500_000, 4  # Past this many columns, the limit falls to keep the work level.
SAMPLE_HITS, MAX_SAMPLE = 1000, 2**20  # Random pairs bracket the radius of a rate.
DEVIATIONS, CANDIDATES = 5, 256
MAX_LISTED = 2**18


def check_size(states: int, columns: int) -> None:
    """Refuse a matrix past the size limit, before any work is spent on it."""
    most = int(MAX_STATES * math.sqrt(NARROW / max(columns, NARROW)))
    if states > most:
        raise ValueError(
            f"recurrence compares every pair of states, and takes at most {most:,} with {columns} "
            f"columns, not {states:,}; analyse a part at a time, or downsample"
        )


class Matrix:
    """The pairs of states outside a Theiler window, to be compared with a radius."""

    def __init__(self, states: Windows, theiler: int) -> None:
        check_size(len(states), len(states.offsets))
        rows, self.times, self.ends = states.rows(), states.times, states.ends
        self.theiler, self.positions = theiler, len(states.recording)
        # A power of two scales exactly, and keeps the squares of extreme units in range.
        self.unit = math.ldexp(0.5, math.frexp(np.abs(rows).max())[1])
        self.rows = rows / self.unit
        self.first = self.times.searchsorted(self.times + theiler, "right")
        self.n_pairs = len(rows) ** 2 - int(self.first.sum())

    def lines(self, radius: float) -> tuple[Indices, Indices]:
        """Count the diagonal and the vertical lines of each length, in the whole matrix."""
        diagonal, vertical = self._compiled(radius, self.first)[0].lines()
        return 2 * diagonal, vertical

    def image(self, radius: float, size: int) -> Series:
        """Return the share of recurrent pairs in each cell of a grid over the series."""
        count, size = len(self.rows), min(size, self.positions)
        edges = self.ends.searchsorted(np.arange(size + 1) * self.positions // size)
        compiled, places = self._compiled(radius, np.arange(1, count + 1))
        above, states = compiled.bin(places[edges]), np.diff(edges)
        with np.errstate(invalid="ignore"):
            return (above + above.T + np.diag(states)) / np.outer(states, states)

    def radius_for(self, rate: float) -> float:
        """Return the smallest radius that reaches a rate, or for large matrices one just above."""
        wanted = math.ceil(rate * self.n_pairs * (1 - 1e-12))
        library = Library(self.rows, self.times, self.theiler)
        candidates = self._candidates(rate)
        counts = library.count_pairs(candidates)
        chosen = counts.searchsorted(wanted)
        if wanted < counts[chosen] <= MAX_LISTED:
            distances = self._distances(*library.pairs_within(candidates[chosen]))
            return float(np.partition(distances, wanted - 1)[wanted - 1]) * self.unit
        return float(candidates[chosen]) * self.unit

    def _candidates(self, rate: float) -> Series:
        """Return rising distances that lie close around a rate's, and one beyond every pair."""
        size = min(math.ceil(SAMPLE_HITS / rate), MAX_SAMPLE, self.n_pairs)
        before = np.cumsum(len(self.rows) - self.first)
        picks = np.sort(np.random.default_rng(0).integers(self.n_pairs, size=size))
        firsts = before.searchsorted(picks, "right")
        sample = np.sort(self._distances(firsts, len(self.rows) - (before[firsts] - picks)))
        reach = DEVIATIONS * math.sqrt(size * rate * (1 - rate) + 1)
        ranks = np.linspace(size * rate - reach, size * rate + reach, CANDIDATES)
        close = sample[ranks[ranks < size - 1].clip(0).astype(np.int64)]
        beyond = [] if ranks[-1] < size - 1 else [4 * math.sqrt(self.rows.shape[1])]
        return np.unique([*close, *beyond])

    def _distances(self, firsts: Indices, seconds: Indices) -> Series:
        """Sum in the order of the columns, as the kernel does, so that they agree to the bit."""
        return np.sqrt(sum((column[firsts] - column[seconds]) ** 2 for column in self.rows.T))

    def _compiled(self, radius: float, first: Indices) -> tuple[_fnnfast.RecurrenceMatrix, Indices]:
        """Put a row of NaN at each break in time. Also return where each state went."""
        count = len(self.rows)
        places = np.arange(count + 1)
        rows, breaks = self.rows, np.diff(self.times) != 1
        if breaks.any():
            places[1:] += np.cumsum([*breaks, False])
            rows = np.full((places[-1], rows.shape[1]), np.nan)
            rows[places[:-1]] = self.rows
            first = np.repeat(places[first], np.diff(places))
        limit = squared_limits([radius / self.unit], rows.dtype, "radius")[0]
        settings = choices.get().instruction_set, torch.get_num_threads()
        return _fnnfast.RecurrenceMatrix(rows, first, limit, *settings), places
