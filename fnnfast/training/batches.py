"""Random batches of windows and their noise."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from fnnfast.training.data import WindowSource
from fnnfast.training.objective import pair_distances

# Inputs, targets, latent noise, the windows' times and, with shapes, the distances to keep.
Batch = tuple[Tensor, ...]

# Batches are drawn many steps at a time, since a draw for one step is mostly overhead.
_VALUES_PER_DRAW = 2**19
_MAX_STEPS_PER_DRAW = 100


@dataclass
class Sampler:
    """Draws one model's batches, with replacement, and all of its noise."""

    source: WindowSource
    batch_size: int
    n_latent: int
    input_noise: float
    latent_noise: float
    generator: torch.Generator

    def draw(self, n_steps: int) -> Batch:
        """Return the batches of ``n_steps`` steps, stacked along a first axis."""
        source, shape = self.source, (n_steps, self.batch_size)
        rows = torch.randint(len(source), shape, generator=self.generator, device=source.device)
        inputs, targets, times = source.gather(rows)
        if self.input_noise:
            inputs = self._noise(inputs, inputs.shape, self.input_noise).add_(inputs)
        latent_noise = self._noise(inputs, (*shape, self.n_latent), self.latent_noise)
        if (shapes := source.shapes(rows)) is None:
            return inputs, targets, latent_noise, times
        return inputs, targets, latent_noise, times, normalize(pair_distances(shapes), dim=-1)

    def _noise(self, like: Tensor, shape: Sequence[int], deviation: float) -> Tensor:
        if not deviation:
            return like.new_zeros(shape)
        return like.new_empty(shape).normal_(std=deviation, generator=self.generator)


def stream_batches(samplers: Sequence[Sampler]) -> Iterator[Batch]:
    """Yield batches without end; those of several samplers gain a first axis of models."""
    first = samplers[0]
    values_per_step = first.batch_size * max(first.source.width, first.n_latent)
    n_steps = min(max(_VALUES_PER_DRAW // values_per_step, 1), _MAX_STEPS_PER_DRAW)
    # Samplers that start alike stay alike, so the models of one seed share their draws.
    seeds = [sampler.generator.initial_seed() for sampler in samplers]
    distinct = dict(zip(seeds, samplers, strict=True))
    while True:
        draws = {seed: sampler.draw(n_steps) for seed, sampler in distinct.items()}
        parts = zip(*(draws[seed] for seed in seeds), strict=True)
        stacked = [torch.stack(part, dim=1) if len(seeds) > 1 else part[0] for part in parts]
        yield from zip(*(part.unbind() for part in stacked), strict=True)
