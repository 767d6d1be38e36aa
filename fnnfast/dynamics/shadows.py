"""An effect's states beside the causes to be estimated from them: its shadow manifold."""

from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from fnnfast.dynamics import delays, local
from fnnfast.neighbors import Library
from fnnfast.series.recording import Indices, Recording
from fnnfast.series.windows import Windows, spread_rows

MAX_SCORED = 50_000  # states; more would move ρ by under 0.005


@dataclass(frozen=True, eq=False)
class Shadow:
    """States, their times and a row of targets for each, as tensors on one device."""

    states: Tensor
    times: Tensor
    targets: Tensor
    ends: Indices
    dimension: int
    delay: int
    theiler: int

    @classmethod
    def of(cls, windows: Windows, causes: Recording, horizon: int, theiler: int) -> Self:
        """Pair each window with the causes ``horizon`` samples later, where all are known."""
        needed = delays.states_needed(len(windows.offsets) + 1, theiler, causes)
        label = causes.label if windows.recording.complete.all() else windows.recording.label
        windows, targets = delays.observed(windows, replace(causes, label=label), horizon, needed)
        rows = windows.rows()
        states = torch.from_numpy(rows - rows[0]).float()
        times, taps = torch.from_numpy(windows.times), windows.taps
        return cls(states, times, targets.float(), windows.ends, len(taps), taps.lag, theiler)

    def __len__(self) -> int:
        return len(self.states)

    @property
    def neighbors(self) -> int:
        return self.states.shape[1] + 1

    def select(self, rows: Indices) -> Self:
        parts = ("states", "times", "targets", "ends")
        return replace(self, **{name: getattr(self, name)[rows] for name in parts})

    def search(
        self, rows: Indices | None = None, queries: Indices | None = None
    ) -> tuple[Tensor, Tensor]:
        """Return each query's neighbours among ``rows``, and their weights. None is all states."""
        library = self if rows is None else self.select(rows)
        asked = () if queries is None else (self.states[queries], self.times[queries])
        found = Library(library.states, library.times, self.theiler).nearest(self.neighbors, *asked)
        return found[1], local.simplex_weights(found[0])

    def correlation(self, rows: Indices | None = None, queries: Indices | None = None) -> Tensor:
        """Return ρ between each target and its estimate."""
        if queries is None and len(self) > MAX_SCORED:
            queries = spread_rows(len(self), MAX_SCORED)
        known = self.targets if rows is None else self.targets[rows]
        truth = self.targets if queries is None else self.targets[queries]
        return local.correlation(local.blend(known, *self.search(rows, queries)), truth)


def delay_shadow(
    effect: Recording,
    causes: Recording,
    dimension: int | None,
    delay: int | None,
    horizon: int,
    theiler: int | None,
) -> Shadow:
    """Reconstruct a standardised effect from its delays. Settings left None come from it alone."""
    delay, theiler = delays.time_scales(effect, delay, theiler)
    if dimension is None:
        dimension = delays.best_dimension(effect, delay, theiler)
    return Shadow.of(delays.delay_windows(effect, dimension, delay), causes, horizon, theiler)
