from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import fnnfast
from fnnfast import LatentFlow, datasets
from fnnfast.dynamics import challenger, forecast, local
from fnnfast.dynamics.candidates import Autoregression, Regression, analogues, smap_weights
from fnnfast.dynamics.contest import Contest
from fnnfast.embeddings.states import States
from fnnfast.series.recording import Recording

HENON = datasets.henon(1000).observed
LORENZ = datasets.lorenz(3020)


def noise(n, seed=0, *coefficients):
    return lfilter([1], [1, *coefficients], np.random.default_rng(seed).normal(size=n))


def test_it_continues_a_flow_and_beats_the_linear_model():
    x = LORENZ.observed
    result = forecast(x[:-20], 20)
    assert result.values.shape == result.skill.shape == result.error.shape == (20,)
    assert_allclose(result.values[:8], x[-20:-12], atol=0.05 * x.std())
    assert result.skill[-1] > result.linear_skill[-1] + 0.5
    assert result.models[-1] != "linear"
    assert_allclose(1 - result.error**2 / x[1500:].var(), result.skill, atol=0.05)


def test_a_hundred_points_serve():
    x = datasets.logistic(103).observed
    result = forecast(x[:100], 3)
    assert result.values[0] == pytest.approx(x[100], abs=0.03)
    assert result.skill[0] > 0.9 > 0.5 > result.linear_skill[0]


@pytest.mark.parametrize("samples", [60, 100, 1000])
def test_noise_scores_nothing(samples):
    results = [forecast(noise(samples, seed), 3) for seed in range(6)]
    assert max(result.skill.max() for result in results) < 0.1
    assert np.mean([result.skill for result in results]) < 0
    assert "No model" in str(results[0])


def test_linear_noise_gets_its_ceiling_and_no_more():
    result = forecast(noise(5000, 0, -0.9), 10)
    assert_allclose(result.skill, 0.81 ** np.arange(1, 11), atol=0.08)
    assert (result.skill > result.linear_skill - 0.02).all()


def test_sunspots_are_never_clearly_worse_than_linear():
    sunspots = pytest.importorskip("statsmodels.datasets.sunspots")
    result = forecast(sunspots.load_pandas().data["SUNACTIVITY"], 11)
    assert result.skill[0] > 0.8
    assert (result.skill > result.linear_skill - 0.05).all()


def test_no_replayed_forecast_depends_on_what_came_after_it():
    changed = np.concatenate([HENON[:700], noise(300)])
    steps = np.arange(1, 9)
    (_, one), (_, other) = (
        next(Contest(States(Recording(x), 8), 999, 8, None).run(0, steps)) for x in (HENON, changed)
    )
    # A query is before the change as long as its first outcome is the same, or just changed.
    before = int((one.truth[:, 0] == other.truth[:, 0]).sum()) + 1
    assert before > 100
    assert not np.array_equal(one.truth[:before], other.truth[:before])
    assert_allclose(one.forecasts[:before], other.forecasts[:before], atol=1e-4)
    assert not np.allclose(one.forecasts[before], other.forecasts[before], atol=0.01)


def test_a_trend_with_a_season_is_carried_on():
    t = np.arange(252)
    x = 0.05 * t + np.sin(np.pi * t / 6)
    assert_allclose(forecast((x + 0.05 * noise(252))[:240], 12).values, x[240:], atol=0.25)


def test_gaps_are_skipped_even_at_the_end():
    x = LORENZ.observed
    gappy = np.where(np.random.default_rng(0).random(3000) < 0.1, np.nan, x[:3000])
    gappy[[-1, -2, -4]], gappy[-3] = np.nan, x[2997]
    result = forecast(gappy, 3)
    assert_allclose(result.values, x[3000:3003], atol=0.15 * x.std())
    assert result.skill.min() > 0.9


