"""Estimators that train a network."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from sklearn.base import clone
from torch import nn

import fnnfast
from fnnfast import AutoencoderEmbedding, FNNEmbedding, FNNLoss, L1Reg, LinearEmbedding
from fnnfast.training import DivergenceError

pytestmark = pytest.mark.filterwarnings("ignore:nothing unfolded")


def unexplained(estimate, truth):
    return np.mean((estimate - truth[: len(estimate)]) ** 2) / truth.var()


@pytest.mark.parametrize("mixed_precision", [False, True])
def test_networks_learn(network_estimator, x, mixed_precision):
    model = network_estimator.set_params(n_steps=100, mixed_precision=mixed_precision)
    history = model.set_params(latent_regularizer=None).fit(x).history_
    assert history["loss"][-1] < 0.65 * history["loss"][0]
    assert not history["penalty"].any()
    assert model.false_fractions_.shape == (2,)


def test_the_target_can_lie_ahead():
    x = np.sin(np.arange(400) / 3)
    options = {"input_noise": 0, "latent_noise": 0, "latent_regularizer": None}
    model = LinearEmbedding(2, time_window=4, lag=2, horizon=3, n_steps=600, **options)
    targets = model.decode(model.fit_transform(x))[:300]
    assert unexplained(targets[:, 0], x[6:]) < 0.02
    assert unexplained(targets[:, 3], x[12:]) < 0.02


@pytest.mark.parametrize(
    "penalty",
    [L1Reg(1), fnnfast.L2Reg(1), fnnfast.DeCov(1), fnnfast.compat.FNN(1), lambda z: z.var()],
)
def test_any_penalty_shrinks_the_latent(mlp, x, penalty):
    mlp.set_params(n_steps=30, latent_regularizer=None)
    penalized = clone(mlp).set_params(latent_regularizer=penalty).fit(x)
    gains = [m.network_.encoder[-1].gain.sum().item() for m in (penalized, mlp.fit(x))]
    assert gains[0] < gains[1]


def test_own_modules_and_penalty_are_copied_and_dropout_is_seeded(x):
    encoder = nn.Sequential(nn.Linear(10, 3), nn.Tanh(), nn.Dropout(0.2))
    decoder = nn.Sequential(nn.Linear(3, 10), nn.Unflatten(1, (10, 1)))
    penalty, weight = FNNLoss(0.1, momentum=0.5), encoder[0].weight.clone()
    model = AutoencoderEmbedding(encoder, decoder, latent_regularizer=penalty, n_steps=5)
    state = torch.get_rng_state()
    assert_array_equal(model.fit_transform(x), model.fit_transform(x))
    assert torch.equal(state, torch.get_rng_state())
    assert torch.equal(encoder[0].weight, weight)
    assert not torch.equal(model.network_.encoder[0].weight.cpu(), weight)
    assert penalty.false_fractions is None


@pytest.mark.parametrize(("n_in", "n_out", "message"), [(7, 10, "batch, 10"), (10, 1, "10 values")])
def test_own_modules_of_the_wrong_size_are_refused(x, n_in, n_out, message):
    with pytest.raises(ValueError, match=message):
        AutoencoderEmbedding(nn.Linear(n_in, 2), nn.Linear(2, n_out)).fit(x)


@pytest.mark.parametrize("n_windows", [2, 31, 33])
def test_no_number_of_windows_leaves_a_bad_batch(mlp, x, n_windows):
    assert mlp.fit(x[: n_windows + 9]).history_["step"][-1] == mlp.n_steps


def test_seeds_differ_and_generators_are_not_advanced(mlp, x):
    def embed(seed):
        return mlp.set_params(random_state=seed).fit_transform(x)

    assert not np.allclose(embed(0), embed(1))
    assert not np.allclose(embed(None), embed(None))
    for generator in (np.random.RandomState(3), np.random.default_rng(3)):
        assert_array_equal(embed(generator), embed(generator))


def test_validation_error_is_that_of_the_held_out_series(mlp, x):
    mlp.fit(x[:400], validation=x[400:])
    windows = np.lib.stride_tricks.sliding_window_view(x[400:], 10)
    error = np.mean((mlp.decode(mlp.transform(x[400:])) - windows) ** 2) / x[:400].var()
    assert mlp.validation_error_ == pytest.approx(error, rel=1e-4)
    assert {len(column) for column in mlp.history_.values()} == {6}


def test_early_stopping_keeps_the_best_weights(mlp, x):
    noise = np.random.default_rng(0).normal(size=200)
    mlp.set_params(n_steps=400, patience=2, latent_regularizer=None)
    history = mlp.fit(x, validation=noise).history_
    assert history["step"][-1] < 400
    assert mlp.validation_error_ == history["validation"][-3] == history["validation"].min()


@pytest.mark.parametrize("steps_done", [0, 120])
def test_ctrl_c_keeps_a_usable_model(mlp, x, steps_done):
    remaining = iter(range(steps_done, -1, -1))

    def interrupt(z):
        if not next(remaining):
            raise KeyboardInterrupt
        return z.sum() * 0

    with pytest.warns(UserWarning, match="interrupted"):
        z = mlp.set_params(n_steps=1000, latent_regularizer=interrupt).fit_transform(x)
    assert mlp.interrupted_
    assert z.std() > 0
    assert mlp.history_["step"].tolist() == list(range(50, steps_done, 50))


@pytest.mark.parametrize("rate", [1e4, 1e30])
def test_divergence_is_an_error(network_estimator, x, rate):
    with pytest.raises(DivergenceError, match=r"diverged.*learning_rate"):
        network_estimator.set_params(learning_rate=rate).fit(x)


@pytest.mark.parametrize(
    "option",
    [
        {"n_latent": 0},
        {"n_steps": 2.5},
        {"batch_size": 1},
        {"time_window": 0},
        {"horizon": -1},
        {"learning_rate": np.nan},
        {"input_noise": -1},
        {"validation_fraction": 1},
        {"patience": 0},
        {"latent_regularizer": 0.1},
        {"latent_regularizer": FNNLoss},
        {"random_state": "seed"},
        {"device": "gpu"},
        {"device": "cuda:99"},
    ],
)
def test_bad_options_are_named(mlp, x, option):
    with pytest.raises((TypeError, ValueError), match=next(iter(option))):
        mlp.set_params(**option).fit(x)


def test_fit_works_where_gradients_are_off(mlp, x):
    expected = mlp.fit_transform(x)
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            assert_array_equal(mlp.fit_transform(x), expected)


def test_a_callers_autocast_block_changes_nothing(network_estimator, x):
    expected = network_estimator.fit_transform(x)
    with torch.autocast("cpu", torch.bfloat16):
        assert_array_equal(network_estimator.fit_transform(x), expected)


def test_a_plain_function_counts_as_a_penalty(x):
    model = FNNEmbedding(4, latent_regularizer=lambda z: 1e-9 * z.var(), n_steps=100)
    with pytest.warns(UserWarning, match="nothing unfolded"):
        model.fit(x)


def test_progress_bar_shows_on_request(mlp, x, capsys):
    mlp.fit(x)
    assert not capsys.readouterr().err
    mlp.set_params(verbose=True).fit(x)
    assert "6/6" in capsys.readouterr().err


def test_fits_load_only_what_they_need():
    script = """
import sys, numpy, fnnfast
x = numpy.sin(numpy.arange(99.0))
fnnfast.ETDEmbedding(2).fit(x)
assert "torch" not in sys.modules
fnnfast.MLPEmbedding(n_steps=2, device="cpu").fit(x)
assert "torch._dynamo" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
