"""What drives what: convergent cross mapping between two series."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fnnfast._checks import check_count
from fnnfast.dynamics import delays
from fnnfast.dynamics.reconstruction import given_states
from fnnfast.dynamics.scoring import MAX_SCORED, Rows, as_rows, sample, select, simplex_correlation
from fnnfast.dynamics.significance import link_test
from fnnfast.series.recording import TRIAL_SPACING, Indices, Recording
from fnnfast.series.windows import Windows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEVEL = 0.05
CLOSE = 0.05  # skills that differ by less show no direction
CURVE_POINTS = 8
CURVE_QUERIES = 2000


@dataclass(frozen=True, eq=False)
class CrossMap:
    """The result of :func:`cross_map`.

    Attributes
    ----------
    skill : float
        Pearson's ρ between the cause and its estimate from the effect, at the full library.
    reverse_skill : float
        The same, with the two exchanged. A strong cause shows in both directions, but more
        in its own.
    p_value : float
        The chance of as high an ``anomaly_skill`` if the two share only trends and seasons.
    anomaly_skill : float
        The skill for the cause less its trend and seasons; 0 if nothing else is left.
    null : ndarray
        The same for each surrogate.
    period : float or None
        The season that both series show, in samples.
    library_sizes, curve : ndarray
        The mean ρ with random libraries of each size. The last is the full library.
    dimension, delay, horizon, theiler : int
        The settings used. For an embedding, the dimension is its width and the delay is None.
    cause, effect : str
        The series' names.
    """

    skill: float
    reverse_skill: float
    p_value: float
    anomaly_skill: float
    null: NDArray[np.float64] = field(repr=False)
    period: float | None
    library_sizes: Indices = field(repr=False)
    curve: NDArray[np.float64] = field(repr=False)
    dimension: int
    delay: int | None
    horizon: int
    theiler: int
    cause: str
    effect: str

    def __str__(self) -> str:
        link = f"{self.cause} drives {self.effect}"
        score = f"ρ = {self.skill:.2f}, p = {self.p_value:.2g}"
        if self.p_value > LEVEL or not self.skill > 0:
            season = f" beyond a shared cycle of {self.period:.4g} samples" if self.period else ""
            return f"Cross mapping gives no evidence that {link}{season} ({score})."
        reverse = f"{self.reverse_skill:.2f}"
        if abs(self.skill - self.reverse_skill) < CLOSE:
            return (
                f"Cross mapping links {self.cause} and {self.effect} ({score}), but the reverse "
                f"scores about the same ({reverse}), so the direction is unclear."
            )
        if self.reverse_skill > self.skill:
            return (
                f"Cross mapping links {self.cause} to {self.effect} ({score}), but the reverse "
                f"scores more ({reverse}), so the influence may run only that way."
            )
        return f"Cross mapping suggests that {link} ({score}; the reverse scores {reverse})."

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw ρ against the library's size, with the reverse skill and the surrogates' level."""
        from fnnfast.dynamics import forecast_plots

        return forecast_plots.convergence(self, ax)


