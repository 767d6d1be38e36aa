"""The embedding dimension, from Kennel's false-neighbour test."""

from dataclasses import dataclass, field

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from fnnfast.neighbors import prefix_neighbors
from fnnfast.series._channels import varying_channels
from fnnfast.series.checks import check_count
from fnnfast.series.delay import choose_delay

MIN_WINDOWS = 10
MAX_QUERIES = 10_000  # measures a share of 1% to within 0.1 points
ROUNDING = 1e-6  # of float32, in standard deviations


@dataclass(frozen=True, eq=False)
class DimensionEstimate:
    """The result of :func:`estimate_dimension`.

    Attributes
    ----------
    dimension : int or None
        The first with a false share under `threshold`; None if there is none.
    false_fractions : ndarray
        Entry ``m - 1`` is the share of neighbours in ``m`` dimensions that the
        next delay shows to be false.
    delay : int
        The delay used, in samples.
    threshold : float
    """

    dimension: int | None
    false_fractions: NDArray[np.float64] = field(repr=False)
    delay: int
    threshold: float = field(repr=False)


def estimate_dimension(
    x: ArrayLike,
    delay: int | None = None,
    *,
    max_dimension: int = 10,
    threshold: float = 0.01,
    theiler: int | None = None,
    rtol: float = 10.0,
    atol: float = 2.0,
) -> DimensionEstimate:
    """Find how many delayed copies of a series unfold its attractor.

    A nearest neighbour in ``m`` dimensions is false if copy ``m + 1`` adds over
    `rtol` times its distance, or leaves it over `atol` standard deviations
    away. Points that tie only because the values are quantised are not false.

    Parameters
    ----------
    x : array_like of shape (n,) or (n, channels)
        The series. With several channels, each copy holds all of them, so the
        reconstruction has ``dimension * channels`` coordinates.
    delay : int, optional
        Samples between copies. By default, the minimum of mutual information.
    max_dimension : int
        The largest to test. Those that leave too few windows are skipped.
    threshold : float
        The false share under which the attractor counts as unfolded.
    theiler : int, optional
        Points this close in time are never neighbours. By default, `delay`.
    rtol, atol : float
        The two tolerances above.

    Returns
    -------
    DimensionEstimate

    References
    ----------
    Kennel, Brown and Abarbanel, Phys. Rev. A 45, 3403 (1992).
    """
    series = varying_channels(x)
    check_count(max_dimension, "max_dimension", minimum=1)
    if not 0 < threshold <= 1:
        raise ValueError(f"threshold must be a share above 0 and at most 1, not {threshold}")
    if not (rtol > 0 and atol > 0):
        raise ValueError(f"rtol and atol must be positive, not {rtol} and {atol}")
    delay = choose_delay(series) if delay is None else delay
    check_count(delay, "delay", minimum=1)
    theiler = delay if theiler is None else theiler
    check_count(theiler, "theiler", minimum=0)

    needed = 2 * theiler + MIN_WINDOWS
    n_dimensions = min(max_dimension, (len(series) - needed) // delay)
    if n_dimensions < 1:
        raise ValueError(
            f"x has {len(series)} samples, but a delay of {delay} with a Theiler window of "
            f"{theiler} needs at least {needed + delay}"
        )

    old, added = _neighbor_distances(series, delay, n_dimensions, theiler)
    # Two values in one quantisation cell lie step² / 6 apart, squared, on average.
    hidden = np.arange(1, n_dimensions + 1) * sum(_step(c) ** 2 / 6 for c in series.T)
    variance = series.shape[1]
    # However coarse the steps, they never excuse a jump across the attractor.
    excused = np.minimum(rtol**2 * hidden, variance)[:, None]
    false = (added > np.maximum(rtol**2 * old, excused)) | (old + added > atol**2 * variance)

    fractions = false.mean(axis=1)
    unfolded = np.flatnonzero(fractions < threshold)
    dimension = int(unfolded[0]) + 1 if len(unfolded) else None
    return DimensionEstimate(dimension, fractions, int(delay), threshold)


def _neighbor_distances(
    series: NDArray[np.float64], delay: int, n_dimensions: int, theiler: int
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Per dimension and query: the neighbour's squared distance, and the next copy's part."""
    n_windows, channels = len(series) - n_dimensions * delay, series.shape[1]
    # The search queries the first rows and breaks ties by row, so both become random.
    times = np.random.default_rng(0).permutation(n_windows)
    copies = series.astype(np.float32)[times[:, None] + delay * np.arange(n_dimensions + 1)]
    n_queries = min(n_windows, MAX_QUERIES)
    distances, indices = prefix_neighbors(
        torch.from_numpy(np.ascontiguousarray(copies[:, :-1]).reshape(n_windows, -1)),
        1,
        times=torch.from_numpy(times),
        theiler=int(theiler),
        queries=n_queries,
    )
    whole_copies = np.s_[channels - 1 :: channels, :, 0]
    following = np.arange(1, n_dimensions + 1)[:, None]
    jumps = copies[indices.numpy()[whole_copies], following] - copies[:n_queries, 1:].swapaxes(0, 1)
    return distances.numpy()[whole_copies], np.square(jumps).sum(axis=2)


def _step(channel: NDArray[np.float64]) -> float:
    """Estimate the quantisation step, taking a channel as continuous if few values repeat."""
    levels = np.unique(channel)
    if 2 * len(levels) > len(channel):
        return ROUNDING
    return max(float(np.median(np.diff(levels))), ROUNDING)
