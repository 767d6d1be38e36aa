"""One batch out of the shards that the ranks of a process group hold."""

from collections import deque
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from ..neighbors.arguments import keep_apart

# Whoever frees a collective frees its tensors, and needs the GIL for that. If it falls to one of
# Gloo's threads while Python exits, the process aborts. So the latest ones are freed from here.
_finished: deque[Any] = deque(maxlen=8)


def gather_batch(
    z: Tensor, times: Tensor | None, apart: float | None, group: dist.ProcessGroup
) -> tuple[Tensor, Tensor | None, int, int]:
    """Return all ranks' rows and times in rank order, and where this rank's rows begin and end.

    The gradient reaches this rank's rows alone, times the number of ranks, which DDP's
    average then divides out. If the ranks' clocks are unrelated, `apart` is the Theiler window
    that must not join them.
    """
    rank, ranks = dist.get_rank(group), dist.get_world_size(group)
    if rank < 0:
        raise ValueError("group does not include this process")
    time_kind = 0 if times is None else 1 + times.is_floating_point() + (apart is not None)
    form = torch.tensor([[*z.shape, z.element_size(), time_kind]], device=z.device)
    forms = torch.cat(_gather(form, 1, group)).tolist()
    if any(other[1:] != forms[0][1:] for other in forms):
        raise ValueError(
            "every rank of group must pass z with the same units and type, and times of the same "
            f"kind or none; the shapes are {[tuple(other[:2]) for other in forms]}"
        )
    sizes = [other[0] for other in forms]

    shards = _unpadded(_gather(z.detach(), max(sizes), group), sizes)
    shards[rank] = z.detach() + ranks * (z - z.detach())
    if times is not None:
        wide = times.double() if times.is_floating_point() else times.long()
        clocks = torch.stack(_gather(wide, max(sizes), group))
        clocks = clocks if apart is None else keep_apart(clocks, apart)
        times = torch.cat(_unpadded(list(clocks), sizes))
    begin = sum(sizes[:rank])
    return torch.cat(shards), times, begin, begin + sizes[rank]


def add_up(counts: Tensor, group: dist.ProcessGroup) -> None:
    """Replace each rank's counts with the sum over the ranks."""
    _finish(dist.all_reduce(counts, group=group, async_op=True))


def _gather(shard: Tensor, rows: int, group: dist.ProcessGroup) -> list[Tensor]:
    padded = shard.new_zeros((max(1, rows), *shard.shape[1:]))  # Gloo needs equal shapes.
    padded[: len(shard)] = shard
    shards = [torch.empty_like(padded) for _ in range(dist.get_world_size(group))]
    _finish(dist.all_gather(shards, padded, group=group, async_op=True))
    return shards


def _finish(collective: Any) -> None:
    collective.wait()
    _finished.append(collective)


def _unpadded(shards: list[Tensor], sizes: list[int]) -> list[Tensor]:
    return [shard[:size] for shard, size in zip(shards, sizes, strict=True)]
