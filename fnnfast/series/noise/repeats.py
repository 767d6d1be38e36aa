"""Whether a waveform comes back, many cycles later, more closely than chance allows."""

from typing import NamedTuple

import numpy as np

from fnnfast.series.recording import Recording
from fnnfast.series.sampling import FEWEST
from fnnfast.series.spectra import autocorrelation, vertex
from fnnfast.series.windows import Taps, Windows

BASELINE = 8  # points, whose mean is taken out. This removes drift, and keeps any period exactly.
MIN_SHARE = 0.05  # of the variance, that must be left then
LASTING, HELD = 20, 0.5  # After so many cycles a rhythm keeps this correlation, or more.
MEMORY, RINGING = 1.5, 0.35  # Noise forgets its phase in so many cycles, but for this correlation.


class Repeat(NamedTuple):
    """A peak of the autocorrelation, with its height in standard errors."""

    evidence: float = 0.0
    correlation: float = 0.0
    lag: int = 0


def best_repeat(level: Recording) -> Repeat:
    """Find the far peak of the autocorrelation that noise would be least likely to reach.

    Its evidence is (atanh ρ - atanh ρ₀) √(pairs / Σ ρ(k)²), with the sum over the first cycles:
    Fisher's transform, beyond what ringing noise keeps, over Bartlett's standard error.
    """
    means = Windows(level, Taps.even(1, width=BASELINE)).laid_out()
    swings = (level.samples - means.samples)[:, 0]
    known = ~np.isnan(swings)
    if known.sum() < 2 * FEWEST or swings[known].var() < MIN_SHARE:
        return Repeat()
    swings = (swings - swings[known].mean()) / swings[known].std()
    curve, pairs = autocorrelation(level.with_samples(swings))
    last = int(np.flatnonzero(pairs >= pairs[1:].max() / 3)[-1])
    if not (curve[:last] < 0).any():
        return Repeat()
    below = int(np.argmax(curve < 0))
    cycle = 4 * (below + curve[below] / (curve[below - 1] - curve[below]))

    # Ending at over twice its start, the range holds a multiple of any period that fits.
    lags = np.arange(max(below, int(min(last / 2.2, LASTING * cycle))), min(last, len(curve) - 1))
    at = curve[lags]
    lags = lags[(at > curve[lags - 1]) & (at >= curve[lags + 1]) & (pairs[lags] >= FEWEST)]
    heights = vertex(curve, lags)[1].clip(0, 1 - 1e-6)
    heights *= heights >= HELD ** np.minimum(lags / (LASTING * cycle), 1)
    if not heights.any():
        return Repeat()
    memory = 2 * np.square(curve[: int(min(MEMORY * cycle, last))]).sum() - 1
    # Where a few spikes hold the variance, two of them line up at some lag by chance.
    spikiness = np.mean(np.square(swings[known] ** 2)) / 3
    independent = (pairs[lags] - 3) / max(memory, 1) / max(spikiness, 1)
    evidence = (np.arctanh(heights) - np.arctanh(RINGING)) * np.sqrt(independent)
    best = evidence.argmax()
    return Repeat(float(evidence[best]), float(heights[best]), int(lags[best]))
