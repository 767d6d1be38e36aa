"""Does an effect tell more about a cause than chance, a trend or a shared season would?"""

from typing import NamedTuple

import numpy as np
import torch

from fnnfast.dynamics import local
from fnnfast.dynamics.scoring import Rows, select
from fnnfast.dynamics.seasons import Floats, Seasons
from fnnfast.neighbors import Library
from fnnfast.series.recording import TRIAL_SPACING

MAX_TESTED = 2**14
COLUMNS_AT_ONCE = 200
NEGLIGIBLE = 1e-4  # anomalies with less of the variance are the fit's own error
TIE = 0.1  # of the skill: a cycle repeats under a shift, but only to the nearest sample


class LinkTest(NamedTuple):
    p_value: float
    anomaly_skill: float
    null: Floats
    period: float | None


def link_test(
    rows: Rows, theiler: int, effect: Floats, count: int, rng: np.random.Generator
) -> LinkTest:
    """Test the effect's states against the cause in ``rows``; ``effect`` is its sample in each."""
    # A long series is thinned, by no more than keeps its cycles, and then cut.
    stride = max(1, min(-(-len(effect) // MAX_TESTED), theiler // 4))
    trial, position = np.divmod(rows[1].numpy(), TRIAL_SPACING)
    kept = np.flatnonzero(position % stride == position[0] % stride)[:MAX_TESTED]
    states, times, cause = select(rows, kept)
    clock = (trial * TRIAL_SPACING + position // stride)[kept]
    seasons = Seasons(clock, cause.double().numpy(), effect[kept])
    period = seasons.period and seasons.period * stride
    if seasons.anomalies.var() < NEGLIGIBLE:
        return LinkTest(1.0, 0.0, np.zeros(count), period)
    squared, index = Library(states, times, theiler).nearest(states.shape[1] + 1)
    weights = local.simplex_weights(squared)

    def scores(causes: Floats) -> Floats:
        if not causes.size:
            return np.empty(0)
        columns = torch.from_numpy(causes).float().flatten(1)
        rho = local.correlation(local.blend(columns, index, weights), columns).nan_to_num()
        return rho.view(causes.shape[1:]).mean(1).double().numpy()

    skill = float(scores(seasons.anomalies[:, None])[0])
    step = max(1, COLUMNS_AT_ONCE // cause.shape[1])
    batches = (seasons.rephased(min(step, count - done), rng) for done in range(0, count, step))
    null, shifted = np.concatenate([*map(scores, batches)]), scores(seasons.shifted())
    by_phases = (np.sum(null >= skill) + 1) / (count + 1)
    by_shifts = np.sum(shifted >= skill - TIE * abs(skill)) / max(1, len(shifted))
    return LinkTest(float(max(by_phases, by_shifts)), skill, null, period)
