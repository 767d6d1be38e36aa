"""The verdict on a series: nonlinear, periodic, noise, or too short to tell."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

import fnnfast
from fnnfast._arrays import Floats
from fnnfast._checks import check_count
from fnnfast.series.fields import tested_channels
from fnnfast.series.noise.nonlinearity import nonlinearity
from fnnfast.series.noise.octaves import Octave, octaves
from fnnfast.series.noise.repeats import Repeat, best_repeat
from fnnfast.series.recording import Recording, remembered
from fnnfast.series.scale import channel_scale

Verdict = Literal["nonlinear", "periodic", "noise", "undecided"]

SIGNIFICANT = 0.05
REPEAT_EVIDENCE = 3.7  # in standard errors
SWING_POINTS = 64  # In so many, even a random walk has peaks enough.
MIN_SAMPLES, MIN_SWINGS = 300, 10  # In fewer, the test would miss much that is not noise.


@dataclass(frozen=True, eq=False)
class Classification:
    """The result of :func:`classify`. Its ``str`` is one sentence that says why.

    Attributes
    ----------
    verdict : {"nonlinear", "periodic", "noise", "undecided"}
    p_value : float
        Of the comparison with surrogates; NaN if the series is too short for one. It can be
        large for a periodic series, whose surrogates are periodic too. It is 1 for a gain that
        rounding or clipping would explain.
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


def classify(x: Any, *, n_surrogates: int = 20, seed: Any = 0) -> Classification:
    """Tell whether a series has dynamics to reconstruct, or could be linear noise.

    The series is averaged over 1, 2, 4, ... samples, and two things are looked for at each scale.
    It is *nonlinear* if nearest neighbours forecast the errors of a linear model, and do so
    better than in surrogates with the same spectrum. It is *periodic* if its waveform comes back
    many cycles later, and neighbours do not drift apart. Nonlinear does not mean chaotic: uneven
    heartbeats are nonlinear too. If neither is found it is *noise*, or *undecided* where the
    test has too little power, as under 300 samples.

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
    test = nonlinearity(x, scales, is_short, n_surrogates, seed)
    nonlinear, clearest = test.p_value <= SIGNIFICANT, test.channel
    verdict: Verdict
    if repeat.evidence >= REPEAT_EVIDENCE and not (
        nonlinear and test.analogues and test.analogues.diverge()
    ):
        verdict, clearest = "periodic", repeating
        reason = (
            f"its waveform comes back {repeat.lag * repeat_width} samples later, with a "
            f"correlation of {repeat.correlation:.2f}"
        )
    elif nonlinear:
        verdict, reason = "nonlinear", test.words
    elif samples < MIN_SAMPLES:
        verdict = "undecided"
        reason = f"it has {samples} samples, and needs {MIN_SAMPLES} to rule dynamics out"
    elif not test.analogues:
        verdict, reason = "undecided", "too few of its samples come in unbroken runs"
    elif _swings(scales, clearest) < MIN_SWINGS or (
        is_short and samples < MIN_SWINGS * channel_scale(x, clearest).cycle
    ):
        verdict, reason = "undecided", f"it needs {MIN_SWINGS} swings to rule dynamics out"
    else:
        verdict, reason = "noise", test.words
    is_plain = verdict == "periodic" or (nonlinear and not is_short)
    if not is_plain and (scale := channel_scale(x, clearest)).is_rhythmic:
        reason += f"; it has a loose rhythm of about {scale.cycle:.0f} samples"
    is_named = x.channels > 1 and verdict in ("nonlinear", "periodic")
    channel = recording.labels[clearest] if is_named else None
    evidence = test.p_value, test.gain, test.surrogate_gains, test.width
    return Classification(verdict, *evidence, reason, trend, channel, clearest, test.is_reversible)


def _swings(scales: list[Octave], channel: int) -> int:
    """Count a channel's peaks where it has fewest. Noise on a few swings makes many small ones."""
    levels = (octave.values for octave in scales if octave.channel == channel)
    steps = (np.diff(level.samples[:, 0]) for level in levels)
    rises = (
        step[np.abs(step) > 0] > 0 for step in steps if np.isfinite(step).sum() >= SWING_POINTS
    )
    return min((int(np.diff(rising).sum()) // 2 for rising in rises), default=0)
