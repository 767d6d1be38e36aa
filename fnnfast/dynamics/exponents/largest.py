"""The largest Lyapunov exponent, with its interval."""

import math
from dataclasses import KW_ONLY, dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np

import fnnfast
from fnnfast._arrays import Floats
from fnnfast.dynamics.exponents.curves import Divergence, sketch_divergence
from fnnfast.dynamics.exponents.determinism import doubt_of
from fnnfast.dynamics.exponents.ensemble import SHORTEST_CYCLE, estimate, longest_step, map_cycle
from fnnfast.embeddings.states import States, fading_states, given_states, principal_states
from fnnfast.series import Classification, Recording, classify
from fnnfast.series.checks import check_dt
from fnnfast.series.pooling import detrended
from fnnfast.series.sampling import FEW
from fnnfast.series.scale import is_coarse
from fnnfast.series.theiler import theiler_window
from fnnfast.series.windows import TooShort

WINDOW_CYCLES = (1.75, 2.5, 3.5)
MIN_CYCLES, MIN_STATES = 8, 36
RESTING = 1e-4  # the longest move of a state at rest, as a share of the states' size
MAX_RESTING = 0.2  # of the time


@dataclass(frozen=True, eq=False)
class Lyapunov:
    """The result of :func:`lyapunov`. Its ``str`` is one sentence.

    Attributes
    ----------
    exponent : float or None
        In nats per unit of time: always the median of `estimates`. None for a series too short
        or too gappy, and for noise unless it was forced.
    interval : (float, float) or None
        Holds the true exponent for about 90% of the benchmark's systems. It reaches zero
        wherever there is a `doubt`.
    estimates : ndarray
        One for each reconstruction and size of neighbourhood.
    curve : Divergence or None
        Rosenstein's curve on the same states, as an independent check. It has no slope.
    classification : Classification
    reason : str
        Why there is no exponent; empty if there is one.
    doubt : str
        Why the growth is no evidence of chaos, however large; or empty.
    dt, unit, cycle, theiler
        The settings. The last two are in samples, and the cycle sets the windows and the steps.
    """

    exponent: float | None = None
    interval: tuple[float, float] | None = None
    estimates: Floats = field(default_factory=lambda: np.empty(0), repr=False)
    curve: Divergence | None = field(default=None, repr=False)
    reason: str = field(default="", repr=False)
    _: KW_ONLY
    doubt: str = field(default="", repr=False)
    classification: Classification = field(repr=False)
    dt: float = field(repr=False)
    unit: str = field(repr=False)
    cycle: float
    theiler: int

    @property
    def is_positive(self) -> bool:
        """Whether the whole interval lies above zero."""
        return self.interval is not None and self.interval[0] > 0

    def __str__(self) -> str:
        if self.exponent is None or self.interval is None:
            return f"There is no Lyapunov exponent, since {self.reason}."
        low, high = self.interval
        unit = self.unit.replace("time unit", "unit of time")
        meaning = "there is no evidence of chaos" + f": {self.doubt}" * bool(self.doubt)
        if self.is_positive:
            units = {"sample": "samples", "time unit": "units"}.get(self.unit, self.unit)
            meaning = f"nearby states part twofold in {math.log(2) / self.exponent:.3g} {units}"
        return (
            f"The largest Lyapunov exponent is {self.exponent:.3g} per {unit} "
            f"({low:.3g} to {high:.3g}), so {meaning}."
        )

    def plot(self, ax: Any = None) -> Any:
        """Draw the divergence curve, beside the slopes of the exponent and its interval."""
        return fnnfast.plots.exponents.exponent(self, ax)


