"""Whether neighbours forecast what a linear model cannot, beyond what noise would give."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr

from fnnfast._arrays import Floats
from fnnfast.series.noise.analogues import LONG, SHORT, Analogues
from fnnfast.series.noise.octaves import Octave
from fnnfast.series.recording import Recording
from fnnfast.series.scale import channel_scale, is_coarse
from fnnfast.series.shuffling import new_phases

MIN_GAIN = 0.04  # Rounded or skewed noise is not quite linear, which a long series would show.
REVERSIBLE = 0.6  # the share of the gain that is left when neighbours are read backwards
LASTING = 0.1  # the gain at the longest horizon of any scale that distortion seldom gives


class Nonlinearity(NamedTuple):
    """The evidence at the clearest scale of the clearest channel; by default, none."""

    gain: float = math.nan
    surrogate_gains: Floats = np.empty(0)
    p_value: float = math.nan
    is_reversible: bool = False
    words: str = ""
    channel: int = 0
    width: int | None = None
    analogues: Analogues | None = None


class _Trial(NamedTuple):
    gains: Floats
    octave: Octave
    analogues: Analogues


def nonlinearity(
    x: Recording, scales: list[Octave], is_short: bool, n_surrogates: int, seed: Any
) -> Nonlinearity:
    """Compare the scale that gains most with its surrogates, and with itself read backwards."""
    if not (trials := _trials(scales, is_short)):
        return Nonlinearity()
    gain, (_, octave, analogues) = _best(trials)
    scores = octave.scores.samples
    # End to end, since the gain is blind to a jump at a join, and trials can be many.
    copies = new_phases(scores, n_surrogates, np.random.default_rng(seed))
    gains = np.array([analogues.gains(copy).mean() for copy in copies])
    is_reversible = bool(
        gain > gains.max() and analogues.gains(scores, backward=True).mean() > REVERSIBLE * gain
    )
    lasting = max(trial.gains[-1] - trial.analogues.chance for trial in trials)
    if gain < MIN_GAIN:
        p_value, against = 1.0, f"where {MIN_GAIN:.0%} is needed"
    elif (
        # Clipped, rectified or shifted noise has no arrow of time, and is soon forgotten.
        is_reversible
        and (gain < 2 * MIN_GAIN or lasting < LASTING)
        and not channel_scale(x, octave.channel).is_rhythmic
    ):
        p_value, against = 1.0, "but do as well when read backwards, as in distorted noise"
    else:
        p_value = _p_value(gain, gains, len(trials))
        against = f"against up to {gains.max(initial=0):.0%} in its surrogates (p = {p_value:.2g})"
    share = f"{max(gain, 0):.{int(gain < MIN_GAIN)}%}"
    words = f"nearest neighbours explain {share} of the error of a linear forecast, {against}"
    return Nonlinearity(
        gain, gains, p_value, is_reversible, words, octave.channel, octave.width, analogues
    )


def _trials(scales: list[Octave], is_short: bool) -> list[_Trial]:
    """Measure the gains of the normal scores, at every scale that has windows enough."""
    maps = (o for o in scales if is_short and o.width == 1 and is_coarse(o.values))
    designs = [*((octave, LONG) for octave in scales), *((octave, SHORT) for octave in maps)]
    layouts = ((octave, Analogues(octave.values, design)) for octave, design in designs)
    return [_Trial(a.gains(octave.scores.samples), octave, a) for octave, a in layouts if a.usable]


def _best(trials: list[_Trial]) -> tuple[float, _Trial]:
    """Return the largest gain that holds in both forms of a series, and its trial.

    Noise seen through a curve is linear in its normal scores, and noise driven by skewed shocks
    is linear in its values.
    """
    most, best = -math.inf, trials[0]
    for trial in sorted(trials, key=lambda trial: -trial.gains.mean()):
        if trial.gains.mean() <= most:
            break
        gain = min(trial.gains.mean(), trial.analogues.gains(trial.octave.values.samples).mean())
        if gain > most:
            most, best = float(gain), trial
    return most, best


def _p_value(gain: float, gains: Floats, tried: int) -> float:
    """Return the rank among the surrogates, or more where choosing a scale could explain it."""
    count = len(gains)
    rank = ((gains >= gain).sum() + 1) / (count + 1)
    # A gain is a square, and its root is close to normal.
    root, roots = (np.sign(g) * np.sqrt(np.abs(g)) for g in (gain, gains))
    deviations = (root - roots.mean()) / (roots.std(ddof=1) * np.sqrt(1 + 1 / count) + 1e-12)
    return float(max(rank, 1 - stdtr(count - 1, deviations) ** tried))
