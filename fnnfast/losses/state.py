"""Running statistics that survive casts, inference mode, checkpointing and torch.func."""

import math
from collections import deque
from collections.abc import Callable
from typing import Any, Self

import torch
from torch import Tensor, nn

from .modes import in_transform, is_recomputing, is_traced

UNUSED = 2.0  # Marks the entries of F̄ that no batch has reached. They count as 1.
REMEMBERED_CALLS = 256


class PreciseBuffers(nn.Module):
    """Keeps its buffers in float32 when cast to a half type, in which small steps round to 0."""

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        before = dict(self.named_buffers(recurse=False))
        super()._apply(fn, recurse)
        for name, buffer in list(self.named_buffers(recurse=False)):
            if buffer.element_size() < 4:
                setattr(self, name, before[name].to(buffer.device, torch.float32))
        return self


class RecentCalls:
    """What an `FNNLoss` knows of its last batches, outside its ``state_dict``.

    Activation checkpointing repeats a call after later ones may have moved F̄. A few of the
    batch's rows tell which call it is.
    """

    def __init__(self) -> None:
        self.n_units: int | None = None
        self.latest: Tensor | None = None
        self._calls: deque[tuple[Tensor, Tensor]] = deque(maxlen=REMEMBERED_CALLS)

    def add(self, z: Tensor, fractions: Tensor) -> None:
        self._calls.appendleft((_fingerprint(z), fractions))

    def recall(self, z: Tensor) -> Tensor | None:
        """F̄ as the latest call with this batch left it."""
        form = z.shape[1:], z.dtype, z.device
        calls = [c for c in list(self._calls) if (c[0].shape, c[0].dtype, c[0].device) == form]
        if not calls:
            return None
        known, fractions = (torch.stack(column) for column in zip(*calls, strict=True))
        gaps = (known - _fingerprint(z)).abs().sum(1).nan_to_num(torch.inf)
        return fractions[gaps.argmin(0, keepdim=True)][0]

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_calls": deque(maxlen=REMEMBERED_CALLS)}


def _fingerprint(z: Tensor) -> Tensor:
    # Moments would not do: every batch has the same ones after a normalisation.
    return z.detach()[:: z.shape[0] // 3 + 1].sum(0, dtype=z.dtype)


def lasting_copy(state: Tensor, like: Tensor | None = None) -> Tensor:
    """A copy that training can change later, even if it is made under inference mode."""
    like = state if like is None else like
    if torch.compiler.is_compiling():
        return state.to(like)
    with torch.inference_mode(False):
        return state.to(like, copy=True)


def current(state: Tensor, like: Tensor, ceiling: float) -> Tensor:
    """A copy of a running mean, with the units, type and device of `like`."""
    return state.narrow(-1, 0, like.shape[-1]).clamp(max=ceiling).to(like)


def follow(values: Tensor, state: Tensor, momentum: float) -> None:
    """Move a running mean towards a batch's `values`.

    It stands still where a batch overflowed, and while checkpointing repeats a call.
    """
    hidden = in_transform() and not torch.compiler.is_compiling()
    (torch.ops.fnnfast.follow.default if hidden else _follow)(values, state, momentum, math.inf)


def follow_fractions(fractions: Tensor, state: Tensor, momentum: float) -> Tensor:
    """`follow` for F̄, which the gradient depends on. Return a copy of it."""
    step = torch.ops.fnnfast.follow.default if is_traced() else _follow
    return step(fractions, state, float(momentum), 1.0)


def _follow(values: Tensor, state: Tensor, momentum: float, ceiling: float) -> Tensor:
    mean = current(state, values, ceiling)
    if not is_recomputing():
        mean.add_((values - mean).nan_to_num_(0.0, 0.0, 0.0), alpha=momentum)
        state.narrow(-1, 0, mean.shape[-1]).copy_(mean)
    return mean


def _follow_stacked(info: Any, in_dims: Any, values: Tensor, state: Tensor, *rest: float) -> Any:
    values_dim, state_dim = in_dims[:2]
    if state_dim is None:
        raise RuntimeError(
            "under vmap each model needs its own running state, as with batch norm: stack the "
            "modules with torch.func.stack_module_state, or use eval mode"
        )
    if values_dim is None:
        values, values_dim = values.expand(info.batch_size, *values.shape), 0
    stacked = values.movedim(values_dim, 0), state.movedim(state_dim, 0)
    return torch.ops.fnnfast.follow.default(*stacked, *rest), 0


# Like torch's batch norm, this operator changes its state without declaring it. torch.func.grad
# refuses a plain change to a buffer, and a compiled backward pass may repeat one from the value
# that it has already moved. The compiler keeps it only where its result is used.
_library = torch.library.Library("fnnfast", "FRAGMENT")
_library.define("follow(Tensor values, Tensor state, float momentum, float ceiling) -> Tensor")
_library.impl(
    "follow",
    lambda values, state, *rest: _follow(values, state.data, *rest),
    "CompositeExplicitAutograd",
)
torch.library.register_fake("fnnfast::follow", lambda x, *_: x.new_empty(x.shape), lib=_library)
torch.library.register_vmap("fnnfast::follow", _follow_stacked, lib=_library)
