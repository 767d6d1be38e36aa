"""Delay coordinates for simplex, S-map and cross mapping, with the dimension that predicts best."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fnnfast._checks import check_count
from fnnfast.dynamics.scoring import as_rows, sample, simplex_correlation
from fnnfast.series import choose_delay, choose_theiler
from fnnfast.series.recording import Recording
from fnnfast.series.windows import Taps, Windows, spread_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_DIMENSION = 10
MAX_COLUMNS = 100  # of a state: delays times channels
MIN_STATES = 20
MIN_SAMPLES = 30  # to choose settings from, and still have that many states
MAX_QUERIES, MAX_LIBRARY = 10_000, 100_000  # more would hardly change the choice
# The best ρ √n that is reported as a finding, and that is enough for a default. Neighbours are
# often mutual, so noise gives ρ √n a deviation nearer √2 than 1.
CLEAR, PLAUSIBLE = 4.5, 3.0


class TooFewStates(ValueError):
    """A series is too short or too gappy for the states asked of it."""


@dataclass(frozen=True, eq=False)
class DimensionChoice:
    """The result of :func:`choose_dimension`.

    Attributes
    ----------
    dimension : int or None
        The number of delays that predicts best. None if no number does better than chance.
    correlation : ndarray
        Pearson's ρ between forecasts and outcomes. Entry ``i`` belongs to ``i + 1`` delays.
    delay, horizon, theiler : int
        The settings used, in samples.
    """

    dimension: int | None
    correlation: NDArray[np.float64] = field(repr=False)
    delay: int
    horizon: int
    theiler: int

    def __str__(self) -> str:
        if self.dimension is None:
            return f"No dimension from 1 to {len(self.correlation)} predicts better than chance."
        return (
            f"Simplex predicts best in dimension {self.dimension} (ρ = "
            f"{self.correlation[self.dimension - 1]:.3f}), at delay {self.delay} and "
            f"horizon {self.horizon}."
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw ρ against the dimension."""
        from fnnfast.dynamics import forecast_plots

        return forecast_plots.dimensions(self, ax)


def choose_dimension(
    x: Any,
    max_dimension: int = MAX_DIMENSION,
    *,
    delay: int | None = None,
    horizon: int | None = None,
    theiler: int | None = None,
) -> DimensionChoice:
    """Find the number of delays, E, with which :func:`simplex` predicts a series best.

    Each state is predicted from the others, and every E is scored on the same states, by
    Pearson's ρ (Sugihara and May, Nature 344, 734, 1990). The search stops short of
    ``max_dimension`` where gaps or a short series would leave under half of the states.

    Parameters
    ----------
    x : array_like of shape (samples,) or (samples, channels), or a list of such trials
    max_dimension : int
    delay, horizon, theiler : int, optional
        As in :func:`simplex`, but the horizon is one delay by default.

    Examples
    --------
    >>> from fnnfast.datasets import henon
    >>> choose_dimension(henon(1000).observed).dimension
    2
    """
    recording = Recording.of(x).standardized()
    most = check_count(max_dimension, "max_dimension", maximum=MAX_COLUMNS)
    delay, theiler = time_scales(recording, delay, theiler)
    horizon = delay if horizon is None else check_count(horizon, "horizon")
    curve, scored = _simplex_curve(recording, most, delay, horizon, theiler)
    is_real = curve.max() > CLEAR / np.sqrt(scored)
    return DimensionChoice(
        int(curve.argmax()) + 1 if is_real else None, curve, delay, horizon, theiler
    )


