"""The false-nearest-neighbour loss (Gilpin, NeurIPS 2020)."""

import copy
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch.nn.functional import pad

from ..neighbors.arguments import check_number
from .activity import WeightedActivity
from .fractions import NeighborTest
from .penalties import Penalty


def fnn_loss(
    z: Tensor,
    k: float = 1,
    *,
    criterion: str = "kennel",
    rtol: float | None = None,
    atol: float = 2.0,
    times: Tensor | None = None,
    theiler: float = 0,
    queries: int | None = None,
    group: "dist.ProcessGroup | None" = None,
) -> Tensor:
    """Return the sum over units m ≥ 2 of ``(1 - F_m) * activity_m``, a scalar.

    F is `fnnfast.false_fractions`, whose arguments these are. A unit's activity is its root mean
    square, or its mean square under ``criterion="paper"``.

    Examples
    --------
    >>> z = torch.randn(1024, 10, requires_grad=True)
    >>> fnn_loss(z).backward()
    """
    z, fractions = NeighborTest(k, criterion, rtol, atol, theiler, queries, group).run(z, times)
    return _penalize(z, times, _weights(fractions, 1.0), 1.0, criterion)


class FNNLoss(Penalty):
    """`fnn_loss` as a module, with weights ``max(0, 1 - F̄ / cutoff)``.

    Call it as ``penalty(z)`` or ``penalty(z, times)``. The other parameters are those of
    `fnnfast.false_fractions`.

    Parameters
    ----------
    strength
        Multiplies the loss.
    cutoff
        A unit is spared while it parts at least this share of neighbours.
    momentum
        F̄ starts at 1 and moves this share of the way to each training batch's F.
        At 1 there is no state: F̄ is the batch's F, in eval mode too.

    Attributes
    ----------
    false_fractions, weights : Tensor, (L - 1,)
        F̄ and the weights of units 2 to L; None before the first batch.
    """

    smoothed: Tensor

    def __init__(
        self,
        strength: float,
        k: float = 1,
        *,
        cutoff: float = 1.0,
        momentum: float = 1.0,
        criterion: str = "kennel",
        rtol: float | None = None,
        atol: float = 2.0,
        theiler: float = 0,
        queries: int | None = None,
        group: "dist.ProcessGroup | None" = None,
    ) -> None:
        super().__init__(strength)
        for name, share in (("cutoff", cutoff), ("momentum", momentum)):
            check_number(name, share)
            if not 0 < share <= 1:
                raise ValueError(f"{name} must be above 0 and at most 1, not {share}")
        self.cutoff, self.momentum = cutoff, momentum
        self.k, self.criterion, self.rtol, self.atol = k, criterion, rtol, atol
        self.theiler, self.queries, self.group = theiler, queries, group
        self._test().check()
        self._latest: list[Tensor | None] = [None]  # A list evades Module's slow __setattr__.
        if momentum < 1:
            self.register_buffer("smoothed", torch.ones(0))

    def forward(self, z: Tensor, times: Tensor | None = None) -> Tensor:
        z, fractions = self._test().run(z, times)
        if self.momentum == 1:
            # A tensor inside vmap or grad must not outlive the transform.
            if not torch._C._are_functorch_transforms_active():
                self._latest[0] = fractions
        elif z.shape[0] > 1:
            fractions = self._smooth(fractions)
        return _penalize(z, times, _weights(fractions, self.cutoff), self.strength, self.criterion)

    @property
    def false_fractions(self) -> Tensor | None:
        if self.momentum == 1:
            return self._latest[0]
        return self.smoothed.clone() if self.smoothed.numel() else None

    @property
    def weights(self) -> Tensor | None:
        fractions = self.false_fractions
        return None if fractions is None else _weights(fractions, self.cutoff).nan_to_num(0.0)

    def reset(self, n_units: int) -> None:
        """Forget every batch, and size the state for `n_units` units."""
        self._latest[0] = None
        if self.momentum < 1:
            self.smoothed = self.smoothed.new_ones(max(n_units - 1, 0))

    def _test(self) -> NeighborTest:
        return NeighborTest(
            self.k, self.criterion, self.rtol, self.atol, self.theiler, self.queries, self.group
        )

    def _smooth(self, fractions: Tensor) -> Tensor:
        if not self.smoothed.numel():
            if not self.training:
                return torch.ones_like(fractions)
            self.smoothed = torch.ones_like(fractions)
        elif self.smoothed.shape != fractions.shape:
            raise ValueError(
                f"z has {len(fractions) + 1} units, but this FNNLoss has been following "
                f"{len(self.smoothed) + 1}; call reset() to start again"
            )
        elif self.smoothed.device != fractions.device or self.smoothed.element_size() < 4:
            self.smoothed = self.smoothed.to(fractions)  # Half types would lose the small steps.
        if self.training:
            # A batch that is not finite, which a gradient scaler skips, leaves the state alone.
            self.smoothed.add_((fractions - self.smoothed).nan_to_num(0.0), alpha=self.momentum)
        return self.smoothed.to(fractions.dtype)

    def _load_from_state_dict(
        self, state: dict[str, Any], prefix: str, *rest: Any, **more: Any
    ) -> None:
        if prefix + "smoothed" in state:
            self.reset(state[prefix + "smoothed"].numel() + 1)
        super()._load_from_state_dict(state, prefix, *rest, **more)

    def __deepcopy__(self, memo: dict[int, Any]) -> "FNNLoss":
        memo[id(self.group)] = self.group  # A process group can be shared but not copied.
        twin = memo[id(self)] = type(self).__new__(type(self))
        twin.__setstate__(copy.deepcopy(self.__dict__, memo))
        return twin


def _weights(fractions: Tensor, cutoff: float) -> Tensor:
    """max(0, 1 - F / cutoff)."""
    return torch.rsub(fractions, 1, alpha=1 / cutoff).relu_()


def _penalize(
    z: Tensor, times: Tensor | None, weights: Tensor, strength: float, criterion: str
) -> Tensor:
    if times is not None or z.shape[0] < 2:
        weights = weights.nan_to_num(0.0)  # There may be no neighbour to test.
    # The first unit stays in the sum at weight zero, so that a NaN in it reaches the loss.
    return WeightedActivity.apply(z, pad(weights, (1, 0)), strength, criterion != "paper")
