"""The lag of a link, and p-values that allow for the search over lags and pairs."""

from functools import partial

import edm_oracle as oracle
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

import fnnfast
from bench import causes
from bench.driven import SMOOTH
from fnnfast.dynamics import cross_map, cross_map_matrix, lags
from fnnfast.dynamics.significance import corrected_p_values
from fnnfast.neighbors import backend_info, using
from fnnfast.report.page import render

QUICK = {"n_surrogates": 39}
BACKENDS = [
    {"fallback": True},
    *({"instruction_set": s} for s in backend_info()["instruction_sets"]),
]


def driven(lag, n=400, seed=0, noise=0.0, coupling=0.2):
    """Logistic maps in which y[t] depends on x[t - lag]."""
    rng = np.random.default_rng(seed)
    x, y = rng.uniform(0.2, 0.6, (2, 12)).tolist()
    for _ in range(n + 100):
        x.append(3.9 * x[-1] * (1 - x[-1]))
        y.append(y[-1] * (3.7 - 3.7 * y[-1] - coupling * x[-1 - lag]))
    return np.array([x, y])[:, -n:] + 0.2 * noise * rng.normal(size=(2, n))


def walks(seed, channels=3):
    return np.random.default_rng(seed).normal(size=(500, channels)).cumsum(axis=0)


@pytest.mark.parametrize("lag", [0, 4, 11])
def test_a_late_cause_is_found_with_its_lag(lag):
    x, y = driven(lag)
    result = cross_map(cause=x, effect=y)
    assert (result.lag, result.p_value) == (lag, 0.005)
    assert f"suggests that the cause drives the effect at a lag of {lag} " in str(result)
    assert result.lag_skills.max() == pytest.approx(result.skill, abs=0.01)
    assert "suggests" not in str(cross_map(cause=y, effect=x, **QUICK))


def test_a_given_horizon_is_the_only_one():
    x, y = driven(8)
    now, then = (cross_map(cause=x, effect=y, horizon=horizon) for horizon in (0, -8))
    assert (now.lag, now.lags.tolist(), then.lag, then.lags.tolist()) == (0, [0], 8, [8])
    assert now.p_value > 0.05 > then.p_value
    scanned = cross_map(cause=x, effect=y, **QUICK)
    assert cross_map(cause=x, effect=y, horizon=scanned.horizon, **QUICK).skill == scanned.skill


def test_a_long_window_does_not_lengthen_the_lag():
    x, y = driven(3, 1000, noise=0.2)
    result = cross_map(cause=x, effect=y, dimension=7, **QUICK)
    assert -result.horizon > 4
    assert abs(result.lag - 3) <= 1


@pytest.mark.parametrize("name", SMOOTH)
@pytest.mark.parametrize("lag", [1, 6])
def test_a_smooth_response_keeps_the_lag_of_its_cause(name, lag):
    x, y = SMOOTH[name].make(lag, np.random.default_rng(lag))
    result = cross_map(cause=x, effect=y, **QUICK)
    assert abs(result.lag - lag) <= 1
    assert result.p_value < 0.05


def test_a_peak_that_comes_again_at_older_samples_counts_once():
    x, y = SMOOTH["noise rings a resonance"].make(2, np.random.default_rng(0))
    result = cross_map(cause=x, effect=y, delay=2, dimension=5, **QUICK)
    assert result.lag_skills[result.lags == 7] > 0.9 * result.skill
    assert abs(result.lag - 2) <= 1


@pytest.mark.parametrize("horizon", [None, -3])
def test_a_matrix_gives_each_cause_the_delay_that_it_needs(horizon):
    make = partial(SMOOTH["noise fills a store"].make, 3, np.random.default_rng(0))
    rough, smooth = make()
    table = np.column_stack([rough, smooth, make()[1]])
    matrix = cross_map_matrix(table, horizon=horizon, **QUICK)
    pairs = [cross_map(cause=x, effect=smooth, horizon=horizon, **QUICK) for x in table.T[::2]]
    assert pairs[0].delay == 1 < pairs[1].delay == matrix.delays[1]
    assert_allclose(matrix.skill[::2, 1], [pair.skill for pair in pairs], atol=0.01)
    assert (matrix.links[0, 1], matrix.lags[0, 1]) == (True, 3)