def time_scales(recording: Recording, delay: int | None, theiler: int | None) -> tuple[int, int]:
    """Check the delay and the Theiler window, or choose ones that leave most of the states."""
    if delay is None or theiler is None:
        observed(Windows(recording, Taps.even(1)), recording, 0, MIN_SAMPLES)
    if delay is None:
        delay = min(choose_delay(recording), max(1, int(recording.lengths.max()) // 10))
    if theiler is None:
        theiler = choose_theiler(recording)
    return check_count(delay, "delay"), check_count(theiler, "theiler", minimum=0)


def settings(
    recording: Recording, dimension: int | None, delay: int | None, theiler: int | None
) -> tuple[int, int, int]:
    """Check or choose all three. A chosen dimension is at least 2, as one value is no state."""
    delay, theiler = time_scales(recording, delay, theiler)
    if dimension is None:
        standard = recording.standardized()
        curve, scored = _simplex_curve(standard, MAX_DIMENSION, delay, delay, theiler)
        best = int(curve.argmax()) + 1 if curve.max() > PLAUSIBLE / np.sqrt(scored) else 1
        dimension = max(best, 2 if recording.channels == 1 else 1)
    return check_count(dimension, "dimension"), delay, theiler


def delay_windows(recording: Recording, dimension: int, delay: int) -> Windows:
    """Return the states made of ``dimension`` delays of each channel."""
    if dimension * recording.channels > MAX_COLUMNS:
        raise ValueError(
            f"{dimension} delays of {recording.channels} channels make a state of over "
            f"{MAX_COLUMNS} values; use fewer channels, or pass an embedding"
        )
    return Windows(recording, Taps.even(dimension, delay))


def newest_first(windows: Windows) -> NDArray[np.float64]:
    """Return the rows with their taps reversed, so that a prefix is a shorter window."""
    rows = windows.rows().reshape(len(windows), len(windows.taps), windows.recording.channels)
    return np.ascontiguousarray(rows[:, ::-1]).reshape(len(windows), len(windows.offsets))


def observed(
    windows: Windows, targets: Recording, steps: int, count: int
) -> tuple[Windows, NDArray[np.float64]]:
    """Keep the windows that have a whole sample of ``targets`` ``steps`` later, with it.

    If they are fewer than ``count``, raise an error that names the length needed.
    """
    values = targets.later(windows.ends, steps)
    present = ~np.isnan(values).any(axis=1)
    if present.sum() < count:
        needed = max(windows.taps.span, 1 - steps) + max(steps, 0) + count - 1
        longest = targets.lengths.max()
        fault = "has too many gaps" if longest >= needed else f"is too short ({longest} samples)"
        raise TooFewStates(
            f"{targets.label} {fault}: {present.sum()} states can be used, and {count} are "
            f"needed, as from {needed} samples in a row"
        )
    return windows.select(present), values[present]


def states_needed(neighbors: int, theiler: int, recording: Recording) -> int:
    """Return how many states give each one its neighbours outside the Theiler window."""
    excluded = 2 * theiler + 1
    if len(recording.lengths) > 1:
        excluded = min(excluded, int(recording.lengths.max()))
    return max(MIN_STATES, neighbors + excluded)


def _simplex_curve(
    recording: Recording, most: int, delay: int, horizon: int, theiler: int
) -> tuple[NDArray[np.float64], int]:
    """Return ρ for each dimension up to ``most``, and the number of states scored."""
    channels, half = recording.channels, int(recording.complete.sum()) // 2
    for dimension in range(max(1, min(most, MAX_COLUMNS // channels)), 0, -1):
        needed = states_needed(dimension * channels + 1, theiler, recording)
        windows = delay_windows(recording, dimension, delay)
        windows, outcomes = observed(windows, recording, horizon, needed if dimension == 1 else 0)
        if len(windows) >= max(half, needed):
            break
    kept = spread_rows(len(windows), MAX_LIBRARY)
    windows = windows.select(kept)
    library = as_rows(newest_first(windows), windows.times, outcomes[kept])
    widths = range(channels, dimension * channels + 1, channels)
    rho = simplex_correlation(library, sample(library, MAX_QUERIES), theiler, widths).numpy()
    return np.where(np.isnan(rho), 0, rho).mean(axis=1), min(len(windows), MAX_QUERIES)
