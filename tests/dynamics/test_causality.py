import edm_oracle as oracle
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from bench import causes
from fnnfast import datasets
from fnnfast.dynamics import cross_map, cross_map_matrix, cross_matrix, lags
from fnnfast.neighbors import backend_info, using

X, Y = causes.logistic_maps(600, np.random.default_rng(0), coupling=0.2)
PLAIN = {"delay": 1, "theiler": 0}
QUICK = {"n_surrogates": 39}
SKILLS = {"horizon": 0, "n_surrogates": 0}
BACKENDS = [
    {"fallback": True},
    *({"instruction_set": s} for s in backend_info()["instruction_sets"]),
]


@settings(max_examples=12)
@given(
    seed=st.integers(0, 99),
    dimension=st.integers(1, 4),
    delay=st.integers(1, 3),
    horizon=st.integers(-3, 2),
    theiler=st.integers(0, 6),
)
def test_the_skill_matches_the_oracle(seed, dimension, delay, horizon, theiler):
    pair = np.where(np.random.default_rng(seed).random((2, 200)) < 0.04, np.nan, [X[:200], Y[:200]])
    cause, effect = (np.split(x, [120, 121]) for x in pair)
    options = {"dimension": dimension, "delay": delay, "horizon": horizon, "theiler": theiler}
    result = cross_map(cause=cause, effect=effect, n_surrogates=19, **options)
    assert result.skill == pytest.approx(oracle.cross_map(cause, effect, **options), abs=1e-4)
    assert result.reverse_skill == pytest.approx(
        oracle.cross_map(effect, cause, **options), abs=1e-4
    )


@pytest.mark.parametrize("backend", BACKENDS, ids=str)
@pytest.mark.parametrize(("samples", "channels"), [(80, 19), (330, 3)])
def test_the_matrix_matches_the_oracle(samples, channels, backend):
    table = np.random.default_rng(0).normal(size=(samples, channels))
    table[:, 1] += np.roll(table[:, 0], 1)
    dimensions = [2 + i % 2 for i in range(channels)]
    with using(**backend):
        skill = cross_map_matrix(table, dimensions, delay=2, horizon=-1, theiler=2).skill
    for i, j in [(0, 1), (1, 0), (2, 2), (channels - 1, 1), (0, channels - 1)]:
        expected = oracle.cross_map([table[:, i]], [table[:, j]], dimensions[j], 2, -1, 2)
        assert skill[i, j] == pytest.approx(expected, abs=1e-5)


def test_the_matrix_matches_kedm(peer):
    kedm = peer("kedm")
    table = datasets.lorenz(500).states.astype(np.float32)
    skill = cross_map_matrix(table, 3, delay=2, theiler=0, **SKILLS).skill
    assert_allclose(skill.T, kedm.xmap(table, [3] * 3, tau=2, Tp=0), atol=1e-4)


@pytest.mark.cuda
def test_the_gpu_gives_the_cpus_matrix():
    table = datasets.lorenz(2000).states.copy()
    table[50:60, 1] = np.nan
    gpu, cpu = (
        cross_map_matrix(table, device=device, **SKILLS).skill for device in ("cuda", "cpu")
    )
    assert_allclose(gpu, cpu, atol=1e-4)


@pytest.mark.parametrize(("horizon", "close"), [(0, 1e-5), (None, 5e-3)])
def test_the_matrix_is_cross_map_for_each_pair(horizon, close):
    result = cross_map_matrix(pd.DataFrame({"prey": X, "hunter": Y}), horizon=horizon)
    pair = cross_map(cause=X, effect=Y, horizon=horizon, **QUICK)
    assert result.lags[[0, 1], [1, 0]].tolist() == [pair.lag, pair.reverse_lag]
    assert result.to_frame().loc["prey", "hunter"] == pytest.approx(pair.skill, abs=close)
    assert result.skill[1, 0] == pytest.approx(pair.reverse_skill, abs=close)
    assert "prey as a cause of hunter" in str(result)


def test_a_bad_channel_spoils_only_its_own_pairs():
    sparse, gappy = (
        np.where(np.arange(600) < 10, X, np.nan),
        np.where(np.arange(600) % 20, X, np.nan),
    )
    table = np.column_stack([X, Y, np.ones(600), np.full(600, np.nan), sparse, gappy])
    result = cross_map_matrix(table)
    assert_allclose(result.skill[:2, :2], cross_map_matrix(table[:, :2]).skill, atol=1e-5)
    assert np.isnan(result.skill[2:5]).all()
    assert np.isnan(result.skill[:, 2:5]).all()
    assert np.array_equal(np.isnan(result.p_values), np.isnan(result.skill) | np.eye(6, dtype=bool))
    assert result.dimensions[2:5] == (None,) * 3
    assert result.skill[5, 1] == pytest.approx(result.skill[0, 1], abs=0.05)


def test_long_series_are_scored_and_tested_on_a_sample(monkeypatch):
    table = np.column_stack([X, Y])
    whole = [cross_map_matrix(table, **options).skill for options in (SKILLS, QUICK)]
    monkeypatch.setattr(cross_matrix, "MOST", 300)
    monkeypatch.setattr(lags, "MANY", 300)
    for options, skill in zip((SKILLS, QUICK), whole, strict=True):
        assert 0 < abs(cross_map_matrix(table, **options).skill - skill)[0, 1] < 0.05
    x, y = causes.twice(causes.season(96))(1500, np.random.default_rng(0))
    assert cross_map(cause=x, effect=y, **QUICK).period == pytest.approx(96, rel=0.02)


