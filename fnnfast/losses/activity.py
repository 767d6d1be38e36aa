"""From false fractions to the loss, a weighted sum of the units' activities, and its gradient."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..neighbors import ops
from ..neighbors.backends import has_kernels
from .fractions import Search
from .penalties import inverse_root

# The loss, and each unit's slope: the gradient is z times the slopes.
Terms = tuple[Tensor, Tensor]


def unit_weights(fractions: Tensor, cutoff: float) -> Tensor:
    """max(0, 1 - F / cutoff)."""
    return ((cutoff - fractions) / cutoff).relu_()


def in_transform() -> bool:
    """Whether this call runs inside vmap, grad or another function of torch.func."""
    return torch._C._are_functorch_transforms_active()


class _Formula(NamedTuple):
    """The loss as a function of z, once the fractions are known."""

    fractions: Tensor  # F_1 .. F_L
    strength: float
    cutoff: float
    squared: bool
    may_lack_neighbors: bool

    def terms(self, z: Tensor) -> Terms:
        # Dividing the weights turns the sums of squares into means.
        scale = self.strength / max(z.shape[0], 1) ** (1 if self.squared else 0.5)
        weights = unit_weights(self.fractions, self.cutoff) * scale
        if self.may_lack_neighbors:
            weights = weights.nan_to_num(0.0)
        # The first unit stays in the sum at weight zero, so that a NaN in it reaches the loss.
        squares = (z * z).sum(0)
        # Unlike the square root itself, this gives a dead unit a gradient of zero.
        slopes = weights if self.squared else weights * inverse_root(squares)
        return (slopes * squares).sum(), slopes + slopes if self.squared else slopes


def _formula(search: Search, fractions: Tensor, strength: float, cutoff: float) -> _Formula:
    may_lack_neighbors = search.times is not None or search.is_trivial
    return _Formula(
        fractions, strength, cutoff, search.test.criterion == "paper", may_lack_neighbors
    )


def penalize(search: Search, fractions: Tensor, strength: float, cutoff: float) -> Tensor:
    """The loss for the given F_1 .. F_L."""
    formula = _formula(search, fractions, strength, cutoff)
    if torch.compiler.is_compiling() or in_transform():  # These derive their own backward.
        return formula.terms(search.z)[0]
    return _SlopedLoss.apply(search.z, formula, None)


def search_and_penalize(search: Search, strength: float, cutoff: float) -> tuple[Tensor, Tensor]:
    """The loss for the batch's own fractions, and those. Where it can, one kernel call does all."""
    plain = not (torch.compiler.is_compiling() or in_transform() or search.is_trivial)
    if not (plain and search.test.group is None and has_kernels(search.z)):
        fractions = search.fractions()
        return penalize(search, fractions, strength, cutoff), fractions
    loss, fractions, slopes = ops.loss_terms(
        search.z.detach(), search.times, strength, cutoff, *search.settings
    )
    formula = _formula(search, fractions, strength, cutoff)
    return _SlopedLoss.apply(search.z, formula, (loss, slopes)), fractions


class _SlopedLoss(torch.autograd.Function):
    """Makes the backward one product with `z`.

    It has no ``setup_context``, which only torch.func needs: with one, torch inspects the
    signature on every call, and that takes longer than searching a small batch.
    """

    @staticmethod
    def forward(ctx: Any, z: Tensor, formula: _Formula, known: Terms | None) -> Tensor:
        loss, slopes = known or formula.terms(z)
        ctx.save_for_backward(z, slopes)
        ctx.formula = formula
        return loss

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        z, slopes = ctx.saved_tensors
        if torch.is_grad_enabled():  # A second derivative needs the slopes as a function of z.
            slopes = ctx.formula.terms(z)[1]
        return z * (slopes * grad), None, None
