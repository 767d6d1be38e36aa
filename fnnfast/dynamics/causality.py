"""What drives what: convergent cross mapping between two series."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

import fnnfast
from fnnfast._arrays import Floats, Indices
from fnnfast._checks import check_count
from fnnfast.dynamics.dimensions import (
    cross_settings,
    decay_time,
    delay_for_cause,
    observed,
    predictive_states,
    standard,
)
from fnnfast.dynamics.lags import check_horizon
from fnnfast.dynamics.scoring import Rows, as_rows, sample, select, simplex_correlation
from fnnfast.dynamics.significance import Links, direction
from fnnfast.embeddings.states import States
from fnnfast.series.checks import check_together
from fnnfast.series.noise.verdict import SIGNIFICANT
from fnnfast.series.recording import Recording
from fnnfast.series.sampling import FEW, MOST

CURVE_POINTS = 8


@dataclass(frozen=True, eq=False)
class CrossMap:
    """The result of :func:`cross_map`.

    Attributes
    ----------
    skill : float
        Pearson's ρ between the cause and its estimate from the effect, at the full library and
        at `horizon`: by default the best among those where the cause does not come later.
    lag : int
        The samples that the cause takes to act. Negative if the effect seems to come first.
    lags, lag_skills : ndarray
        The lags that were tried, and ρ at each.
    reverse_skill, reverse_lag
        The skill and the lag with the two exchanged. A strong cause shows in both directions, but
        more in its own.
    p_value : float
        The chance of as high an ``anomaly_skill`` if the two share only trends and seasons.
    anomaly_skill : float
        The best skill for the cause less its trend and seasons; 0 if nothing else is left.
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
    lag: int
    lags: Indices = field(repr=False)
    lag_skills: Floats = field(repr=False)
    reverse_skill: float
    reverse_lag: int
    p_value: float
    anomaly_skill: float
    null: Floats = field(repr=False)
    period: float | None
    library_sizes: Indices = field(repr=False)
    curve: Floats = field(repr=False)
    dimension: int
    delay: int | None
    horizon: int
    theiler: int
    cause: str
    effect: str

    def __str__(self) -> str:
        link = f"{self.cause} drives {self.effect}"
        score = f"ρ = {self.skill:.2f}, p = {self.p_value:.2g}"
        if self.p_value > SIGNIFICANT or not self.skill > 0:
            season = f" beyond a shared cycle of {self.period:.4g} samples" if self.period else ""
            return f"Cross mapping gives no evidence that {link}{season} ({score})."
        reverse = f"the reverse scores {self.reverse_skill:.2f}"
        way = direction(self.skill, self.reverse_skill, self.lag, self.reverse_lag)
        if way > 0:
            return (
                f"Cross mapping suggests that {link} at a lag of {self.lag} ({score}; {reverse})."
            )
        doubt = "influence may run only that way" if way else "direction is unclear"
        return (
            f"Cross mapping links {self.cause} and {self.effect} at a lag of {self.lag} ({score}), "
            f"but {reverse} at a lag of {self.reverse_lag}, so the {doubt}."
        )

    def plot(self, ax: Any = None) -> Any:
        """Draw ρ against the library's size and, where lags were scanned, against the lag."""
        return fnnfast.plots.causes.convergence(self, ax)