def test_the_lag_tells_the_direction_where_the_reverse_has_more_skill():
    x = np.random.default_rng(0).normal(size=600)
    y = lfilter([0, 0, 0, 1], [1, -0.3], x) + np.random.default_rng(1).normal(0, 0.5, 600)
    back = cross_map(cause=y, effect=x, dimension=2, delay=1, **QUICK)
    assert back.lag == -3
    assert back.lag_skills.max() > back.reverse_skill
    assert "suggests" not in str(back)
    assert "suggests" in str(cross_map(cause=x, effect=y, dimension=2, delay=1, **QUICK))


@pytest.mark.parametrize("backend", BACKENDS, ids=str)
def test_the_skill_at_each_lag_matches_the_oracle(backend):
    x, y = (np.split(series, [90]) for series in driven(2, 160))
    x[0][[20, 50]] = np.nan
    with using(**backend):
        result = cross_map(cause=x, effect=y, dimension=2, delay=1, theiler=1, n_surrogates=19)
    states = oracle.states(y, 2, 1)
    keys, rows = np.array([*states]), np.array([*states.values()])
    distances = np.linalg.norm(rows[:, None] - rows, axis=2)
    distances[(abs(keys[:, None] - keys) <= [0, 1]).all(axis=2)] = np.inf
    nearest = distances.argsort(axis=1)[:, :3]
    near = np.take_along_axis(distances, nearest, 1)
    weights = np.exp(-np.minimum(near / near[:, :1], 30))
    for lag, skill in zip(result.lags, result.lag_skills, strict=True):
        known = oracle.outcomes(x, states, -lag)
        truth = np.ma.masked_invalid([known.get(key, [np.nan])[0] for key in states])
        estimates = np.ma.average(truth[nearest], 1, weights)
        both = ~(truth.mask | estimates.mask)
        assert skill == pytest.approx(np.corrcoef(estimates[both], truth[both])[0, 1], abs=1e-4)


def test_the_surrogates_get_the_same_search():
    x, y = np.random.default_rng(0).normal(size=(2, 400))
    scanned, fixed = (cross_map(cause=x, effect=y, horizon=h).null for h in (None, 0))
    assert scanned.mean() > np.quantile(fixed, 0.8)


def test_the_correction_holds_the_rate_of_a_whole_family():
    rng = np.random.default_rng(0)
    scales = np.geomspace(0.01, 1, 50)[:, None]
    p = np.array([corrected_p_values(scales * rng.normal(size=(50, 119)), 99) for _ in range(600)])
    assert 0.015 < (p <= 0.05).any(axis=1).mean() < 0.07
    peaks = scales * rng.normal(size=(50, 119))
    peaks[0, 0] = 0.08  # small, but 8 of its own deviations
    assert corrected_p_values(peaks, 99)[0] == 0.01


def test_a_matrix_names_only_the_true_link():
    x, y = driven(4, 500)
    result = cross_map_matrix(pd.DataFrame(np.column_stack([x, y, walks(0)]), columns=[*"xyabc"]))
    assert np.argwhere(result.links).tolist() == [[0, 1]]
    assert (result.lags[0, 1], result.p_values[0, 1]) == (4, 0.005)
    assert "links 1 pair of 5 channels, with the most skill for x as a cause of y" in str(result)


def test_random_walks_are_not_linked():
    results = [cross_map_matrix(walks(seed), **QUICK) for seed in range(20)]
    assert np.mean([result.links.any() for result in results]) <= 0.1
    tempting = max(results, key=lambda result: np.sort(result.skill, axis=None)[0])
    assert tempting.skill.min() > 0.5
    assert "no evidence" in str(tempting)


