"""A whole training step as one CUDA graph."""

from collections.abc import Sequence

import torch
from torch import Tensor

from fnnfast.training.step import TrainingStep

_WARM_UP_STEPS = 3


class GraphedStep:
    """Captures a step on its first call, and replays it on this and every later call.

    Batches, noise and the learning rate all arrive as arguments, so the graph holds no
    randomness and gives the results of the step that it wraps.
    """

    def __init__(self, step: TrainingStep) -> None:
        self._step = step
        self._graph = torch.cuda.CUDAGraph()
        self._arguments: list[Tensor] = []

    def __call__(self, *arguments: Tensor) -> None:
        if not self._arguments:
            self._arguments = [argument.clone() for argument in arguments]
            self._capture()
        for captured, argument in zip(self._arguments, arguments, strict=True):
            captured.copy_(argument)
        self._graph.replay()

    def _capture(self) -> None:
        # Autograd remembers the stream of a weight's first use, so warm up where we capture.
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            warm_up(self._step, self._arguments)
        torch.cuda.current_stream().wait_stream(stream)
        with torch.cuda.graph(self._graph, stream=stream, capture_error_mode="thread_local"):
            self._step(*self._arguments)


def warm_up(step: TrainingStep, arguments: Sequence[Tensor]) -> None:
    """Let libraries make their one-off allocations, then undo the steps that this took."""
    state = step.state()
    saved = [tensor.detach().clone() for tensor in state]
    try:
        for _ in range(_WARM_UP_STEPS):
            step(*arguments)
    finally:
        for tensor, value in zip(state, saved, strict=True):
            tensor.detach().copy_(value)
