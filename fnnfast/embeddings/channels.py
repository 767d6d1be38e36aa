"""The way in for raw recordings, with their glitches and their many channels."""

from typing import Any

from fnnfast._arrays import Floats
from fnnfast.embeddings.base import Embedding
from fnnfast.series.fields import amplitudes, check_channels, find_patterns
from fnnfast.series.glitches import cleaned, glitch_limits, without_glitches
from fnnfast.series.recording import Recording


class RawChannels(Embedding):
    """Leaves out glitches, and reads many channels through their leading patterns.

    Attributes
    ----------
    limits_ : ndarray of shape (2, channels), or None
        A few samples outside these are gaps.
    patterns_ : ndarray of shape (patterns, channels), or None
        Of over 32 channels, windows hold only the amplitudes of these principal axes.
    """

    def learn_scaling(self, recording: Recording) -> Recording:
        self.limits_: Floats | None = glitch_limits(check_channels(recording))
        self.mean_, self.scale_ = cleaned(recording).mean_and_scale
        self.patterns_ = find_patterns(recording)
        return self.standardize(recording)

    def standardize(self, x: Any, name: str = "x") -> Recording:
        recording = self.matched(x, name)
        if self.limits_ is not None:
            recording = without_glitches(recording, self.limits_)
        return amplitudes(super().standardize(recording), self.patterns_)

    def unstandardize(self, samples: Floats) -> Floats:
        patterns = self.patterns_
        return super().unstandardize(samples if patterns is None else samples @ patterns)

    def window_channels(self) -> int:
        return self.n_features_in_ if self.patterns_ is None else len(self.patterns_)
