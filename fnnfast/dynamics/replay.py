"""Replay the past: fit on what was known at a few moments, and forecast what came next."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from fnnfast._arrays import Floats, Indices
from fnnfast.dynamics.candidates import LINEAR, Autoregression, Local, Regression
from fnnfast.dynamics.choice import Chooser, bands
from fnnfast.embeddings.states import States
from fnnfast.series.recording import Recording
from fnnfast.series.sampling import spread_rows

CUTS = (2 / 8, 3 / 8, 4 / 8, 5 / 8, 6 / 8, 7 / 8)  # shares of the origins known at each fit
FIRST_SCORED = 2  # earlier folds serve only to choose models
QUERIES_PER_FOLD = 128
STEPS_AT_ONCE = 64
WILD = 1e4  # standard deviations

Model = Autoregression | Regression | Local


class Fold(NamedTuple):
    """A fit that knows ``known`` origins and no sample from position ``cut`` on."""

    known: int
    cut: int
    queries: Indices


class Outcome(NamedTuple):
    """For each step, the value past the end and its model; then the replay, (queries, steps)."""

    values: Floats
    models: list[str]
    truth: Floats
    forecasts: Floats
    linear_forecasts: Floats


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

    def rows(self, states: States) -> Floats:
        """Return the state at each origin, which is what the models below are fitted to."""
        return states.rows(states.ends.searchsorted(self.origins))

    def autoregression(self, rows: Floats) -> list[Model]:
        return [Autoregression(*parts, self.reach) for parts in self._split(rows)]

    def regression(self, rows: Floats) -> list[Model]:
        return [Regression(*parts) for parts in self._split(rows)]

    def local(self, rows: Floats, widths: list[int], every: int, theiler: int) -> list[Model]:
        parts = self._split(rows[:, : widths[-1]].astype(np.float32))
        pairs = zip(parts, self._split(self.recording.times[self.origins]), strict=True)
        return [Local(*pair, widths, every, theiler) for pair in pairs]

    @property
    def scored(self) -> Indices:
        """The origins of the forecasts that are scored, and then the last."""
        return self.origins[self.queries[self.starts[FIRST_SCORED] :]]

    def run(
        self, models: list[list[Model]], channel: Recording, steps: Indices
    ) -> Iterator[tuple[slice, Outcome]]:
        """Forecast from every query, with the models that had done best by then.

        The results come some steps at a time.
        """
        names = np.array([name for fits in models for name in fits[0].names])
        choosers = [Chooser(names == LINEAR) for _ in self.folds]
        for start in range(0, len(steps), STEPS_AT_ONCE):
            part = slice(start, start + STEPS_AT_ONCE)
            yield part, self._run(models, names, choosers, channel, steps[part])

    def _run(
        self,
        models: list[list[Model]],
        names: Any,
        choosers: list[Chooser],
        channel: Recording,
        steps: Indices,
    ) -> Outcome:
        outcomes = channel.later(self.origins[:, None], steps)[..., 0]
        due = self.origins[:, None] + steps
        forecasts = np.hstack(
            [
                _predict(fits, fold, steps, outcomes, due)
                for fold, *fits in zip(self.folds, *models, strict=True)
            ]
        )
        truth, due = outcomes[self.queries], due[self.queries]
        errors, is_linear = np.nan_to_num(forecasts - truth), names == LINEAR
        chosen, linear, winners = np.empty_like(truth), np.empty_like(truth), []
        moments = list(zip(self.folds, self.starts, choosers, strict=False))[FIRST_SCORED:]
        for band in bands(steps):
            for fold, start, chooser in moments:
                settled = (due[:start, band] < fold.cut) & ~np.isnan(truth[:start, band])
                past = (errors[:, :start, band] * settled)[:, settled.any(axis=1)]
                horizons = (fold.cut - self.folds[0].cut - steps[band][0]) / steps[band][-1]
                baseline, shares = chooser.choose(past, horizons)
                own = slice(start, start + len(fold.queries))
                chosen[own, band] = np.einsum("ms,mqs->qs", shares, forecasts[:, own, band])
                linear[own, band] = forecasts[baseline, own, band]
            leaders = names[(shares * ~is_linear[:, None]).argmax(axis=0)]
            winners += np.where(is_linear @ shares > 0.5, LINEAR, leaders).tolist()
        scored = slice(self.starts[FIRST_SCORED], -1)
        return Outcome(chosen[-1], winners, truth[scored], chosen[scored], linear[scored])

    def _split(self, values: Any) -> list[tuple[Tensor, Tensor]]:
        """Given a value for each origin, return those that each fold knows, and its queries'."""
        values = torch.from_numpy(values)
        return [(values[: fold.known], values[fold.queries]) for fold in self.folds]

    def _fold(self, cut: int, queries: Indices) -> Fold:
        known, settled = self.origins.searchsorted([cut - 1, cut - self.reach]).tolist()
        # Origins with unknown outcomes slow the fits, so they stay only where they matter.
        return Fold(settled if settled > 0.95 * known else known, cut, queries)


def _predict(
    fits: list[Model], fold: Fold, steps: Indices, outcomes: Floats, due: Indices
) -> Floats:
    """Return every model's forecasts, (models, queries, steps), from what one fold knows."""
    known = outcomes[: fold.known]
    if due[fold.known - 1, -1] >= fold.cut:
        known = np.where(due[: fold.known] < fold.cut, known, np.nan)
    forecasts = torch.cat([fit.predict(steps, torch.from_numpy(known)) for fit in fits]).numpy()
    # A model with too little to go on, or an unstable one, gives way to the first.
    is_sane = np.abs(forecasts) < WILD
    return np.where(is_sane, forecasts, np.where(is_sane[0], forecasts[0], 0))
