"""Other ways to compute the loss under Kennel's criterion, written as their users would."""

import functools
import importlib.util
from collections.abc import Callable

import numpy as np
import torch
from scipy.spatial import cKDTree
from torch import Tensor

RTOL, ATOL = 10.0, 2.0
CHUNK_ELEMENTS = {"cpu": 2**21, "cuda": 2**28}


def dense_loss(z: Tensor, k: int = 1) -> Tensor:
    """The B×B×L tensor and topk, as in the public ports."""
    return _loss(z, _rows_by_topk(z.detach(), 0, len(z), k))


def chunked_loss(z: Tensor, k: int = 1) -> Tensor:
    step = max(1, CHUNK_ELEMENTS[z.device.type] // z.numel())
    starts = range(0, len(z), step)
    return _loss(z, torch.cat([_rows_by_topk(z.detach(), a, a + step, k) for a in starts], dim=1))


def kdtree_loss(z: Tensor, k: int = 1) -> Tensor:
    points = z.detach().numpy()
    workers = torch.get_num_threads() if len(z) * k >= 1000 else 1  # Whichever is faster.
    found = []
    for m in range(1, z.shape[1]):
        tree = cKDTree(points[:, :m], balanced_tree=False)
        found.append(tree.query(tree.data, k + 1, workers=workers)[1][:, 1:])
    return _loss(z, torch.from_numpy(np.stack(found)))


def compiled_argmin_loss(z: Tensor, k: int = 1) -> Tensor:
    return _loss(z, _compiled_argmin()(z.detach()))


def keops_loss(z: Tensor, k: int = 1) -> Tensor:
    from pykeops.torch import LazyTensor

    found = []
    for m in range(1, z.shape[1]):
        points = z.detach()[:, :m].contiguous()
        distances = LazyTensor(points[:, None]).sqdist(LazyTensor(points[None]))
        found.append(distances.argKmin(k + 1, dim=1)[:, 1:])
    return _loss(z, torch.stack(found))


def peers_for(z: Tensor, k: int) -> dict[str, Callable[[Tensor, int], Tensor]]:
    """Those that fit in memory and finish within about a minute."""
    elements = len(z) * z.numel()
    if z.is_cuda:
        usable = {
            "dense": 16 * elements < torch.cuda.mem_get_info(z.device)[0],
            "chunked": elements < 1e12,
            "compiled argmin": k == 1 and elements < 1e12,
            "KeOps": k <= 200 and importlib.util.find_spec("pykeops") is not None,
        }
    else:
        usable = {"dense": elements <= 3e8, "chunked": elements <= 3e9, "cKDTree": True}
    return {name: PEERS[name] for name, fits in usable.items() if fits}


PEERS = {
    "dense": dense_loss,
    "chunked": chunked_loss,
    "cKDTree": kdtree_loss,
    "compiled argmin": compiled_argmin_loss,
    "KeOps": keops_loss,
}


def _rows_by_topk(z: Tensor, begin: int, end: int, k: int) -> Tensor:
    units = z.T[:-1].contiguous()
    distances = (units[:, begin:end, None] - units[:, None, :]).square_().cumsum_(0)
    distances.diagonal(begin, 1, 2).fill_(torch.inf)
    return distances.topk(k, largest=False, sorted=False).indices


@functools.cache
def _compiled_argmin() -> Callable[[Tensor], Tensor]:
    def nearest(z: Tensor) -> Tensor:
        rows = torch.arange(len(z), device=z.device)
        distance, found = torch.where(rows[:, None] == rows, torch.inf, 0.0), []
        for unit in z.T[:-1]:
            distance = distance + (unit[:, None] - unit).square()
            found.append(distance.argmin(1, keepdim=True))
        return torch.stack(found)

    return torch.compile(nearest, dynamic=False)


def _loss(z: Tensor, neighbors: Tensor) -> Tensor:
    """The loss, from the (L - 1, B, k) neighbours in each prefix."""
    with torch.no_grad():
        far = ATOL**2 * z.var(0, correction=0).cumsum(0) / torch.arange(1, z.shape[1] + 1).to(z)
        if neighbors.numel() * z.shape[1] < 2**22:
            gaps = (z[neighbors] - z[:, None]).square_().cumsum_(-1)
            old, new = gaps.diagonal(0, 0, 3), gaps.diagonal(1, 0, 3)
            fractions = _is_false(old, new, far[:-1]).float().mean((0, 1))
        else:
            fractions = torch.stack(
                [_fraction(z[:, : m + 2], index, far[m]) for m, index in enumerate(neighbors)]
            )
    return ((1 - fractions) * z[:, 1:].square().mean(0).sqrt()).sum()


def _fraction(z: Tensor, index: Tensor, far: Tensor) -> Tensor:
    gaps = (z[index] - z[:, None]).square_()
    old = gaps[..., :-1].sum(-1)
    return _is_false(old, old + gaps[..., -1], far).float().mean()


def _is_false(old: Tensor, new: Tensor, far: Tensor) -> Tensor:
    return (new - old > RTOL**2 * old) | (new > far)
