"""The one training loop, for a single network or for many stacked into one."""

from fnnfast.training.batches import Sampler, stream_batches
from fnnfast.training.data import Data, Examples, Later, WindowSource
from fnnfast.training.ensemble import Ensemble
from fnnfast.training.fitting import fit
from fnnfast.training.loop import Run, TrainingOptions, train
from fnnfast.training.monitor import DivergenceError, History
from fnnfast.training.objective import Objective
from fnnfast.training.runtime import hides_progress, private_randomness

__all__ = [
    "Data",
    "DivergenceError",
    "Ensemble",
    "Examples",
    "History",
    "Later",
    "Objective",
    "Run",
    "Sampler",
    "TrainingOptions",
    "WindowSource",
    "fit",
    "hides_progress",
    "private_randomness",
    "stream_batches",
    "train",
]