def lyapunov(
    x: Any,
    dt: float | None = None,
    *,
    embedding: Any = None,
    classification: Classification | None = None,
    force: bool = False,
) -> Lyapunov:
    """Estimate the largest Lyapunov exponent: λ = lim (1/t) log ‖J(t) ⋯ J(1)‖.

    Each Jacobian J is fitted to a state's neighbours, over a fraction of a cycle. The result is
    the median over three reconstructions and two sizes of neighbourhood. Its interval lies above
    zero only if real neighbours part as the exponent says, and not as random kicks would part them.

    Parameters
    ----------
    x : Recording or array_like
    dt : float, optional
        The time between samples. By default that of ``x``.
    embedding : estimator or array_like, optional
        The reconstruction to use: a fitted estimator, or rows that end with the series.
    classification : Classification, optional
        ``classify(x)``, if it is at hand. A `Recording` remembers it.
    force : bool
        Estimate it whatever the verdict, as for a control. Only a nonlinear series can be chaos.

    References
    ----------
    Sano and Sawada, Phys. Rev. Lett. 55, 1082 (1985).

    Examples
    --------
    >>> round(lyapunov(fnnfast.datasets.logistic(5000, r=4).observed).exponent, 1)  # ln 2
    0.7
    >>> lyapunov(np.random.default_rng(0).normal(size=2000)).exponent is None
    True
    """
    x = Recording.of(x)
    if dt is None:
        dt, unit = x.dt, x.unit
    else:
        dt, unit = check_dt(dt), "sample" if dt == 1 else "time unit"
    recording, cycle = detrended(x)[0], max(x.cycle, SHORTEST_CYCLE)
    given = None if embedding is None else given_states(x, embedding, 0).rescaled()[0]
    classification = classify(x) if classification is None else classification
    if not isinstance(classification, Classification):
        raise TypeError(f"classification must be the result of classify(x), not {classification!r}")
    theiler = theiler_window(recording, at_least=cycle)
    result = partial(
        Lyapunov, classification=classification, dt=dt, unit=unit, cycle=cycle, theiler=theiler
    )
    if not (classification.has_dynamics or force):
        return result(reason=classification.clause)
    views_at = cache(partial(_views, recording, given))
    try:
        if classification.width == 1 and is_coarse(recording):
            cycle = map_cycle(views_at, cycle)
        found = estimate(views_at, cycle)
    except TooShort as error:
        return result(reason=str(error))
    views = views_at(found.cycle)
    states = views[len(views) // 2]
    doubt = "" if classification.verdict == "nonlinear" else classification.clause.split(":")[0]
    if (resting := 1 - len(views[0]) / views[0].recording.complete.sum()) > MAX_RESTING:
        doubt = doubt or f"the series stands still for {resting:.0%} of the time"
    if found.low > 0 and not doubt:
        doubt = doubt_of(states, found)
    # Noise can pull an estimate below zero, but a shift along a flow never decays.
    low, high = min(found.low, 0.0) if doubt else found.low, max(found.high, 0.0)
    return result(
        found.exponent / dt,
        (low / dt, high / dt),
        found.members / dt,
        sketch_divergence(states, found.cycle, dt),
        doubt=doubt,
        cycle=found.cycle,
        theiler=states.theiler,
    )


def _views(recording: Recording, given: States | None, cycle: float) -> list[States]:
    """Return the reconstructions for a time scale, if they have states enough."""
    theiler, needed = theiler_window(recording, at_least=cycle), max(MIN_STATES, MIN_CYCLES * cycle)
    try:
        if given is None:
            views = [fading_states(recording, n * cycle, theiler) for n in WINDOW_CYCLES]
        else:
            views = [principal_states(given, theiler)]
        moving = [_moving(states, cycle) for states in views]
        for states in moving:
            states.require(math.ceil(needed), longest_step(cycle))
    except TooShort:
        in_a_row = math.ceil(needed + (max(WINDOW_CYCLES) + 1) * cycle) + 2
        raise TooShort.of(recording.changed(label="the series"), in_a_row) from None
    return moving


def _moving(states: States, cycle: float) -> States:
    """Leave out the states that stand still: what ends such a rest is not in them."""
    later = states.find(longest_step(cycle))
    images = states.ends[later]
    moves = sum((axis[states.ends] - axis[images]) ** 2 for axis in states.recording.samples.T)
    least = RESTING**2 * states.spread(FEW).rows().var(axis=0).sum()
    return states.select((later < 0) | (moves > least))
