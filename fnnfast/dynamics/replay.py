"""Replay the past: fit on what was known at a few moments, and forecast what came next."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from fnnfast.dynamics.candidates import LINEAR, Autoregression, Local, Regression
from fnnfast.dynamics.choice import choose
from fnnfast.dynamics.delays import newest_first
from fnnfast.series.recording import Indices, Recording
from fnnfast.series.windows import Windows, spread_rows

CUTS = (2 / 8, 3 / 8, 4 / 8, 5 / 8, 6 / 8, 7 / 8)  # shares of the origins known at each fit
FIRST_SCORED = 2  # earlier folds serve only to choose models
QUERIES_PER_FOLD = 128
MAX_BAND = 16
WILD = 1e4  # standard deviations

Model = Autoregression | Regression | Local


@dataclass(frozen=True)
class Fold:
    """A fit that knows ``known`` origins and no sample from position ``cut`` on."""

    known: int
    cut: int
    queries: Indices


class Replay:
    """The folds of a recording, given the positions that forecasts can start from.

    The last fold knows everything, and its one query is the last origin.
    """

    def __init__(self, recording: Recording, origins: Indices, reach: int) -> None:
        self.recording, self.origins, self.reach = recording, origins, reach
        edges = [*(round(share * len(origins)) for share in CUTS), len(origins) - 1]
        self.folds = [
            self._fold(
                origins[begin] + 1, begin + spread_rows(end - begin, QUERIES_PER_FOLD, begin)
            )
            for begin, end in pairwise(edges)
        ]
        self.folds.append(self._fold(origins[-1] + 1, np.array(edges[-1:])))
        self.queries = np.concatenate([fold.queries for fold in self.folds])
        self.starts = np.cumsum([0, *(len(fold.queries) for fold in self.folds)])
        self.scored = slice(self.starts[FIRST_SCORED], -1)

    def rows(self, windows: Windows) -> Tensor:
        """Return the window at each origin, newest tap first."""
        return torch.from_numpy(
            newest_first(windows.select(windows.ends.searchsorted(self.origins)))
        )

    def autoregression(self, rows: Tensor) -> list[Model]:
        return [Autoregression(rows[: f.known], rows[f.queries], self.reach) for f in self.folds]

    def regression(self, rows: Tensor) -> list[Model]:
        return [Regression(rows[: fold.known], rows[fold.queries]) for fold in self.folds]

    def local(self, rows: Tensor, widths: list[int]) -> list[Model]:
        times = torch.from_numpy(self.recording.times[self.origins])
        # What followed the latest states is not known yet, so they are no use as neighbours.
        theiler = min(self.reach, len(self.recording) // 10)
        return [
            Local(
                rows[: f.known],
                rows[f.queries],
                widths,
                (times[: f.known], times[f.queries]),
                theiler,
            )
            for f in self.folds
        ]

    def run(
        self, models: list[list[Model]], channel: Recording, steps: Indices
    ) -> tuple[Tensor, Tensor, Tensor, str]:
        """Forecast a band of steps from every query, with the model that had done best by then.

        Returns the outcomes, those forecasts and the best linear model's, each of shape
        (queries, steps), and the name of the last model chosen.
        """
        outcomes = channel.later(self.origins[:, None], steps)[..., 0]
        due = self.origins[:, None] + steps
        names = np.array([name for fits in models for name in fits[0].names])
        truth, chosen, linear = outcomes[self.queries], [], []
        errors = np.empty((len(names), *truth.shape))
        for fold, start, *fits in zip(self.folds, self.starts[:-1], *models, strict=True):
            known = outcomes[: fold.known]
            if due[fold.known - 1, -1] >= fold.cut:
                known = np.where(due[: fold.known] < fold.cut, known, np.nan)
            forecasts = torch.cat([fit.predict(steps, torch.from_numpy(known)) for fit in fits])
            # A model with too little to go on, or an unstable one, gives way to the first.
            first = forecasts[0].where(forecasts[0].abs() < WILD, 0)
            forecasts = forecasts.where(forecasts.abs() < WILD, first).numpy()

            settled = (due[self.queries[:start]] < fold.cut) & ~np.isnan(truth[:start])
            past = np.where(settled, errors[:, :start], 0)[:, settled.any(axis=1)]
            horizons = (fold.cut - self.folds[0].cut - steps[0]) / steps[-1]
            baseline, shares = choose(past, names == LINEAR, horizons)
            chosen.append(np.tensordot(shares, forecasts, 1))
            linear.append(forecasts[baseline])
            errors[:, start : start + len(fold.queries)] = forecasts - outcomes[fold.queries]
        name = LINEAR if shares[baseline] == 1 else names[(shares * (names != LINEAR)).argmax()]
        return (
            torch.tensor(truth),
            torch.tensor(np.vstack(chosen)),
            torch.tensor(np.vstack(linear)),
            str(name),
        )

    def _fold(self, cut: int, queries: Indices) -> Fold:
        known, settled = self.origins.searchsorted([cut - 1, cut - self.reach])
        # Origins with unknown outcomes slow the fits, so they stay only where they matter.
        return Fold(settled if settled > 0.98 * known else known, cut, queries)


def bands(steps: Indices) -> Iterator[slice]:
    """Split steps into runs that share a model: 1, 2, 3 to 4, 5 to 8, and so on."""
    start = 0
    while start < len(steps):
        width = min(max(1, int(steps[start]) - 1), MAX_BAND)
        yield slice(start, start + width)
        start += width
