"""The states that every analysis works on: delays, a fading window, or the user's embedding."""

import math
import warnings
from typing import Any

import numpy as np

from fnnfast._arrays import binary_unit
from fnnfast._checks import check_count
from fnnfast.neighbors import Library
from fnnfast.series.axes import moments, principal_axes
from fnnfast.series.checks import as_columns, is_trial_list
from fnnfast.series.delay import choose_delay
from fnnfast.series.dimension import estimate_dimension
from fnnfast.series.glitches import cleaned
from fnnfast.series.recording import Recording
from fnnfast.series.sampling import MANY, SOME
from fnnfast.series.theiler import theiler_window
from fnnfast.series.windows import Taps, Windows, fading_windows

FADING_TAPS, FADE = 24, 4.0
COMPONENTS = 10
MIN_STATES = 20  # for any analysis


class States(Windows):
    """Rows with their times, ``recording.dt`` apart, and the Theiler window that goes with them.

    ``ends`` are the positions, in the series, of the samples that the rows describe. A row's taps
    come newest first, so that a prefix is a shorter window.

    Attributes
    ----------
    theiler : int
    dimension, delay : int
        The copies of each channel and the samples between them; or the columns, and None.
    """

    def __init__(self, recording: Recording, theiler: int, taps: Taps | None = None) -> None:
        super().__init__(recording, taps or Taps.even(1))
        self.offsets = self.offsets.reshape(-1, recording.channels)[::-1].ravel()
        self.theiler = theiler
        self.dimension = len(taps) if taps else recording.channels
        self.delay = taps.lag if taps else None

    @property
    def columns(self) -> int:
        return len(self.offsets)

    def library(self, dtype: type = np.float64) -> Library:
        return Library(self.rows().astype(dtype, copy=False), self.times, self.theiler)

    def rescaled(self, centred: bool = False) -> tuple[States, float]:
        """Return the states at a size of about 1, and the power of two that they lost."""
        other, recording = self.select(slice(None)), self.recording
        origin = recording.samples[recording.complete.argmax()] if centred else 0
        unit = float(binary_unit(np.abs(recording.extremes - origin).max()))
        other.table = (self.table.reshape(-1, recording.channels) - origin).ravel()
        other.table /= unit
        return other, unit


def states_of(
    x: Recording, embedding: Any, dimension: int | None, delay: int | None, theiler: int | None
) -> States:
    """Return the user's embedding if there is one, and otherwise delays in the series' units."""
    window = theiler_window(x, theiler)
    if embedding is not None:
        if dimension is not None or delay is not None:
            raise ValueError("give either an embedding, or a dimension and a delay, but not both")
        return given_states(x, embedding, window)
    return States(cleaned(x), window, delay_taps(x, dimension, delay))


def delay_taps(x: Recording, dimension: int | None, delay: int | None, warn: bool = False) -> Taps:
    """Lay out delayed copies: by default at `choose_delay`'s delay, as many as unfold them.

    That is Kennel's dimension or, where noise leaves a floor, the one at which the curve levels.
    """
    delay = choose_delay(x) if delay is None else check_count(delay, "delay")
    if dimension is None:
        estimate = estimate_dimension(x, delay, noise_test=warn or delay == 1)
        false = estimate.false_fractions
        dimension = estimate.dimension or 1 + int(
            np.argmax(false <= false.min() + estimate.threshold)
        )
        if delay == 1 and estimate.verdict in ("noise", "undecided"):
            dimension = 1  # Successive states would share samples, and so seem to follow a rule.
        if warn and estimate.dimension is None:
            warnings.warn(
                f"nothing unfolded, so using {dimension} dimensions. {estimate}", stacklevel=5
            )
    return Taps.even(check_count(dimension, "dimension"), delay)


def given_states(x: Recording, embedding: Any, theiler: int) -> States:
    """Line up the user's reconstruction with the series ``x``.

    ``embedding`` is a fitted estimator, or rows of which the last describes the last sample;
    for a list of trials, a list of such rows. A row with NaN is left out. Nothing is rescaled.
    """
    if hasattr(embedding, "transform") and hasattr(embedding, "fit"):  # not a DataFrame
        embedding = embedding.transform(x if x.given is None else x.given)
    pieces = list(embedding) if is_trial_list(embedding) else [embedding]
    if len(pieces) != len(x.lengths):
        raise ValueError(
            f"embedding needs one array of rows for each of the {len(x.lengths)} "
            f"trials of {x.label}, but has {len(pieces)}"
        )
    pieces = [as_columns(piece, "embedding") for piece in pieces]
    widths = {piece.shape[1] for piece in pieces if piece.size}
    if len(widths) != 1:
        raise ValueError(f"embedding must have one width in all trials, not {sorted(widths)}")
    rows = np.full((len(x), widths.pop()), np.nan)
    for piece, length, end in zip(pieces, x.lengths, x.bounds[1:], strict=True):
        if len(piece) > length:
            raise ValueError(
                f"embedding has {len(piece)} rows for {length} samples of {x.label}; "
                "its last row must describe the last sample, and each row one sample"
            )
        if piece.size:
            rows[end - len(piece) : end] = piece
    return States(x.with_samples(Recording.of(rows, "embedding").samples), theiler)


def fading_states(recording: Recording, span: float, theiler: int) -> States:
    """Return the principal components of a window of ``span`` samples, in which old ones fade."""
    if recording.channels > COMPONENTS:
        recording = principal_states(States(recording, theiler), theiler).recording
    windows, weights = fading_windows(recording, span, math.ceil(span / FADING_TAPS), FADE)
    return principal_states(windows, theiler, weights)


def principal_states(
    windows: Windows, theiler: int, weights: Any = 1.0, count: int = COMPONENTS
) -> States:
    """Return the leading principal components of weighted windows of a size near 1, unwhitened."""
    mean, covariance = moments(rows * weights for rows in windows.require(1).spread(MANY).chunks())
    axes = principal_axes(covariance, least=0)[1][:count].T
    samples = np.full((len(windows.recording), axes.shape[1]), np.nan)
    for start, rows in zip(range(0, len(windows), SOME), windows.chunks(), strict=True):
        samples[windows.ends[start : start + SOME]] = (rows * weights - mean) @ axes
    return States(windows.recording.with_samples(samples), theiler)
