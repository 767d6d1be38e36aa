"""The models that `forecast` chooses among.

Each is made from the rows of the past and the rows to forecast from, newest tap first. Its
``predict`` takes some steps and what followed the past rows by those, (rows, steps) with NaN for
the unknown. It returns (names, queries, steps).
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from scipy.signal import lfilter
from torch import Tensor
from torch.linalg import cholesky_ex, solve_triangular
from torch.nn.functional import pad

from fnnfast._arrays import Indices
from fnnfast.dynamics import local
from fnnfast.dynamics.regression import fit_locally
from fnnfast.neighbors import Library

LINEAR, SIMPLEX, SMAP, ANALOGUE = "linear", "simplex", "S-map", "analogue"
NEIGHBORS, ANALOGUES = 32, 10
LEAST_ALIGNED = 8  # columns. In fewer, the past is too short to tell analogues apart.
SHARPNESS = 4.0  # An analogue a quarter further off than the nearest weighs 1/e as much.
SMAP_SETTINGS = ((2.0, 1e-3), (0.5, 3e-2))  # θ and ridge: for clean data, and for noisy


class Regression:
    """Least squares for each step, averaged over the number of columns by Akaike's weights."""

    names: tuple[str, ...] = (LINEAR,)

    def __init__(self, past: Tensor, queries: Tensor) -> None:
        self._past, self._queries = pad(past, (1, 0), value=1), pad(queries, (1, 0), value=1)
        self._gram = self._past.T @ self._past
        self._gram.diagonal().add_(1e-11 * len(past))

    def predict(self, steps: Indices, outcomes: Tensor) -> Tensor:
        return (self._queries @ self.coefficients(outcomes).T)[None]

    def coefficients(self, outcomes: Tensor) -> Tensor:
        """Return the intercept and slopes for each column of outcomes."""
        gram, rows = self._gram, outcomes.new_full((outcomes.shape[1], 1), len(outcomes))
        if outcomes.sum().isnan():
            unknown, outcomes = outcomes.isnan().T, outcomes.nan_to_num()
            lacking = (self._past[each] for each in unknown)
            gram = gram - torch.stack([each.T @ each for each in lacking])
            rows -= unknown.sum(1, True)
        factor = cholesky_ex(gram).L
        # In the basis that Cholesky's factor gives, each column adds its own term to the fit.
        terms = solve_triangular(factor, (outcomes.T @ self._past)[..., None], upper=False)[..., 0]
        total = outcomes.square().sum(0)[:, None]
        residual = (total - terms.square().cumsum(1)).clamp(min=1e-13 * total + 1e-300)
        size = torch.arange(1, terms.shape[1] + 1, device="cpu")
        criterion = rows * (residual.log() + 2 * size / (rows - size - 1))
        weights = (-criterion / 2).where(2 * size < rows, -torch.inf).softmax(1)
        terms *= weights.flip(1).cumsum(1).flip(1)
        return solve_triangular(factor.mT, terms[..., None], upper=True)[..., 0]


class Autoregression:
    """One `Regression` a sample ahead, applied again and again. Its rows are consecutive samples.

    With few samples, this is steadier than a fit for each step.
    """

    names: tuple[str, ...] = (LINEAR,)

    def __init__(self, past: Tensor, queries: Tensor, reach: int) -> None:
        fit = Regression(past[:, 1:], past[:0, 1:]).coefficients(past[:, :1])[0].numpy()
        intercept, slopes = fit[0], fit[1:]
        # The filter is linear, so each column's response, and the intercept's, is found once.
        inputs = np.zeros((1 + len(slopes), reach + len(slopes)))
        inputs[0] = intercept
        for column in range(len(slopes)):
            inputs[1 + column, : len(slopes) - column] = slopes[column:]
        self._responses = torch.from_numpy(lfilter([1], [1, *-slopes], inputs))
        self._queries = pad(queries[:, :-1], (1, 0), value=1)

    def predict(self, steps: Indices, outcomes: Tensor) -> Tensor:
        return (self._queries @ self._responses[:, steps - 1])[None]


