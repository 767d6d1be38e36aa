"""Random batches of windows, gathered on the device from the series itself."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from fnnfast.series.checks import Series
from fnnfast.series.windows import window_span, window_starts

# Inputs, targets, latent noise and the windows' start times.
Batch = tuple[Tensor, ...]

# Batches are drawn many steps at a time, since a draw for one step is mostly overhead.
_VALUES_PER_DRAW = 2**19
_MAX_STEPS_PER_DRAW = 100


class WindowSource:
    """The input and target windows of some trajectories, in memory linear in their length.

    The target is the input moved ``horizon`` taps ahead. ``starts`` lists the samples at
    which such a pair fits inside one trajectory, and ``span`` is the pair's length.
    """

    def __init__(
        self, trajectories: list[Series], taps: int, lag: int, horizon: int, device: torch.device
    ) -> None:
        self.lag, self.horizon = lag, horizon
        self.span = window_span(taps + horizon, lag)
        starts = window_starts([len(series) for series in trajectories], self.span)
        self.starts = torch.from_numpy(starts).to(device)

        # Sorting samples by their time modulo the lag makes every window one run of memory.
        samples = np.concatenate(trajectories, dtype=np.float32)
        channels = samples.shape[1]
        samples = np.pad(samples, ((0, -len(samples) % lag), (0, 0)))
        by_phase = samples.reshape(-1, lag, channels).swapaxes(0, 1).ravel()
        self.width = taps * channels
        self._phase_length = len(samples) // lag
        self._windows = torch.from_numpy(by_phase).to(device).unfold(0, self.width, channels)

    def gather(self, starts: Tensor) -> tuple[Tensor, Tensor]:
        """Return the inputs and the targets at ``starts``, each (*starts.shape, width)."""
        rows = (starts % self.lag * self._phase_length + starts // self.lag).flatten()
        inputs = self._windows.index_select(0, rows)
        targets = self._windows.index_select(0, rows + self.horizon) if self.horizon else inputs
        return inputs.unflatten(0, starts.shape), targets.unflatten(0, starts.shape)

    def hold_out(self, fraction: float) -> Tensor:
        """Remove the last windows, and those that overlap them, from ``starts``; return them."""
        held_out = self.starts[-max(1, round(fraction * len(self.starts))) :]
        self.starts = self.starts[self.starts + self.span <= held_out[0]]
        return held_out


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
        starts, shape = self.source.starts, (n_steps, self.batch_size)
        picks = torch.randint(len(starts), shape, generator=self.generator, device=starts.device)
        times = starts.take(picks)
        inputs, targets = self.source.gather(times)
        if self.input_noise:
            inputs = self._noise(inputs, inputs.shape, self.input_noise).add_(inputs)
        latent_noise = self._noise(inputs, (*shape, self.n_latent), self.latent_noise)
        return inputs, targets, latent_noise, times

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
