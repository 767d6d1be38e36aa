"""The regularizers of Gilpin's ``fnn`` package, under their names and with their numbers.

Keras divides an activity penalty by the batch size, and torch does not: ``FNN(10)`` at batch 100
there is ``FNN(0.1)`` here.
"""

from torch import Tensor

from .losses import DeCov, FNNLoss, L1Reg, L2Reg, decov_loss, fnn_loss

__all__ = ["FNN", "DeCov", "L1Reg", "L2Reg", "loss_cov", "loss_false"]


def loss_false(code_batch: Tensor, k: int = 1, rtol: float = 20.0, atol: float = 2.0) -> Tensor:
    """`fnnfast.fnn_loss` with ``criterion="gilpin"``."""
    return fnn_loss(code_batch, k, criterion="gilpin", rtol=rtol, atol=atol)


def loss_cov(a: Tensor, whiten: bool = False) -> Tensor:
    """The DeCov penalty."""
    return decov_loss(a, whiten)


class FNN(FNNLoss):
    """`fnnfast.FNNLoss` with ``criterion="gilpin"``."""

    def __init__(
        self, strength: float = 1.0, k: int = 1, rtol: float = 20.0, atol: float = 2.0
    ) -> None:
        super().__init__(strength, k, criterion="gilpin", rtol=rtol, atol=atol)