class Local:
    """Simplex, S-maps and analogues in the leading columns, for each of ``widths``.

    ``rows`` and ``times`` are the past's and the queries'. The library is one in ``every`` row.
    """

    def __init__(
        self, rows: Any, times: Any, widths: Sequence[int], every: int, theiler: int
    ) -> None:
        self._every, states, queries = every, rows[0][::every], rows[1]
        library = Library(states, times[0][::every], theiler)
        squared, index = library.nearest(NEIGHBORS, queries, times[1], prefixes=widths)
        self.names: tuple[str, ...] = ()
        neighbors, weights = [], []
        for width, distances, near in zip(widths, squared, index, strict=True):
            offsets = states[near, :width] - queries[:, None, :width]
            nearest = distances.where(torch.arange(NEIGHBORS, device="cpu") <= width, torch.inf)
            weights += [local.simplex_weights(nearest)]
            weights += smap_weights(offsets, distances, SMAP_SETTINGS).unbind()
            self.names += (SIMPLEX, *[SMAP] * len(SMAP_SETTINGS))
            neighbors += [near] * (1 + len(SMAP_SETTINGS))
            if width >= LEAST_ALIGNED:
                steps = times[0][::every].diff() == every
                rows, shares = analogues(states[:, :width], steps, queries[:, :width], near)
                neighbors, weights = [*neighbors, rows], [*weights, shares]
                self.names += (ANALOGUE,)
        self._index, self._weights = torch.stack(neighbors), torch.stack(weights)

    def predict(self, steps: Indices, outcomes: Tensor) -> Tensor:
        return local.blend(outcomes[:: self._every].float(), self._index, self._weights).double()


def analogues(
    states: Tensor, is_step: Tensor, queries: Tensor, nearest: Tensor
) -> tuple[Tensor, Tensor]:
    """Return the rows and weights that copy what followed the nearest few, each aligned in time.

    The orbit seldom passes nearest to a query just at a sample. So each neighbour slides along a
    parabola through the rows on either side, where ``is_step`` says that they follow each other.
    """
    near = nearest[:, :ANALOGUES]
    can_slide = (pad(is_step, (1, 0)) & pad(is_step, (0, 1)))[near]
    rows = near[..., None] + can_slide[..., None] * torch.tensor([-1, 0, 1], device="cpu")
    before, at, after = (states[rows] - queries[:, None, None]).unbind(2)
    slope, bend = (after - before) / 2, (after + before) / 2 - at
    shift = (-(at * slope).sum(-1, True) / (slope.square().sum(-1, True) + 1e-30)).clamp(-1, 1)
    squared = (at + shift * (slope + shift * bend)).square().sum(-1).where(near >= 0, torch.inf)
    squared, order = squared.sort()
    shares = torch.empty_like(squared).scatter(1, order, local.simplex_weights(squared, SHARPNESS))
    parabola = torch.cat([shift * (shift - 1) / 2, 1 - shift**2, shift * (shift + 1) / 2], dim=-1)
    spare = 0, NEIGHBORS - 3 * ANALOGUES
    return pad(rows.flatten(1), spare), pad((shares[..., None] * parabola).flatten(1), spare)


def smap_weights(
    offsets: Tensor, squared: Tensor, settings: Sequence[tuple[float, float]]
) -> Tensor:
    """Return the weights on each neighbour's outcome, (settings, queries, k), of S-map fits."""
    theta, ridge = offsets.new_tensor(settings).T[..., None, None]
    distance = squared.sqrt()
    mean = distance.nan_to_num(posinf=torch.nan).nanmean(-1, True).clamp(min=1e-12)
    weights = (-2 * theta * distance / mean).softmax(-1)
    # A share of the mean square offset, so that a tight cluster is not extrapolated far.
    ridge = ridge * (weights * offsets.square().mean(-1)).sum(-1, True) + 1e-14
    weigh = partial(np.multiply, weights.numpy()[..., None])
    return torch.from_numpy(fit_locally(offsets.numpy(), weigh, ridge.numpy()))
