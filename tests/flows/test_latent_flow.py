import copy
import pickle
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import savgol_filter

import fnnfast
from fnnfast import LatentFlow, Recording, datasets
from fnnfast.flows import faithfulness, refinement
from fnnfast.flows.lead import Lead

STATES = datasets.lorenz(12_000, dt=0.02, beta=8 / 3).states
CLEAN = STATES[:, 0]
NOISE = 0.05 * CLEAN.std() * np.random.default_rng(0).normal(size=len(CLEAN))
NOISY = CLEAN + NOISE
HENON = datasets.henon(2100).observed


@pytest.fixture(scope="module")
def flow():
    return LatentFlow().fit(Recording(NOISY[:10_000], dt=0.02))


@pytest.fixture(scope="module")
def henon():
    return LatentFlow(n_steps=150).fit(HENON[:2000])


def rms(errors):
    return np.sqrt(np.nanmean(np.square(errors)))


def test_lorenz_gives_its_three_exponents(flow):
    assert flow.is_faithful_
    first, second, third = flow.spectrum_
    assert (first, second) == (pytest.approx(0.906, rel=0.1), pytest.approx(0, abs=0.05))
    assert -30 < third < -7
    assert flow.kaplan_yorke_ == pytest.approx(2.06, abs=0.07)
    assert "per time unit" in str(flow)


def test_henon_gives_its_two(henon):
    assert_allclose(henon.spectrum_, [0.419, -1.623], rtol=0.05)


def test_it_forecasts_other_stretches_for_two_lyapunov_times(flow):
    starts = range(10_200, 11_800, 100)
    misses = [rms(flow.predict(NOISY[s - 200 : s], 110) - CLEAN[s : s + 110]) for s in starts]
    assert np.median(misses) < 0.1 * CLEAN.std()


def test_exact_data_are_led_by_the_regression(henon):
    alone = copy.copy(henon)
    alone.lead_ = None
    led, unled = (
        np.median([rms(model.predict(HENON[:s], 8) - HENON[s : s + 8]) for s in range(2000, 2020)])
        for model in (henon, alone)
    )
    assert led < 0.1 * unled


def test_a_noisy_past_is_not_led(henon):
    alone, past = copy.copy(henon), HENON[:2000] + 0.1 * NOISE[:2000]
    alone.lead_ = None
    assert_array_equal(henon.predict(past, 3), alone.predict(past, 3))


def test_a_series_with_another_dt_is_refused(flow):
    with pytest.raises(ValueError, match=r"must have one dt, not 0\.02 and 0\.01"):
        flow.predict(Recording(NOISY, dt=0.01), 3)


def test_the_flow_takes_over_from_a_regression_that_strays(henon, monkeypatch):
    follow = Lead.follow
    monkeypatch.setattr(Lead, "follow", lambda *a: follow(*a) + 5 * (np.arange(9)[:, None] > 5))
    assert_allclose(henon.predict(HENON[:2000], 9), HENON[2000:2009], atol=0.05)


def test_it_keeps_running(flow):
    run = flow.simulate(100_000)  # in several pieces
    assert_array_equal(run[:600], flow.predict(NOISY[:10_000], 600))
    assert run[-3000:].std() == pytest.approx(CLEAN.std(), rel=0.05)
    assert np.abs(np.diff(run, 2)).max() < 2 * np.abs(np.diff(CLEAN, 2)).max()


def test_a_final_gap_is_run_through(flow):
    gap = 7 * flow.coding_.length
    past, whole = np.append(NOISY[:1200], [np.nan] * gap), flow.predict(NOISY[:1200], gap + 10)
    assert_allclose(flow.predict(past, 10), whole[gap:])
    assert flow.predict(np.append(past, [np.nan] * 2000), 500).std() > 0.5 * CLEAN.std()
    assert flow.predict(NOISY[: flow.window_], 3).shape == (3,)


def test_denoising_beats_every_savitzky_golay_filter(flow):
    x, clean = NOISY[10_000:], CLEAN[10_000:]
    best = min(rms(savgol_filter(x, w, o) - clean) for w in range(7, 41, 2) for o in (2, 4, 6))
    assert rms(flow.denoise(x) - clean) < 2 / 3 * best


def test_denoising_keeps_gaps_and_trials(flow):
    x = np.where(np.random.default_rng(1).random(2000) < 0.05, np.nan, NOISY[10_000:])
    trials = flow.denoise(np.split(x, [700, 900]))
    assert [len(trial) for trial in trials] == [700, 200, 1100]
    assert_array_equal(np.isnan(np.concatenate(trials)), np.isnan(x))
    assert rms(np.concatenate(trials) - CLEAN[10_000:]) < 0.6 * NOISE.std()