def test_oscillators_in_step_and_spiky_noise_raise_few_alarms_in_a_matrix():
    alarms = [
        alarm
        for name in ("Rössler", "skewed AR(1)")
        for alarm in causes.table_alarms(causes.UNLINKED[name][0], 300, range(4))
    ]
    assert sum(alarms) <= 1


@pytest.mark.parametrize("is_linked", [False, True])
def test_the_page_suggests_only_links(is_linked):
    table = driven(1).T if is_linked else walks(0)
    x = fnnfast.Recording(table)
    report = fnnfast.Report(x, fnnfast.dynamics.classify(x), cross_map=cross_map_matrix(x))
    assert ("suggests that the row drives" in render(report)) == is_linked


def test_without_surrogates_nothing_is_tested():
    table = driven(4).T
    result = cross_map_matrix(table, n_surrogates=0)
    assert np.isnan(result.p_values).all()
    assert not result.links.any()
    assert result.lags[0, 1] == 4
    assert "untested" in str(result)
    assert_allclose(result.skill, cross_map_matrix(table, **QUICK).skill)


def test_a_long_table_is_tested_where_it_is_fullest(monkeypatch):
    monkeypatch.setattr(lags, "MANY", 300)
    table = np.column_stack([*driven(4, 900), driven(0, 900, seed=1)[0], driven(0, 900, seed=2)[0]])
    table[:550, 0] = table[100:, 3] = np.nan
    result = cross_map_matrix(table, **QUICK)
    assert np.argwhere(result.links).tolist() == [[0, 1]]
    assert np.isnan([result.p_values[3], result.p_values[:, 3]]).all()


def test_a_short_coarse_cycle_gets_a_short_delay():
    results = []
    for rng in map(np.random.default_rng, range(40)):
        phase = np.cumsum(2 * np.pi / 10 * rng.normal(1, 0.45, 70))
        prey, predator = np.exp(np.sin([phase, phase - 1.3]) + rng.normal(0, 0.25, (2, 70)))
        if fnnfast.series.choose_delay(predator) >= 4:  # about half a cycle
            results.append(cross_map(cause=prey, effect=predator, n_surrogates=19))
    assert len(results) > 10
    assert max(result.delay for result in results) <= 3
    assert min(result.skill for result in results) > 0.55


def test_a_series_with_every_other_sample_keeps_a_delay_that_fits():
    x, y = driven(1, 600).repeat(2, axis=1)
    y[1::2] = np.nan
    result = cross_map(cause=x, effect=y, **QUICK)
    assert (result.delay % 2, result.p_value) == (0, 1 / 40)


@pytest.mark.parametrize(
    "shape", [lambda phase: phase, lambda phase: phase < 0.4, lambda phase: np.exp(-12 * phase)]
)
def test_cycles_with_sharp_edges_are_not_linked(shape):
    for rng in map(np.random.default_rng, range(10)):
        x, y = 1.0 * shape((np.arange(600) / rng.uniform(8, 40) + rng.random((2, 1))) % 1)
        assert cross_map(cause=x, effect=y, n_surrogates=19).p_value > 0.05


def test_a_link_shows_through_a_season_with_sharp_edges():
    x, y = driven(4, 600)
    result = cross_map(cause=x + 2 * (np.arange(600) / 17.37 % 1), effect=y, **QUICK)
    assert result.p_value == 1 / 40
    assert abs(result.lag - 4) <= 1


def test_algae_show_later_in_the_rotifers_that_eat_them(data_dir):
    table = pd.read_csv(data_dir / "more/chemostat.csv.gz")
    result = cross_map(cause=table.iloc[:, 1], effect=table.iloc[:, 2])
    assert result.p_value <= 0.05
    assert result.lag == 1  # Plain correlation peaks there too.
    assert result.skill > result.lag_skills[result.lags == 0][0] + 0.2
