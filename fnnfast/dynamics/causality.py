"""What drives what: convergent cross mapping between two series."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

import fnnfast
from fnnfast._arrays import Floats, Indices
from fnnfast._checks import check_count
from fnnfast.dynamics.dimensions import observed, predictive_states, standard
from fnnfast.dynamics.local import NOTABLE
from fnnfast.dynamics.scoring import Rows, as_rows, sample, select, simplex_correlation
from fnnfast.dynamics.significance import link_test
from fnnfast.embeddings.states import States
from fnnfast.series.checks import check_together
from fnnfast.series.noise.verdict import SIGNIFICANT
from fnnfast.series.recording import TRIAL_SPACING, Recording
from fnnfast.series.sampling import FEW, MOST

CURVE_POINTS = 8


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
        reverse = f"{self.reverse_skill:.2f}"
        if abs(self.skill - self.reverse_skill) < NOTABLE:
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

    def plot(self, ax: Any = None) -> Any:
        """Draw ρ against the library's size, with the reverse skill and the surrogates' level."""
        return fnnfast.plots.causes.convergence(self, ax)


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
    cause, effect : Recording or array_like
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
    >>> x, y = fnnfast.datasets.logistic(500).observed, [0.3]
    >>> for value in x[:-1]:
    ...     y.append(y[-1] * (3.7 - 3.7 * y[-1] - 0.2 * value))
    >>> cross_map(cause=x, effect=y).p_value
    0.005
    """
    horizon = check_count(horizon, "horizon", minimum=-TRIAL_SPACING)
    n_surrogates = check_count(n_surrogates, "n_surrogates", minimum=19, maximum=9999)
    causes, effects = Recording.of(cause, "cause"), Recording.of(effect, "effect")
    check_together(causes, effects, "cause and effect")
    states = predictive_states(effects, embedding, dimension, delay, theiler)
    states, rows = _pair(
        states if embedding is None else states.rescaled(centred=True)[0], causes, horizon
    )
    skill = _skill(rows, sample(rows, MOST), states.theiler)
    if np.isnan(skill):
        raise ValueError("cause is constant, or nearly so, where effect has states")
    others, reverse = _pair(
        predictive_states(causes, None, dimension, delay, theiler), effects, horizon
    )

    rng = np.random.default_rng(random_state)
    sizes, curve = _convergence(rows, states.theiler, rng)
    test = link_test(
        states, rows[2].numpy(), standard(effects).samples[states.ends], n_surrogates, rng
    )
    return CrossMap(
        skill=skill,
        reverse_skill=_skill(reverse, sample(reverse, MOST), others.theiler),
        **test._asdict(),
        library_sizes=np.append(sizes, len(states)),
        curve=np.append(curve, skill),
        dimension=states.dimension,
        delay=states.delay,
        horizon=horizon,
        theiler=states.theiler,
        cause=_name(causes, "the cause"),
        effect=_name(effects, "the effect"),
    )


def _pair(states: States, causes: Recording, horizon: int) -> tuple[States, Rows]:
    """Set each state beside the cause ``horizon`` samples later."""
    targets = standard(causes).pick(causes.varying)
    states = observed(states, horizon, targets)
    return states, as_rows(states, targets.samples[states.ends + horizon])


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
