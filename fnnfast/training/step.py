"""One step of training, with no host synchronisation."""

import torch
from torch import Tensor, nn

from fnnfast.training.optimizers import Adam, Muon

ADAM_MEMORY = 0.999
# Beside Muon, runs are short, and the large first gradients must not hold the gains still.
SHORT_ADAM_MEMORY = 0.9
ADAM_SHARE = 0.5  # of Muon's learning rate
LEAST_MUON_SIDE = 24  # A thinner matrix learns as well under Adam, which costs far less.


class TrainingStep:
    """Updates an objective's weights from one batch, and sums its losses.

    Adam moves every weight, or with ``muon`` all but the large matrices. All state changes in
    place, so a CUDA graph can replay a call.
    """

    def __init__(
        self, objective: nn.Module, n_models: int, mixed_precision: bool, muon: bool = False
    ) -> None:
        self.objective = objective
        self.mixed_precision = mixed_precision
        self.weights: list[Tensor] = [w for w in objective.parameters() if w.requires_grad]
        if not self.weights:
            raise ValueError("the encoder and decoder have no weights to train")
        for weight in self.weights:
            weight.data = weight.data.contiguous()  # the kernel ignores strides
        vectors: list[Tensor] = []
        matrices: dict[tuple[int, ...], list[Tensor]] = {}
        for weight in self.weights:
            is_matrix = weight.ndim == 2 + (n_models > 1)
            if muon and is_matrix and min(weight.shape[-2:]) >= LEAST_MUON_SIDE:
                matrices.setdefault(tuple(sorted(weight.shape[-2:])), []).append(weight)
            else:
                vectors.append(weight)
        adam = Adam(vectors, SHORT_ADAM_MEMORY, ADAM_SHARE) if muon else Adam(vectors, ADAM_MEMORY)
        self._optimizers: list[Adam | Muon] = [adam, *map(Muon, matrices.values())]
        self.weights = [weight for optimizer in self._optimizers for weight in optimizer.weights]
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
            for optimizer in self._optimizers:
                count = len(optimizer.weights)
                optimizer.update(gradients[:count], learning_rate)
                gradients = gradients[count:]

    def state(self) -> list[Tensor]:
        """Return every tensor that a call changes."""
        own = [tensor for optimizer in self._optimizers for tensor in optimizer.state]
        return [*self.weights, *self.objective.buffers(), *own, self._loss_sums]

    def take_loss_sums(self) -> Tensor:
        """Return the errors and penalties summed since the last take, as (2, models)."""
        sums = self._loss_sums.to("cpu", torch.float64)
        self._loss_sums.zero_()
        return sums

    def _losses(self, *batch: Tensor) -> tuple[Tensor, Tensor]:
        if not self.mixed_precision:
            return self.objective(*batch)
        # bfloat16 needs no loss scaling. A CUDA graph cannot hold autocast's cache of weights.
        with torch.autocast(self._loss_sums.device.type, torch.bfloat16, cache_enabled=False):
            return self.objective(*batch)