def test_all_trials_teach_and_the_last_is_continued():
    trials = list(HENON[:990].reshape(-1, 10)[::-1])
    assert_allclose(forecast(trials, 2).values, HENON[10:12], atol=0.05)
    assert_allclose(forecast([HENON[100:], HENON[:2]], 1).values, HENON[2], atol=0.05)


def test_a_channel_learns_from_the_others():
    driver = noise(403)
    frame = pd.DataFrame({"lead": driver[3:], "flat": 7.0, "follow": 100 + 5 * driver[:-3]})
    result = forecast(frame, 4)
    table = result.to_frame()
    assert list(table.columns[:3]) == list(result.names) == ["lead", "flat", "follow"]
    assert_array_equal(table["follow upper"], result.upper[:, 2])
    assert_allclose(table["follow"][:3], 100 + 5 * driver[-3:], atol=0.01)
    assert (table["flat"] == 7).all()
    assert (result.channel_skill[:3, 2] > 0.99).all()
    assert result.channel_skill[3, 2] < 0.05 > result.channel_skill[:, 0].max()


def test_the_users_states_are_used():
    x = LORENZ.observed[:1500]
    informed = forecast(x, 15, embedding=LORENZ.states[5:1500])
    misled = forecast(x, 15, embedding=noise(1500))
    assert informed.skill[-1] > 0.7
    assert_allclose(misled.skill, misled.linear_skill, atol=0.01)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_do_not_matter(unit):
    assert_allclose(forecast(HENON[:300] * unit, 2).values / unit, HENON[300:302], atol=0.05)


@pytest.mark.parametrize("horizon", [1, 7, 70])
def test_a_short_series_is_told_the_length_that_works(horizon):
    needed = 25 + 3 * horizon
    with pytest.raises(ValueError, match=f"too short.* needs at least {needed}$"):
        forecast(HENON[: needed - 1], horizon)
    result = forecast(HENON[:needed], horizon)
    assert np.isfinite([result.values, result.skill]).all()


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (np.where(np.arange(1000) % 2, HENON, np.nan), "too many gaps"),
        (np.ones(100), "constant"),
        (np.append(HENON[:50], np.zeros(200)), "constant over its second half"),
        ([HENON, np.full(5, np.nan)], "last trial"),
    ],
)
def test_a_series_with_no_answer_says_why(x, message):
    with pytest.raises(ValueError, match=message):
        forecast(x, 1)


def test_the_plots_show_the_values_and_the_skill():
    result = forecast(pd.DataFrame(datasets.henon(200).states, columns=["x", "$\\bad{$"]), 4)
    ax = result.plot(channel="$\\bad{$")
    ax.figure.canvas.draw()
    assert_array_equal(ax.lines[1].get_ydata(), result.values[:, 1])
    assert_array_equal(result.plot_skill().lines[1].get_ydata(), result.skill)
    assert f"{result.skill[-1]:.2f} at step 4" in str(result)
    plt.close("all")


def test_the_linear_models_match_least_squares():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(200, 3))
    outcomes = 1 + rows @ rng.uniform(1, 2, (3, 2)) + 0.1 * rng.normal(size=(200, 2))
    outcomes[:60, 1] = np.nan
    design, past = np.column_stack([np.ones(200), rows]), torch.tensor(rows)
    expected = [np.linalg.lstsq(design[n:], outcomes[n:, i])[0] for i, n in enumerate((0, 60))]
    assert_allclose(Regression(past, past).coefficients(torch.tensor(outcomes)), expected, 1e-6)

    x = 3 + noise(300, 0, -1.3, 0.7)
    rows = np.column_stack([x[2:], x[1:-1], x[:-2]])
    fit, path = np.linalg.lstsq(np.column_stack([np.ones(298), rows[:, 1:]]), x[2:])[0], list(x)
    for _ in range(5):
        path.append(fit @ [1, path[-1], path[-2]])
    model = Autoregression(torch.tensor(rows), torch.tensor(rows[-1:]), 5)
    assert_allclose(model.predict(np.arange(1, 6), None)[0, 0], path[-5:], 1e-6)


