"""The base class of embeddings that project windows onto fitted directions."""

import warnings
from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass

import numpy as np

from fnnfast._arrays import Floats
from fnnfast._checks import check_count
from fnnfast.embeddings.base import Embedding
from fnnfast.series.axes import moments
from fnnfast.series.recording import Recording
from fnnfast.series.windows import Taps, Windows


@dataclass(eq=False, repr=False)
class ProjectionEmbedding(Embedding):
    """Base class of ETD, tICA and ICA.

    Parameters
    ----------
    n_latent : int
        The number of components. Any beyond the windows' rank are zero, with a warning.
    time_window : int
        Taps in a window.
    lag : int
        Samples from one tap to the next.

    Attributes
    ----------
    components_ : ndarray of shape (n_latent, features)
    center_ : ndarray of shape (features,)
        The embedding is ``(features - center_) @ components_.T``. Unless there is a kernel,
        the features are the standardised window itself.
    mixing_, window_mean_ : ndarray
        The least-squares map back to windows.
    """

    n_latent: int = 10
    _: KW_ONLY
    time_window: int = 10
    lag: int = 1

    @abstractmethod
    def find_components(self, windows: Windows, covariance: Floats) -> Floats:
        """Return up to ``n_latent`` directions, as rows, given the features' covariance."""

    def features(self, rows: Floats) -> Floats:
        """Return what is projected: by default the windows themselves."""
        return rows

    def choose_taps(self, recording: Recording) -> Taps:
        return Taps.even(check_count(self.time_window, "time_window"), check_count(self.lag, "lag"))

    def learn(self, windows: Windows) -> None:
        n_latent = check_count(self.n_latent, "n_latent")
        self.center_, covariance = moments(map(self.features, windows.chunks()))
        if n_latent > len(covariance):
            raise ValueError(
                f"n_latent is {n_latent}, but a window gives only {len(covariance)} features; "
                "lower n_latent or raise time_window"
            )
        components = self.find_components(windows, covariance)
        rank = len(components)
        if rank < n_latent:
            warnings.warn(
                f"the windows have rank {rank}, so only {rank} of the {n_latent} components "
                "exist; the others are zero",
                stacklevel=3,
            )
        # An eigenvector's sign is arbitrary; fixing it makes all platforms agree.
        signs = np.sign(components @ np.sqrt(np.arange(1, len(covariance) + 1)))
        components = components * np.where(signs < 0, -1, 1)[:, None]
        self.components_ = np.pad(components, ((0, n_latent - rank), (0, 0)))
        self.window_mean_, latent_by_window = self.window_moments(windows, covariance)
        latent_by_latent = self.components_ @ covariance @ self.components_.T
        self.mixing_ = np.linalg.lstsq(latent_by_latent, latent_by_window)[0]

    def window_moments(self, windows: Windows, covariance: Floats) -> tuple[Floats, Floats]:
        """Return the windows' mean, and the covariance of the latent units with them."""
        return self.center_, self.components_ @ covariance

    def to_latent(self, rows: Floats) -> Floats:
        return (self.features(rows) - self.center_) @ self.components_.T

    def from_latent(self, latent: Floats) -> Floats:
        return latent @ self.mixing_ + self.window_mean_
