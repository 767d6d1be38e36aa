"""The checks, scaling and subsampling that every score shares."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fnnfast._arrays import Floats, Indices
from fnnfast._checks import check_count
from fnnfast.series.checks import check_together
from fnnfast.series.recording import Recording
from fnnfast.series.sampling import spread_rows

MIN_ROWS = 3


class Clouds(NamedTuple):
    """The rows that a truth and an embedding both have, each cloud `normalized`."""

    truth: Floats
    embedding: Floats
    times: Indices
    recording: Recording  # the truth as it came

    def sample(self, max_rows: int | None, seed: int) -> Clouds:
        rows = sample_rows(len(self.times), max_rows, seed)
        return Clouds(self.truth[rows], self.embedding[rows], self.times[rows], self.recording)

    def padded(self) -> tuple[Floats, Floats]:
        """Return both clouds, with columns of zeros appended to the narrower."""
        width = max(self.truth.shape[1], self.embedding.shape[1])
        y, z = (
            c if c.shape[1] == width else np.pad(c, ((0, 0), (0, width - c.shape[1])))
            for c in self[:2]
        )
        return y, z


def paired(truth: Any, embedding: Any, name: str = "truth") -> tuple[Recording, Recording]:
    """Check that two series match row for row, and trial for trial."""
    y, z = Recording.of(truth, name), Recording.of(embedding, "embedding")
    if len(y.bounds) != len(z.bounds):
        raise ValueError(f"{name} has {len(y.lengths)} trials, but embedding has {len(z.lengths)}")
    if (unequal := y.lengths != z.lengths).any():
        raise ValueError(
            f"{name} and embedding must have the same length, but have {y.lengths[unequal][0]} "
            f"and {z.lengths[unequal][0]} rows; align them with {name}[model.offset_:]"
        )
    check_together(y, z, f"{name} and embedding")
    return y, z


def as_clouds(truth: Any, embedding: Any) -> Clouds:
    y, z = paired(truth, embedding)
    whole = y.complete & z.complete
    return Clouds(normalized(y, whole), normalized(z, whole), y.times[whole], y)


def normalized(recording: Recording, rows: NDArray[np.bool_]) -> Floats:
    """Centre some rows, and scale them by one number to total variance 1."""
    kept = recording if rows.all() else recording.changed(samples=recording.samples[rows])
    cloud, name = kept.samples, kept.label
    if len(cloud) < MIN_ROWS:
        raise ValueError(f"{name} has too few rows: {len(cloud)}, and needs at least {MIN_ROWS}")
    # Subtracting a row leaves constant columns exactly zero, which subtracting the mean may not.
    cloud, extent = cloud - cloud[0], np.abs(kept.extremes - cloud[0]).max()
    if extent == 0:
        raise ValueError(f"{name} has collapsed to one point: all its rows are equal")
    cloud /= extent
    cloud -= np.einsum("ij->j", cloud) / len(cloud)
    # Not by BLAS, whose threads would then spin against those of the search.
    cloud *= np.sqrt(len(cloud) / np.einsum("ij,ij->", cloud, cloud))
    return cloud


def row_count(n: int, max_rows: int | None) -> int:
    """How many of ``n`` rows a score uses."""
    return n if max_rows is None else min(n, check_count(max_rows, "max_rows", MIN_ROWS))


def sample_rows(n: int, max_rows: int | None, seed: int) -> Indices:
    return spread_rows(n, row_count(n, max_rows), seed)
