"""One step of Adam, with no host synchronisation."""

import torch
from torch import Tensor, nn

ADAM_BETAS = (0.9, 0.999)
ADAM_EPSILON = 1e-7  # Keras's value


class TrainingStep:
    """Updates an objective's weights from one batch, and sums its losses.

    It calls torch's fused Adam kernel itself: ``torch.optim`` spends longer on a step's
    bookkeeping than small networks do on arithmetic, and imports the compiler on first use.
    All state changes in place, so a CUDA graph can replay a call.
    """

    def __init__(self, objective: nn.Module, n_models: int, mixed_precision: bool) -> None:
        self.objective = objective
        self.mixed_precision = mixed_precision
        self.weights: list[Tensor] = [w for w in objective.parameters() if w.requires_grad]
        if not self.weights:
            raise ValueError("the encoder and decoder have no weights to train")
        for weight in self.weights:
            weight.data = weight.data.contiguous()  # the kernel ignores strides
        self._means = [torch.zeros_like(weight) for weight in self.weights]
        self._squares = [torch.zeros_like(weight) for weight in self.weights]
        self._count = self.weights[0].new_zeros(())
        self._loss_sums = self.weights[0].new_zeros((2, n_models))
        self._error_sum, self._penalty_sum = self._loss_sums.unbind()

    def __call__(self, learning_rate: Tensor, *batch: Tensor) -> None:
        error, penalty = self._losses(*batch)
        loss = error + penalty
        gradients = torch.autograd.grad(
            loss.sum() if loss.ndim else loss, self.weights, materialize_grads=True
        )
        with torch.no_grad():
            self._error_sum.add_(error)
            self._penalty_sum.add_(penalty)
            self._count.add_(1)
            torch._fused_adam_(
                self.weights,
                [gradient.contiguous() for gradient in gradients],
                self._means,
                self._squares,
                [],
                [self._count] * len(self.weights),
                lr=learning_rate,
                beta1=ADAM_BETAS[0],
                beta2=ADAM_BETAS[1],
                weight_decay=0.0,
                eps=ADAM_EPSILON,
                amsgrad=False,
                maximize=False,
            )

    def state(self) -> list[Tensor]:
        """Return every tensor that a call changes."""
        own = [*self._means, *self._squares, self._count, self._loss_sums]
        return [*self.weights, *self.objective.buffers(), *own]

    def take_loss_sums(self) -> Tensor:
        """Return the errors and penalties summed since the last take, as (2, models)."""
        sums = self._loss_sums.to("cpu", torch.float64)
        self._loss_sums.zero_()
        return sums

    def _losses(self, *batch: Tensor) -> tuple[Tensor, Tensor]:
        if not self.mixed_precision:
            return self.objective(*batch)
        # bfloat16 needs no loss scaling. A CUDA graph cannot hold autocast's cache of weights.
        with torch.autocast(self._count.device.type, torch.bfloat16, cache_enabled=False):
            return self.objective(*batch)