@pytest.mark.parametrize(
    "name", ["logistic maps", "Hénon maps", "Rössler drives Lorenz", "Lorenz drives Lorenz"]
)
def test_it_finds_the_direction(name):
    pair, samples = causes.LINKED[name]
    x, y = pair(samples, np.random.default_rng(0))
    result = cross_map(cause=pd.Series(x, name="x"), effect=pd.Series(y, name="y"))
    assert result.p_value <= 0.05
    assert result.skill > result.reverse_skill
    assert result.curve[-1] == result.skill > result.curve[0] + 0.2
    is_clear = result.skill > result.reverse_skill + 0.05
    assert ("suggests that x drives y" if is_clear else "direction is unclear") in str(result)
    assert "suggests" not in str(cross_map(cause=y, effect=x, **QUICK))


def test_a_link_shows_through_a_shared_season():
    x, y = causes.forced_rickers(360, np.random.default_rng(0), coupling=0.4)
    result = cross_map(cause=x, effect=y)
    assert result.period == pytest.approx(12, abs=0.05)
    assert result.p_value <= 0.01


def test_unlinked_pairs_raise_few_alarms():
    alarms = [
        cross_map(cause=x, effect=y, n_surrogates=19).p_value <= 0.05
        for pair, samples in causes.UNLINKED.values()
        for x, y in (pair(min(samples, 400), np.random.default_rng(seed)) for seed in range(5))
    ]
    assert np.mean(alarms) <= 0.1


@pytest.mark.parametrize("period", [12, 17.3])
def test_a_cycle_alone_is_no_evidence(period):
    t = np.arange(600)
    for wave in (lambda t: np.sin(2 * np.pi * t / period), lambda t: t % period):
        result = cross_map(cause=wave(t), effect=wave(t + 3))
        assert result.skill > 0.95
        assert result.p_value > 0.05
        assert f"shared cycle of {period} samples" in str(result)


def test_trials_that_differ_in_level_are_no_evidence():
    rng = np.random.default_rng(0)
    cause, effect = (list(3 * np.arange(8)[:, None] + rng.normal(size=(8, 50))) for _ in range(2))
    result = cross_map(cause=cause, effect=effect, dimension=2, **PLAIN)
    assert result.skill > 0.9
    assert result.p_value > 0.05


def test_an_embedding_or_several_channels_make_the_states():
    expected = cross_map(cause=X, effect=Y, dimension=2, **PLAIN, **QUICK).skill
    rows = np.column_stack([Y[:-1], Y[1:]])
    given = cross_map(cause=X, effect=Y, embedding=rows * 1e60, theiler=0, **QUICK)
    joint = cross_map(
        cause=np.column_stack([X, -X])[1:], effect=rows, dimension=1, **PLAIN, **QUICK
    )
    assert given.skill == pytest.approx(expected, abs=1e-4)
    assert joint.skill == pytest.approx(expected, abs=5e-3)
    assert joint.p_value == given.p_value == 1 / 40


def test_the_seed_fixes_the_draws():
    first, again, other = (cross_map(cause=X, effect=Y, random_state=s, **QUICK) for s in (1, 1, 2))
    assert (first.null == again.null).all()
    assert (first.curve == again.curve).all()
    assert (first.null != other.null).any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cross_map(cause=X, effect=Y[1:]), "same times"),
        (lambda: cross_map(cause=X[:20], effect=Y[:20]), "too short.* at least 30"),
        (lambda: cross_map(cause=X * 0, effect=Y), "cause is constant"),
        (
            lambda: cross_map(cause=np.where(X > 0.25, np.nan, X)[:99], effect=Y[:99]),
            "cause has too many gaps",
        ),
        (lambda: cross_map(cause=X, effect=Y, n_surrogates=5), "at least 19"),
        (lambda: cross_map(cause=X, effect=Y, embedding=Y, delay=1), "either an embedding"),
        (lambda: cross_map_matrix(np.column_stack([X, Y]), n_surrogates=5), "at least 19"),
        (lambda: cross_map_matrix(X), "two channels"),
        (lambda: cross_map_matrix(np.column_stack([X, Y])[:20]), "too short.* at least 30"),
        (lambda: cross_map_matrix(np.column_stack([X, Y]), [2]), "1 entries"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_plots_show_the_results():
    frame = pd.DataFrame({"$\\bad{$": X, "y": Y})
    pair = cross_map(cause=frame.iloc[:, 0], effect=frame["y"], **QUICK)
    matrix = cross_map_matrix(frame)
    curve, heat = pair.plot(), matrix.plot()
    for ax in (curve, heat):
        ax.figure.canvas.draw()
    assert_allclose(curve.lines[0].get_ydata(), pair.curve)
    assert_allclose(curve.figure.axes[1].lines[0].get_xydata().T, [pair.lags, pair.lag_skills])
    assert heat.images[0].get_array()[1, 0] is np.ma.masked
    assert heat.images[0].get_array()[0, 1] == matrix.skill[0, 1]
    plt.close("all")
