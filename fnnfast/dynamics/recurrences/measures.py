"""The measures of recurrence quantification analysis."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import fnnfast
from fnnfast._arrays import Floats, Indices
from fnnfast._checks import check_count, check_number
from fnnfast.dynamics.recurrences.matrix import Matrix, check_size
from fnnfast.embeddings.states import MIN_STATES, States, states_of
from fnnfast.series.glitches import cleaned
from fnnfast.series.recording import Recording
from fnnfast.series.theiler import theiler_window
from fnnfast.series.windows import TooShort

MAX_IMAGE = 4096


@dataclass(frozen=True, eq=False)
class Recurrence:
    """The result of :func:`recurrence`. Its ``str`` is one sentence.

    A line has at least `min_length` points. A measure of nothing, such as the mean length of
    no lines, is NaN.

    Attributes
    ----------
    rate : float
        RR, the share of the pairs outside the Theiler window that recur.
    determinism, laminarity : float
        DET, the share of those points that lie on diagonal lines, and LAM, that of all recurrent
        points, the window's too, that lie on vertical ones.
    mean_diagonal, trapping_time : float
        L and TT, the mean lengths of diagonal and of vertical lines, in samples.
    longest_diagonal, longest_vertical : int
        Lmax and Vmax; 0 if there is no line.
    entropy : float
        ENTR, the Shannon entropy of the diagonal lines' lengths, in nats.
    diagonal_counts, vertical_counts : ndarray
        Entry ``l`` is the number of runs of exactly ``l`` points, in both halves of the matrix.
    radius, theiler, min_length
        The settings, given or chosen.
    dimension, delay : int
        The copies of each channel, and the samples between them; of given states, their columns
        and None.
    """

    rate: float
    determinism: float
    mean_diagonal: float
    longest_diagonal: int
    laminarity: float
    trapping_time: float
    longest_vertical: int
    entropy: float
    diagonal_counts: Indices = field(repr=False)
    vertical_counts: Indices = field(repr=False)
    radius: float
    theiler: int
    min_length: int
    dimension: int
    delay: int | None
    _matrix: Matrix = field(repr=False)

    @property
    def n_samples(self) -> int:
        """The length of the series, with its trials end to end: the side of :meth:`image`."""
        return self._matrix.positions

    def __str__(self) -> str:
        if not self.rate:
            dwell = f", but states dwell for {self.trapping_time:.3g}" * bool(self.longest_vertical)
            return (
                f"No pair of states more than {self.theiler} samples apart recurs within a radius "
                f"of {self.radius:.3g}{dwell}."
            )
        chance = _share_by_chance(self.rate, self.min_length)
        return (
            f"{100 * self.rate:.3g}% of the pairs of states recur within a radius of "
            f"{self.radius:.3g}; {self.determinism:.1%} of those lie on diagonal lines and "
            f"{self.laminarity:.1%} on vertical ones, against {chance:.1%} for scattered points."
        )

    def image(self, size: int = 500) -> Floats:
        """Return the recurrence plot as an array of at most ``size`` by ``size`` cells.

        A cell holds the share of its pairs that recur, the Theiler window included, or NaN if it
        has no state. With a cell for each sample, this is the recurrence matrix itself.
        """
        return self._matrix.image(self.radius, check_count(size, "size", maximum=MAX_IMAGE))

    def plot(self, ax: Any = None, *, size: int = 500) -> Any:
        """Draw :meth:`image`, with gaps in grey."""
        return fnnfast.plots.recurrences.recurrence(self, ax, size)


def recurrence(
    z: Any,
    *,
    rate: float | None = None,
    radius: float | None = None,
    theiler: int | None = None,
    min_length: int = 2,
    embedding: Any = None,
    dimension: int | None = None,
    delay: int | None = None,
) -> Recurrence:
    """Measure the lines in the recurrence matrix, R(i, j) = [‖z(i) − z(j)‖ ≤ radius].

    The rate and the diagonal lines leave out the Theiler window. Vertical lines run through it, so
    a dwell of n samples is a line of n. Gaps and the ends of trials end every line. Time is
    quadratic, and memory linear, in the number of states, which is at most 500,000 (fewer with
    over four columns).

    Parameters
    ----------
    z : Recording or array_like
        States with several columns, which are not rescaled, or one channel to be reconstructed.
    rate, radius : float, optional
        Give one: the share of pairs that are to recur (0.05 by default), or the distance.
    theiler : int, optional
        Pairs at most this many samples apart are no return; 0 leaves out the main diagonal alone.
        By default, `choose_theiler`'s.
    min_length : int
        The fewest points that make a line.
    embedding : estimator or array_like, optional
        The reconstruction of `z`: a fitted estimator, or rows that end with it.
    dimension, delay : int, optional
        Of the delay coordinates of a series. By default, estimated.

    References
    ----------
    Marwan, Romano, Thiel and Kurths, Phys. Rep. 438, 237 (2007).

    Examples
    --------
    >>> t = np.arange(1000) * 2 * np.pi / 50
    >>> result = recurrence(np.column_stack([np.sin(t), np.cos(t)]), radius=0.01)
    >>> result.determinism, result.longest_diagonal
    (1.0, 950)
    """
    if rate is not None and radius is not None:
        raise ValueError("give rate or radius, not both: each decides the other")
    rate = 0.05 if rate is None else check_number(rate, "rate", below=1)
    if rate == 0:
        raise ValueError("rate must be above 0: it is the share of pairs that recur")
    radius = None if radius is None else check_number(radius, "radius")
    min_length = check_count(min_length, "min_length")
    recording = Recording.of(z, "z")
    check_size(int(recording.complete.sum()), recording.channels)
    if recording.channels > 1 and embedding is None and dimension is None and delay is None:
        states = States(cleaned(recording), theiler_window(recording, theiler)).require(2)
    else:
        states = states_of(recording, embedding, dimension, delay, theiler).require(MIN_STATES)

    matrix, pairs = Matrix(states), 1 if radius is not None else math.ceil(1 / rate)
    if matrix.n_pairs < pairs:
        outside = math.ceil((math.sqrt(8 * pairs + 1) - 1) / 2)  # rows past the Theiler window
        raise TooShort.of(recording, outside + states.theiler + states.taps.span)
    if radius is None:
        if not np.ptp(matrix.rows, axis=0).any():
            raise ValueError("z is constant, so every pair of states recurs at any radius")
        radius = matrix.radius_for(rate)
    diagonal, vertical = matrix.lines(radius)
    return Recurrence(
        _points(diagonal) / (2 * matrix.n_pairs),
        *_line_measures(diagonal, min_length),
        *_line_measures(vertical, min_length),
        entropy=_entropy(diagonal[min_length:]),
        diagonal_counts=diagonal,
        vertical_counts=vertical,
        radius=radius,
        theiler=states.theiler,
        min_length=min_length,
        dimension=states.dimension,
        delay=states.delay,
        _matrix=matrix,
    )


def _points(counts: Indices, shortest: int = 1) -> int:
    return int(counts[shortest:] @ np.arange(shortest, len(counts)))


def _line_measures(counts: Indices, shortest: int) -> tuple[float, float, int]:
    """Return the share of the points on lines, and the lines' mean and greatest length."""
    lines, points = int(counts[shortest:].sum()), _points(counts)
    if not lines:
        return 0.0 if points else math.nan, math.nan, 0
    on_lines = _points(counts, shortest)
    return on_lines / points, on_lines / lines, len(counts) - 1


def _entropy(counts: Indices) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(shares @ np.log(1 / shares)) if len(shares) else math.nan


def _share_by_chance(rate: float, shortest: int) -> float:
    """The share of independent points that would lie on lines."""
    return rate ** (shortest - 1) * (shortest - (shortest - 1) * rate)
