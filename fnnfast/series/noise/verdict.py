"""The verdict on a series: nonlinear, periodic, noise, or too short to tell."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.special import stdtr

import fnnfast
from fnnfast._arrays import Floats
from fnnfast._checks import check_count
from fnnfast.series.fields import tested_channels
from fnnfast.series.noise.analogues import LONG, SHORT, Analogues
from fnnfast.series.noise.octaves import Octave, octaves
from fnnfast.series.noise.repeats import Repeat, best_repeat
from fnnfast.series.recording import Recording, remembered
from fnnfast.series.scale import channel_scale, is_coarse
from fnnfast.series.shuffling import new_phases

Verdict = Literal["nonlinear", "periodic", "noise", "undecided"]

SIGNIFICANT = 0.05
MIN_GAIN = 0.04  # Rounded or skewed noise is not quite linear, which a long series would show.
REVERSIBLE = 0.6  # the share of the gain that is left when neighbours are read backwards
REPEAT_EVIDENCE = 3.7  # in standard errors
MIN_SAMPLES, MIN_CYCLES = 300, 10  # In fewer, the test would miss much that is not noise.


@dataclass(frozen=True, eq=False)
class Classification:
    """The result of :func:`classify`. Its ``str`` is one sentence that says why.

    Attributes
    ----------
    verdict : {"nonlinear", "periodic", "noise", "undecided"}
    p_value : float
        Of the comparison with surrogates; NaN if the series is too short for one. It can be
        large for a periodic series, whose surrogates are periodic too.
    gain : float
        The share of a linear forecast's squared error that nearest neighbours explain.
    surrogate_gains : ndarray
    width : int or None
        The time scale of that comparison: the samples that were averaged into one point.
    reason : str
    trend : float or None
        The share of the variance in a trend that was taken out first, if one was.
    channel : str, int or None
        Of several, the name or number of the one that shows dynamics.
    """

    verdict: Verdict
    p_value: float
    gain: float = field(repr=False)
    surrogate_gains: Floats = field(repr=False)
    width: int | None = field(repr=False)
    reason: str = field(repr=False)
    trend: float | None = field(repr=False)
    channel: str | int | None
    _clearest: int = field(repr=False)
    _is_reversible: bool = field(repr=False)

    @property
    def has_dynamics(self) -> bool:
        """Whether a dimension, or any other measure of an attractor, would mean something."""
        return self.verdict in ("nonlinear", "periodic")

    @property
    def clause(self) -> str:
        """The verdict and its reason, as part of a sentence."""
        unsure = {"noise": "cannot be told from noise", "undecided": "is too short to tell"}
        return (
            "without its trend, " * (self.trend is not None)
            + f"the series {unsure.get(self.verdict, f'is {self.verdict}')}"
            + f" in channel {self.channel}" * (self.channel is not None)
            + f": {self.reason}"
        )

    def __str__(self) -> str:
        return f"{self.clause[0].upper()}{self.clause[1:]}."

    def plot(self, ax: Any = None) -> Any:
        """Draw the gain of the series beside those of its surrogates."""
        return fnnfast.plots.classification(self, ax=ax)


class _Forecast(NamedTuple):
    gain: float
    lasting: float  # the gain at the longest horizon, beyond chance
    octave: Octave
    analogues: Analogues


def classify(x: Any, *, n_surrogates: int = 20, seed: Any = 0) -> Classification:
    """Tell whether a series has dynamics to reconstruct, or could be linear noise.

    The series is averaged over 1, 2, 4, ... samples, and two things are looked for at each scale.
    It is *nonlinear* if nearest neighbours forecast the errors of a linear model, and do so
    better than in surrogates with the same spectrum. It is *periodic* if its waveform comes back
    many cycles later, and neighbours do not drift apart. Nonlinear does not mean chaotic: uneven
    heartbeats are nonlinear too.

    Parameters
    ----------
    x : Recording or array_like
        Channels are tested one by one, and the clearest decides. Of over 32, the four smoothest
        and four principal components are.
    n_surrogates : int
        At least 19. The smallest p-value is ``1 / (n_surrogates + 1)``.
    seed : int, Generator or None
        Of the surrogates.

    References
    ----------
    Theiler et al., Physica D 58, 77 (1992). Sugihara and May, Nature 344, 734 (1990).

    Examples
    --------
    >>> classify(np.random.default_rng(0).normal(size=2000).cumsum()).verdict
    'noise'
    >>> classify(np.sin(np.arange(2000) / 5)).verdict
    'periodic'
    """
    check_count(n_surrogates, "n_surrogates", minimum=19, maximum=9999)
    is_default = n_surrogates == 20 and isinstance(seed, int) and seed == 0
    return usual_verdict(x) if is_default else _judge(Recording.of(x), n_surrogates, seed)


@remembered
def usual_verdict(x: Any) -> Classification:
    return _judge(x, 20, 0)


def _judge(x: Recording, n_surrogates: int, seed: Any) -> Classification:
    recording, trend = tested_channels(x)
    scales = list(octaves(recording))
    repeats = [(best_repeat(octave.values), octave.width, octave.channel) for octave in scales]
    repeat, repeat_width, repeating = max(repeats, default=(Repeat(), 1, 0))
    samples = int((~np.isnan(recording.samples)).sum(axis=0).max())
    is_short = samples < 2 * MIN_SAMPLES
    best, tried = _best_forecast(scales, is_short)
    gain, gains, p_value, is_reversible = math.nan, np.empty(0), math.nan, False
    doubt = ""
    if best is not None:
        gain, gains = best.gain, _surrogate_gains(best, n_surrogates, seed)
        if gain > gains.max():
            backward = best.analogues.gains(best.octave.scores.samples, backward=True).mean()
            is_reversible = bool(backward > REVERSIBLE * gain)
        if gain < MIN_GAIN:
            doubt = f"where {MIN_GAIN:.0%} is needed"
        elif is_reversible and min(gain / 2, best.lasting) < MIN_GAIN:
            # Clipped, rectified or shifted noise has no arrow of time, and is soon forgotten.
            doubt = "but do as well when read backwards, as in distorted noise"
        p_value = 1.0 if doubt else _p_value(gain, gains, tried)
    nonlinear = p_value <= SIGNIFICANT
    compared = f"against up to {gains.max(initial=0):.0%} in its surrogates (p = {p_value:.2g})"
    found = (
        f"nearest neighbours explain {max(gain, 0):.{int(gain < MIN_GAIN)}%} of the error of a "
        f"linear forecast, {doubt or compared}"
    )
    verdict: Verdict
    clearest, width = (best.octave.channel, best.octave.width) if best else (0, None)
    if repeat.evidence >= REPEAT_EVIDENCE and not (nonlinear and best and best.analogues.diverge()):
        verdict, clearest = "periodic", repeating
        reason = (
            f"its waveform comes back {repeat.lag * repeat_width} samples later, with a "
            f"correlation of {repeat.correlation:.2f}"
        )
    elif nonlinear:
        verdict, reason = "nonlinear", found
    elif samples < MIN_SAMPLES:
        verdict = "undecided"
        reason = f"it has {samples} samples, and needs {MIN_SAMPLES} to rule dynamics out"
    elif best is None:
        verdict, reason = "undecided", "too few of its samples come in unbroken runs"
    elif (cycles := _cycles(x, clearest)) < MIN_CYCLES:
        verdict = "undecided"
        reason = f"it has {cycles} swings, and needs {MIN_CYCLES} to rule dynamics out"
    else:
        verdict, reason = "noise", found
    is_plain = verdict == "periodic" or (nonlinear and not is_short)
    if not is_plain and (scale := channel_scale(x, clearest)).is_rhythmic:
        reason += f"; it has a loose rhythm of about {scale.cycle:.0f} samples"
    is_named = x.channels > 1 and verdict in ("nonlinear", "periodic")
    channel = recording.labels[clearest] if is_named else None
    return Classification(
        verdict, p_value, gain, gains, width, reason, trend, channel, clearest, is_reversible
    )


def _best_forecast(scales: list[Octave], is_short: bool) -> tuple[_Forecast | None, int]:
    """Return the scale with the largest gain, and how many were tried.

    A gain must hold in both forms of a series. Noise seen through a curve is linear in its
    normal scores, and noise driven by skewed shocks is linear in its values.
    """
    designs = [(octave, LONG) for octave in scales]
    designs += [
        (octave, SHORT)
        for octave in scales
        if is_short and octave.width == 1 and is_coarse(octave.values)
    ]
    trials = []
    for octave, design in designs:
        if (analogues := Analogues(octave.values, design)).usable:
            gains = analogues.gains(octave.scores.samples)
            lasting = gains[-1] - analogues.chance
            trials.append(_Forecast(float(gains.mean()), lasting, octave, analogues))
    best, lasting = None, max((trial.lasting for trial in trials), default=0)
    for gain, _, octave, analogues in sorted(trials, key=lambda trial: -trial.gain):
        if best is not None and gain <= best.gain:
            break
        gain = min(gain, float(analogues.gains(octave.values.samples).mean()))
        if best is None or gain > best.gain:
            best = _Forecast(gain, lasting, octave, analogues)
    return best, len(trials)


def _surrogate_gains(forecast: _Forecast, count: int, seed: Any) -> Floats:
    # End to end, since the gain is blind to a jump at a join, and trials can be many.
    copies = new_phases(forecast.octave.scores.samples, count, np.random.default_rng(seed))
    return np.array([forecast.analogues.gains(copy).mean() for copy in copies])


def _p_value(gain: float, gains: Floats, tried: int) -> float:
    """Return the rank among the surrogates, or more where choosing a scale could explain it."""
    count = len(gains)
    rank = ((gains >= gain).sum() + 1) / (count + 1)
    # A gain is a square, and its root is close to normal.
    root, roots = (np.sign(g) * np.sqrt(np.abs(g)) for g in (gain, gains))
    deviations = (root - roots.mean()) / (roots.std(ddof=1) * np.sqrt(1 + 1 / count) + 1e-12)
    return float(max(rank, 1 - stdtr(count - 1, deviations) ** tried))


def _cycles(x: Recording, channel: int) -> int:
    """Count a channel's swings. Noise on a few of them makes many peaks, and a ramp has none."""
    values = tested_channels(x)[0].samples[:, channel]
    steps = np.diff(values)
    peaks = np.sum(np.diff(steps[np.abs(steps) > 0] > 0)) // 2
    return int(min(peaks, np.isfinite(values).sum() / channel_scale(x, channel).cycle))
