"""The classical answers, and the default without each of its ingredients."""

from dataclasses import replace
from typing import Any

import fnnfast
from bench.controls import likeliest_dimension
from fnnfast import FNNEmbedding
from fnnfast._arrays import Floats
from fnnfast.neighbors import Library
from fnnfast.series.recording import Recording
from fnnfast.series.scale import estimate_scale
from fnnfast.series.windows import Taps, Windows

DEFAULT = "FNNEmbedding"
DELAYS, NEIGHBORS = 10, 20  # of Levina and Bickel's estimate


def kennel(x: Floats) -> int:
    """The delays that Kennel's test asks for at a threshold that tolerates noise, or 0."""
    return fnnfast.estimate_dimension(x, threshold=0.1, noise_test=False).dimension or 0


def levina_bickel(x: Floats) -> float:
    """Their maximum-likelihood estimate (2004), on delays over a cycle, with a Theiler window."""
    cycle = estimate_scale(x).cycle
    taps = Taps.even(DELAYS, max(1, round(cycle / DELAYS)))
    windows = Windows(Recording.of(x), taps)
    return likeliest_dimension(Library(windows.rows(), windows.times, cycle).nearest(NEIGHBORS)[0])


def ablations() -> dict[str, Any]:
    return {
        DEFAULT: FNNEmbedding(),
        "no shape (`shape_weight=0`)": FNNEmbedding(shape_weight=0),
        "ten times the shape": FNNEmbedding(shape_weight=10),
        "no prediction (`horizon=0`)": FNNEmbedding(horizon=0),
        "no units held open": NoneOpen(),
        "no penalty": FNNEmbedding(latent_regularizer=None),
        "no latent noise": FNNEmbedding(latent_noise=0),
        "Adam alone": AdamAlone(learning_rate=0.02),
    }


class AdamAlone(FNNEmbedding):
    def training_options(self) -> Any:
        return replace(super().training_options(), muon=False)


class NoneOpen(FNNEmbedding):
    def start_fit(self, x: Any) -> Any:
        draft, windows = super().start_fit(x)
        draft.least_units_ = 1
        return draft, windows