def cross_map(
    *,
    cause: Any,
    effect: Any,
    dimension: int | None = None,
    delay: int | None = None,
    horizon: int = 0,
    theiler: int | None = None,
    embedding: Any = None,
    n_surrogates: int = 199,
    random_state: int | None = 0,
) -> CrossMap:
    """Test whether one series drives another, by convergent cross mapping.

    A cause leaves its mark on the effect, so the effect's states tell what the cause was: it
    is estimated as :func:`simplex` would (Sugihara et al., Science 338, 496, 2012). The p-value
    rests on what is left of the cause without its trend and the seasons found in either series.
    That must be estimated better than surrogates with its spectrum, and than itself shifted by
    whole cycles.

    Parameters
    ----------
    cause, effect : array_like of shape (samples,) or (samples, channels), or lists of trials
        Sampled at the same times.
    dimension, delay, theiler : int, optional
        Those of the effect's states, as in :func:`simplex`.
    horizon : int
        The cause is estimated this many samples later. Make it negative for a delayed effect.
    embedding : fitted estimator, or rows that end with ``effect``, optional
        The effect's states, in place of delays.
    n_surrogates : int
    random_state : int or None
        Seeds the libraries and the surrogates.

    Examples
    --------
    >>> from fnnfast.datasets import logistic
    >>> x, y = logistic(500).observed, [0.3]
    >>> for value in x[:-1]:
    ...     y.append(y[-1] * (3.7 - 3.7 * y[-1] - 0.2 * value))
    >>> cross_map(cause=x, effect=y).p_value
    0.005
    """
    horizon = check_count(horizon, "horizon", minimum=-TRIAL_SPACING)
    n_surrogates = check_count(n_surrogates, "n_surrogates", minimum=19, maximum=9999)
    causes, effects = Recording.of(cause, "cause"), Recording.of(effect, "effect")
    if not np.array_equal(causes.bounds, effects.bounds):
        raise ValueError(
            "cause and effect must be sampled at the same times, but their lengths are "
            f"{causes.lengths.tolist()} and {effects.lengths.tolist()}"
        )
    causes, effects = causes.standardized(), effects.standardized()
    if embedding is None:
        windows, radius = _delay_states(effects, dimension, delay, theiler)
    elif dimension is None and delay is None:
        windows, radius = (
            given_states(effect, embedding),
            delays.time_scales(effects, 1, theiler)[1],
        )
    else:
        raise ValueError("give either an embedding, or a dimension and a delay")
    rows, ends = _pair(windows, radius, causes, horizon)
    skill = _skill(rows, sample(rows, MAX_SCORED), radius)
    if np.isnan(skill):
        raise ValueError("cause is constant, or nearly so, where effect has states")
    others, other_radius = _delay_states(causes, dimension, delay, theiler)
    reverse = _pair(others, other_radius, effects, horizon)[0]

    rng = np.random.default_rng(random_state)
    sizes, curve = _convergence(rows, radius, rng)
    latest = np.nan_to_num(effects.samples[ends])
    test = link_test(rows, radius, latest, n_surrogates, rng)
    return CrossMap(
        skill=skill,
        reverse_skill=_skill(reverse, sample(reverse, MAX_SCORED), other_radius),
        **test._asdict(),
        library_sizes=np.append(sizes, len(ends)),
        curve=np.append(curve, skill),
        dimension=len(windows.taps if embedding is None else windows.offsets),
        delay=windows.taps.lag if embedding is None else None,
        horizon=horizon,
        theiler=radius,
        cause=_name(cause, causes, "the cause"),
        effect=_name(effect, effects, "the effect"),
    )


def _delay_states(
    recording: Recording, dimension: int | None, delay: int | None, theiler: int | None
) -> tuple[Windows, int]:
    dimension, delay, theiler = delays.settings(recording, dimension, delay, theiler)
    return delays.delay_windows(recording, dimension, delay), theiler


def _pair(windows: Windows, theiler: int, causes: Recording, horizon: int) -> tuple[Rows, Indices]:
    """Set each state beside the cause ``horizon`` samples later, and give the states' positions."""
    columns = check_count(len(windows.offsets), "embedding's width", maximum=delays.MAX_COLUMNS)
    needed = delays.states_needed(columns + 1, theiler, causes)
    blamed = causes.label if windows.recording.complete.all() else windows.recording.label
    windows, targets = delays.observed(windows, replace(causes, label=blamed), horizon, needed)
    states = windows.rows()
    states -= states[0].copy()
    states /= np.abs(states).max() or 1  # an embedding's units may not fit float32
    return as_rows(states, windows.times, targets), windows.ends


def _skill(library: Rows, queries: Rows | None, theiler: int) -> float:
    return float(simplex_correlation(library, queries, theiler, [library[0].shape[1]]).mean())


def _convergence(rows: Rows, theiler: int, rng: np.random.Generator) -> tuple[Indices, list[float]]:
    """Score random libraries, drawn without replacement, of sizes short of the full one."""
    full, columns = rows[0].shape
    spaced = np.geomspace(min(2 * (columns + 1), full - 1), full, CURVE_POINTS)[:-1]
    sizes = np.unique(spaced.round().astype(np.int64).clip(max=full - 1))
    queries, curve = sample(rows, CURVE_QUERIES) or rows, []
    for size in sizes:
        draws = int(np.clip(2000 // size, 2, 20))  # small libraries differ most from each other
        drawn = (np.sort(rng.choice(full, size, replace=False)) for _ in range(draws))
        scores = [_skill(select(rows, library), queries, theiler) for library in drawn]
        curve.append(float(np.nan_to_num(scores).mean()))  # a constant estimate has no skill
    return sizes, curve


def _name(series: Any, recording: Recording, default: str) -> str:
    name = getattr(
        series[0] if recording.is_list and isinstance(series, list) else series, "name", None
    )
    return " and ".join(recording.names or [name if isinstance(name, str) else default])
