"""Other ways to compute the loss, written as their users would.

Each peer is a search. It gives every row's k neighbours in each prefix of `z`, as squared
distances and rows of shape (prefixes, B, k). `loss_by` does the rest for all of them.
"""

import functools
import importlib.util
from collections.abc import Callable, Iterable

import numpy as np
import torch
from scipy.spatial import cKDTree
from torch import Tensor

Neighbors = tuple[Tensor, Tensor]
Search = Callable[[Tensor, int, bool], Neighbors]  # z, k, and whether they must be in order

RTOL = {"kennel": 10.0, "paper": 10.0, "gilpin": 20.0}
ATOL = 2.0
CHUNK_ELEMENTS = {"cpu": 2**21, "cuda": 2**28}


def loss_by(search: Search, z: Tensor, k: int = 1, criterion: str = "kennel") -> Tensor:
    by_rank, rtol = criterion == "paper", RTOL[criterion]
    points = z.detach()
    distances, rows = search(points if by_rank else points[:, :-1], k, by_rank)
    widths = torch.arange(1, z.shape[1] + 1, device=z.device)
    radii = (points.var(0, correction=0).cumsum(0) / widths)[:, None, None]  # Squared.

    added = points.T[1:].contiguous()
    theirs = added.gather(1, rows[: len(added)].flatten(1)).view(len(added), -1, k)
    before = distances[: len(added)]
    after = theirs.sub_(added[..., None]).square_().add_(before)
    if by_rank:
        rank = distances[1:]
        false = ((after - rank >= rtol * rank) & (after > rank)) | (rank >= ATOL**2 * radii[1:])
    else:
        far = ATOL**2 * radii[:-1]
        if criterion == "gilpin":
            before, after, far = before.clamp(1e-14), after.clamp_(1e-14), ATOL * radii[:-1].sqrt()
        false = (after - before > rtol**2 * before) | (after > far)
    power = z[:, 1:].square().mean(0)
    return ((1 - false.sum((1, 2)) / (len(z) * k)) * (power if by_rank else power.sqrt())).sum()


def dense(z: Tensor, k: int, ordered: bool) -> Neighbors:
    """The B×B×L tensor and topk, as in the public ports."""
    return _topk(z.T.contiguous(), 0, len(z), k, ordered)


def chunked(z: Tensor, k: int, ordered: bool) -> Neighbors:
    step, units = max(1, CHUNK_ELEMENTS[z.device.type] // z.numel()), z.T.contiguous()
    parts = [_topk(units, a, a + step, k, ordered) for a in range(0, len(z), step)]
    distances, rows = zip(*parts, strict=True)
    return torch.cat(distances, 1), torch.cat(rows, 1)


def scipy_trees(z: Tensor, k: int, ordered: bool) -> Neighbors:
    workers = torch.get_num_threads() if len(z) * k >= 1000 else 1  # Whichever is faster.
    trees = (cKDTree(points.numpy(), balanced_tree=False) for points in _prefixes(z))
    distances, rows = _others(tree.query(tree.data, k + 1, workers=workers) for tree in trees)
    return distances.to(z.dtype).square_(), rows


def pykdtree_trees(z: Tensor, k: int, ordered: bool) -> Neighbors:
    from pykdtree.kdtree import KDTree

    prefixes = (points.numpy() for points in _prefixes(z))
    return _others(KDTree(points).query(points, k + 1, sqr_dists=True) for points in prefixes)


def compiled_argmin(z: Tensor, k: int, ordered: bool) -> Neighbors:
    return _compiled(*z.shape)(z)


def keops(z: Tensor, k: int, ordered: bool) -> Neighbors:
    from pykeops.torch import LazyTensor

    pairs = (LazyTensor(x[:, None]).sqdist(LazyTensor(x[None])) for x in _prefixes(z))
    distances, rows = zip(*(pair.Kmin_argKmin(k + 1, dim=1) for pair in pairs), strict=True)
    return torch.stack(distances)[..., 1:], torch.stack(rows)[..., 1:]


PEERS: dict[str, Search] = {
    "dense": dense,
    "chunked": chunked,
    "cKDTree": scipy_trees,
    "pykdtree": pykdtree_trees,
    "compiled argmin": compiled_argmin,
    "KeOps": keops,
}

dense_loss = functools.partial(loss_by, dense)


def peers_for(z: Tensor, k: int) -> list[str]:
    """Those that are installed, fit in memory and finish within about a minute."""
    elements = len(z) * z.numel()
    if z.is_cuda:
        usable = {
            "dense": 16 * elements < torch.cuda.mem_get_info(z.device)[0],
            "chunked": elements < 1e12,
            "compiled argmin": k == 1 and elements < 1e12,
            "KeOps": k <= 200 and importlib.util.find_spec("pykeops") is not None,
        }
    else:
        usable = {
            "dense": elements <= 3e8,
            "chunked": elements <= 3e9,
            "cKDTree": True,
            "pykdtree": importlib.util.find_spec("pykdtree") is not None,
        }
    return [name for name, fits in usable.items() if fits]


def _prefixes(z: Tensor) -> Iterable[Tensor]:
    return (z[:, : m + 1].contiguous() for m in range(z.shape[1]))


def _others(found: Iterable[tuple[np.ndarray, np.ndarray]]) -> Neighbors:
    """Stack a tree's answers, without the first of each, which is the row itself."""
    distances, rows = zip(*((d[:, 1:], i[:, 1:]) for d, i in found), strict=True)
    return torch.from_numpy(np.stack(distances)), torch.from_numpy(np.stack(rows, dtype=np.int64))


def _topk(units: Tensor, begin: int, end: int, k: int, ordered: bool) -> Neighbors:
    distances = (units[:, begin:end, None] - units[:, None, :]).square_().cumsum_(0)
    distances.diagonal(begin, 1, 2).fill_(torch.inf)
    return distances.topk(k, largest=False, sorted=ordered)


@functools.lru_cache(1)
def _compiled(n_rows: int, n_units: int) -> Callable[[Tensor], Neighbors]:
    def nearest(z: Tensor) -> Neighbors:
        rows = torch.arange(n_rows, device=z.device)
        distance, found = torch.where(rows[:, None] == rows, torch.inf, 0.0), []
        for unit in range(n_units):
            distance = distance + (z[:, unit, None] - z[:, unit]).square()
            found.append(distance.min(1, keepdim=True))
        return torch.stack([f.values for f in found]), torch.stack([f.indices for f in found])

    torch.compiler.reset()  # After eight shapes torch would stop compiling, and run it eagerly.
    return torch.compile(nearest, dynamic=False)
