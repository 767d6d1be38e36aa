"""Weighted least squares around each query: the S-map over a whole library, or over neighbours."""

from collections.abc import Sequence

import torch
from torch import Tensor

PAIRS_PER_CHUNK = 2**17  # so that a chunk's weights stay in cache
MIN_CHUNK = 64
JITTER = 1e-13  # keeps a system solvable when its weight lies on too few rows


class SMap:
    """A library of float64 states with their outcomes, ready for S-map fits.

    Each fit needs only weighted sums of products, so all queries share one matrix product.
    """

    def __init__(self, states: Tensor, outcomes: Tensor, times: Tensor, theiler: int) -> None:
        self._mean, self._times, self._theiler = states.mean(0), times, theiler
        self._states = states - self._mean
        # Whitened columns give the same fits, and keep the normal equations well conditioned.
        _, spread, axes = torch.linalg.svd(self._states, full_matrices=False)
        kept = spread > 1e-9 * spread[0]
        self._whiten = axes[kept].T * (len(states) ** 0.5 / spread[kept])
        design = torch.cat([torch.ones_like(states[:, :1]), self._states @ self._whiten], dim=1)
        self._size = size = design.shape[1]
        first, second = torch.triu_indices(size, size)
        self._slots = torch.empty(size, size, dtype=torch.int64)
        self._slots[first, second] = self._slots[second, first] = torch.arange(len(first))
        crossed = (design[:, :, None] * outcomes[:, None]).flatten(1)
        self._products = torch.cat([design[:, first] * design[:, second], crossed], dim=1)

    def fit(self, queries: Tensor, times: Tensor | None, theta: float) -> tuple[Tensor, Tensor]:
        """Return the estimates, (queries, outcomes), and slopes, (queries, outcomes, columns).

        Queries with ``times`` leave out the rows within their Theiler window.
        """
        estimates, slopes = [], []
        for start in range(0, len(queries), 4096):
            part = slice(start, start + 4096)
            centered = queries[part] - self._mean
            sums = self._sums(centered, None if times is None else times[part], theta)
            gram = sums[:, self._slots]
            gram.diagonal(dim1=1, dim2=2)[:, 1:].add_(JITTER * sums[:, :1])
            crossed = sums[:, int(self._slots.max()) + 1 :].unflatten(1, (self._size, -1))
            solution = torch.linalg.solve_ex(gram, crossed).result
            slopes.append(solution[:, 1:].mT @ self._whiten.T)
            estimates.append(solution[:, 0] + (slopes[-1] * centered[:, None]).sum(-1))
        return torch.cat(estimates), torch.cat(slopes)

    def _sums(self, queries: Tensor, times: Tensor | None, theta: float) -> Tensor:
        step = max(MIN_CHUNK, PAIRS_PER_CHUNK // len(self._states))
        states = self._states
        left = torch.cat([-2 * queries, queries.square().sum(1, True), queries[:, :1] * 0 + 1], 1)
        right = torch.cat([states, states[:, :1] * 0 + 1, states.square().sum(1, True)], 1).T
        sums = []
        for start in range(0, len(queries), step):
            distance = (left[start : start + step] @ right).clamp_(min=0).sqrt_()
            band, near = self._too_near(None if times is None else times[start : start + step])
            distance[:, band].masked_fill_(near, 0)
            mean = distance.sum(1, True) / (len(states) - near.sum(1, True))
            # Rows and outcomes both carry the weight, so each product carries its square.
            weights = distance.mul_(-2 * theta / mean.clamp_(min=1e-300)).exp_()
            weights[:, band].masked_fill_(near, 0)
            sums.append(weights @ self._products)
        return torch.cat(sums)

    def _too_near(self, times: Tensor | None) -> tuple[slice, Tensor]:
        """Return the run of rows that ascending times may exclude, and which each one does."""
        if times is None:
            return slice(0), torch.empty(1, 0, dtype=torch.bool)
        edges = torch.stack([times[0] - self._theiler, times[-1] + self._theiler + 1])
        band = slice(*torch.searchsorted(self._times, edges).tolist())
        return band, (times[:, None] - self._times[band]).abs() <= self._theiler


def smap_weights(
    offsets: Tensor, squared: Tensor, settings: Sequence[tuple[float, float]]
) -> Tensor:
    """Return the weights on each neighbour's outcome that amount to an S-map fit.

    ``offsets``, (queries, k, columns), lead from each query to its neighbours. Each setting is
    θ and a ridge, as a share of the neighbours' variance. The result is (settings, queries, k).
    """
    theta, ridge = offsets.new_tensor(settings).T[..., None, None]
    distance = squared.sqrt()
    mean = distance.nan_to_num(posinf=torch.nan).nanmean(-1, True).clamp(min=1e-12)
    weights = (-2 * theta * distance / mean).softmax(-1)
    center = (weights[..., None] * offsets).sum(-2, True)
    centered = offsets - center
    weighted = weights[..., None] * centered
    scatter = weighted.mT @ centered
    variances = scatter.diagonal(dim1=-2, dim2=-1)
    # The query's own offset counts too, so that a tight cluster is not extrapolated far.
    variances += ridge * (variances + center[..., 0, :].square()).mean(-1, True) + 1e-14
    direction = torch.linalg.solve_ex(scatter, center.mT).result
    return weights - (weighted * direction.mT).sum(-1)