def test_local_smap_weights_match_least_squares():
    rng = np.random.default_rng(0)
    offsets, outcomes = rng.normal(size=(12, 3)), rng.normal(size=12)
    distances = np.linalg.norm(offsets, axis=1)
    weights = np.exp(-2 * distances / distances.mean())
    design = np.column_stack([np.ones(12), offsets]) * weights[:, None]
    found = smap_weights(torch.tensor(offsets)[None], torch.tensor(distances**2)[None], [(2, 0)])
    expected = np.linalg.lstsq(design, outcomes * weights)[0][0]
    assert found[0, 0].numpy() @ outcomes == pytest.approx(expected)


def test_an_analogue_slides_to_where_the_orbit_passes_nearest():
    def circle(t):
        return torch.stack([t.cos(), t.sin()], dim=-1)

    times, query = 0.3 * torch.arange(20.0), torch.tensor([3.1])
    nearest = (times - query).abs().argsort()[None]
    for is_step, expected in ((True, 3.1), (False, 3.0)):
        rows, weights = analogues(circle(times), torch.full((19,), is_step), circle(query), nearest)
        assert weights.sum() == pytest.approx(1)
        assert (times[rows] * weights).sum() == pytest.approx(expected, abs=0.006)


def test_the_laser_is_carried_on_for_a_hundred_steps(data_dir):
    x = np.load(data_dir / "more/santafe_laser.npy").ravel()
    stretches = [np.split(x[start : start + 1100], [1000]) for start in range(0, 9000, 300)]
    errors = [np.mean((forecast(a, 100).values - b) ** 2) / b.var() for a, b in stretches]
    assert np.median(errors) < 0.1


def test_a_long_forecast_fades_without_a_jump():
    x = datasets.lorenz(4000, dt=0.02).observed
    values = forecast(x, 600).values
    assert np.abs(np.diff(np.append(x[-2:], values), 2)).max() < np.abs(np.diff(x, 2)).max()
    assert values[:50].std() > 0.3 * x.std() > values[-200:].std()


def test_a_flow_joins_where_it_wins(monkeypatch):
    monkeypatch.setattr(fnnfast, "LatentFlow", partial(LatentFlow, n_steps=200))
    x = datasets.lorenz(5100, dt=0.025, beta=8 / 3).observed
    x = x + 0.05 * x.std() * noise(5100)
    result, without = (forecast(x[:5000], 100, flow=flow) for flow in (None, False))
    assert "flow" in result.models
    assert "flow" not in without.models
    assert result.skill[-1] > without.skill[-1] + 0.2
    assert_allclose(result.values[:30], x[5000:5030], atol=0.3 * x.std())


def test_a_horizon_may_reach_past_what_a_flow_was_tested_on(monkeypatch):
    monkeypatch.setattr(fnnfast, "LatentFlow", partial(LatentFlow, n_steps=100))
    result = forecast(HENON, 250, flow=True)
    assert "flow" in result.models[:10]
    assert np.isfinite([result.values, result.lower, result.upper, result.skill]).all()


def test_noise_is_not_worth_a_flow_and_a_short_series_cannot_have_one():
    assert not challenger.is_worth_a_flow(Recording(noise(6000, 0, -0.9)), 100)
    with pytest.raises(ValueError, match="needs at least 500"):
        forecast(HENON[:300], 3, flow=True)


def test_a_neighbour_with_a_gap_counts_as_the_others():
    values = torch.tensor([[1.0, np.nan], [np.nan, np.nan], [4.0, np.nan]])
    blended = local.blend(values, torch.tensor([[0, 1, 2]]), torch.tensor([[0.2, 0.7, 0.1]]))
    assert_allclose(blended, [[2, np.nan]], 1e-6)
