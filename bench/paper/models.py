"""The models of the paper's tables, by the names that it gives them."""

from typing import Any

import torch
from torch import nn

import fnnfast
from bench.controls import FixedWeights
from fnnfast.losses import FNNLoss, L1Reg, Penalty
from fnnfast.networks import Autoencoder, initialize

from .fits import Fit, Setup, Task

WINDOW = 10
QUICK_STEPS = 40

_LINEAR = {"ICA": fnnfast.ICAEmbedding, "tICA": fnnfast.TICAEmbedding, "ETD": fnnfast.ETDEmbedding}
_NETWORKS: dict[str, Any] = {"MLP": fnnfast.MLPEmbedding, "LSTM": fnnfast.LSTMEmbedding}


def replicates(
    setup: Setup,
    task: Task,
    model: str,
    count: int | None = None,
    *,
    strength: float | None = None,
    n_latent: int = 10,
) -> list[Fit]:
    """One fit of a linear model or of the "raw" series, or one per seed of a network."""
    labels = {"strength": strength, "n_latent": n_latent}
    if model == "raw":
        return [Fit(task, model, None, labels)]
    if model in _LINEAR:
        return [Fit(task, model, _LINEAR[model](n_latent, time_window=WINDOW), labels)]
    options = {"device": "cpu", "verbose": False} | (
        {"n_steps": QUICK_STEPS} if setup.quick else {}
    )
    return [
        Fit(
            task,
            model,
            _network(model, strength, n_latent, seed).set_params(random_state=seed, **options),
            labels,
        )
        for seed in setup.seeds(count)
    ]


def _network(model: str, strength: float | None, n_latent: int, seed: int) -> Any:
    if model == "FNNEmbedding":
        return fnnfast.FNNEmbedding(n_latent)
    if model == "tanh":
        return _tanh_autoencoder(n_latent, seed)
    architecture, _, penalty = model.partition("-")
    network = _NETWORKS[architecture](n_latent, time_window=WINDOW)
    return network.set_params(
        latent_regularizer=_penalty(penalty, strength, network.default_penalty())
    )


def _penalty(name: str, strength: float | None, default: FNNLoss) -> Penalty | None:
    """The penalty after a model's hyphen, by default as strong as the network's own."""
    strength = default.strength if strength is None else strength
    if not name or strength == 0:
        return None
    if name == "FNN":
        settings: dict[str, Any] = {**default.settings(), "strength": strength}
        return FNNLoss(**settings)
    return {"L1": L1Reg, "fixed": FixedWeights}[name](strength)


def _tanh_autoencoder(n_latent: int, seed: int) -> Any:
    """Jiang and He (2017): one tanh layer, trained on the reconstruction error alone."""
    encoder = nn.Sequential(nn.Linear(WINDOW, n_latent), nn.Tanh())
    network = Autoencoder(encoder, nn.Linear(n_latent, WINDOW))
    initialize(network, torch.Generator().manual_seed(seed))
    return fnnfast.AutoencoderEmbedding(
        encoder,
        network.decoder,
        time_window=WINDOW,
        latent_regularizer=None,
        input_noise=0,
        latent_noise=0,
    )
