"""Time-lagged independent component analysis."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fnnfast.embeddings.base import Rows
from fnnfast.embeddings.projection import ProjectionEmbedding, moments, whitening
from fnnfast.series.checks import Series, check_count


@dataclass(eq=False, repr=False, kw_only=True)
class TICAEmbedding(ProjectionEmbedding):
    """The uncorrelated, unit-variance projections of the windows that change most slowly.

    Parameters
    ----------
    time_lag : int
        The samples over which a projection's autocorrelation is maximised.

    Attributes
    ----------
    autocorrelations_ : ndarray
        Of the components that exist, largest first.

    See Also
    --------
    ProjectionEmbedding : The other parameters and the fitted attributes.
    """

    time_lag: int = 10

    def _samples_needed(self) -> int:
        return self.window_ + check_count(self.time_lag, "time_lag")

    def _find_components(self, trajectories: list[Series], covariance: Rows) -> Rows:
        # Counting each pair in both orders makes the problem symmetric, and its solution real.
        _, joint = moments(self._pairs_both_ways(trajectories))
        size = len(covariance)
        basis = whitening(joint[:size, :size])
        correlations, rotation = np.linalg.eigh(basis @ joint[:size, size:] @ basis.T)
        self.autocorrelations_ = correlations[::-1][: self.n_latent].copy()
        return rotation.T[::-1][: self.n_latent] @ basis

    def _pairs_both_ways(self, trajectories: list[Series]) -> Iterator[Rows]:
        earlier = self._window_chunks([series[: -self.time_lag] for series in trajectories])
        later = self._window_chunks([series[self.time_lag :] for series in trajectories])
        for first, second in zip(earlier, later, strict=True):
            yield np.block([[first, second], [second, first]])
