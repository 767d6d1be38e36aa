"""The verdict on a series: nonlinear, periodic, noise, or too short to tell."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from scipy.special import stdtr

from fnnfast._checks import check_count
from fnnfast.series.checks import Series
from fnnfast.series.fields import telling_channels
from fnnfast.series.noise.analogues import Analogues
from fnnfast.series.noise.octaves import MAX_CHANNELS, Octave, octaves
from fnnfast.series.noise.repeats import Repeat, best_repeat
from fnnfast.series.pooling import pool, remove_trend
from fnnfast.series.recording import Recording
from fnnfast.series.shuffling import surrogates

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Verdict = Literal["nonlinear", "periodic", "noise", "undecided"]

SURROGATES = 20  # the fewest whose p-value can be under 0.05
SIGNIFICANT = 0.05
MIN_GAIN = 0.05  # Skewed or clipped noise is not quite linear, which a long series would show.
REPEAT_EVIDENCE = 3.7  # in standard errors
MIN_SAMPLES = 100
MIN_TURNS = 30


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
    """

    verdict: Verdict
    p_value: float
    gain: float = field(repr=False)
    surrogate_gains: Series = field(repr=False)
    width: int | None = field(repr=False)
    reason: str = field(repr=False)
    trend: float | None = field(default=None, repr=False)

    @property
    def has_dynamics(self) -> bool:
        """Whether a dimension, or any other measure of an attractor, would mean something."""
        return self.verdict in ("nonlinear", "periodic")

    def __str__(self) -> str:
        subject = "The series" if self.trend is None else "Without its trend, the series"
        unsure = {"noise": "cannot be told from noise", "undecided": "is too short to tell"}
        return f"{subject} {unsure.get(self.verdict, f'is {self.verdict}')}: {self.reason}."

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the gain of the series beside those of its surrogates."""
        from fnnfast import plots

        return plots.classification(self, ax=ax)


class _Forecast(NamedTuple):
    gain: float
    octave: Octave
    analogues: Analogues


def classify(x: Any, *, n_surrogates: int = SURROGATES, seed: Any = 0) -> Classification:
    """Tell whether a series has dynamics to reconstruct, or could be linear noise.

    The series is averaged over 1, 2, 4, ... samples, and two things are looked for at each scale.
    It is *nonlinear* if nearest neighbours forecast the errors of a linear model, and do so
    better than in surrogates with the same spectrum. It is *periodic* if its waveform comes back
    many cycles later, and neighbours do not drift apart. Nonlinear does not mean chaotic: uneven
    heartbeats are nonlinear too.

    Parameters
    ----------
    x : array_like or list of array_like
        A series, which may have gaps, or a list of trials. Channels are tested one by one,
        eight at most, and the clearest decides. Of over 32, four are principal components.
    n_surrogates : int
        At least 19. The smallest p-value is ``1 / (n_surrogates + 1)``.
    seed : int, Generator or None
        Of the surrogates.

    Returns
    -------
    Classification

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
    return classify_pooled(
        *remove_trend(telling_channels(pool(x), MAX_CHANNELS)), n_surrogates, seed
    )


def classify_pooled(
    recording: Recording, trend: float | None, n_surrogates: int = SURROGATES, seed: Any = 0
) -> Classification:
    """Do the work of :func:`classify` on a series that is pooled and free of trend."""
    scales = list(octaves(recording))
    repeats = [(best_repeat(octave.values), octave.width) for octave in scales]
    repeat, repeat_width = max(repeats, default=(Repeat(), 1))
    samples = int((~np.isnan(recording.samples)).sum(axis=0).max())
    best, tried = _best_forecast(scales) if samples >= MIN_SAMPLES else (None, 0)

    gain, gains, p_value, nonlinear = math.nan, np.empty(0), math.nan, False
    if best is not None:
        gain, gains = best.gain, _surrogate_gains(best, n_surrogates, seed)
        p_value = _p_value(gain, gains, tried)
        nonlinear = gain >= MIN_GAIN and p_value <= SIGNIFICANT
    found = f"{max(gain, 0):.{int(gain < MIN_GAIN)}%} of the error of a linear forecast"
    compared = f"against up to {gains.max(initial=0):.0%} in its surrogates (p = {p_value:.2g})"

    verdict: Verdict
    if repeat.evidence >= REPEAT_EVIDENCE and not (nonlinear and best and best.analogues.diverge()):
        verdict = "periodic"
        reason = (
            f"its waveform comes back {repeat.lag * repeat_width} samples later, with a "
            f"correlation of {repeat.correlation:.2f}"
        )
    elif nonlinear:
        verdict, reason = "nonlinear", f"nearest neighbours explain {found}, {compared}"
    elif samples < MIN_SAMPLES:
        verdict, reason = "undecided", f"it has {samples} samples, and needs {MIN_SAMPLES}"
    elif best is None:
        verdict, reason = "undecided", "too few of its samples come in unbroken runs of ten"
    elif (turns := _turns(recording)) < MIN_TURNS:
        verdict, reason = "undecided", f"it turns {turns} times, and needs {MIN_TURNS} turns"
    else:
        verdict = "noise"
        short = f"where {MIN_GAIN:.0%} is needed" if gain < MIN_GAIN else compared
        reason = f"it does not repeat, and nearest neighbours explain {found}, {short}"
    return Classification(
        verdict, p_value, gain, gains, best.octave.width if best else None, reason, trend
    )


def _best_forecast(scales: list[Octave]) -> tuple[_Forecast | None, int]:
    """Return the scale with the largest gain, and how many were tried.

    A gain must hold in both forms of a series. Noise seen through a curve is linear in its
    normal scores, and noise driven by skewed shocks is linear in its values.
    """
    layouts = [(octave, Analogues(octave.values)) for octave in scales]
    trials = [
        _Forecast(a.gain(octave.scores.samples), octave, a) for octave, a in layouts if a.usable
    ]
    best = None
    for gain, octave, analogues in sorted(trials, key=lambda trial: -trial.gain):
        if best is not None and gain <= best.gain:
            break
        gain = min(gain, analogues.gain(octave.values.samples))
        if best is None or gain > best.gain:
            best = _Forecast(gain, octave, analogues)
    return best, len(trials)


def _surrogate_gains(forecast: _Forecast, count: int, seed: Any) -> Series:
    # End to end, since the gain is blind to a jump at a join, and trials can be many.
    copies = surrogates(forecast.octave.scores.samples, count, "phase", seed=seed)
    return np.array([forecast.analogues.gain(copy) for copy in copies])


def _p_value(gain: float, gains: Series, tried: int) -> float:
    """Return the rank among the surrogates, or more where choosing a scale could explain it."""
    count = len(gains)
    rank = ((gains >= gain).sum() + 1) / (count + 1)
    # A gain is a square, and its root is close to normal.
    root, roots = (np.sign(g) * np.sqrt(np.abs(g)) for g in (gain, gains))
    deviations = (root - roots.mean()) / (roots.std(ddof=1) * np.sqrt(1 + 1 / count) + 1e-12)
    return float(max(rank, 1 - stdtr(count - 1, deviations) ** tried))


def _turns(recording: Recording) -> int:
    """Count the peaks and troughs of the channel that has most."""
    steps = np.diff(recording.samples, axis=0)
    rises = (step[np.abs(step) > 0] > 0 for step in steps.T)
    return max(int(np.sum(rising[1:] != rising[:-1])) for rising in rises)
