import math

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.spatial.distance import cdist

from fnnfast import DelayEmbedding, datasets
from fnnfast.dynamics import divergence, lyapunov
from fnnfast.dynamics.exponents.tangents import curved_maps, flat_maps, log_stretches
from fnnfast.dynamics.regression import solve_positive
from fnnfast.series import classify

LORENZ, HENON = 0.9056, 0.419


@pytest.fixture(scope="module")
def lorenz():
    return datasets.lorenz(9000, dt=0.02, beta=8 / 3).observed


@pytest.fixture(scope="module")
def henon():
    return datasets.henon(1500).observed


def noisy(x, share, seed=0):
    return x + share * x.std() * np.random.default_rng(seed).standard_normal(x.shape)


def covers(result, truth):
    return result.interval[0] <= truth <= result.interval[1]


@pytest.mark.parametrize("fit", [curved_maps, flat_maps])
def test_local_maps_recover_a_linear_map(fit):
    random = np.random.default_rng(0)
    before, maps = random.normal(size=(5, 30, 3)), random.normal(size=(5, 3, 3))
    fitted = fit(before, before @ maps + 0.5, np.full((5, 1, 1), 0.1))
    np.testing.assert_allclose(fitted[:, 1:], maps, atol=1e-3)
    np.testing.assert_allclose(fitted[:, 0], 0.5, atol=1e-3)


@pytest.mark.parametrize(("systems", "size", "columns"), [(1, 1, 1), (13, 26, 11), (900, 7, 2)])
def test_the_solver_equals_lapacks(systems, size, columns):
    random = np.random.default_rng(0)
    roots, sides = (random.normal(size=(systems, size, n)) for n in (size + 2, columns))
    matrices = roots @ roots.mT
    np.testing.assert_allclose(solve_positive(matrices, sides), np.linalg.solve(matrices, sides))


def test_stretches_equal_those_of_a_vector_carried_step_by_step():
    x = datasets.henon(400).observed
    maps = np.array([[[-2.8 * value, 1], [0.3, 0]] for value in x])
    vector, expected = np.ones(2), []
    for each in maps:
        vector = vector / np.linalg.norm(vector) @ each
        expected.append(np.log(np.linalg.norm(vector)))
    found = log_stretches(maps, np.arange(400) - 1)
    np.testing.assert_allclose(found[30:], expected[30:], atol=1e-9)


@pytest.mark.parametrize(
    ("system", "n", "options", "truth"),
    [
        (datasets.lorenz, 10_000, {"dt": 0.02, "beta": 8 / 3}, LORENZ),
        (datasets.rossler, 10_000, {"dt": 0.25}, 0.0714),
        (datasets.henon, 5000, {}, HENON),
        (datasets.logistic, 10_000, {"r": 4, "seed": 2}, math.log(2)),
    ],
)
def test_known_exponents_are_found_within_five_percent(system, n, options, truth):
    orbit = system(n, **options)
    result = lyapunov(orbit.observed, orbit.dt)
    assert result.exponent == pytest.approx(truth, rel=0.05)
    assert covers(result, truth)
    assert result.is_positive
    assert f"{result.exponent:.3g} per" in str(result)


def punched(x, where, value=np.nan):
    x = x.copy()
    x[where] = value
    return x


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda x: noisy(x, 0.05), id="noise"),
        pytest.param(lambda x: list(x.reshape(-1, 300)), id="trials"),
        pytest.param(lambda x: punched(x, np.random.default_rng(0).choice(9000, 450)), id="gaps"),
        pytest.param(lambda x: punched(x, slice(3000, 4000), 0), id="a stuck sensor"),
        pytest.param(lambda x: 1e200 * x.round(), id="coarse and huge"),
        pytest.param(lambda x: noisy(np.outer(x, np.arange(1, 30)), 0.05), id="many channels"),
    ],
)
def test_the_faults_of_real_recordings_change_little(lorenz, spoil):
    result = lyapunov(spoil(lorenz), dt=0.02)
    assert result.exponent == pytest.approx(LORENZ, rel=0.15)
    assert covers(result, LORENZ)


def test_short_trials_in_any_order_give_one_result(henon):
    trials = list(henon.reshape(-1, 15))
    result = lyapunov(trials)
    assert result.exponent == pytest.approx(HENON, rel=0.1)
    assert lyapunov(trials[::-1]).exponent == result.exponent


def test_the_users_reconstruction_is_the_one_used(henon):
    verdict = classify(henon)
    for embedding in (DelayEmbedding(2, delay=1).fit(henon), datasets.henon(1500).states[5:]):
        result = lyapunov(henon, embedding=embedding, classification=verdict)
        assert result.exponent == pytest.approx(HENON, rel=0.1)
        assert result.classification is verdict
    other = datasets.logistic(1500, r=4).states
    result = lyapunov(henon, embedding=other, classification=verdict)
    assert result.exponent == pytest.approx(math.log(2), rel=0.05)


def uneven_pulse(n):
    phase = np.cumsum(np.random.default_rng(1).normal(1, 0.3, n)) * 2 * np.pi / 30
    return np.exp(2 * np.sin(phase))


