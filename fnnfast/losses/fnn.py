"""The false-nearest-neighbour loss (Gilpin, NeurIPS 2020)."""

import copy
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from ..neighbors.arguments import check_number
from .activity import in_transform, penalize, search_and_penalize, unit_weights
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
    test = NeighborTest(k, criterion, rtol, atol, theiler, queries, group)
    return search_and_penalize(test.prepare(z, times), 1.0, 1.0)[0]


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
        search = self._test().prepare(z, times)
        if self.momentum == 1 or search.is_trivial:
            loss, fractions = search_and_penalize(search, self.strength, self.cutoff)
            if not in_transform():  # A tensor inside vmap or grad must not outlive it.
                self._latest[0] = fractions
            return loss
        return penalize(search, self._smooth(search.fractions()), self.strength, self.cutoff)

    @property
    def false_fractions(self) -> Tensor | None:
        fractions = self._latest[0] if self.momentum == 1 else self.smoothed
        return fractions[1:].clone() if fractions is not None and fractions.numel() else None

    @property
    def weights(self) -> Tensor | None:
        fractions = self.false_fractions
        return None if fractions is None else unit_weights(fractions, self.cutoff).nan_to_num(0.0)

    def reset(self, n_units: int) -> None:
        """Forget every batch, and size the state for `n_units` units."""
        self._latest[0] = None
        if self.momentum < 1:
            self.smoothed = self.smoothed.new_ones(n_units)

    def _test(self) -> NeighborTest:
        return NeighborTest(
            self.k, self.criterion, self.rtol, self.atol, self.theiler, self.queries, self.group
        )

    def _smooth(self, fractions: Tensor) -> Tensor:
        state = self.smoothed
        if not state.numel():
            if not self.training:
                return torch.ones_like(fractions)
            state = self.smoothed = torch.ones_like(fractions)
        elif state.shape != fractions.shape:
            raise ValueError(
                f"z has {len(fractions)} units, but this FNNLoss has been following "
                f"{len(state)}; call reset() to start again"
            )
        elif state.device != fractions.device or state.dtype != fractions.dtype:
            state = self.smoothed = state.to(fractions)
        if self.training:
            # A batch that is not finite, which a gradient scaler skips, leaves the state alone.
            state.add_((fractions - state).nan_to_num_(0.0), alpha=self.momentum)
        return state.clone()  # It may move again before this batch's backward.

    def _load_from_state_dict(self, *arguments: Any, **keywords: Any) -> None:
        state, prefix = arguments[:2]
        if self.momentum < 1 and prefix + "smoothed" in state:
            self.reset(state[prefix + "smoothed"].numel())
        super()._load_from_state_dict(*arguments, **keywords)

    def __deepcopy__(self, memo: dict[int, Any]) -> "FNNLoss":
        memo[id(self.group)] = self.group  # A process group can be shared but not copied.
        twin = memo[id(self)] = type(self).__new__(type(self))
        twin.__setstate__(copy.deepcopy(self.__dict__, memo))
        return twin
