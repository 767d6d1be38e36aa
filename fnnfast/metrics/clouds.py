"""The checks, scaling and subsampling that every score shares."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..series.checks import as_series, check_count

Array = NDArray[np.float64]

MIN_ROWS = 3
# Pairs held at a time: few enough to stay in cache, whatever the number of rows.
BLOCK_PAIRS = 1 << 16


def as_cloud(points: ArrayLike, name: str) -> Array:
    """Check a point cloud, centre it, and scale it by one number to total variance 1."""
    cloud = as_series(points, name)
    if len(cloud) < MIN_ROWS:
        raise ValueError(f"{name} has too few rows: {len(cloud)}, and needs at least {MIN_ROWS}")
    # Subtracting a row leaves constant columns exactly zero, which subtracting the mean may not.
    cloud = cloud - cloud[0]
    extent = np.abs(cloud).max()
    if extent == 0:
        raise ValueError(f"{name} has collapsed to one point: all its rows are equal")
    cloud /= extent
    cloud -= cloud.mean(axis=0)
    cloud *= np.sqrt(len(cloud)) / np.linalg.norm(cloud)
    return cloud


def as_clouds(truth: ArrayLike, embedding: ArrayLike, name: str = "truth") -> tuple[Array, Array]:
    """Apply :func:`as_cloud` to two clouds that must match row for row."""
    y, z = as_cloud(truth, name), as_cloud(embedding, "embedding")
    if len(y) != len(z):
        raise ValueError(
            f"{name} and embedding must have the same length, but have {len(y)} and {len(z)} rows; "
            f"align them with {name}[model.offset_:][:len(embedding)]"
        )
    return y, z


def pad_to_one_width(y: Array, z: Array) -> tuple[Array, Array]:
    """Append columns of zeros to the narrower cloud."""
    extra = z.shape[1] - y.shape[1]
    return np.pad(y, ((0, 0), (0, max(extra, 0)))), np.pad(z, ((0, 0), (0, max(-extra, 0))))


def row_count(n: int, max_rows: int | None) -> int:
    """How many of ``n`` rows a score uses."""
    return n if max_rows is None else min(n, check_count(max_rows, "max_rows", MIN_ROWS))


def sample_rows(n: int, max_rows: int | None, seed: int) -> NDArray[np.int64]:
    """Pick at most ``max_rows`` rows in order: the same ones for any cloud of this length."""
    return np.sort(np.random.default_rng(seed).choice(n, row_count(n, max_rows), replace=False))
