"""Running statistics that survive casts, inference mode, checkpointing and torch.func."""

from collections import deque
from collections.abc import Callable
from typing import Any, Self

import torch
from torch import Tensor, nn

from ..neighbors.ops import define, models_first
from .modes import in_transform, is_recomputing, is_traced

UNUSED = 2.0  # Marks the entries of F̄ that no batch has reached. They count as 1.
REMEMBERED_CALLS = 256
WILD = 4.0  # Times the usual variance. Of Gaussian batches of 16 rows, one in ten million has it.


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


def current(state: Tensor, like: Tensor) -> Tensor:
    """A copy of F̄, with the units, type and device of `like`."""
    return state.narrow(-1, 0, like.shape[-1]).clamp(max=1.0).to(like)


def follow_fractions(state: Tensor, fractions: Tensor, momentum: float) -> Tensor:
    """Move F̄ towards a batch's `fractions`, unless they are NaN. Return a copy of it."""
    step = _FOLLOW_FRACTIONS if is_traced() else _follow_fractions
    return step(state, fractions, float(momentum))


def follow_moments(
    mean: Tensor, variance: Tensor, latest: Tensor, centre: Tensor, spread: Tensor, momentum: float
) -> None:
    """Move a running `mean` and `variance` towards a batch's `centre` and `spread`.

    A unit stands still if the batch lies far outside both them and the batch before, whose mean
    square distance from the mean is `latest`. So one wild batch is ignored, and a lasting change
    is followed from its second.
    """
    is_hidden = in_transform() and not torch.compiler.is_compiling()
    step = _FOLLOW_MOMENTS if is_hidden else _follow_moments
    step(mean, variance, latest, centre, spread, momentum)


def remember(state: Tensor, rows: Tensor, is_wanted: Tensor) -> Tensor:
    """Put `rows` first in `state`, if wanted, and drop its last ones. Return a copy of it."""
    return (_REMEMBER if is_traced() else _remember)(state, rows, is_wanted)


# All three stand still while checkpointing repeats a call.


def _follow_fractions(state: Tensor, fractions: Tensor, momentum: float) -> Tensor:
    mean = current(state, fractions)
    if not is_recomputing():
        mean.add_((fractions - mean).nan_to_num_(0.0, 0.0, 0.0), alpha=momentum)
        state.narrow(-1, 0, mean.shape[-1]).copy_(mean)
    return mean


def _follow_moments(
    mean: Tensor, variance: Tensor, latest: Tensor, centre: Tensor, spread: Tensor, momentum: float
) -> Tensor:
    shift = centre - mean
    if not is_recomputing():
        distance = spread.addcmul(shift, shift)
        is_usual = distance < WILD * variance.fmax(latest)
        mean.add_(shift.where(is_usual, 0), alpha=momentum)
        variance.add_((spread - variance).where(is_usual, 0), alpha=momentum)
        latest.copy_(distance)
    return shift


def _remember(state: Tensor, rows: Tensor, is_wanted: Tensor) -> Tensor:
    if is_recomputing():
        return state.clone()
    earlier = state.narrow(-2, 0, state.shape[-2] - rows.shape[-2])
    kept = torch.cat([rows.to(state.dtype), earlier], -2).where(is_wanted[..., None, None], state)
    state.copy_(kept)
    return kept


def _as_operator(
    step: Callable[..., Tensor], signature: str, n_states: int, like: int
) -> Callable[..., Tensor]:
    """Its first `n_states` arguments are the state, and its result is like argument `like`.

    As torch's batch norm does, the operator changes its state without declaring it. torch.func.grad
    refuses a plain change to a buffer, and a compiled backward pass may repeat one from the value
    that it has already moved. The compiler keeps it only where its result is used.
    """

    def run(*given: Any) -> Tensor:
        return step(*(state.data for state in given[:n_states]), *given[n_states:])

    def run_stacked(info: Any, in_dims: Any, *given: Any) -> Any:
        if None in in_dims[:n_states]:
            raise RuntimeError(
                "under vmap each model needs its own running state, as with batch norm: stack the "
                "modules with torch.func.stack_module_state, or use eval mode"
            )
        return operator(*models_first(info.batch_size, in_dims, given)), 0

    def fake(*given: Any) -> Tensor:
        return given[like].new_empty(given[like].shape)

    operator = define(step.__name__.lstrip("_"), f"({signature}) -> Tensor", run, fake, run_stacked)
    return operator


_FOLLOW_FRACTIONS = _as_operator(
    _follow_fractions, "Tensor state, Tensor fractions, float momentum", n_states=1, like=1
)
_FOLLOW_MOMENTS = _as_operator(
    _follow_moments,
    "Tensor mean, Tensor variance, Tensor latest, Tensor centre, Tensor spread, float momentum",
    n_states=3,
    like=3,
)
_REMEMBER = _as_operator(
    _remember, "Tensor state, Tensor rows, Tensor is_wanted", n_states=1, like=0
)
