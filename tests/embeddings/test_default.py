"""What FNNEmbedding makes of signals whose answer is known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

import fnnfast
from bench.shape import shape
from fnnfast import FNNEmbedding, datasets

UNTRAINED = {"n_steps": 2, "batch_size": 16, "device": "cpu"}
pytestmark = pytest.mark.filterwarnings("ignore:nothing unfolded")


def fitted(x, **options):
    return FNNEmbedding(**{"device": "cpu"} | options).fit(x)


def noisy(x, share=0.05):
    return x + share * x.std() * np.random.default_rng(0).normal(size=len(x))


@pytest.fixture(scope="module")
def lorenz():
    return datasets.lorenz(5000).observed


@pytest.fixture(scope="module")
def fine_lorenz():
    return datasets.lorenz(60_000, dt=0.002).observed


@pytest.fixture(scope="module")
def heart():
    """Eighty irregular beats with their waves, under noise and a wandering baseline."""
    random, t = np.random.default_rng(0), np.arange(8000)
    since = (t[:, None] - np.cumsum(100 * np.exp(0.2 * random.normal(size=90))) + 100) / 100
    waves = [(1, 0, 0.025), (0.3, 0.3, 0.08), (0.12, -0.17, 0.04)]
    beats = sum(size * np.exp(-(((since - at) / width) ** 2)).sum(1) for size, at, width in waves)
    x = noisy(beats, 0.1) + 1.5 * beats.std() * (np.sin(t / 150) + 0.7 * np.sin(t / 370))
    return x, fitted(x), beats


def test_a_noisy_limit_cycle_gets_two_units_that_describe_the_last_sample():
    x = noisy(datasets.van_der_pol(5000).observed)
    model = fitted(x)
    z = model.transform(x)
    assert (model.verdict_, model.dimension_, z.shape[1]) == ("periodic", 2, 2)
    assert_allclose(z.var(axis=0), np.sort(model.variances_)[::-1][:2], rtol=1e-4)
    restored = model.inverse_transform(z)[2:-2]
    errors = [np.var(restored - x[model.offset_ + k :][: len(restored)]) for k in (0, 2, 4)]
    assert errors[1] < min(errors[0], errors[2], 0.02 * x.var())


def test_an_irregular_heartbeat_keeps_its_waves_and_loses_its_baseline(heart):
    x, model, beats = heart
    assert model.baseline_removed_
    assert not model.rhythmic_
    assert shape(beats, model.transform(x), 100) > 0.75
    assert shape(beats, x[:, None], 100) < 0.3


def test_a_removed_baseline_reads_no_future_and_no_level(heart, tmp_path):
    x, model, _ = heart
    z = model.transform(x)
    assert_array_equal(model.transform(x[:3000]), z[: 3000 - model.offset_])
    assert_allclose(model.transform(x + 3), z, atol=1e-3)
    model.save(tmp_path / "model")
    assert_array_equal(fnnfast.load(tmp_path / "model", "cpu").transform(x), z)


@pytest.mark.parametrize("system", [datasets.lorenz, datasets.chua, datasets.hyperchaotic_rossler])
def test_a_level_that_belongs_to_the_state_stays(system):
    assert not fitted(noisy(system(10_000).observed), **UNTRAINED).baseline_removed_


def test_drift_adds_no_unit_to_a_gait(data_dir):
    file = data_dir / "more" / "gait_force_patient1_speed1.csv.gz"
    x = np.loadtxt(file, delimiter=",", skiprows=1, usecols=4)
    drifting = x + x.std() * np.linspace(-1, 1, len(x))
    assert fitted(drifting).dimension_ == fitted(x).dimension_


@pytest.mark.parametrize("seed", range(10))
def test_the_demos_lorenz_has_two_wings(seed, demo):
    model = fitted(demo.observed, random_state=seed)
    z, (x, y, height) = model.transform(demo.observed)[:, :2], demo.states[model.offset_ :].T
    assert model.dimension_ == 3
    for side in (-1, 1):
        wing = np.flatnonzero(side * x > 0)
        # The orbit circles an empty eye, once for each turn that the true one makes.
        true = np.c_[x + y - side * 17, height - 27]
        eye = z[wing[np.linalg.norm(true[wing], axis=1).argsort()[:600]]].mean(axis=0)
        assert side * eye[0] > 0.5 * z[:, 0].std()
        assert turns(z - eye, wing) == pytest.approx(turns(true, wing), rel=0.2)


def turns(path, rows):
    angles = np.unwrap(np.arctan2(*path.T))
    return abs(np.diff(angles, append=angles[-1])[rows].sum()) / (2 * np.pi)


@pytest.fixture(scope="module")
def demo():
    return datasets.lorenz(15_000, dt=0.01)


def ripple_is_kept(x, ripple):
    model = fitted(x)
    z, ripple = model.transform(x), ripple[model.offset_ :]
    skill = fnnfast.metrics.forecast_skill(ripple, z, 0, neighbors=8, theiler=model.window_)
    return model.dimension_ in (3, 4) and skill > 0.9


def test_a_torus_keeps_its_ripple():
    phase = 2 * np.pi * np.arange(10_000) / 200
    assert ripple_is_kept(np.sin(phase) + np.sin(7.137 * phase) / 3, np.sin(7.137 * phase))


def test_the_papers_torus_keeps_its_ripple(data_dir):
    x, _, height = np.loadtxt(data_dir / "torus.csv.gz", delimiter=",")
    assert ripple_is_kept(x, height)


def test_the_shape_holds_on_new_data_and_comes_from_its_term(lorenz):
    new = datasets.lorenz(3000, seed=1).observed
    kept, free = (fitted(lorenz, shape_weight=weight) for weight in (1, 0))
    assert shape(new, kept.transform(new), kept.cycle_) > 0.9
    assert shape(new, free.transform(new), free.cycle_) < 0.8
    assert_allclose(np.corrcoef(kept.transform(lorenz).T), np.eye(3), atol=0.05)


@pytest.mark.parametrize(
    "run",
    [lambda: datasets.lorenz96(10_000, sites=40), lambda: datasets.mackey_glass(10_000, delay=100)],
    ids=["Lorenz-96", "Mackey-Glass"],
)
def test_a_large_attractor_gets_a_bound_and_no_count(run):
    with pytest.warns(UserWarning, match="at least about [45].*dimension_ is None"):
        model = fitted(run().observed)
    assert (model.dimension_, model.is_lower_bound_) == (None, True)
    assert model.n_active_ > model.intrinsic_dimension_ > 4


def test_no_penalty_closes_a_unit_that_the_estimate_needs(lorenz):
    model = fitted(lorenz, strength=100, n_steps=100)
    assert model.intrinsic_dimension_ == pytest.approx(
        fnnfast.intrinsic_dimension(lorenz).dimension
    )
    assert model.dimension_ == 3
    assert model.variances_[2] > 0.01 * model.variances_[0]


def test_too_few_units_give_no_count(lorenz):
    with pytest.warns(UserWarning, match="needs 3 units, and n_latent is 2"):
        assert fitted(lorenz, n_latent=2, **UNTRAINED).dimension_ is None


def test_a_wild_sample_changes_nothing(lorenz):
    x = lorenz[:3000].copy()
    x[1500] = 100 * x.std()
    with pytest.warns(UserWarning, match="sample 1500 of x is 7"):
        z = (model := fitted(x)).transform(x)
    assert model.dimension_ == 3
    assert np.nanmax(np.abs(z)) < 1.2 * np.abs(model.transform(lorenz[:3000])).max()


def test_oversampling_does_not_cut_the_window_short(fine_lorenz):
    t = np.arange(0, len(fine_lorenz) - 1, 0.1)  # dt = 0.0002
    model = fitted(np.interp(t, np.arange(len(fine_lorenz)), fine_lorenz))
    assert 0.5 < model.window_ * 0.0002 < 1.4
    assert model.dimension_ == 3


def test_trials_shorter_than_a_cycle_give_the_uncut_count(fine_lorenz):
    assert fitted(np.split(fine_lorenz, 200)).dimension_ == 3


def test_a_sweep_prefers_the_model_with_three_units(lorenz):
    model = FNNEmbedding(device="cpu")
    result = fnnfast.sweep(model, lorenz, [0, 0.3], seeds=1)
    assert [member.strength for member in result.models] == [0, 0.3]
    assert result.best().n_active_ == 3


@pytest.mark.parametrize("seed", range(3))
def test_lorenz_gets_three_units(lorenz, seed):
    assert fitted(lorenz, random_state=seed).dimension_ == 3


def test_patience_waits_for_the_units_to_close(lorenz):
    assert fitted(lorenz, patience=2).dimension_ == 3


def test_a_map_gets_a_short_window():
    model = fitted(datasets.henon(2000).observed, **UNTRAINED)
    assert (model.taps_, model.window_, model.horizon_) == (4, 4, 2)


@pytest.mark.parametrize("kind", ["white", "walk", "AR(2)", "low-passed", "shuffled"])
def test_noise_gets_no_dimension(kind, lorenz):
    shocks = np.random.default_rng(0).normal(size=3000)
    x = {
        "white": shocks,
        "walk": shocks.cumsum(),
        "AR(2)": signal.lfilter([1], [1, -1.9, 0.95], shocks),
        "low-passed": signal.lfilter(*signal.butter(4, 0.05), shocks),
        "shuffled": fnnfast.dynamics.surrogates(lorenz, 1, "phase")[0],
    }[kind]
    with pytest.warns(UserWarning, match="cannot be told from noise"):
        model = fitted(x, **UNTRAINED)
    assert (model.verdict_, model.dimension_, model.intrinsic_dimension_) == ("noise", None, None)


@pytest.mark.parametrize("n", [12, 31, 78])
def test_a_short_series_is_embedded_but_gets_no_dimension(lorenz, n):
    with pytest.warns(UserWarning, match="(?i)too short to tell"):
        model = fitted(lorenz[:n], **UNTRAINED)
    assert (model.verdict_, model.dimension_) == ("undecided", None)
    assert len(model.transform(lorenz[:n])) > n / 2


def test_the_windows_parameters():
    x = np.sin(2 * np.pi * np.arange(6000) / 600)

    def layout(**options):
        model = fitted(x, **UNTRAINED, **options)
        return model.taps_, model.lag_, model.delay_, model.horizon_

    assert layout() == (20, 19, 150, None)
    assert layout(taps_per_delay=20, time_window=7) == (7, 8, 150, None)
    assert layout(max_lag=3, horizon=5) == (20, 3, 150, 5)
    assert layout(lag=4) == (20, 4, None, 10)


def test_an_irregular_signal_maps_back_to_the_last_sample(fine_lorenz):
    x = fine_lorenz[::4]  # fine enough for the target's taps to be narrower than the window's
    model = fitted(x, n_steps=200)
    restored = model.inverse_transform(model.transform(x))
    assert not model.rhythmic_
    assert np.mean((restored - x[model.offset_ :]) ** 2) < 0.05 * x.var()
