"""Time-lagged independent component analysis."""

from dataclasses import dataclass

import numpy as np

from fnnfast._arrays import Floats
from fnnfast._checks import check_count
from fnnfast.embeddings.projection import ProjectionEmbedding
from fnnfast.series.axes import moments, whitening
from fnnfast.series.windows import Windows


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

    def find_components(self, windows: Windows, covariance: Floats) -> Floats:
        time_lag = check_count(self.time_lag, "time_lag")
        earlier = windows.require(2, time_lag)
        pairs = zip(earlier.chunks(), earlier.moved(time_lag).chunks(), strict=True)
        # Counting each pair in both orders makes the problem symmetric, and its solution real.
        _, joint = moments(np.block([[a, b], [b, a]]) for a, b in pairs)
        size = len(covariance)
        basis = whitening(joint[:size, :size])
        correlations, rotation = np.linalg.eigh(basis @ joint[:size, size:] @ basis.T)
        self.autocorrelations_ = correlations[::-1][: self.n_latent].copy()
        return rotation.T[::-1][: self.n_latent] @ basis
