"""From networks and windows to a finished run."""

from collections.abc import Sequence
from typing import Any

import torch

from fnnfast._devices import full_precision
from fnnfast.losses import FNNLoss
from fnnfast.networks import Autoencoder
from fnnfast.training.batches import Sampler, stream_batches
from fnnfast.training.data import Data
from fnnfast.training.ensemble import Ensemble
from fnnfast.training.loop import Run, TrainingOptions, train
from fnnfast.training.objective import Objective
from fnnfast.training.runtime import one_thread, private_randomness

# Up to these rows and products in a step, waking other threads costs more than they save.
SERIAL_ROWS, SERIAL_PRODUCTS = 1024, 10**7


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
    objectives, samplers = [], []
    with private_randomness(seeds[0], device), full_precision(device):
        for network, penalty, seed in zip(networks, penalties, seeds, strict=True):
            n_latent = network.to(device).eval().check_shapes(example)
            if isinstance(penalty, FNNLoss):
                penalty.reset(n_latent)
            terms = options.shape_weight, options.open_units
            objectives.append(Objective(network, penalty, *terms).to(device))
            # Another stream than the one that the weights came from.
            generator = torch.Generator(device).manual_seed(seed ^ 0x9E3779B9)
            noise = options.input_noise, options.latent_noise
            samplers.append(Sampler(source, batch_size, n_latent, *noise, generator))
        objective = Ensemble(objectives) if len(objectives) > 1 else objectives[0]
        rows = batch_size * len(networks)
        # A convolution uses each weight many times, so a wide window counts too.
        products = rows * max(sum(w.numel() for w in networks[0].parameters()), source.width**2)
        is_small = device.type == "cpu" and rows <= SERIAL_ROWS and products <= SERIAL_PRODUCTS
        with one_thread(is_small):
            run = train(objective, stream_batches(samplers), options, data.held_out, len(networks))
    if isinstance(objective, Ensemble):
        objective.update_members()
    return run
