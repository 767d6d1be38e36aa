"""What simplex and the S-map return."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

import fnnfast
from fnnfast.dynamics import local


@dataclass(frozen=True, eq=False)
class Prediction:
    """The result of :func:`simplex` or :func:`smap`.

    Attributes
    ----------
    values, observed : ndarray, or a list with one for each trial
        Shaped like ``x``. Row ``i`` holds the forecast made at sample ``i``, and what came
        ``horizon`` samples later. Either is NaN where there is none.
    method : str
    dimension, delay, horizon, theiler : int
        The settings used. For an embedding, the dimension is its width and the delay is None.
    names : tuple of str, or None
    theta : float or None
    skill_by_theta : dict or None
        The skill of each θ tried, if it was chosen from the data.
    slopes : ndarray, list or None
        The S-map's coefficients: ``values`` with one more axis, over the columns of the state.
        Delays come newest first, with the channels side by side in each.
    """

    values: Any = field(repr=False)
    observed: Any = field(repr=False)
    method: str
    dimension: int
    delay: int | None
    horizon: int
    theiler: int
    names: tuple[str, ...] | None
    theta: float | None = None
    skill_by_theta: dict[float, float] | None = field(default=None, repr=False)
    slopes: Any = field(default=None, repr=False)

    @property
    def pairs(self) -> tuple[Any, Any]:
        """The forecasts that have an outcome, and those outcomes, each as (rows, channels)."""
        both = (
            np.concatenate(p) if isinstance(p, list) else p for p in (self.values, self.observed)
        )
        values, observed = (part.reshape(len(part), -1) for part in both)
        known = ~np.isnan(values + observed).any(axis=1)
        return values[known], observed[known]

    @property
    def skill(self) -> float:
        """1 - MSE / variance, averaged over channels; NaN if the outcomes are few or constant."""
        return self._score(local.skill)

    @property
    def correlation(self) -> float:
        """Pearson's ρ between forecasts and outcomes, in the same way."""
        return self._score(local.correlation)

    def __str__(self) -> str:
        theta = "" if self.theta is None else f" with θ = {self.theta:g}"
        start = (
            f"In dimension {self.dimension}, {self.method}{theta} forecasts {self.horizon} ahead"
        )
        if np.isnan(self.skill):
            return f"{start}, but too few different outcomes are known to score it."
        if not self.skill > 0:
            return f"{start} no better than a constant."
        return f"{start} with a skill of {self.skill:.3f} (ρ = {self.correlation:.3f})."

    def plot(self, ax: Any = None) -> Any:
        """Draw the forecasts against their outcomes."""
        return fnnfast.plots.forecasts.prediction(self, ax)

    def _score(self, score: Callable[[Tensor, Tensor], Tensor]) -> float:
        values, observed = self.pairs
        if len(values) < 3:
            return np.nan
        unit = np.where(np.ptp(observed, axis=0) > 0, np.ptp(observed, axis=0), np.nan)
        pair = (torch.from_numpy((part - observed[0]) / unit) for part in (values, observed))
        return float(score(*pair).nanmean())
