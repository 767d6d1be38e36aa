import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.noise.signals import CYCLES, MAPS, NOISES, TORI, with_noise
from fnnfast import datasets, dynamics
from fnnfast.series import classify
from fnnfast.series.recording import Recording
from fnnfast.series.spectra import autocorrelation

AR2 = NOISES["AR(2), 1.9 and -0.95"]


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def lorenz():
    return datasets.lorenz(3000).observed


@pytest.mark.parametrize("kind", NOISES)
def test_noise_does_not_pass(kind, random):
    assert not classify(NOISES[kind](300, random)).has_dynamics
    assert not classify(NOISES[kind](3000, random)).has_dynamics


def test_noise_is_named_with_the_reason(random):
    result = classify(random.normal(size=2000).cumsum())
    assert result.verdict == "noise"
    assert str(result).startswith("The series cannot be told from noise: nearest neighbours")
    assert result.p_value > 0.05


def test_the_p_value_of_noise_is_seldom_small(random):
    assert sum(classify(AR2(300, random)).p_value <= 0.05 for _ in range(100)) <= 10


def test_a_few_wild_samples_are_no_rhythm(random):
    x = 0.01 * random.normal(size=400)
    x[[100, 300]] = 5
    assert classify(x).verdict == "noise"
    x[::20] = 5
    assert classify(x).verdict == "periodic"


def test_a_flow_is_nonlinear_and_ranks_first(lorenz):
    result = dynamics.classify(lorenz)
    assert (result.verdict, result.p_value) == ("nonlinear", 1 / 21)
    assert result.gain > 10 * result.surrogate_gains.max()
    assert classify(lorenz[:500], n_surrogates=99).p_value == 0.01


def test_chaos_with_a_steady_rhythm_is_not_periodic(random):
    x = with_noise(datasets.rossler(3000).observed, 0.05, random)
    assert classify(x).verdict == "nonlinear"


@pytest.mark.parametrize("kind", MAPS)
def test_a_noisy_map_is_nonlinear(kind, random):
    assert classify(with_noise(MAPS[kind](500, random), 0.05, random)).verdict == "nonlinear"


@pytest.mark.parametrize("kind", CYCLES | TORI)
def test_noisy_cycles_and_tori_are_periodic(kind, random):
    x = with_noise((CYCLES | TORI)[kind](3000, random), 0.2, random)
    assert classify(x).verdict == "periodic"


@pytest.mark.parametrize("period", [12, 25.5, 100, 1000])
def test_three_clean_periods_are_periodic(period):
    assert classify(np.sin(2 * np.pi * np.arange(3 * period) / period + 1)).verdict == "periodic"


@pytest.mark.parametrize("fault", ["hum", "wander", "drift", "gaps", "spike", "dead start"])
def test_a_flow_passes_under_the_faults_of_a_recording(fault, lorenz, random):
    t = np.arange(len(lorenz))
    x = {
        "hum": lorenz + 5 * np.sin(1.3 * t),
        "wander": lorenz + 25 * np.sin(t / 200),
        "drift": lorenz + t,
        "gaps": np.where(random.random(len(t)) < 0.3, np.nan, lorenz),
        "spike": np.where(t == 100, 1e6, lorenz),
        "dead start": np.r_[np.full(20_000, np.nan), np.zeros(3000), lorenz],
    }[fault]
    result = classify(x)
    assert result.verdict == "nonlinear"
    assert ("trend" in str(result)) == (fault == "drift")


def test_the_time_scale_of_an_oversampled_flow_is_found(random):
    result = classify(with_noise(datasets.lorenz(40_000, dt=0.0005).observed, 0.05, random))
    assert result.verdict == "nonlinear"
    assert 0.02 < result.width * 0.0005 < 0.2


def test_trials_are_pooled_in_any_order(lorenz, random):
    trials = np.split(lorenz, np.sort(random.integers(len(lorenz), size=80)))
    result = classify(trials)
    assert result.verdict == "nonlinear"
    assert classify(trials[::-1]).gain == result.gain
    assert classify([AR2(60, random) for _ in range(100)]).verdict == "noise"


def test_the_clearest_channel_decides(lorenz, random):
    noise = random.normal(size=(1000, 2)).cumsum(axis=0)
    assert classify(noise).verdict == "noise"
    assert classify(np.c_[noise, np.ones(1000), lorenz[:1000]]).verdict == "nonlinear"


def test_too_little_is_undecided(lorenz):
    short = classify(lorenz[:25])
    assert "too short to tell: it has 25 samples, and needs 300" in str(short)
    assert np.isnan(short.p_value)
    for x in (lorenz[:3], np.arange(500), list(lorenz.reshape(-1, 3)), np.sin(np.arange(500) / 90)):
        assert classify(x).verdict == "undecided"


def test_a_few_noisy_swings_are_never_called_noise(random):
    fine = with_noise(datasets.lorenz(4000, dt=0.005).observed, 0.05, random)
    assert {classify(x).verdict for x in np.split(fine, 10)} == {"undecided", "nonlinear"}


@settings(max_examples=5, derandomize=True, deadline=None)
@given(st.integers(-500, 500), st.floats(-100, 100))
def test_units_do_not_matter(exponent, offset):
    x = datasets.henon(300).observed
    assert classify((x + offset) * 2.0**exponent).gain == pytest.approx(classify(x).gain, abs=1e-3)


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.lists(st.integers(9, 70), min_size=1, max_size=5), st.floats(0, 0.3))
def test_the_autocorrelation_equals_a_sum_over_pairs(lengths, missing):
    random = np.random.default_rng(0)
    trials = [np.where(random.random(n) < missing, np.nan, 3 + random.random(n)) for n in lengths]
    curve, counts = autocorrelation(Recording.of(trials))
    for lag in range(1, max(lengths)):
        pairs = np.concatenate([np.c_[x[:-lag], x[lag:]] for x in trials])
        a, b = pairs[~np.isnan(pairs).any(axis=1)].T
        assert counts[lag] == len(a)
        assert curve[lag] == pytest.approx(2 * a @ b / (a @ a + b @ b + 1e-12), abs=1e-4)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (np.ones(200), {}, "constant"),
        ([1.0, np.inf] * 100, {}, "inf at row 1"),
        (np.arange(200), {"n_surrogates": 5}, "n_surrogates must be at least 19"),
    ],
)
def test_bad_input(x, options, message):
    with pytest.raises(ValueError, match=message):
        classify(x, **options)