def cross_map(
    *,
    cause: Any,
    effect: Any,
    dimension: int | None = None,
    delay: int | None = None,
    horizon: int | None = None,
    theiler: int | None = None,
    embedding: Any = None,
    n_surrogates: int = 199,
    random_state: int | None = 0,
) -> CrossMap:
    """Test whether one series drives another, by convergent cross mapping.

    A cause leaves its mark on the effect, so the effect's states tell what the cause was: it
    is estimated as :func:`simplex` would (Sugihara et al., Science 338, 496, 2012). The p-value
    rests on what is left of the cause without its trend and its seasons. At its best lag, that
    must be estimated better than surrogates with its spectrum are at theirs, and better than
    itself shifted by whole cycles.

    Parameters
    ----------
    cause, effect : Recording or array_like
        Sampled at the same times.
    dimension, delay, theiler : int, optional
        Those of the effect's states, as in :func:`simplex`, but by default with at least three
        values, and a delay that is short enough to resolve both series.
    horizon : int, optional
        The cause is estimated only this many samples later, so a lag of 4 is a horizon of -4. By
        default 12 lags are tried each way, half a delay or one sample apart.
    embedding : fitted estimator, or rows that end with ``effect``, optional
        The effect's states, in place of delays.
    n_surrogates : int
    random_state : int or None
        Seeds the libraries and the surrogates.

    Examples
    --------
    >>> x, y = fnnfast.datasets.logistic(500).observed, [0.3]
    >>> for value in x[:-1]:
    ...     y.append(y[-1] * (3.7 - 3.7 * y[-1] - 0.2 * value))
    >>> result = cross_map(cause=x, effect=y)
    >>> result.lag, result.p_value
    (1, 0.005)
    """
    horizon = check_horizon(horizon)
    n_surrogates = check_count(n_surrogates, "n_surrogates", minimum=19, maximum=9999)
    causes, effects = Recording.of(cause, "cause"), Recording.of(effect, "effect")
    check_together(causes, effects, "cause and effect")
    settings, rng = (dimension, delay, theiler), np.random.default_rng(random_state)

    def one_way(x: Recording, y: Recording, given: Any, count: int) -> tuple[Links, States, Rows]:
        if given is None:
            width, own, window = cross_settings(y, *settings)
            spacing = delay or delay_for_cause(decay_time(x), y, width, own)
            states = predictive_states(y, None, width, spacing, window)
        else:
            states = predictive_states(y, given, *settings).rescaled(centred=True)[0]
        targets = standard(x).pick(x.varying)
        observed(states, horizon or 0, targets)
        links = Links([targets], [states], horizon, count, rng)
        later = int(links.horizons[0, 0])
        states = states.followed(later, targets)
        return links, states, as_rows(states, targets.samples[states.ends + later])

    links, states, rows = one_way(causes, effects, embedding, n_surrogates)
    skill = _skill(rows, sample(rows, MOST), states.theiler)
    if np.isnan(skill):
        raise ValueError("cause is constant, or nearly so, where effect has states")
    back, others, reverse = one_way(effects, causes, None, 0)
    sizes, curve = _convergence(rows, states.theiler, rng)
    return CrossMap(
        skill=skill,
        lag=int(links.lags[0, 0]),
        lags=links.scanned[0],
        lag_skills=links.curves[0, 0],
        reverse_skill=_skill(reverse, sample(reverse, MOST), others.theiler),
        reverse_lag=int(back.lags[0, 0]),
        p_value=float(np.nan_to_num(links.p_values[0, 0], nan=1)),
        anomaly_skill=float(links.anomaly_skills[0, 0]),
        null=links.null[0, 0],
        period=_shared(links.periods[0], back.periods[0], links.span),
        library_sizes=np.append(sizes, len(states)),
        curve=np.append(curve, skill),
        dimension=states.dimension,
        delay=states.delay,
        horizon=int(links.horizons[0, 0]),
        theiler=states.theiler,
        cause=_name(causes, "the cause"),
        effect=_name(effects, "the effect"),
    )


def _shared(periods: list[float], others: list[float], span: int) -> float | None:
    """Return the first period that both show: theirs stay within a quarter of a cycle."""
    alike = ((p + q) / 2 for p in periods for q in others if abs(span / p - span / q) < 1 / 4)
    return next(alike, None)


def _skill(library: Rows, queries: Rows | None, theiler: int) -> float:
    return float(simplex_correlation(library, queries, theiler, [library[0].shape[1]]).mean())


def _convergence(rows: Rows, theiler: int, rng: np.random.Generator) -> tuple[Indices, list[float]]:
    """Score random libraries, drawn without replacement, of sizes short of the full one."""
    full, columns = rows[0].shape
    spaced = np.geomspace(min(2 * (columns + 1), full - 1), full, CURVE_POINTS)[:-1]
    sizes = np.unique(spaced.round().astype(np.int64).clip(max=full - 1))
    queries, curve = sample(rows, 2 * FEW) or rows, []
    for size in sizes:
        draws = int(np.clip(2000 // size, 2, 20))  # small libraries differ most from each other
        drawn = (np.sort(rng.choice(full, size, replace=False)) for _ in range(draws))
        scores = [_skill(select(rows, library), queries, theiler) for library in drawn]
        curve.append(float(np.nan_to_num(scores).mean()))  # a constant estimate has no skill
    return sizes, curve


def _name(recording: Recording, default: str) -> str:
    return " and ".join(recording.labels) if isinstance(recording.labels[0], str) else default
