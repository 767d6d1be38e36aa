import edm_oracle as oracle
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from fnnfast import DelayEmbedding, datasets
from fnnfast.dynamics import choose_dimension, simplex, smap
from fnnfast.neighbors import backend_info, using

HENON = datasets.henon(600).observed
PLAIN = {"delay": 1, "theiler": 0}
BACKENDS = [
    {"fallback": True},
    *({"instruction_set": s} for s in backend_info()["instruction_sets"]),
]


def gappy_trials(seed, channels=1, gaps=0.03):
    """Three standardised trials, one of them too short for any state."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(190, channels)).cumsum(0) % 3
    x[rng.random(x.shape) < gaps] = np.nan
    return np.split((x - np.nanmean(x, 0)) / np.nanstd(x, 0), [110, 111])


def assert_matches(result, expected, atol):
    made = {(i, t): row for i, x in enumerate(result.values) for t, row in enumerate(x)}
    made = {key: row for key, row in made.items() if not np.isnan(row).any()}
    assert made.keys() == expected.keys()
    assert_allclose(list(made.values()), list(expected.values()), atol=atol)


@settings(max_examples=15)
@given(
    seed=st.integers(0, 99),
    channels=st.integers(1, 2),
    dimension=st.integers(1, 3),
    delay=st.integers(1, 3),
    horizon=st.integers(1, 4),
    theiler=st.integers(0, 6),
    theta=st.sampled_from([0, 1.5, 6]),
)
def test_both_match_the_oracle(seed, channels, dimension, delay, horizon, theiler, theta):
    trials = gappy_trials(seed, channels)
    states = oracle.states(trials, dimension, delay)
    library = states, states, oracle.outcomes(trials, states, horizon), theiler
    options = {"delay": delay, "horizon": horizon, "theiler": theiler}
    expected = oracle.estimates(oracle.simplex_rule, *library)
    assert_matches(simplex(trials, dimension, **options), expected, 1e-9)
    expected = oracle.estimates(oracle.smap_rule(theta), *library)
    assert_matches(smap(trials, dimension, theta, **options), expected, 1e-4)


@pytest.mark.parametrize("instruction_set", backend_info()["instruction_sets"])
def test_a_library_serves_another_series(instruction_set):
    past, later = HENON[:301] * 5 + 2, HENON[301:400] * 5 + 2
    library = oracle.states([past], 3, 1)
    sets = oracle.states([later], 3, 1), library, oracle.outcomes([past], library, 1), None
    with using(instruction_set=instruction_set):
        results = simplex(later, 3, library=past, **PLAIN), smap(later, 3, 4, library=past, **PLAIN)
    for result, rule in zip(results, (oracle.simplex_rule, oracle.smap_rule(4)), strict=True):
        expected = np.ravel(list(oracle.estimates(rule, *sets).values()))
        assert_allclose(result.values[2:], expected, atol=1e-4)
        assert_allclose(result.observed[2:-1], later[3:])
        errors = expected[:-1] - later[3:]
        assert result.skill == pytest.approx(1 - np.mean(errors**2) / later[3:].var(), abs=1e-5)
        assert result.correlation == pytest.approx(np.corrcoef(expected[:-1], later[3:])[0, 1])


def test_both_match_kedm(peer):
    kedm = peer("kedm")
    past, later = np.split(datasets.lorenz(600).observed.astype(np.float32), 2)
    theirs, ours = {"target": past, "E": 3, "tau": 2, "Tp": 3}, {"delay": 2, "horizon": 3}
    values = simplex(later, 3, library=past, **ours).values[4:]
    assert_allclose(values, kedm.simplex(past, later, **theirs), atol=1e-3)
    values = smap(later, 3, 2, library=past, **ours).values[4:]
    assert_allclose(values, kedm.smap(past, later, theta=2, **theirs), atol=1e-3)


@pytest.mark.parametrize("backend", BACKENDS, ids=str)
@pytest.mark.parametrize("kind", ["gaps", "ties", "flat"])
def test_the_dimension_curve_matches_the_oracle(kind, backend):
    rng = np.random.default_rng(0)
    # Values that stay exact when standardised, so that ties are ties for the oracle too.
    signs = rng.permutation(np.repeat([-1.0, 1.0], 60))
    trials = {
        "gaps": gappy_trials(1),
        "ties": [signs],
        "flat": [np.concatenate([signs[:50], -signs[:50], np.zeros(300)])],
    }[kind]
    widest = oracle.states(trials, 4, 2)
    known = oracle.outcomes(trials, widest, 1)
    expected = []
    for dimension in range(1, 5):
        states = {key: widest[key][:dimension] for key in known}
        made = oracle.estimates(oracle.simplex_rule, states, states, known, 3)
        expected.append(np.corrcoef(*(np.ravel(list(d.values())) for d in (made, known)))[0, 1])
    with using(**backend):
        found = choose_dimension(trials, 4, delay=2, horizon=1, theiler=3)
    assert_allclose(found.correlation, expected, atol=1e-5)


@pytest.mark.parametrize("samples", [1100, 1300])
def test_the_kernels_match_torch_on_longer_series(samples):
    x = datasets.lorenz(samples).states[:, :1] + np.random.default_rng(0).normal(size=(samples, 1))
    with using(fallback=True):
        expected = choose_dimension(x, 4).correlation
    assert_allclose(choose_dimension(x, 4).correlation, expected, atol=1e-5)


def test_the_defaults_find_the_maps():
    assert choose_dimension(HENON).dimension == 2
    assert choose_dimension(datasets.logistic(500).observed).dimension == 1
    assert simplex(HENON).skill > 0.99
    result = smap(HENON)
    assert result.skill > 0.99
    assert result.skill_by_theta[0] < 0.4 < 0.99 < result.skill_by_theta[result.theta]


def test_noise_scores_nothing():
    skills = []
    for seed in range(10):
        x = np.random.default_rng(seed).normal(size=300)
        assert choose_dimension(x).dimension is None
        skills.append(max(simplex(x).skill, smap(x).skill))
    assert max(skills) < 0.05
    assert np.mean(skills) < 0.01
    assert "better than chance" in str(choose_dimension(x))


def test_the_slopes_are_the_jacobian():
    result = smap(HENON, 2, 20, **PLAIN)
    assert np.nanmedian(abs(result.slopes[:, 0] + 2.8 * HENON)) < 0.05
    assert np.nanmedian(result.slopes[:, 1]) == pytest.approx(0.3, abs=0.05)


def test_channels_keep_their_names_and_units():
    frame = pd.DataFrame(datasets.henon(400).states, columns=["x", "y"])
    plain = smap(frame[300:], 1, 4, library=frame[:300], **PLAIN)
    scaled = frame * [1, 1e6]
    result = smap(scaled[300:], 1, 4, library=scaled[:300][["y", "x"]], **PLAIN)
    assert result.names == ("x", "y")
    assert_allclose(result.values / [1, 1e6], plain.values, atol=1e-5)
    assert_allclose(result.slopes[:, 1, 0], 0.3e6, rtol=1e-3)


def test_an_embedding_replaces_the_delays():
    expected = simplex(HENON, 2, **PLAIN).values
    model = DelayEmbedding(2, delay=1).fit(HENON)
    for embedding in (model, np.column_stack([HENON[:-1], HENON[1:]])):
        assert_allclose(simplex(HENON, embedding=embedding, theiler=0).values, expected, atol=1e-9)
    assert smap(HENON[300:], library=HENON[:300], embedding=model).skill > 0.99


def test_a_thinned_library_still_forecasts():
    whole, thinned = smap(HENON, 2, 8), smap(HENON, 2, 8, max_library=100)
    assert thinned.skill > 0.99
    assert not np.allclose(thinned.values, whole.values, equal_nan=True)


def test_a_degenerate_library_stays_finite():
    spike = np.zeros(200)
    spike[150] = 1
    assert np.nanmax(abs(smap(spike, 2, 0, **PLAIN).values)) <= 1
    assert_allclose(smap(np.arange(100.0), 3, 2, **PLAIN).values[2:], np.arange(3, 101), atol=1e-6)


def test_too_few_outcomes_get_no_score():
    result = simplex(HENON[-3:], 2, library=HENON[:-3], **PLAIN)
    assert np.isfinite(result.values[1:]).all()
    assert np.isnan(result.skill)
    assert "too few" in str(result)


@pytest.mark.parametrize("analysis", [simplex, smap, choose_dimension])
def test_a_short_series_is_told_the_length_that_works(analysis):
    with pytest.raises(ValueError, match=r"too short.* at least 30"):
        analysis(HENON[:29])
    analysis(HENON[:30])
    with pytest.raises(ValueError, match="too many gaps"):
        analysis(np.where(np.arange(600) % 2, HENON, np.nan), delay=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dimension": 0}, "dimension must be at least 1"),
        ({"dimension": 101}, "over 100 values"),
        ({"horizon": 0}, "horizon must be at least 1"),
        ({"theta": -1}, "theta must be at least 0"),
        ({"dimension": 2, "theiler": 400}, "too short"),
        ({"dimension": 2, "embedding": HENON}, "either an embedding"),
        ({"library": HENON, "embedding": HENON}, "fitted estimator"),
        ({"library": np.ones((50, 2))}, "channels"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        smap(HENON, **options)


def test_results_plot_and_print():
    named = pd.DataFrame(datasets.henon(200).states, columns=["$\\bad{$", "_y"])
    for result in (simplex([HENON, HENON[:99]]), smap(named), choose_dimension(HENON)):
        ax = result.plot()
        ax.figure.canvas.draw()
        assert len(ax.lines) >= 2
        assert "dimension" in str(result)
    plt.close("all")
