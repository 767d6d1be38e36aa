"""The training loop."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from tqdm import tqdm

from fnnfast.training.batches import Batch
from fnnfast.training.graph import GraphedStep
from fnnfast.training.monitor import History, Monitor
from fnnfast.training.runtime import flushed_denormals, hides_progress
from fnnfast.training.schedule import learning_rate_at
from fnnfast.training.step import TrainingStep

# A report is the only time that the host waits for the device.
_MAX_STEPS_PER_REPORT = 50
_MIN_REPORTS = 20


@dataclass(frozen=True)
class TrainingOptions:
    """How to train; the estimators document each option."""

    n_steps: int
    learning_rate: float
    batch_size: int = 256
    input_noise: float = 0.0
    latent_noise: float = 0.0
    shape_weight: float = 0.0
    open_units: int = 0
    muon: bool = False
    patience: int | None = None
    cuda_graph: bool = False
    mixed_precision: bool = False
    verbose: bool | None = False


@dataclass(frozen=True)
class Run:
    """Each model's history and final validation error, and whether Ctrl-C ended the run."""

    histories: list[History]
    validation_errors: list[float] | None
    interrupted: bool


def train(
    objective: nn.Module,
    batches: Iterator[Batch],
    options: TrainingOptions,
    validation: tuple[Tensor, Tensor] | None = None,
    n_models: int = 1,
) -> Run:
    """Train an objective in place, and leave it in eval mode.

    Parameters
    ----------
    objective : Objective or Ensemble
    batches : iterator
        Yields the objective's arguments, on its device.
    options : TrainingOptions
    validation : (Tensor, Tensor), optional
        Held-out inputs and targets, the same for every model.
    n_models : int
        The size of the ensemble.
    """
    step = TrainingStep(objective.train(), n_models, options.mixed_precision, options.muon)
    device = step.weights[0].device
    monitor = Monitor(objective, n_models, options.patience)
    hidden = hides_progress(options.verbose)
    interrupted = False
    with (
        tqdm(total=options.n_steps, desc="training", unit="step", disable=hidden) as progress,
        torch.cuda.device(device if device.type == "cuda" else -1),
        flushed_denormals(),
    ):
        advance = GraphedStep(step) if options.cuda_graph and device.type == "cuda" else step
        try:
            for steps in _rounds(options.n_steps):
                rates = [learning_rate_at(i, options.n_steps, options.learning_rate) for i in steps]
                for rate in torch.tensor(rates, dtype=torch.float32, device=device).unbind():
                    advance(rate, *next(batches))
                losses = step.take_loss_sums() / len(steps)
                monitor.report(steps.stop, losses, _validate(objective, validation, n_models))
                progress.set_postfix(loss=losses.sum(0).mean().item(), refresh=False)
                progress.update(len(steps))
                if monitor.all_stopped:
                    break
        except KeyboardInterrupt:
            interrupted = True
    histories = monitor.finish()
    errors = _validate(objective, validation, n_models)
    objective.eval()
    return Run(histories, None if errors is None else errors.tolist(), interrupted)


def _rounds(n_steps: int) -> Iterator[range]:
    length = min(math.ceil(n_steps / _MIN_REPORTS), _MAX_STEPS_PER_REPORT)
    return (range(start, min(start + length, n_steps)) for start in range(0, n_steps, length))


@torch.no_grad()
def _validate(
    objective: nn.Module, validation: tuple[Tensor, Tensor] | None, n_models: int
) -> Tensor | None:
    if validation is None:
        return None
    windows = [part.expand(n_models, -1, -1) if n_models > 1 else part for part in validation]
    errors, _ = objective.eval()(*windows)
    objective.train()
    return errors.reshape(n_models).cpu()
