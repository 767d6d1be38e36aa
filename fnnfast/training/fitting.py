"""From networks and windows to a finished run."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from fnnfast.losses import FNNLoss
from fnnfast.networks import Autoencoder
from fnnfast.training.batches import Sampler, stream_batches
from fnnfast.training.data import Data
from fnnfast.training.ensemble import Ensemble
from fnnfast.training.loop import Run, TrainingOptions, train
from fnnfast.training.objective import Objective
from fnnfast.training.runtime import full_precision, private_randomness

FOLLOWED_SHARE = 0.25  # of a batch, on which bending is measured


def fit(
    networks: Sequence[Autoencoder],
    penalties: Sequence[Any],
    seeds: Sequence[int],
    data: Data,
    options: TrainingOptions,
) -> Run:
    """Train networks in place, several as one batched model, and leave them in eval mode."""
    source, device = data.source, data.source.device
    example = source.gather(torch.arange(2, device=device))[0]
    batch_size = min(options.batch_size, len(source))
    followed = math.ceil(FOLLOWED_SHARE * batch_size) if options.bending else 0
    objectives, samplers = [], []
    with private_randomness(seeds[0], device), full_precision(device):
        for network, penalty, seed in zip(networks, penalties, seeds, strict=True):
            n_latent = network.to(device).eval().check_shapes(example)
            if isinstance(penalty, FNNLoss):
                penalty.reset(n_latent)
            objectives.append(Objective(network, penalty, options.bending).to(device))
            # Another stream than the one that the weights came from.
            generator = torch.Generator(device).manual_seed(seed ^ 0x9E3779B9)
            noise = options.input_noise, options.latent_noise
            samplers.append(Sampler(source, batch_size, n_latent, *noise, generator, followed))
        objective = Ensemble(objectives) if len(objectives) > 1 else objectives[0]
        run = train(objective, stream_batches(samplers), options, data.held_out, len(objectives))
    if isinstance(objective, Ensemble):
        objective.update_members()
    return run
