"""A `LatentFlow` against the winners of the replay, on the part of a series that it never saw."""

import warnings
from collections.abc import Iterable, Iterator

import numpy as np

import fnnfast
from fnnfast._arrays import Floats, Indices
from fnnfast.dynamics.choice import Chooser, bands
from fnnfast.dynamics.replay import Outcome
from fnnfast.flows.following import expected_paths
from fnnfast.series.recording import Recording
from fnnfast.series.scale import LONGEST_MAP_CYCLE
from fnnfast.series.windows import TooShort

FLOW = "flow"
LEAST_SAMPLES, LEAST_CYCLES = 5000, 100
LEAST_UNSEEN = 32  # forecasts
MOST_STEPS = 1000  # of the flow's own

Parts = Iterable[tuple[slice, Outcome]]


def is_worth_a_flow(x: Recording, horizon: int) -> bool:
    """A fit takes seconds, and wins only on long, nonlinear series, some way ahead."""
    count = x.complete.sum()
    return bool(
        count >= LEAST_SAMPLES
        and count >= LEAST_CYCLES * x.cycle
        and 2 * horizon >= max(x.cycle, LONGEST_MAP_CYCLE)
        and x.verdict == "nonlinear"
    )


class Challenger:
    """A flow's forecasts from those of some origins that it has not seen, and from the last."""

    def __init__(self, x: Recording, origins: Indices, steps: Indices) -> None:
        with warnings.catch_warnings(action="ignore"):  # The series has given them.
            flow = fnnfast.LatentFlow().fit(x)
        if flow.interrupted_:
            raise KeyboardInterrupt  # It was meant for the whole forecast.
        self._is_unseen = origins[:-1] >= flow.held_out_from_
        unseen = origins[origins >= flow.held_out_from_]
        if len(unseen) < LEAST_UNSEEN:
            raise TooShort(f"{x.label} has too many gaps in its last fifth to test a flow there")
        self._steps, self._span = steps, unseen[-1] - unseen[0]
        reach = min(int(steps[-1]), MOST_STEPS * flow.coding_.length)
        paths = expected_paths(flow.model_, flow.coding_, flow.windows(x), unseen, reach)
        mean, scale = x.mean_and_scale
        self._paths = (flow.unstandardize(paths[:, steps[0] - 1 :]) - mean) / scale

    def challenge(self, parts: Parts, column: int) -> Iterator[tuple[slice, Outcome]]:
        """Blend the flow into a channel's forecasts, if it wins in the first part of the steps.

        Each half of the unseen forecasts is scored with the shares that the other half gives.
        """
        count = self._is_unseen.sum()
        halves = slice(count // 2), slice(count // 2, count)
        lessons = *zip(halves, halves[::-1], strict=True), (slice(count), slice(count, None))
        choosers, wins = [Chooser(np.array([True, False])) for _ in lessons], False
        for part, outcome in parts:
            if np.isfinite(outcome.truth[self._is_unseen]).sum(axis=0).min() < LEAST_UNSEEN:
                wins = False  # These steps reach past the unseen part.
            elif wins or not part.start:
                blend = self._blend(outcome, part, column, zip(choosers, lessons, strict=True))
                wins |= FLOW in blend.models
            yield part, blend if wins else outcome

    def _blend(
        self, outcome: Outcome, part: slice, column: int, choosers: Iterable[tuple]
    ) -> Outcome:
        truth, others, linear = (array[self._is_unseen] for array in outcome[2:])
        both: Floats = np.array([np.vstack([others, outcome.values])] * 2)
        own = self._paths[:, part, column]
        np.copyto(both[1, :, : own.shape[1]], own, where=~np.isnan(own))
        errors, steps = np.nan_to_num(both[:, :-1] - truth), self._steps[part]
        blend, models = np.empty_like(both[0]), np.array(outcome.models, object)
        for chooser, (taught, asked) in choosers:
            for band in bands(steps):
                past = errors[:, taught, band]
                horizons = self._span * past.shape[1] / len(truth) / steps[band][-1]
                shares = chooser.choose(past, horizons)[1]
                blend[asked, band] = np.einsum("ms,mqs->qs", shares, both[:, asked, band])
                if asked.stop is None:
                    models[band][shares[1] > 0.5] = FLOW
        return Outcome(blend[-1], models.tolist(), truth, blend[:-1], linear)
