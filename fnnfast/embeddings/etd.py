"""Eigen-time-delay coordinates."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fnnfast._arrays import Floats
from fnnfast._checks import check_count, check_number
from fnnfast.embeddings.parameters import as_seed
from fnnfast.embeddings.projection import ProjectionEmbedding
from fnnfast.series.axes import moments, principal_axes, whitening
from fnnfast.series.sampling import spread_rows
from fnnfast.series.windows import Windows

KERNELS = ("cosine", "laplacian", "linear", "poly", "rbf")
MAX_LANDMARKS = 4096  # the fit is cubic in their number


@dataclass(eq=False, repr=False, kw_only=True)
class ETDEmbedding(ProjectionEmbedding):
    """The principal components of the windows, also known as singular spectrum analysis.

    Parameters
    ----------
    sparse : bool
        Use sparse principal components, each of which reads only some taps.
    alpha : float
        Their L1 penalty, in standard deviations of the series.
    kernel : {"rbf", "laplacian", "poly", "cosine", "linear"}, optional
        Use kernel principal components, in Nyström's approximation.
    gamma : float, optional
        The kernel's coefficient; by default 1 / (time_window * channels).
    n_landmarks : int
        The windows that the kernel is evaluated against, at most 4096. With all it is exact.
    random_state : int, numpy generator or None
        Seeds the landmarks and the sparse solver.

    See Also
    --------
    ProjectionEmbedding : The other parameters and the fitted attributes.
    """

    sparse: bool = False
    alpha: float = 0.05
    kernel: str | None = None
    gamma: float | None = None
    n_landmarks: int = 256
    random_state: Any = 0

    def learn(self, windows: Windows) -> None:
        self.kernel_ = self.kernel
        if self.kernel is not None:
            if self.kernel not in KERNELS:
                raise ValueError(f"kernel must be None or one of {KERNELS}, not {self.kernel!r}")
            if self.sparse:
                raise ValueError("sparse and kernel cannot be combined")
            self._choose_landmarks(windows)
        super().learn(windows)

    def _choose_landmarks(self, windows: Windows) -> None:
        n_latent = check_count(self.n_latent, "n_latent")
        count = check_count(self.n_landmarks, "n_landmarks", n_latent, MAX_LANDMARKS)
        self.landmarks_ = windows.rows(spread_rows(len(windows), count, as_seed(self.random_state)))
        gamma = 1 / self.landmarks_.shape[1] if self.gamma is None else self.gamma
        self.gamma_ = check_number(gamma, "gamma")

    def features(self, rows: Floats) -> Floats:
        if self.kernel_ is None:
            return rows
        from sklearn.metrics import pairwise_kernels

        return pairwise_kernels(
            rows, self.landmarks_, self.kernel_, filter_params=True, gamma=self.gamma_
        )

    def find_components(self, windows: Windows, covariance: Floats) -> Floats:
        if self.kernel_ is not None:
            basis = whitening(self.features(self.landmarks_))
            return principal_axes(basis @ covariance @ basis.T)[1][: self.n_latent] @ basis
        variances, axes = principal_axes(covariance)
        return self._sparse_axes(variances, axes) if self.sparse else axes[: self.n_latent]

    def _sparse_axes(self, variances: Floats, axes: Floats) -> Floats:
        from sklearn.decomposition import SparsePCA

        # The solver sees data only through their covariance, so these few rows stand in for all.
        root = np.sqrt(variances / 2)[:, None] * axes
        solver = SparsePCA(
            min(self.n_latent, len(axes)),
            alpha=check_number(self.alpha, "alpha"),
            tol=1e-5,
            random_state=as_seed(self.random_state),
        )
        components = solver.fit(np.concatenate([root, -root])).components_
        return components[np.argsort(-np.square(components @ root.T).sum(axis=1), kind="stable")]

    def window_moments(self, windows: Windows, covariance: Floats) -> tuple[Floats, Floats]:
        if self.kernel_ is None:
            return super().window_moments(windows, covariance)
        mean, joint = moments(np.hstack([self.to_latent(rows), rows]) for rows in windows.chunks())
        return mean[self.n_latent :], joint[: self.n_latent, self.n_latent :]
