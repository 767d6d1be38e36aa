"""The one training loop, for a single network or for many stacked into one."""

from fnnfast.training.batches import Sampler, WindowSource, stream_batches
from fnnfast.training.ensemble import Ensemble
from fnnfast.training.loop import Run, TrainingOptions, train
from fnnfast.training.monitor import DivergenceError, History
from fnnfast.training.objective import Objective
from fnnfast.training.runtime import choose_device, private_randomness

__all__ = [
    "DivergenceError",
    "Ensemble",
    "History",
    "Objective",
    "Run",
    "Sampler",
    "TrainingOptions",
    "WindowSource",
    "choose_device",
    "private_randomness",
    "stream_batches",
    "train",
]
