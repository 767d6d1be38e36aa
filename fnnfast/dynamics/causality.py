"""What drives what: convergent cross mapping between two series."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray

from fnnfast._checks import check_count
from fnnfast.dynamics import local
from fnnfast.dynamics.delays import time_scales
from fnnfast.dynamics.reconstruction import given_states
from fnnfast.dynamics.seasons import Seasons
from fnnfast.dynamics.shadows import Shadow, delay_shadow
from fnnfast.series.recording import TRIAL_SPACING, Indices, Recording
from fnnfast.series.windows import spread_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEVEL = 0.05
CURVE_POINTS = 8
CURVE_QUERIES = 2000
MAX_TESTED = 2**14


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
        The share of surrogate causes that are estimated as well.
    null : ndarray
        The surrogates' skills.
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
    is (count + 1) / (n + 1) among surrogate causes that keep the trend, the seasons found in
    either series, and the spectrum of the rest.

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
    settings = dimension, delay, horizon, theiler
    if embedding is None:
        shadow = delay_shadow(effects, causes, *settings)
    elif dimension is None and delay is None:
        states = given_states(effect, embedding)
        shadow = Shadow.of(states, causes, horizon, time_scales(effects, 1, theiler)[1])
    else:
        raise ValueError("give either an embedding, or a dimension and a delay")
    skill = float(shadow.correlation().mean())
    if np.isnan(skill):
        raise ValueError(
            "cause or its estimate is constant where effect has states, so ρ is undefined"
        )

    rng = np.random.default_rng(random_state)
    sizes, curve = _convergence(shadow, rng)
    p_value, null, period = _test(shadow, effects, n_surrogates, rng)
    return CrossMap(
        skill=skill,
        reverse_skill=float(delay_shadow(causes, effects, *settings).correlation().mean()),
        p_value=p_value,
        null=null,
        period=period,
        library_sizes=np.append(sizes, len(shadow)),
        curve=np.append(curve, skill),
        dimension=shadow.dimension if embedding is None else shadow.states.shape[1],
        delay=shadow.delay if embedding is None else None,
        horizon=horizon,
        theiler=shadow.theiler,
        cause=_name(cause, causes, "the cause"),
        effect=_name(effect, effects, "the effect"),
    )


def _convergence(shadow: Shadow, rng: np.random.Generator) -> tuple[Indices, list[float]]:
    """Score random libraries, drawn without replacement, of sizes short of the full one."""
    smallest = min(2 * shadow.neighbors, len(shadow) - 1)
    sizes = np.unique(np.geomspace(smallest, len(shadow), CURVE_POINTS)[:-1].astype(np.int64))
    queries = spread_rows(len(shadow), CURVE_QUERIES)
    curve = []
    for size in sizes:
        draws = int(np.clip(2000 // size, 2, 20))  # small libraries differ most from each other
        libraries = (np.sort(rng.choice(len(shadow), size, replace=False)) for _ in range(draws))
        scores = [shadow.correlation(rows, queries) for rows in libraries]
        curve.append(float(torch.stack(scores).nanmean()))
    return sizes, curve


def _test(
    shadow: Shadow, effects: Recording, count: int, rng: np.random.Generator
) -> tuple[float, NDArray[np.float64], float | None]:
    """Return the p-value, the surrogates' skills and the shared period."""
    # A long series is thinned, by no more than keeps its cycles, and then cut.
    stride = min(-(-len(shadow) // MAX_TESTED), shadow.delay)
    trial, sample = np.divmod(shadow.times.numpy(), TRIAL_SPACING)
    rows = np.flatnonzero(sample % stride == sample[0] % stride)[:MAX_TESTED]
    shadow, clock = shadow.select(rows), (trial * TRIAL_SPACING + sample // stride)[rows]
    latest = np.nan_to_num(effects.samples[shadow.ends])
    seasons = Seasons(clock, shadow.targets.double().numpy(), latest)
    found = shadow.search()

    def scores(causes: torch.Tensor) -> torch.Tensor:
        columns = causes.flatten(1)
        rho = local.correlation(local.blend(columns, *found), columns)
        return rho.view(causes.shape[1:]).mean(1)

    batches = [min(200, count - done) for done in range(0, count, 200)]
    null = torch.cat([scores(torch.from_numpy(seasons.surrogates(n, rng))) for n in batches])
    # Where the season is all there is, surrogates differ from the cause only by rounding.
    worse = int((null < scores(shadow.targets[:, None]) - 1e-6).sum())
    period = seasons.period and seasons.period * stride
    return (count - worse + 1) / (count + 1), null.double().numpy(), period


def _name(series: Any, recording: Recording, default: str) -> str:
    name = getattr(
        series[0] if recording.is_list and isinstance(series, list) else series, "name", None
    )
    return " and ".join(recording.names or [name if isinstance(name, str) else default])
