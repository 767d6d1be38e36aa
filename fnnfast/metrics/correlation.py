"""The correlation sum, and S_corr (Grassberger and Procaccia, 1983)."""

import numpy as np
from numpy.typing import ArrayLike

from fnnfast._arrays import Floats, Indices
from fnnfast._checks import check_count
from fnnfast.neighbors import Library
from fnnfast.series.recording import Recording
from fnnfast.series.theiler import theiler_window

from .clouds import as_clouds

_SCORE_QUANTILES = (0.005, 0.1)
_FITTED_POINTS = 12
_CURVE_POINTS = 24
_PILOT_PAIRS = 2000
_COINCIDENT = 1e-6  # at unit variance


def correlation_sum(points: ArrayLike, radius: ArrayLike, *, theiler: int = 0) -> Floats:
    """Count exactly the share of pairs of different rows that lie within a radius.

    Parameters
    ----------
    points : array_like of shape (n, d)
    radius : float or array_like of shape (m,)
    theiler : int
        Leave out the pairs this close in time.

    Returns
    -------
    float, or ndarray of shape (m,)

    Examples
    --------
    >>> float(correlation_sum([0, 1, 3, 7], 2))
    0.3333333333333333
    """
    recording, radii = Recording.of(points, "points"), np.asarray(radius, dtype=np.float64)
    if not (radii >= 0).all():
        raise ValueError(f"radius must be at least 0, not {radius!r}")
    whole = recording.complete
    theiler = check_count(theiler, "theiler", 0)
    library = Library(recording.samples[whole], recording.times[whole], theiler)
    if not library.n_pairs:
        raise ValueError(f"points has too few rows: a pair needs 2 that are over {theiler} apart")
    return library.count_pairs(radii.ravel()).reshape(radii.shape) / library.n_pairs


def correlation_score(
    truth: ArrayLike,
    embedding: ArrayLike,
    *,
    max_rows: int | None = 1500,
    theiler: int | None = None,
    seed: int = 0,
) -> float:
    """Score ``1 - |a - b| / (a + b)`` for the slopes a and b of the clouds' correlation sums.

    Both are fitted between the pair-distance quantiles 0.005 and 0.1.

    Parameters
    ----------
    truth : array_like of shape (n, d)
    embedding : array_like of shape (n, L)
    max_rows, theiler, seed
        As in :func:`correlation_dimension`. The default window is the truth's.

    Returns
    -------
    float
        From 0 to 1.
    """
    y, z, times, recording = as_clouds(truth, embedding).sample(max_rows, seed)
    theiler = theiler_window(recording, theiler)
    a = slope(*Pairs(y, times, theiler).between(_SCORE_QUANTILES, "truth"))
    b = slope(*Pairs(z, times, theiler).between(_SCORE_QUANTILES, "embedding"))
    return 1 - abs(a - b) / (a + b)


class Pairs:
    """The pairs of a cloud of unit variance that lie apart in time and do not coincide."""

    def __init__(self, cloud: Floats, times: Indices, theiler: int) -> None:
        self.cloud, self.times, self.theiler = cloud, times, theiler

    def count(self, radii: Floats) -> tuple[Indices, int]:
        """Return how many lie within each radius, and how many there are."""
        library = Library(self.cloud.astype(np.float32), self.times, self.theiler)
        counts = library.count_pairs(np.r_[_COINCIDENT, radii])
        return counts[1:] - counts[0], int(library.n_pairs - counts[0])

    def curve(self, low: float, high: float) -> tuple[Floats, Indices, int]:
        """`count` at radii that hold from about the share ``low`` of the pairs to ``high``."""
        i, j = np.random.default_rng(0).integers(len(self.cloud), size=(2, _PILOT_PAIRS))
        pilot = np.linalg.norm(self.cloud[i] - self.cloud[j], axis=1)
        pilot = pilot[(abs(self.times[i] - self.times[j]) > self.theiler) & (pilot > _COINCIDENT)]
        near, far, top = np.quantile(
            pilot if len(pilot) else 1, [0.01, 0.1, min(1, 1.2 * high + 0.005)]
        )
        # The pilot is too small to reach the lowest share, so its trend is followed there.
        bottom = near * (near / far) ** np.log10(0.02 / low) if low < 0.02 else near
        radii = np.geomspace(max(min(bottom, top / 2), _COINCIDENT), top, _CURVE_POINTS)
        return radii, *self.count(radii)

    def between(self, quantiles: tuple[float, float], name: str) -> tuple[Floats, Floats]:
        """Return the radii that hold evenly spaced log shares of the pairs, and those shares."""
        radii, counts, total = self.curve(*quantiles)
        if total * quantiles[0] < 1:
            raise ValueError(
                f"{name} has too few distinct rows for a correlation dimension: they make {total} "
                f"pairs outside a Theiler window of {self.theiler}, and the quantile "
                f"{quantiles[0]} needs {1 / quantiles[0]:.0f}"
            )
        rising = np.diff(counts, prepend=0) > 0
        if rising.sum() < 2:
            raise ValueError(
                f"{name} has collapsed to a few points: its closest pairs are equally far"
            )
        known = np.log(counts[rising] / total)
        low, high = np.log(quantiles).clip(known[0], known[-1])
        wanted = np.linspace(low, high, _FITTED_POINTS) if low < high else known[:2]
        return np.exp(np.interp(wanted, known, np.log(radii[rising]))), np.exp(wanted)


def slope(radii: Floats, sums: Floats | Indices) -> float:
    return float(np.polyfit(np.log(radii), np.log(sums), 1)[0])
