"""From false fractions to the loss, a weighted sum of the units' activities, and its gradient."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..neighbors import kernels
from ..neighbors.backends import has_kernels
from .fractions import Search
from .modes import is_traced, is_unobserved
from .penalties import inverse_root
from .state import follow_fractions

# In cutoffs. With no end to its reach, a soft penalty slowly flattens Lorenz into two units.
SOFT_REACH = 10

# The loss, and each unit's slope: the gradient is z times the slopes.
Terms = tuple[Tensor, Tensor]


class Weighing(NamedTuple):
    """The settings of `FNNLoss` that turn F̄_1 .. F̄_L into a loss."""

    strength: float = 1.0
    cutoff: float = 1.0
    monotone: bool = False
    soft: bool = False

    def weights(self, fractions: Tensor) -> Tensor:
        """max(0, 1 - F̄ / cutoff), or its soft form."""
        if self.monotone:
            fractions = fractions.cummin(0).values
        spared = self.spared
        weights = ((spared - fractions) / spared).relu_()
        return weights * self.cutoff / (fractions + self.cutoff) if self.soft else weights

    @property
    def spared(self) -> float:
        """The F̄ from which a unit bears nothing."""
        return min(SOFT_REACH * self.cutoff, 1.0) if self.soft else self.cutoff

    def terms(self, z: Tensor, fractions: Tensor, squared: bool) -> Terms:
        # Dividing the weights turns the sums of squares into means.
        scale = self.strength / max(z.shape[0], 1) ** (1 if squared else 0.5)
        weights = (self.weights(fractions) * scale).nan_to_num(0.0)  # NaN means no neighbours.
        # The first unit stays in the sum at weight zero, so that a NaN in it reaches the loss.
        squares = (z * z).sum(0)
        # Unlike the square root itself, this gives a dead unit a gradient of zero.
        slopes = weights if squared else weights * inverse_root(squares)
        return (slopes * squares).sum(), slopes + slopes if squared else slopes


def penalize(
    search: Search, weighing: Weighing, fractions: Tensor, known: Terms | None = None
) -> Tensor:
    """The loss for the given F̄_1 .. F̄_L."""
    squared = search.test.criterion == "paper"
    if known is None and is_traced():  # These derive their own backward.
        return weighing.terms(search.z, fractions, squared)[0]
    return _SlopedLoss.apply(search.z, (weighing, fractions, squared, known))


def search_and_penalize(
    search: Search, weighing: Weighing, state: Tensor | None = None, momentum: float = 1.0
) -> tuple[Tensor, Tensor]:
    """The loss, and the fractions behind it: the batch's, or `state` once moved towards them.

    Where it can, one kernel call does all of this.
    """
    z = search.z
    plain = not (is_traced() or search.is_trivial) and search.is_of_z and search.test.group is None
    if plain and is_unobserved(z) and has_kernels(z) and (state is None or state.is_contiguous()):
        loss, slopes, fractions = kernels.loss_terms(
            search.points,
            search.times,
            search.settings,
            (*weighing, weighing.spared),
            state,
            momentum,
        )
        return penalize(search, weighing, fractions, (loss, slopes)), fractions
    fractions = search.fractions()
    if state is not None:
        fractions = follow_fractions(state, fractions, momentum)
    return penalize(search, weighing, fractions), fractions


class _SlopedLoss(torch.autograd.Function):
    """Makes the backward one product with `z`.

    It has no ``setup_context``, which only torch.func needs: with one, torch inspects the
    signature on every call, and that takes longer than searching a small batch.
    """

    @staticmethod
    def forward(ctx: Any, z: Tensor, given: tuple[Weighing, Tensor, bool, Terms | None]) -> Tensor:
        weighing, fractions, squared, known = given
        loss, ctx.slopes = known or weighing.terms(z, fractions, squared)
        ctx.save_for_backward(z)
        ctx.formula = weighing, fractions, squared
        return loss

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        (z,), slopes = ctx.saved_tensors, ctx.slopes
        if torch.is_grad_enabled():  # A second derivative needs the slopes as a function of z.
            weighing, fractions, squared = ctx.formula
            slopes = weighing.terms(z, fractions, squared)[1]
        return z * (slopes * grad), None
