"""Independent component analysis."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.decomposition import FastICA

from fnnfast._arrays import Floats
from fnnfast._checks import check_count
from fnnfast.embeddings.parameters import as_seed
from fnnfast.embeddings.projection import ProjectionEmbedding
from fnnfast.series.axes import whitening
from fnnfast.series.windows import Windows

_MAX_ROWS = 50_000


@dataclass(eq=False, repr=False, kw_only=True)
class ICAEmbedding(ProjectionEmbedding):
    """The leading principal components, whitened and rotated by FastICA to be independent.

    Parameters
    ----------
    max_iter : int
        FastICA warns if it has not converged by then.
    random_state : int, numpy generator or None

    See Also
    --------
    ProjectionEmbedding : The other parameters and the fitted attributes.
    """

    max_iter: int = 200
    random_state: Any = 0

    def find_components(self, windows: Windows, covariance: Floats) -> Floats:
        basis = whitening(covariance)[: self.n_latent]
        chunks = windows.spread(_MAX_ROWS).chunks()
        white = np.concatenate([(rows - self.center_) @ basis.T for rows in chunks])
        solver = FastICA(
            whiten=False,
            max_iter=check_count(self.max_iter, "max_iter"),
            random_state=as_seed(self.random_state),
        )
        return solver.fit(white).components_ @ basis
