"""What FNNEmbedding makes of signals whose answer is known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

import fnnfast
from fnnfast import FNNEmbedding, datasets
from fnnfast.embeddings.loops import facing_the_loop

UNTRAINED = {"n_steps": 2, "batch_size": 16, "device": "cpu"}
pytestmark = pytest.mark.filterwarnings("ignore:nothing unfolded")


def fitted(x, **options):
    return FNNEmbedding(**{"device": "cpu"} | options).fit(x)


def noisy(x, share=0.05):
    return x + share * x.std() * np.random.default_rng(0).normal(size=len(x))


def turns(z):
    z = z[:, :2] - z[:, :2].mean(0)
    return abs(np.ptp(np.unwrap(np.arctan2(*z.T)))) / (2 * np.pi)


def roughness(z):
    return np.linalg.norm(np.diff(z, 2, axis=0)) / np.linalg.norm(np.diff(z, axis=0))


@pytest.fixture(scope="module")
def lorenz():
    return datasets.lorenz(5000).observed


@pytest.fixture(scope="module")
def fine_lorenz():
    return datasets.lorenz(60_000, dt=0.002).observed


@pytest.fixture(scope="module")
def heart():
    """Sixty uneven beats of 100 samples under noise and a wandering baseline, and its model."""
    t = np.arange(6000)
    since = (t[:, None] - np.cumsum(np.random.default_rng(0).normal(100, 4, 62)) + 100) / 100
    beats = (np.exp(-((since / 0.025) ** 2)) + 0.3 * np.exp(-(((since - 0.3) / 0.08) ** 2))).sum(1)
    x = noisy(beats, 0.2) + 1.5 * beats.std() * np.sin(t / 150)
    return x, fitted(x)


def test_a_noisy_limit_cycle_gets_two_units_that_describe_the_last_sample():
    x = noisy(datasets.van_der_pol(5000).observed)
    model = fitted(x)
    z = model.transform(x)
    assert (model.verdict_, model.dimension_, z.shape[1]) == ("periodic", 2, 2)
    assert_allclose(z.var(axis=0), np.sort(model.variances_)[::-1][:2], rtol=1e-4)
    restored = model.inverse_transform(z)[2:-2]
    errors = [np.var(restored - x[model.offset_ + k :][: len(restored)]) for k in (0, 2, 4)]
    assert errors[1] < min(errors[0], errors[2], 0.02 * x.var())


def test_a_wandering_heartbeat_is_a_smooth_loop_that_turns_once_a_beat(heart):
    x, model = heart
    z = model.transform(x)
    assert model.baseline_removed_
    assert model.dimension_ <= 4
    assert roughness(z) < 0.5
    assert turns(z) == pytest.approx(len(z) / 100, abs=1.5)


def test_a_removed_baseline_reads_no_future_and_no_level(heart, tmp_path):
    x, model = heart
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


def test_the_loop_is_found_from_any_side():
    phase = np.arange(4000) / 10
    tube = np.c_[np.cos(phase), np.sin(phase), 3 * np.sin(phase / 50)]
    z = tube @ np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
    seen = z @ facing_the_loop(z[:-1], z[1:])
    assert_allclose(np.hypot(*seen[:, :2].T), 1, atol=0.02)
    assert seen[:, 2].std() < seen[:, :2].std(0).min()


def test_turning_the_axes_changes_nothing_that_is_decoded(monkeypatch):
    x = datasets.rossler(2000, dt=0.2).observed
    turned = fitted(x, n_latent=4, **UNTRAINED)
    monkeypatch.setattr(FNNEmbedding, "_face_the_loop", lambda *_: None)
    plain = fitted(x, n_latent=4, **UNTRAINED)
    rows = plain.windows(x).rows()
    assert not np.allclose(turned.to_latent(rows), plain.to_latent(rows), atol=0.1)
    assert_allclose(*(m.from_latent(m.to_latent(rows)) for m in (turned, plain)), atol=1e-3)


def test_oversampling_does_not_cut_the_window_short(fine_lorenz):
    t = np.arange(0, len(fine_lorenz) - 1, 0.1)  # dt = 0.0002
    model = fitted(np.interp(t, np.arange(len(fine_lorenz)), fine_lorenz))
    assert 0.5 < model.window_ * 0.0002 < 1.2
    assert model.dimension_ == 3


def test_trials_shorter_than_a_cycle_give_the_uncut_count(fine_lorenz):
    assert fitted(np.split(fine_lorenz, 200)).dimension_ == 3


def test_a_sweep_prefers_the_model_with_three_units(lorenz):
    model = FNNEmbedding(device="cpu")
    assert fnnfast.sweep(model, lorenz, [0, 0.1]).best().n_active_ == 3


@pytest.mark.parametrize("seed", range(3))
def test_lorenz_gets_three_units(lorenz, seed):
    assert fitted(lorenz, random_state=seed).dimension_ == 3


def test_patience_waits_for_the_units_to_close(lorenz):
    assert fitted(lorenz, patience=2).dimension_ == 3


def test_a_map_gets_a_short_window_and_no_bending():
    model = fitted(datasets.henon(2000).observed, **UNTRAINED)
    assert (model.taps_, model.window_, model.horizon_) == (4, 4, 2)
    assert model.training_options().bending is None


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
    assert (model.verdict_, model.dimension_) == ("noise", None)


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

    assert layout() == (20, 20, 150, None)
    assert layout(taps_per_delay=20, time_window=7) == (7, 10, 150, None)
    assert layout(max_lag=3, horizon=5) == (20, 3, 150, 5)
    assert layout(lag=4) == (20, 4, None, 10)


def test_too_many_channels_are_refused_before_any_work(monkeypatch):
    monkeypatch.setattr("fnnfast.embeddings.fnn.estimate_scale", None)
    with pytest.raises(ValueError, match="1000 channels"):
        FNNEmbedding().fit(np.random.default_rng(0).normal(size=(2000, 1000)))


def test_an_irregular_signal_maps_back_to_the_last_sample(fine_lorenz):
    x = fine_lorenz[::4]  # fine enough for the target's taps to be narrower than the window's
    model = fitted(x, n_steps=200)
    restored = model.inverse_transform(model.transform(x))
    assert not model.rhythmic_
    assert np.mean((restored - x[model.offset_ :]) ** 2) < 0.05 * x.var()
