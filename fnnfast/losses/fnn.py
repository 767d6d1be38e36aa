"""The false-nearest-neighbour loss (Gilpin, NeurIPS 2020)."""

import copy
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor, nn

from .._checks import check_count, check_number
from ..neighbors.arguments import MAX_UNITS
from .activity import Weighing, penalize, search_and_penalize
from .fractions import NeighborTest, Search
from .modes import in_transform, is_recomputing, is_traced
from .penalties import Penalty
from .state import UNUSED, PreciseBuffers, RecentCalls, current, lasting_copy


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
    group: dist.ProcessGroup | None = None,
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
    return search_and_penalize(test.prepare(z, times), Weighing())[0]


class FNNLoss(Penalty, PreciseBuffers):
    """`fnn_loss` as a module, with weights ``max(0, 1 - F̄ / cutoff)``.

    Call it as ``penalty(z)`` or ``penalty(z, times)``. The other parameters are those of
    `fnnfast.false_fractions`. It shrinks spare units but cannot stop a decoder from amplifying
    them again; `fnnfast.FNNBottleneck` closes them.

    Parameters
    ----------
    strength
        Multiplies the loss.
    cutoff
        A unit is spared while it parts at least this share of neighbours.
    momentum
        F̄ starts at 1 and moves this share of the way to each training batch's F.
        At 1 there is no state: F̄ is the batch's F, in eval mode too.
    soft
        Let the weights fall to about half at the cutoff, and to zero at ten times it.
    monotone
        Weigh each unit by the least F̄ up to it: once a prefix has unfolded the data, every later
        unit is spare.
    depth
        With `monotone`, search only so many units. Later ones share the weight of the last.
    spread
        Take the `queries` from all over the batch, which may then be in the order of time.

    Attributes
    ----------
    false_fractions, weights : Tensor, (L - 1,)
        F̄ and the weights of units 2 to L; None before the first batch.

    Examples
    --------
    >>> penalty = FNNLoss(0.1, cutoff=0.02, momentum=0.02)
    >>> penalty(torch.randn(1024, 10, requires_grad=True)).backward()
    """

    smoothed: Tensor

    def __init__(
        self,
        strength: float,
        k: float = 1,
        *,
        cutoff: float = 1.0,
        momentum: float = 1.0,
        soft: bool = False,
        monotone: bool = False,
        depth: int | None = None,
        criterion: str = "kennel",
        rtol: float | None = None,
        atol: float = 2.0,
        theiler: float = 0,
        queries: int | None = None,
        spread: bool = False,
        group: dist.ProcessGroup | None = None,
    ) -> None:
        super().__init__(strength)
        for name, share in (("cutoff", cutoff), ("momentum", momentum)):
            if not 0 < check_number(share, name) <= 1:
                raise ValueError(f"{name} must be above 0 and at most 1, not {share}")
        if depth is not None and not monotone:
            raise ValueError("depth must come with monotone=True, which weighs the later units")
        self.cutoff, self.momentum, self.monotone, self.depth = cutoff, momentum, monotone, depth
        self.k, self.criterion, self.rtol, self.atol, self.soft = k, criterion, rtol, atol, soft
        self.theiler, self.queries, self.spread, self.group = theiler, queries, spread, group
        self.neighbor_test().check()
        self._calls = RecentCalls()
        if momentum < 1:
            # Sized now for any batch, since DDP and checkpoints fill a buffer before its first use.
            self.register_buffer("smoothed", torch.full((MAX_UNITS,), UNUSED))

    def forward(
        self, z: Tensor, times: Tensor | None = None, among: Search | None = None
    ) -> Tensor:
        """Return the penalty. `FNNBottleneck` passes `among`, a search in place of that of `z`."""
        test = self.neighbor_test()
        if not self.training and self.momentum < 1:  # Nothing is searched, so no times are needed.
            test = test._replace(theiler=0, spread=False)
        if among is None:
            search = test.prepare(z, times)
        else:  # Only the whole batch is wanted, so its rows need no shuffling.
            search = among._replace(test=test, z=test._replace(spread=False).prepare(z, times).z)
        weighing = self._weighing(self.strength)
        if self.momentum == 1 or search.is_trivial:
            loss, fractions = search_and_penalize(search, weighing)
            if not in_transform():  # A tensor inside vmap or grad must not outlive it.
                self._calls.latest = fractions
            return loss
        state = self._state_for(search.z)
        if not self.training or is_recomputing():
            earlier = self._calls.recall(search.z) if self.training else None
            fractions = current(state, search.z) if earlier is None else earlier
            return penalize(search, weighing, fractions)
        loss, fractions = search_and_penalize(search, weighing, state, self.momentum)
        if not is_traced():
            self._calls.add(search.z, fractions)
        return loss

    @property
    def false_fractions(self) -> Tensor | None:
        fractions = self._fractions()
        return None if fractions is None else fractions[1:].clone()

    @property
    def weights(self) -> Tensor | None:
        fractions = self._fractions()
        weighing = self._weighing(1.0)
        return None if fractions is None else weighing.weights(fractions)[1:].nan_to_num(0.0)

    def reset(self, n_units: int | None = None) -> None:
        """Forget every batch. With `n_units`, keep room for just so many units."""
        self._calls = RecentCalls()
        if self.momentum == 1:
            return
        size = MAX_UNITS if n_units is None else check_count(n_units, "n_units", 1, MAX_UNITS)
        if size != len(self.smoothed):
            self.smoothed = lasting_copy(self.smoothed.new_empty(size))
        self.smoothed.fill_(UNUSED if n_units is None else 1.0)
        self._calls.n_units = n_units

    def reset_parameters(self) -> None:
        """Forget every batch, in place. FSDP calls this on modules built on the meta device."""
        if self.momentum < 1:
            self.reset(None if len(self.smoothed) == MAX_UNITS else len(self.smoothed))

    def neighbor_test(self) -> NeighborTest:
        return NeighborTest(
            self.k,
            self.criterion,
            self.rtol,
            self.atol,
            self.theiler,
            self.queries,
            self.group,
            self.depth,
            self.spread,
        )

    def _weighing(self, strength: float) -> Weighing:
        return Weighing(strength, self.cutoff, bool(self.monotone), bool(self.soft))

    def _fractions(self) -> Tensor | None:
        if self.momentum == 1:
            return self._calls.latest
        used = self.smoothed[self.smoothed < UNUSED].clamp(max=1)
        return used if len(used) else None

    def _state_for(self, z: Tensor) -> Tensor:
        state, units, known = self.smoothed, z.shape[1], self._calls.n_units
        if units != (known or units) or units > state.shape[0]:
            raise ValueError(
                f"z has {units} units, but this FNNLoss has been following "
                f"{known or len(state)}; call reset() to start again"
            )
        if known is None and self.training and not torch.compiler.is_compiling():
            self._calls.n_units = units
        # A penalty has no weights, so programs leave it out when they move or cast their model.
        if (state.dtype != z.dtype or state.device != z.device) and not in_transform():
            state = self.smoothed = lasting_copy(state, z)
        return state

    def _load_from_state_dict(self, saved: dict[str, Any], prefix: str, *others: Any) -> None:
        fractions = saved.get(prefix + "smoothed")
        if self.momentum < 1 and isinstance(fractions, Tensor) and fractions.dim() == 1:
            units = int((fractions < UNUSED).sum())
            if units > len(self.smoothed):
                self.reset(units)
            self._calls.n_units = units or None
            # The saved module may have had room for another number of units.
            spare = len(self.smoothed) - len(fractions)
            saved[prefix + "smoothed"] = nn.functional.pad(fractions, (0, spare), value=UNUSED)
        super()._load_from_state_dict(saved, prefix, *others)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Modules pickled by earlier versions lack these.
        added = {"monotone": False, "soft": False, "depth": None, "spread": False}
        super().__setstate__(added | {"_calls": RecentCalls()} | state)

    def __deepcopy__(self, memo: dict[int, Any]) -> FNNLoss:
        memo[id(self.group)] = self.group  # A process group can be shared but not copied.
        twin = memo[id(self)] = type(self).__new__(type(self))
        twin.__setstate__(copy.deepcopy(self.__dict__, memo))
        return twin