def forced_ricker(n):
    x = [1.0]
    for shock in np.random.default_rng(0).normal(0, 0.1, n):
        x.append(x[-1] * math.exp(2.2 * (1 - x[-1]) + shock))
    return np.array(x)


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: noisy(datasets.van_der_pol(4000).observed, 0.05), id="cycle"),
        pytest.param(lambda: noisy(datasets.two_torus(3000).observed, 0.05), id="torus"),
        pytest.param(lambda: np.tile([0.0, 1, 3, 2, 7], 100), id="exact repeats"),
        pytest.param(lambda: noisy(uneven_pulse(3000), 0.05), id="uneven pulse"),
        pytest.param(lambda: forced_ricker(1500), id="a stable map under random shocks"),
    ],
)
def test_without_chaos_the_interval_reaches_zero(make):
    result = lyapunov(make())
    assert covers(result, 0)
    assert "no evidence of chaos" in str(result)
    result.plot()
    plt.close("all")


@pytest.mark.parametrize("poles", [[1], [1, -1], [1, -1.9, 0.95]])
def test_noise_has_no_exponent_and_no_slope(poles):
    x = lfilter([1], poles, np.random.default_rng(0).normal(size=1500))
    result = lyapunov(x)
    assert (result.exponent, result.interval, result.is_positive) == (None, None, False)
    assert "cannot be told from noise" in str(result)
    assert divergence(x).slope is None


def test_a_short_series_is_told_a_length_that_is_enough(henon):
    assert "too short to tell" in str(lyapunov(henon[:20]))
    short = lyapunov(henon[:40], force=True)
    assert short.exponent is None
    needed = int(short.reason.split()[-1])
    assert covers(lyapunov(henon[:needed]), HENON)


def test_a_series_that_is_mostly_gaps_has_no_exponent(henon):
    verdict = classify(henon)
    gappy = lyapunov(punched(henon, slice(None, None, 2)), classification=verdict)
    assert gappy.exponent is None
    assert "samples in a row" in gappy.reason
    assert "There is no" in gappy.plot().texts[0].get_text()
    plt.close("all")


def test_long_rests_leave_the_exponent_but_put_it_in_doubt(lorenz):
    result = lyapunov(punched(lorenz, slice(3000, 6500), 0))
    assert result.exponent == pytest.approx(lyapunov(lorenz).exponent, rel=0.2)
    assert "stands still for 3" in result.doubt
    assert not result.is_positive


def dense_curve(rows, theiler, steps, radius=None):
    distances, index = cdist(rows, rows), np.arange(len(rows))
    allowed = np.where(np.abs(index[:, None] - index) > theiler, distances, np.inf)
    allowed[np.isnan(allowed)] = np.inf
    near = np.isfinite(allowed) & (allowed <= (radius or allowed.min(axis=1, keepdims=True)))
    curve = []
    for step in steps:
        kept = len(rows) - step
        later = np.ma.masked_invalid(np.where(near[:kept, :kept], distances[step:, step:], np.nan))
        curve.append(np.log(later.mean(axis=1).compressed()).mean())
    return np.array(curve)


@pytest.mark.parametrize(("method", "radius"), [("rosenstein", None), ("kantz", 0.03)])
def test_curves_equal_their_definitions(henon, method, radius):
    x = punched(henon[:400], [50, 200, 201])
    rows = np.column_stack([x[:-1], x[1:]])
    expected = dense_curve(rows, 3, range(11), radius)
    options = {"method": method, "radius": radius, "theiler": 3, "fit": (0.5, 3), "horizon": 5}
    for given in ({"dimension": 2, "delay": 1}, {"embedding": rows}):
        curve = divergence(x, dt=0.5, **options, **given)
        np.testing.assert_allclose(curve.times, np.arange(11) / 2)
        np.testing.assert_allclose(curve.values, expected)
        assert curve.slope == pytest.approx(np.polyfit(curve.times[1:7], expected[1:7], 1)[0])
    assert "from 0.5 to 3" in str(curve)
    assert len(curve.plot().lines) == 3
    plt.close("all")


@pytest.mark.parametrize("method", ["rosenstein", "kantz"])
def test_the_default_range_finds_the_growth(lorenz, henon, method):
    assert divergence(henon, method=method).slope == pytest.approx(HENON, rel=0.15)
    assert divergence(lorenz, 0.02, method=method).slope == pytest.approx(LORENZ, rel=0.4)


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (lyapunov, {"dt": 0}, "dt must be above 0"),
        (lyapunov, {"dt": np.inf}, "dt must be finite"),
        (lyapunov, {"classification": "nonlinear"}, "result of classify"),
        (divergence, {"method": "wolf"}, "'rosenstein' or 'kantz'"),
        (divergence, {"radius": 1}, "radius is for"),
        (divergence, {"method": "kantz", "radius": 1e-12}, "radius is too small"),
        (divergence, {"fit": 3}, "a first and a last time"),
        (divergence, {"fit": (3, 1)}, "must span a step"),
        (divergence, {"fit": (0, 5000)}, "needs at least 50"),
    ],
)
def test_bad_arguments_are_refused_with_their_cause(henon, function, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        function(henon[:300], **options)


def test_heartbeats_are_no_chaos(data_dir):
    assert covers(lyapunov(np.loadtxt(data_dir / "ecg_train.csv.gz", max_rows=10_000)), 0)
