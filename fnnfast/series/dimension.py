"""The embedding dimension, from Kennel's false-neighbour test."""

from dataclasses import dataclass, field
from typing import Any

import fnnfast
from fnnfast._arrays import Floats
from fnnfast._checks import check_count
from fnnfast.series.delay import choose_delay, warn_of_trend
from fnnfast.series.false_neighbors import false_shares
from fnnfast.series.noise import Classification, classify
from fnnfast.series.pooling import detrended
from fnnfast.series.recording import Recording
from fnnfast.series.theiler import theiler_window
from fnnfast.series.windows import MAX_WINDOW_VALUES, Taps, fitting_size

MAX_DIMENSION = 10


@dataclass(frozen=True, eq=False)
class DimensionEstimate:
    """The result of :func:`estimate_dimension`. Its ``str`` is one sentence.

    Attributes
    ----------
    dimension : int or None
        The first with a false share under `threshold`. None if there is none, or if the series
        cannot be told from noise.
    false_fractions : ndarray
        Entry ``m - 1`` is the share of neighbours in ``m`` dimensions that the
        next delay shows to be false.
    delay, theiler, threshold
        The settings, given or chosen.
    classification : Classification or None
        The result of the noise test, if it was run.
    trend : float or None
        The share of the variance in a trend that was taken out first, if one was.
    """

    dimension: int | None
    false_fractions: Floats = field(repr=False)
    delay: int
    theiler: int
    threshold: float = field(repr=False)
    classification: Classification | None = None
    trend: float | None = None

    @property
    def verdict(self) -> str | None:
        """The noise test's word, if it was run."""
        return self.classification.verdict if self.classification else None

    def __str__(self) -> str:
        if self.classification and not self.classification.has_dynamics:
            return f"No dimension. {self.classification}"
        subject = "The series" if self.trend is None else "Without its trend, the series"
        if self.dimension is not None:
            return f"{subject} unfolds in dimension {self.dimension}, at a delay of {self.delay}."
        return (
            f"{subject} does not unfold: up to dimension {len(self.false_fractions)}, at least "
            f"{self.false_fractions.min():.1%} of its neighbours are false."
        )

    def plot(self, ax: Any = None) -> Any:
        """Draw the false share in each dimension."""
        return fnnfast.plots.false_neighbors(self, ax=ax)


def estimate_dimension(
    x: Any,
    delay: int | None = None,
    *,
    max_dimension: int = MAX_DIMENSION,
    threshold: float = 0.02,
    theiler: int | None = None,
    rtol: float = 10.0,
    atol: float = 2.0,
    noise_test: bool = True,
) -> DimensionEstimate:
    """Find how many delayed copies of a series unfold its attractor.

    A nearest neighbour in ``m`` dimensions is false if copy ``m + 1`` adds over
    `rtol` times its distance, or leaves it over `atol` standard deviations
    away. Points that tie only because the values are quantised are not false.

    Smooth noise passes that test too, so a dimension is stated only where
    :func:`classify` finds the series nonlinear or periodic.

    Parameters
    ----------
    x : Recording or array_like
        Each copy holds all channels, so the states have ``dimension * channels`` coordinates.
    delay : int, optional
        Samples between copies. By default, the minimum of mutual information.
    max_dimension : int
        The largest to test. Those that leave too few windows are skipped.
    threshold : float
        The false share under which the attractor counts as unfolded.
    theiler : int, optional
        Points this close in time are never neighbours. By default the larger of `delay` and
        :func:`~fnnfast.series.choose_theiler`, up to a fifth of the samples.
    rtol, atol : float
        The two tolerances above.
    noise_test : bool
        False gives Kennel's answer for any series, noise included.

    References
    ----------
    Kennel, Brown and Abarbanel, Phys. Rev. A 45, 3403 (1992), equations 4 and 5.

    Examples
    --------
    >>> estimate_dimension(np.sin(np.arange(2000) / 5)).dimension
    2
    """
    check_count(max_dimension, "max_dimension")
    if not 0 < threshold <= 1:
        raise ValueError(f"threshold must be a share above 0 and at most 1, not {threshold}")
    if not (rtol > 0 and atol > 0):
        raise ValueError(f"rtol and atol must be positive, not {rtol} and {atol}")
    x = Recording.of(x)
    if max_dimension * x.channels > MAX_WINDOW_VALUES:
        raise ValueError(
            f"max_dimension={max_dimension} copies of {x.channels} channels make more than "
            f"{MAX_WINDOW_VALUES} coordinates; lower max_dimension, or use fewer channels"
        )
    (recording, trend), chosen = detrended(x), delay is None
    delay = choose_delay(x) if delay is None else check_count(delay, "delay")
    at_least = min(delay, int(recording.complete.sum()) // 5)
    theiler = theiler_window(recording, theiler, at_least)

    fractions = false_shares(recording, delay, max_dimension, theiler, rtol, atol)
    if chosen and len(fractions) < max_dimension and fractions.min() >= threshold:
        # Short trials may hold too few copies to unfold, where a shorter delay fits one more.
        copies, tenth = len(fractions) + 2, len(recording) / 10
        lag = fitting_size(
            recording, lambda lag: Taps.even(copies, round(lag)), delay, delay / 2 + 1, tenth
        )
        if delay / 2 + 1 < lag < delay:
            delay = round(lag)
            fractions = false_shares(recording, delay, max_dimension, theiler, rtol, atol)

    unfolded = fractions < threshold
    classification = classify(x) if noise_test else None
    if classification is not None:
        unfolded &= classification.has_dynamics
        # No loop fits in a line, though a whole-number period gives every point a true twin.
        if classification.verdict == "periodic" and delay > 1 and recording.channels == 1:
            unfolded[0] = False
    dimension = int(unfolded.argmax()) + 1 if unfolded.any() else None
    warn_of_trend(trend)
    return DimensionEstimate(dimension, fractions, delay, theiler, threshold, classification, trend)
