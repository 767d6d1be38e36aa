"""Weighted least squares around each query: the S-map over a whole library, or over neighbours."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

# isort: split
import _fnnfast

from fnnfast.neighbors.backends import choices
from fnnfast.series.recording import Indices

Floats = NDArray[np.float64]


class SMap:
    """A library of states, with their outcomes and ascending times, ready for S-map fits."""

    def __init__(self, states: Floats, outcomes: Floats, times: Indices, theiler: int) -> None:
        self._outcomes, self._times, self._theiler = outcomes, times, theiler
        self._mean = states.mean(axis=0)
        centered = states - self._mean
        # Whitened columns give the same fits, and keep the normal equations well conditioned.
        left, spread, axes = np.linalg.svd(centered, full_matrices=False)
        rank = np.count_nonzero(spread > 1e-9 * spread[0])
        self._whiten = axes[:rank] * (len(states) ** 0.5 / spread[:rank, None])
        self._design = np.hstack([np.ones((len(states), 1)), left[:, :rank] * len(states) ** 0.5])
        self._unit = spread[0] or 1.0
        self._states = (centered / self._unit).astype(np.float32)

    def fit(self, queries: Floats, times: Indices | None, theta: float) -> tuple[Floats, Floats]:
        """Return the estimates, (queries, outcomes), and slopes, (queries, outcomes, columns).

        Queries with ``times`` leave out the rows within their Theiler window.
        """
        excluded = np.zeros((len(queries), 2), np.int32)
        if times is not None:
            excluded[:] = self._times.searchsorted(
                times[:, None] + [-self._theiler, self._theiler + 1]
            )
        centered = queries - self._mean
        library = self._states, self._design, self._outcomes
        hardware = choices.get().instruction_set, torch.get_num_threads()
        asked = (centered / self._unit).astype(np.float32)
        fits = _fnnfast.smap(*library, asked, excluded, theta, *hardware)
        slopes = np.tensordot(fits[..., 1:], self._whiten, 1)
        return fits[..., 0] + np.einsum("qoc,qc->qo", slopes, centered), slopes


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
