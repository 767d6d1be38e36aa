"""The largest Lyapunov exponent, with its interval."""

import math
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from fnnfast.dynamics.exponents.curves import Divergence, check_dt, sketch_divergence
from fnnfast.dynamics.exponents.ensemble import SHORTEST_CYCLE, estimate, longest_step
from fnnfast.dynamics.reconstruction import fading_states, given_states, principal_states
from fnnfast.series import Classification, classify
from fnnfast.series.checks import Series
from fnnfast.series.pooling import pool, remove_trend
from fnnfast.series.scale import estimate_scale
from fnnfast.series.windows import Windows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WINDOW_CYCLES = (1.75, 2.5, 3.5)
MIN_CYCLES, MIN_STATES = 20, 200
RESTING = 1e-4  # the longest move of a state at rest, as a share of the states' size
MAX_RESTING = 0.2  # of the time


@dataclass(frozen=True, eq=False)
class Lyapunov:
    """The result of :func:`lyapunov`. Its ``str`` is one sentence.

    Attributes
    ----------
    exponent : float or None
        In nats per unit of time. None for noise, and for a series too short or too gappy.
    interval : (float, float) or None
        Holds the true exponent for over 80% of the benchmark's flows.
    estimates : ndarray
        One for each reconstruction and size of neighbourhood. `exponent` is their median, unless
        the growth vanishes in wide neighbourhoods, or the series is periodic.
    curve : Divergence or None
        Rosenstein's curve on the same states, as an independent check. It has no slope.
    classification : Classification
    reason : str
        Why there is no exponent; empty if there is one.
    """

    exponent: float | None
    interval: tuple[float, float] | None
    estimates: Series = field(repr=False)
    curve: Divergence | None = field(repr=False)
    classification: Classification = field(repr=False)
    reason: str = field(repr=False)
    dt: float = field(repr=False)

    @property
    def is_positive(self) -> bool:
        """Whether the whole interval lies above zero."""
        return self.interval is not None and self.interval[0] > 0

    def __str__(self) -> str:
        if self.exponent is None or self.interval is None:
            return f"There is no Lyapunov exponent, since {self.reason}."
        low, high = self.interval
        unit = "sample" if self.dt == 1 else "unit of time"
        if self.is_positive:
            meaning = f"nearby states part twofold in {math.log(2) / self.exponent:.3g} "
            meaning += "samples" if self.dt == 1 else "units"
        else:
            meaning = "there is no evidence of chaos"
        return (
            f"The largest Lyapunov exponent is {self.exponent:.3g} per {unit} "
            f"({low:.3g} to {high:.3g}), so {meaning}."
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the divergence curve, beside the slopes of the exponent and its interval."""
        from fnnfast.dynamics.exponents import figures

        return figures.exponent(self, ax)


def lyapunov(
    x: Any, dt: float = 1.0, *, embedding: Any = None, classification: Classification | None = None
) -> Lyapunov:
    """Estimate the largest Lyapunov exponent: λ = lim (1/t) log ‖J(t) ⋯ J(1)‖.

    Each Jacobian J is fitted to a state's neighbours, over a fraction of a cycle. The result is
    the median over three reconstructions and two sizes of neighbourhood.

    Parameters
    ----------
    x : array_like or list of array_like
        A series, which may have gaps and several channels, or a list of trials.
    dt : float
        The time between samples.
    embedding : estimator or array_like, optional
        The reconstruction to use: a fitted estimator, or rows that end with the series.
    classification : Classification, optional
        ``classify(x)``, if it is at hand.

    References
    ----------
    Sano and Sawada, Phys. Rev. Lett. 55, 1082 (1985).

    Examples
    --------
    >>> from fnnfast import datasets
    >>> round(lyapunov(datasets.logistic(5000, r=4).observed).exponent, 1)  # ln 2
    0.7
    >>> lyapunov(np.random.default_rng(0).normal(size=2000)).exponent is None
    True
    """
    dt = check_dt(dt)
    recording = remove_trend(pool(x))[0]
    given = None if embedding is None else given_states(x, embedding)
    if classification is None:
        classification = classify(x)
    elif not isinstance(classification, Classification):
        raise TypeError(f"classification must be the result of classify(x), not {classification!r}")

    def without_exponent(reason: str) -> Lyapunov:
        return Lyapunov(None, None, np.empty(0), None, classification, reason, dt)

    if not classification.has_dynamics:
        return without_exponent(f"t{str(classification)[1:-1]}")

    @cache
    def views_at(cycle: float) -> list[Windows]:
        views = (
            (fading_states(recording, cycles * cycle) for cycles in WINDOW_CYCLES)
            if given is None
            else [principal_states(given)]
        )
        return [_moving(states, longest_step(cycle)) for states in views]

    cycle = max(estimate_scale(recording).cycle, SHORTEST_CYCLE)
    views = views_at(cycle)
    if obstacle := _rest(views[0]) or _shortage(views, cycle):
        return without_exponent(obstacle)
    exponent, low, high, members = estimate(views_at, cycle, classification.verdict == "periodic")
    curve = sketch_divergence(views[len(views) // 2], cycle, dt)
    return Lyapunov(
        exponent / dt, (low / dt, high / dt), members / dt, curve, classification, "", dt
    )


def _shortage(views: list[Windows], cycle: float) -> str:
    """Say how the series falls short of the length needed, if it does."""
    usable = min(len(states.followed(longest_step(cycle))) for states in views)
    needed = max(MIN_STATES, math.ceil(MIN_CYCLES * cycle))
    if usable >= needed:
        return ""
    recording = views[0].recording
    in_a_row = needed + math.ceil((max(WINDOW_CYCLES) + 1) * cycle) + 2
    if recording.lengths.max() < in_a_row and not recording.is_list:
        return f"the series is too short: it has {len(recording)} samples, and needs {in_a_row}"
    return (
        f"the series is too short between its gaps or trials: {usable} of its states can be "
        f"followed, and {needed} are needed, as from {in_a_row} samples in a row"
    )


def _moving(states: Windows, step: int) -> Windows:
    """Leave out the states that stand still: what ends such a rest is not in them."""
    if not len(states):
        return states
    later = states.find(step)
    images = states.ends[later]
    moves = sum((axis[states.ends] - axis[images]) ** 2 for axis in states.recording.samples.T)
    least = RESTING**2 * states.spread(2000).rows().var(axis=0).sum()
    return states.select((later < 0) | (moves > least))


def _rest(moving: Windows) -> str:
    """Say so if `_moving` has left out too much."""
    whole = int(moving.recording.complete.sum())
    if whole - len(moving) <= MAX_RESTING * whole:
        return ""
    return f"the series stands still for {1 - len(moving) / whole:.0%} of the time"
