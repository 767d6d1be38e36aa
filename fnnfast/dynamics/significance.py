"""Does an effect tell more about a cause than chance, a trend or a shared season would?"""

from typing import NamedTuple

import numpy as np
import torch

from fnnfast._arrays import Floats
from fnnfast.dynamics import local
from fnnfast.dynamics.seasons import NEGLIGIBLE, Seasons
from fnnfast.embeddings.states import States
from fnnfast.series.means import block_means
from fnnfast.series.pooling import split_at_long_gaps
from fnnfast.series.sampling import MANY

COLUMNS_AT_ONCE = 200
TIE = 0.1  # of the skill: a cycle repeats under a shift, but only to the nearest sample


class LinkTest(NamedTuple):
    p_value: float
    anomaly_skill: float
    null: Floats
    period: float | None


def link_test(
    states: States, cause: Floats, effect: Floats, count: int, rng: np.random.Generator
) -> LinkTest:
    """Test the effect's states, given a row of the standardised cause and effect for each."""
    # A long series is thinned, by no more than keeps its cycles, and then cut.
    stride = max(1, min(-(-len(states) // MANY), states.theiler // 4))
    kept = np.flatnonzero(states.sample % stride == stride - 1)[:MANY]
    states, causes = states.select(kept), cause.shape[1]
    pair = split_at_long_gaps(
        block_means(states.laid_out(np.hstack([cause, effect])[kept]), stride)
    )
    seasons = Seasons(pair, causes)
    period = seasons.period and seasons.period * stride
    if np.nanvar(seasons.anomalies) < NEGLIGIBLE:
        return LinkTest(1.0, 0.0, np.zeros(count), period)
    squared, index = map(torch.from_numpy, states.library(np.float32).nearest(states.columns + 1))
    weights = local.simplex_weights(squared)

    def scores(copies: Floats) -> Floats:
        columns = (
            torch.from_numpy(copies.swapaxes(0, 1)[pair.complete]).float().flatten(1).contiguous()
        )
        rho = local.correlation(local.blend(columns, index, weights), columns).nan_to_num()
        return rho.view(-1, causes).mean(1).double().numpy()

    step = max(1, COLUMNS_AT_ONCE // causes)
    batches = (seasons.rephased(min(step, count - done), rng) for done in range(0, count, step))
    null = np.concatenate([*map(scores, batches)])
    skill, *shifted = scores(np.concatenate([seasons.anomalies[None], seasons.shifted()]))
    by_phases = (np.sum(null >= skill) + 1) / (count + 1)
    by_shifts = sum(other >= skill - TIE * abs(skill) for other in shifted) / max(1, len(shifted))
    return LinkTest(float(max(by_phases, by_shifts)), float(skill), null, period)
