import numpy as np
import pytest

from bench.bottleneck.systems import SYSTEMS
from fnnfast import metrics

CYCLES = {"van der Pol", "Brusselator"}


@pytest.mark.parametrize("system", SYSTEMS, ids=lambda system: system.name)
def test_runs_are_stationary_and_fit_their_accepted_range(system):
    run = system.generate(4000, 3)
    first, second = np.split(run.observed, 2)
    assert 0.6 < first.std() / second.std() < 1.6
    dimension = metrics.correlation_dimension(run.states, quantiles=(0.002, 0.02)).dimension
    assert dimension < system.accepted[0] + 0.1
    assert (dimension < 1.15) == (system.name in CYCLES)
