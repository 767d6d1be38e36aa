"""Running statistics that survive casts, inference mode, checkpointing and torch.func."""

from collections import deque
from collections.abc import Callable
from typing import Any, Self

import torch
from torch import Tensor, nn

from .modes import in_transform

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

    Activation checkpointing repeats a call after later ones may have moved F̄. The units' mean
    squares tell which call it is.
    """

    def __init__(self) -> None:
        self.n_units: int | None = None
        self.latest: Tensor | None = None
        self._calls: deque[tuple[Tensor, Tensor]] = deque(maxlen=REMEMBERED_CALLS)

    def add(self, powers: Tensor, fractions: Tensor) -> None:
        self._calls.appendleft((powers, fractions))

    def recall(self, z: Tensor) -> Tensor | None:
        """F̄ as the latest call with this batch left it."""
        powers = z.detach().square().mean(0)
        form = powers.shape, powers.dtype, powers.device
        calls = [c for c in list(self._calls) if (c[0].shape, c[0].dtype, c[0].device) == form]
        if not calls:
            return None
        known, fractions = (torch.stack(column) for column in zip(*calls, strict=True))
        nearest = (known - powers).abs().sum(1).nan_to_num(torch.inf).argmin(0, keepdim=True)
        return fractions[nearest][0]

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_calls": deque(maxlen=REMEMBERED_CALLS)}


def lasting_copy(state: Tensor, like: Tensor | None = None) -> Tensor:
    """A copy that training can change later, even if it is made under inference mode."""
    like = state if like is None else like
    if torch.compiler.is_compiling():
        return state.to(like)
    with torch.inference_mode(False):
        return state.to(like, copy=True)


def smoothed_fractions(state: Tensor, z: Tensor) -> Tensor:
    """A copy of F̄ for the units of `z`."""
    return state[: z.shape[1]].clamp(max=1).to(z)


def smooth(state: Tensor, z: Tensor, fractions: Tensor, momentum: float) -> Tensor:
    """Move F̄ towards a batch's `fractions`, and return a copy. NaN leaves it alone."""
    before = smoothed_fractions(state, z)
    after = before + momentum * (fractions - before).nan_to_num(0.0)
    (torch.ops.fnnfast.store.default if in_transform() else _store)(after, state)
    return after


def _store(values: Tensor, state: Tensor) -> None:
    state[..., : values.shape[-1]] = values


def _store_stacked(_: Any, in_dims: tuple[int | None, ...], values: Tensor, state: Tensor) -> Any:
    values_dim, state_dim = in_dims
    if state_dim is None:
        raise RuntimeError(
            "under vmap each model needs its own running state, as with batch norm: stack the "
            "modules with torch.func.stack_module_state, or use eval mode or momentum=1"
        )
    values = values if values_dim is None else values.movedim(values_dim, 0)
    return torch.ops.fnnfast.store(values, state.movedim(state_dim, 0)), None


# torch.func.grad refuses to copy into a module's buffer, but lets an operator do it.
_library = torch.library.Library("fnnfast", "FRAGMENT")
_library.define("store(Tensor values, Tensor(a!) state) -> ()")
_library.impl("store", _store, "CompositeExplicitAutograd")
torch.library.register_vmap("fnnfast::store", _store_stacked, lib=_library)