@pytest.mark.filterwarnings("ignore:the model cannot follow")
@pytest.mark.parametrize("level", [0, 1, 5])
@pytest.mark.parametrize("kind", ["its own", "backwards", "spliced", "a sine", "too large"])
def test_denoising_never_does_harm(flow, kind, level):
    own, sine = CLEAN[10_000:], 10 * np.sin(np.arange(2000) / 4)
    spliced = np.where(np.arange(2000) // 400 == 2, sine, own)
    kinds = {"backwards": own[::-1], "spliced": spliced, "a sine": sine, "too large": 1.5 * own}
    clean = kinds.get(kind, own)
    x = clean + level * NOISE[:2000]
    assert rms(flow.denoise(x) - clean) <= rms(x - clean)


def test_a_series_that_it_cannot_follow_is_left_with_a_warning(flow):
    x = 10 * np.sin(np.arange(2000) / 2)
    with pytest.warns(UserWarning, match="cannot follow x"):
        assert_array_equal(flow.denoise(x), x)


def test_a_run_that_leaves_the_range_says_so_and_stays_finite(flow):
    broken = copy.copy(flow)
    broken.model_ = replace(flow.model_, weights=30 * flow.model_.weights)
    with pytest.warns(UserWarning, match="leaves the range of the training data at sample"):
        assert np.abs(broken.simulate(1000)).max() < 2 * np.abs(NOISY).max()


@pytest.mark.parametrize("name", ["flow", "henon"])
def test_it_is_saved_whole(name, request, tmp_path):
    model, past = request.getfixturevalue(name), {"flow": NOISY, "henon": HENON}[name][:900]
    model.save(tmp_path / "flow.safetensors")
    for other in fnnfast.load(tmp_path / "flow.safetensors"), pickle.loads(pickle.dumps(model)):
        assert str(other) == str(model)
        assert_array_equal(other.predict(past, 50), model.predict(past, 50))
        assert_array_equal(other.simulate(50), model.simulate(50))
        assert_array_equal(other.denoise(past), model.denoise(past))


def test_its_states_describe_the_next_sample(flow):
    z = flow.transform(NOISY[10_000:])
    assert rms(flow.inverse_transform(z)[:-1] - CLEAN[10_001 + flow.offset_ :]) < 2 * NOISE.std()


@pytest.mark.filterwarnings("error")
def test_it_takes_channels_trials_and_gaps():
    rng = np.random.default_rng(0)
    values = STATES[:4000, [0, 2]] + 0.3 * rng.normal(size=(4000, 2))
    values[rng.random(values.shape) < 0.02] = np.nan
    frame = pd.DataFrame(values, columns=["x", "z"]).assign(flat=7.0)
    model = LatentFlow(n_steps=120).fit([frame[i : i + 500] for i in range(0, 4000, 500)])
    swapped = frame[["flat", "z", "x"]]
    expected = np.column_stack([STATES[3900:3920, [0, 2]], np.full(20, 7)])
    assert_allclose(model.predict(swapped[:3900], 20), expected, atol=1.5)
    assert rms(model.denoise(swapped)[:, 1:] - STATES[:4000, [2, 0]]) < 0.2


def test_noise_is_not_faithful():
    model = LatentFlow(n_steps=30).fit(np.random.default_rng(0).normal(size=1000))
    assert (model.is_faithful_, model.spectrum_, model.kaplan_yorke_) == (False, None, None)
    assert "cannot be told from noise" in str(model)


def test_an_untrained_model_is_not_faithful():
    model = LatentFlow(n_steps=1).fit(HENON)
    assert (model.is_faithful_, model.spectrum_) == (False, None)
    assert "its own run" in model.reason_


def test_each_test_of_faithfulness_sees_its_own_fault():
    def sample(x):
        return faithfulness.Sample(Recording(x / CLEAN.std()), 1000, 20)

    data, twin = CLEAN[:6000:2], CLEAN[6000::2]
    impostors = 1.5 * twin, CLEAN[:3000], np.tile(twin[:1000], 3)
    for test, impostor in zip(faithfulness.TESTS, impostors, strict=True):
        own, like, unlike = (test.curve(sample(x)) for x in (data, twin, impostor))
        assert test.distance(own - like) < 1.5 * test.tolerance < test.distance(own - unlike)


def test_ctrl_c_keeps_the_model(monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(refinement.Learner, "learn", interrupt)
    with pytest.warns(UserWarning, match="interrupted"):
        model = LatentFlow(n_steps=12).fit(HENON[:600])
    assert model.interrupted_


def test_it_shows_progress(capsys):
    LatentFlow(n_steps=6, verbose=True).fit(HENON[:600])
    shown = capsys.readouterr().err
    assert "training: 100%" in shown
    assert "refining: 100%" in shown


def test_a_short_series_is_told_the_length_that_works(flow):
    with pytest.raises(ValueError, match=r"has 499 whole samples, and needs at least 500$"):
        LatentFlow().fit(HENON[:499])
    assert LatentFlow(n_steps=1).fit(HENON[:500]).cycle_
    with pytest.raises(ValueError, match=r"needs at least 2500$"):
        LatentFlow().fit(np.sin(2 * np.pi * np.arange(1000) / 100))
    with pytest.raises(ValueError, match=f"past is too short.* {flow.window_} samples"):
        flow.predict(NOISY[:5], 3)


@pytest.mark.parametrize(("n", "error"), [(0, ValueError), (1.5, TypeError), (10**9, ValueError)])
def test_a_bad_length_is_refused(flow, n, error):
    with pytest.raises(error, match="n must be"):
        flow.simulate(n)


def test_the_plot_shows_the_run(flow):
    ax = fnnfast.plots.free_run(flow, NOISY, 300)
    assert_array_equal(ax.lines[0].get_ydata(), NOISY[-300:])
    assert_array_equal(ax.lines[1].get_ydata(), flow.predict(NOISY, 300))
    plt.close("all")


def test_the_report_shows_the_spectrum_only_of_a_faithful_model(flow, tmp_path):
    report = fnnfast.analyze(Recording(NOISY[:1500], dt=0.02), steps=1, flow=True)
    assert "no spectrum" in report.cells()["notes"]
    for model in report.flow, flow:
        report.flow = model
        report.save(tmp_path / "page.html")
        page = (tmp_path / "page.html").read_text()
        assert ('id="free-run"' in page) == ("Kaplan–Yorke" in page) == (model is flow)
        assert ("is not faithful" in page) == (model is not flow)
    assert report.to_frame()["kaplan_yorke"][0] == flow.kaplan_yorke_


@pytest.mark.cuda
def test_it_trains_on_a_gpu():
    model = LatentFlow(n_steps=150, device="cuda").fit(HENON)
    assert_allclose(model.spectrum_, [0.419, -1.623], rtol=0.05)
