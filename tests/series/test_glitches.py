import numpy as np
import pandas as pd
import pytest

from fnnfast import datasets, dynamics, estimate_dimension, intrinsic_dimension
from fnnfast.series.glitches import glitch_limits, without_glitches
from fnnfast.series.recording import Recording


@pytest.fixture
def lorenz():
    return datasets.lorenz(3000).observed


@pytest.mark.parametrize("sizes", [[100], [-1e6], [40, -60, 300]])
def test_wild_samples_change_no_estimate(sizes, lorenz):
    def estimates(x):
        dimensions = intrinsic_dimension(x).dimension, estimate_dimension(x).dimension
        return [dynamics.lyapunov(x).exponent, *dimensions]

    x = lorenz.copy()
    x[700 + 500 * np.arange(len(sizes))] = np.multiply(sizes, x.std())
    with pytest.warns(UserWarning, match="sample 700 of x is"):
        assert estimates(x) == pytest.approx(estimates(lorenz), rel=0.05)


def test_the_warning_names_the_trial_and_the_column(lorenz):
    trials = [pd.DataFrame({"a": part, "b": part}) for part in np.split(lorenz, 2)]
    trials[1].loc[7, "b"] = 5000
    with pytest.warns(UserWarning, match=r"sample 7 of column b of x\[1\] is 5000"):
        cleaned = without_glitches(Recording.of(trials))
    assert np.argwhere(np.isnan(cleaned.samples)).tolist() == [[1507, 1]]
    assert trials[1].loc[7, "b"] == 5000


def test_real_extremes_stay(lorenz):
    t = np.arange(3000)
    beats, counts = np.where(t % 300 == 0, 5000, lorenz), 1.0 * (t == 99)
    event = lorenz + 900 * np.exp(-(((t - 1000) / 5) ** 2))
    for x in (beats, counts, event, np.r_[lorenz[:99], 900]):
        assert not np.isnan(without_glitches(Recording.of(x)).samples).any()


def test_another_level_is_no_glitch(lorenz):
    limits = glitch_limits(Recording.of(lorenz))
    assert not np.isnan(without_glitches(Recording.of(lorenz + 900), limits).samples).any()
