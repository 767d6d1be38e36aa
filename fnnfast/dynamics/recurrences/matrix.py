"""The recurrence matrix of some states. It is swept in csrc/recurrence, and never stored."""

import math

import numpy as np
import torch

# isort: split
import _fnnfast

from fnnfast._arrays import Floats, Indices
from fnnfast.embeddings.states import States
from fnnfast.neighbors.choices import choices
from fnnfast.neighbors.conversions import squared_limits
from fnnfast.series.sampling import FEW

MAX_STATES, NARROW = 500_000, 4  # Past this many columns, the limit falls to keep the work level.
# Random pairs bracket the radius of a rate, and the distances inside the bracket are listed.
MAX_LISTED, DEVIATIONS = 2**21, 3.5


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

    def __init__(self, states: States) -> None:
        check_size(len(states), states.columns)
        (scaled, self.unit), theiler = states.rescaled(), states.theiler
        self.rows, self.times, self.ends = scaled.rows(), states.times, states.ends
        self.positions = len(states.recording)
        self.first = self.times.searchsorted(self.times + theiler, "right")
        self.n_pairs = len(states) ** 2 - int(self.first.sum())

    def lines(self, radius: float) -> tuple[Indices, Indices]:
        """Count the lines of each length: diagonal ones outside the window, and all vertical."""
        diagonal, vertical = self._compiled(self.first).lines(self._limit(radius))
        return 2 * diagonal, vertical

    def image(self, radius: float, size: int) -> Floats:
        """Return the share of recurrent pairs in each cell of a grid over the series."""
        size = min(size, self.positions)
        edges = self.ends.searchsorted(np.arange(size + 1) * self.positions // size)
        compiled = self._compiled(np.arange(1, len(self.rows) + 1))
        above, states = compiled.bin(self._limit(radius), self._places()[edges]), np.diff(edges)
        with np.errstate(invalid="ignore"):
            return (above + above.T + np.diag(states)) / np.outer(states, states)

    def radius_for(self, rate: float) -> float:
        """Return the smallest radius that reaches a rate; in a huge matrix, a close estimate."""
        wanted = math.ceil(rate * self.n_pairs * (1 - 1e-12))
        compiled, sample = self._compiled(self.first), self._sample()
        middle = len(sample) * rate
        reach = DEVIATIONS * math.sqrt(middle * (1 - rate) + 1)
        while True:
            low, high = math.floor(middle - reach), math.ceil(middle + reach)
            # Just under a sampled distance, so that all of its ties lie inside.
            inner = math.nextafter(sample[low], -1) if low >= 0 else -1.0
            outer = sample[high] if high < len(sample) else math.inf
            share = np.ptp(sample.searchsorted([inner, outer], "right")) / len(sample)
            stride = 1 + int(share * self.n_pairs / MAX_LISTED)
            below, within, squares = compiled.shell(inner, outer, stride)
            if below < wanted <= below + within:
                rank = (wanted - below - 1) * len(squares) // within
                return math.sqrt(np.partition(squares, rank)[rank]) * self.unit
            reach *= 2

    def _sample(self) -> Floats:
        """Return the squared distances of random pairs, in order."""
        size = min(max(int(self.n_pairs ** (2 / 3) / 2), FEW), MAX_LISTED // 2)
        before = np.cumsum(len(self.rows) - self.first)
        picks = np.sort(np.random.default_rng(0).integers(self.n_pairs, size=size))
        firsts = before.searchsorted(picks, "right")
        seconds = len(self.rows) - (before[firsts] - picks)
        # In the order of the columns, as in the kernel, so that ties agree to the bit.
        return np.sort(sum((column[firsts] - column[seconds]) ** 2 for column in self.rows.T))

    def _limit(self, radius: float) -> float:
        return float(squared_limits([radius / self.unit], self.rows.dtype, "radius")[0])

    def _places(self) -> Indices:
        """Where each state goes, and the end, with a spare row at each break in time."""
        steps = 1 + (np.diff(self.times, append=self.times[-1] + 1) != 1)
        return np.concatenate([[0], np.cumsum(steps)])

    def _compiled(self, first: Indices) -> _fnnfast.RecurrenceMatrix:
        rows = self.rows
        if self.times[-1] - self.times[0] >= len(rows):
            places = self._places()
            rows = np.full((places[-1], rows.shape[1]), np.nan)
            rows[places[:-1]] = self.rows
            first = np.repeat(places[first], np.diff(places))
        settings = choices.get().instruction_set, torch.get_num_threads()
        return _fnnfast.RecurrenceMatrix(rows, first, *settings)
