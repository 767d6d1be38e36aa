"""The number of delays that predicts best, which is the default of empirical dynamic modelling."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

import fnnfast
from fnnfast._arrays import Floats
from fnnfast._checks import check_count
from fnnfast.dynamics.scoring import as_rows, sample, simplex_correlation
from fnnfast.embeddings.states import MIN_STATES, States, states_of
from fnnfast.series import Recording, choose_delay
from fnnfast.series.glitches import cleaned
from fnnfast.series.pooling import arrange, pool
from fnnfast.series.recording import remembered
from fnnfast.series.sampling import MANY, MOST
from fnnfast.series.theiler import DECAY_TIMES, choose_theiler, rows_needed, theiler_window
from fnnfast.series.windows import Taps, Windows, fitting_size, usable_ends

MAX_DIMENSION = 10
MAX_COLUMNS = 100  # of a state: delays times channels
# The best ρ √n that is reported as a finding, and that is enough for a default. Neighbours are
# often mutual, so noise gives ρ √n a deviation nearer √2 than 1.
CLEAR, PLAUSIBLE = 4.5, 3.0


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
    correlation: Floats = field(repr=False)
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

    def plot(self, ax: Any = None) -> Any:
        """Draw ρ against the dimension."""
        return fnnfast.plots.forecasts.dimensions(self, ax)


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
    The other settings are those of :func:`simplex`, but the horizon is one delay by default.

    Examples
    --------
    >>> choose_dimension(fnnfast.datasets.henon(1000).observed).dimension
    2
    """
    x, most = Recording.of(x), check_count(max_dimension, "max_dimension", maximum=MAX_COLUMNS)
    delay, theiler = _time_scales(x, delay, theiler)
    horizon = delay if horizon is None else check_count(horizon, "horizon")
    curve, evidence = _simplex_curve(x, most, delay, horizon, theiler)
    best = int(curve.argmax()) + 1 if evidence > CLEAR else None
    return DimensionChoice(best, curve, delay, horizon, theiler)


def predictive_states(
    x: Recording, embedding: Any, dimension: int | None, delay: int | None, theiler: int | None
) -> States:
    """Return the user's embedding, or else delays of the standardised series that predict well."""
    if embedding is None:
        return States(standard(x), *predictive_settings(x, dimension, delay, theiler))
    states = states_of(x, embedding, dimension, delay, theiler)
    check_count(states.columns, "embedding's width", maximum=MAX_COLUMNS)
    return states


def predictive_settings(
    x: Recording, dimension: int | None, delay: int | None, theiler: int | None
) -> tuple[int, Taps]:
    """Check or choose the Theiler window and the delays."""
    delay, theiler = _time_scales(x, delay, theiler)
    dimension = _default_dimension(x, delay, theiler) if dimension is None else dimension
    if check_count(dimension, "dimension") * x.channels > MAX_COLUMNS:
        raise ValueError(
            f"{dimension} delays of {x.channels} channels make a state of over "
            f"{MAX_COLUMNS} values; use fewer channels, or pass an embedding"
        )
    return theiler, Taps.even(dimension, delay)


def cross_settings(
    x: Recording, dimension: int | None, delay: int | None, theiler: int | None
) -> tuple[int, int, int]:
    """Check or choose the dimension, the delay and the Theiler window of an effect.

    In a short or coarse series mutual information can miss its minimum and give half a cycle, so
    the delay is no longer than the autocorrelation takes to decay. A weak cause hardly shows in
    the effect's own forecast, yet needs a dimension, so a state has three values where it can.
    """
    if delay is None:
        delay = min(_default_delay(x), decay_time(x))
        if len(usable_ends(x, Taps.even(2, delay))) < MIN_STATES:  # Gaps may be evenly spaced.
            delay = None
    delay, theiler = _time_scales(x, delay, theiler)
    if dimension is None:
        dimension, taps = _default_dimension(x, delay, theiler), Taps.even(3, delay)
        wanted = max(int(x.complete.sum()) // 2, 2 * MIN_STATES)
        if dimension * x.channels < 3 and len(usable_ends(x, taps)) >= wanted:
            dimension += 1
    return dimension, delay, theiler


def decay_time(x: Recording) -> int:
    """Return the first lag at which the autocorrelation has fallen to 1/e."""
    return 1 + choose_theiler(x) // DECAY_TIMES


def delay_for_cause(decay: int, effect: Recording, dimension: int, delay: int) -> int:
    """Halve an effect's delay until it is under twice its cause's decay time.

    A rough cause shows only in the steps between close samples of a smooth effect.
    """
    if (finer := delay >> max(0, (delay // decay).bit_length() - 1)) == delay:
        return delay
    before, after = (len(usable_ends(effect, Taps.even(dimension, d))) for d in (delay, finer))
    return finer if 2 * after >= before else delay  # Gaps may be evenly spaced.


@remembered
def standard(x: Any) -> Recording:
    """Return a series in its own order, with no glitches, and each channel standardised."""
    return cleaned(x).scaled(*cleaned(x).mean_and_scale)


def observed(states: States, steps: int, targets: Recording, neighbors: int = 0) -> States:
    """Keep the states with a whole sample of ``targets`` ``steps`` later, if they are enough."""
    needed = max(MIN_STATES, rows_needed(targets, neighbors or states.columns + 1, states.theiler))
    return states.require(needed, steps, targets)


def _time_scales(x: Recording, delay: int | None, theiler: int | None) -> tuple[int, int]:
    """Check the delay and the Theiler window, or choose ones that leave most of the states."""
    delay = _default_delay(x) if delay is None else check_count(delay, "delay")
    return delay, theiler_window(x, theiler)


@remembered
def _default_delay(x: Any) -> int:
    Windows(x, Taps.even(1)).require(MIN_STATES + MAX_DIMENSION)
    return min(choose_delay(x), max(1, int(arrange(x).lengths.max()) // 10))


def _simplex_curve(
    x: Any, most: int, delay: int, horizon: int, theiler: int
) -> tuple[Floats, float]:
    """Return ρ for each dimension up to ``most``, and the best ρ √n."""
    recording = pool(x)
    channels = recording.channels
    most = max(1, min(most, MAX_COLUMNS // channels))
    wanted = max(
        recording.complete.sum() // 2,
        MIN_STATES,
        rows_needed(recording, most * channels + 1, theiler),
    )

    def with_outcome(count: float) -> Taps:
        backs = (*range(horizon + (int(count) - 1) * delay, horizon - 1, -delay), 0)
        return Taps(backs, (1,) * len(backs))

    taps = Taps.even(int(fitting_size(recording, with_outcome, most, 1, wanted)), delay)
    states = observed(States(recording, theiler, taps), horizon, recording).spread(MOST)
    library = as_rows(states, recording.samples[states.ends + horizon])
    widths = range(channels, states.columns + 1, channels)
    rho = simplex_correlation(library, sample(library, MANY), theiler, widths).numpy()
    curve = np.where(np.isnan(rho), 0, rho).mean(axis=1)
    return curve, curve.max() * np.sqrt(min(len(states), MANY))


@remembered
def _default_dimension(x: Any, delay: int, theiler: int) -> int:
    """One value is no state, so one channel gets at least 2."""
    curve, evidence = _simplex_curve(x, MAX_DIMENSION, delay, delay, theiler)
    return max(int(curve.argmax() * (evidence > PLAUSIBLE)) + 1, 1 + (x.channels == 1))
