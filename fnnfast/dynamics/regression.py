"""Least squares around each query: on its neighbours, or, for the S-map, on a whole library."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

# isort: split
import _fnnfast

from fnnfast._arrays import Floats, Indices
from fnnfast.embeddings.states import States
from fnnfast.neighbors.choices import choices
from fnnfast.series.axes import whitening


def fit_locally(
    offsets: Floats, weigh: Callable[[Floats], Any], ridge: Any, after: Any = None
) -> Floats:
    """Fit ``after ≈ c + offsets @ J`` to each set of neighbours; return c above J.

    ``offsets``, (..., k, columns), lead from a query to its neighbours, so c is the query's own
    estimate. ``weigh`` multiplies by the inverse covariance of their errors, and ``ridge``
    shrinks J. With no ``after``, the result is each neighbour's share in c.
    """
    design = np.concatenate([np.ones_like(offsets[..., :1]), offsets], axis=-1)
    weighted, slopes = weigh(design), np.arange(1, design.shape[-1])
    gram = weighted.mT @ design
    gram[..., slopes, slopes] += ridge
    if after is not None:
        return solve_positive(gram, weighted.mT @ after)
    first = np.broadcast_to(np.eye(gram.shape[-1], 1), (*gram.shape[:-1], 1))
    return (weighted @ solve_positive(gram, first).astype(gram.dtype))[..., 0]


def solve_positive(matrices: Floats, sides: Floats) -> Floats:
    """As ``np.linalg.solve``, for a stack of small positive definite matrices."""
    stack = sides.reshape(-1, *sides.shape[-2:])
    return _fnnfast.solve_positive(matrices, stack, torch.get_num_threads()).reshape(sides.shape)


class SMap:
    """A library of states with their outcomes, ready for the kernel that fits S-maps."""

    def __init__(self, states: States, outcomes: Floats) -> None:
        self._times, self._theiler, rows = states.times, states.theiler, states.rows()
        self._mean = rows.sum(axis=0) / len(rows)
        self._unit = np.abs(centered := rows - self._mean).max() or 1
        centered /= self._unit
        # Whitened columns give the same fits, and keep the normal equations well conditioned.
        self._whiten = whitening(centered.T @ centered / len(rows))
        design = np.concatenate([np.ones((len(rows), 1)), centered @ self._whiten.T], axis=1)
        self._library = centered.astype(np.float32), design, outcomes

    def fit(self, queries: Floats, times: Indices | None, theta: float) -> tuple[Floats, Floats]:
        """Return the estimates, (queries, outcomes), and slopes, (queries, outcomes, columns).

        Queries with ``times`` leave out the rows within their Theiler window.
        """
        excluded = np.zeros((len(queries), 2), np.int32)
        if times is not None:
            excluded[:] = self._times.searchsorted(
                times[:, None] + [-self._theiler, self._theiler + 1]
            )
        centered = (queries - self._mean) / self._unit
        hardware = choices.get().instruction_set, torch.get_num_threads()
        fits = _fnnfast.smap(
            *self._library, centered.astype(np.float32), excluded, theta, *hardware
        )
        slopes = np.dot(fits[..., 1:], self._whiten)
        return fits[..., 0] + np.einsum("qoc,qc->qo", slopes, centered), slopes / self._unit
