import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from scipy.stats import norm

import fnnfast
from fnnfast.dynamics import forecast
from fnnfast.dynamics.bounds import bounds


def counts(n, seed):
    """Animals with a season, which are often absent."""
    rng = np.random.default_rng(seed)
    luck = lfilter([1], [1, -0.6], rng.normal(0, 0.4, n))
    return rng.poisson(np.exp(1.5 + 2 * np.sin(np.pi * np.arange(n) / 6 + seed) + luck))


def test_bounds_of_an_autoregression_are_the_normal_quantiles():
    x = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=4000))
    spread = np.sqrt(np.cumsum(0.64 ** np.arange(4)))
    for level in (0.5, 0.9):
        result = forecast(x, 4, level=level)
        assert_allclose(result.upper - result.lower, 2 * norm.ppf(0.5 + level / 2) * spread, 0.15)


def test_bounds_on_counts_hold_their_share_and_respect_zero():
    held, widths = [], []
    for seed in range(24):
        x = counts(312, seed)
        result = forecast(x[:300], 12)
        assert (result.lower >= 0).all()
        assert ((result.lower <= result.values) & (result.values <= result.upper)).all()
        held += [(result.lower <= x[300:]) & (x[300:] <= result.upper)]
        widths += [(result.upper - result.lower)[result.values.argsort()]]
    assert 0.85 < np.mean(held) < 0.96
    assert np.mean(widths, 0)[-1] > 2 * np.mean(widths, 0)[0]


def test_errors_that_go_together_widen_the_bounds():
    errors = np.random.default_rng(0).normal(size=(40, 1))
    apart, together = (np.ptp(bounds(0, 0 * e, e, 0.9)) for e in (errors, np.sort(errors, 0)))
    assert together > 1.3 * apart


@pytest.mark.parametrize("level", [0, 1, 90, -0.5])
def test_a_level_is_a_share(level):
    with pytest.raises(ValueError, match="level must be"):
        forecast(counts(100, 0), 2, level=level)


CALENDARS = {
    "hours in a zone": pd.date_range("2024-03-27", periods=103, freq="h", tz="Europe/Paris"),
    "month ends": pd.date_range("2001-01-31", periods=103, freq="ME"),
    "mid-months": pd.date_range("2001-01-01", periods=103, freq="MS") + pd.Timedelta(days=14),
    "years": pd.date_range("1901-01-01", periods=103, freq="YS"),
    "business days": pd.date_range("2024-01-02", periods=103, freq="B"),
    "quarters": pd.period_range("1990Q1", periods=103, freq="Q"),
    "durations": pd.timedelta_range("0s", periods=103, freq="250ms"),
}


@pytest.mark.filterwarnings("ignore:the dates of the series have holes")
@pytest.mark.parametrize("name", CALENDARS)
def test_the_dates_go_on_by_their_own_rule(name):
    dates = pd.Index(list(CALENDARS[name]))  # which has forgotten its frequency
    table = forecast(fnnfast.Recording(pd.Series(counts(100, 0), dates[:100])), 3).to_frame()
    assert list(table.index) == list(dates[100:])
    assert list(table.columns) == [0, "lower", "upper"]


@pytest.mark.parametrize("rule", ["W", "MS"])
def test_a_files_dates_go_on_though_it_lacks_a_row(rule, tmp_path):
    dates = pd.date_range("2001-01-07", periods=103, freq=rule)
    table = pd.DataFrame({"date": dates[:100], "hares": counts(100, 0)})
    table.drop(90).to_csv(tmp_path / "x.csv", index=False)
    assert list(forecast(fnnfast.read(tmp_path / "x.csv"), 3).dates) == list(dates[100:])
