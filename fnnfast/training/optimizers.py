"""Adam and Muon, with no host synchronisation.

``torch.optim`` spends longer on a step's bookkeeping than small networks do on arithmetic, and
imports the compiler on first use. Here all state changes in place, so a CUDA graph can replay it.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

ADAM_EPSILON = 1e-7  # Keras's value
MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
NEWTON_SCHULZ_STEPS = 4


class Adam:
    """Calls torch's fused kernel.

    ``memory`` is the decay of the mean squared gradient, and ``share`` multiplies the rate.
    """

    def __init__(self, weights: list[Tensor], memory: float, share: float = 1.0) -> None:
        self.weights, self._memory, self._share = weights, memory, share
        self._means = [torch.zeros_like(weight) for weight in weights]
        self._squares = [torch.zeros_like(weight) for weight in weights]
        self._count = weights[0].new_zeros(())
        self.state = [*self._means, *self._squares, self._count]

    def update(self, gradients: Sequence[Tensor], rate: Tensor) -> None:
        self._count.add_(1)
        torch._fused_adam_(
            self.weights,
            [gradient.contiguous() for gradient in gradients],
            self._means,
            self._squares,
            [],
            [self._count] * len(self.weights),
            lr=rate if self._share == 1 else rate * self._share,
            beta1=MOMENTUM,
            beta2=self._memory,
            weight_decay=0.0,
            eps=ADAM_EPSILON,
            amsgrad=False,
            maximize=False,
        )


class Muon:
    """Moves matrices along their Nesterov momentum, with its singular values set near 1.

    The matrices have one shape, but for a transposition, and may have leading axes of models.
    The method and its coefficients are those of Keller Jordan's Muon (2024).
    """

    def __init__(self, weights: list[Tensor]) -> None:
        self.weights = weights
        self._views = [_wide(weight.detach()) for weight in weights]
        self._momentum = torch.zeros_like(torch.stack(self._views))
        self.state = [self._momentum]

    def update(self, gradients: Sequence[Tensor], rate: Tensor) -> None:
        stacked = torch.stack([_wide(gradient) for gradient in gradients])
        self._momentum.lerp_(stacked, 1 - MOMENTUM)
        steps = orthogonalize(stacked.lerp_(self._momentum, MOMENTUM).flatten(0, -3)).mul_(rate)
        torch._foreach_sub_(self._views, steps.view(stacked.shape).unbind())


def orthogonalize(matrices: Tensor) -> Tensor:
    """Push the singular values of (n, rows, columns) towards 1, by a quintic iteration."""
    linear, cubic, quintic = NEWTON_SCHULZ
    x = matrices / torch.linalg.vector_norm(matrices, dim=(1, 2), keepdim=True).add_(1e-7)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = x.bmm(x.mT)
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return x


def _wide(matrix: Tensor) -> Tensor:
    return matrix.mT if matrix.shape[-2] > matrix.shape[-1] else matrix
