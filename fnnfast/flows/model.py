"""A trained flow: its encoder, and the compiled map that runs it and follows a recording."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import silu

# isort: split
import _fnnfast

from fnnfast._arrays import Floats
from fnnfast.neighbors.choices import choices

HIDDEN, MAX_UNITS, MAX_VALUES = (
    _fnnfast.flow_hidden,
    _fnnfast.flow_max_units,
    _fnnfast.flow_max_values,
)


class Track(NamedTuple):
    """For each step: the encoder's inputs, the values, and whether it starts a new stretch."""

    inputs: Floats
    values: Floats
    breaks: Any


class Run(NamedTuple):
    """Arrays of (runs, steps, ...): the state before each step, and what the step gives."""

    states: Floats
    values: Floats
    jacobians: Floats


class Filtered(NamedTuple):
    """What an extended Kalman filter finds at each step; csrc/flow/kernel.hpp describes each."""

    states: Floats
    updates: Floats
    covariances: Floats
    jacobians: Floats
    errors: Floats
    variances: Floats
    slopes: Any


class Layer(NamedTuple):
    """Weights and biases, for (models, rows, inputs)."""

    weights: Tensor
    biases: Tensor

    @classmethod
    def of(cls, matrices: Tensor) -> Layer:
        """Split (models, inputs + 1, outputs), whose last rows hold the biases."""
        return cls(*matrices.split(matrices.shape[1] - 1, dim=1))

    def __call__(self, inputs: Tensor) -> Tensor:
        return torch.baddbmm(self.biases, inputs, self.weights)


def features(inputs: Tensor, first: Layer, second: Layer) -> Tensor:
    """Return what two SiLU layers make of the inputs, followed by the inputs themselves."""
    return torch.cat([silu(second(silu(first(inputs)))), inputs], dim=-1)


@dataclass(frozen=True, eq=False)
class Model:
    """An encoder's three layers, and the map's weights as the kernel takes them.

    ``noise`` is the variance of each value's error. A step adds ``drift`` times their harmonic
    mean to the variance of each unit, which sets how far back the filter looks.
    """

    first: Floats
    second: Floats
    last: Floats
    weights: Floats
    box: Floats
    noise: Floats
    drift: float

    @property
    def units(self) -> int:
        return self.box.shape[1]

    def features(self, inputs: Floats) -> Floats:
        """Return what the encoder's last layer reads, with a 1 for its biases."""
        rows, *matrices = (torch.from_numpy(a[None]) for a in (inputs, self.first, self.second))
        found = features(rows, *map(Layer.of, matrices))[0].numpy()
        return np.hstack([found, np.ones((len(found), 1))])

    def encode(self, inputs: Floats) -> Floats:
        return self.features(inputs) @ self.last

    def run(self, starts: Floats, steps: int, jacobians: bool = False) -> Run:
        """Let the map run free from each of some states. It cannot leave its box."""
        job = len(self.noise), starts, steps, jacobians
        hardware = choices.get().instruction_set, torch.get_num_threads()
        return Run(*_fnnfast.flow_run(self.weights, self.box, *job, *hardware))

    def follow(self, track: Track, slopes: bool = False, anchors: Any = None) -> Filtered:
        """Estimate the state at each step of a track. ``anchors`` are its encoded inputs."""
        anchors = self.encode(track.inputs) if anchors is None else anchors
        drift = float(self.drift / np.mean(1 / self.noise))
        job = self.noise, drift, track.values, anchors, track.breaks, slopes
        instructions = choices.get().instruction_set
        return Filtered(*_fnnfast.flow_filter(self.weights, self.box, *job, instructions))

    def is_confined(self, states: Floats) -> Any:
        """Tell which states only the box has kept from running away."""
        return ((states <= self.box[0]) | (states >= self.box[1])).any(axis=-1)


def box_around(states: Floats) -> Floats:
    """Return the lowest and the highest state to allow: half their range past those given."""
    low, high = states.min(axis=0), states.max(axis=0)
    return np.array([low - (high - low) / 2, high + (high - low) / 2])
