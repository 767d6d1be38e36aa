"""The ways of choosing an embedding that the dimension benchmark compares."""

from dataclasses import replace
from typing import Any

import fnnfast
from bench.controls import FixedWeights
from fnnfast import FNNEmbedding, FNNLoss, L1Reg
from fnnfast.series.windows import Taps

DEFAULT = "FNNEmbedding"
SAME_COUNT = "ETD at FNNEmbedding's count"
CONTROLS = {FixedWeights: (0.003, 0.01, 0.02, 0.03), L1Reg: (0.3, 0.5, 1.0, 2.0)}


def baselines() -> dict[str, Any]:
    return {
        DEFAULT: FNNEmbedding(),
        "delays + Kennel's test at 10%": KennelDelays(),
        "ETD, units over 1%": WindowedETD(),
    }


def strengths() -> dict[str, Any]:
    """The default's windows and network under other penalties."""
    return {"no penalty": FNNEmbedding(latent_regularizer=None)} | {
        f"{kind.__name__} {strength}": FNNEmbedding(latent_regularizer=kind(strength))
        for kind, tried in CONTROLS.items()
        for strength in tried
    }


def ablations() -> dict[str, Any]:
    def penalty(**changes: float) -> FNNEmbedding:
        settings: dict[str, Any] = FNNEmbedding().default_penalty().settings() | changes
        return FNNEmbedding(latent_regularizer=FNNLoss(**settings))

    return {
        DEFAULT: FNNEmbedding(),
        "no prediction": FNNEmbedding(horizon=0),
        "Adam alone": AdamAlone(learning_rate=0.01),
        "no latent noise": FNNEmbedding(latent_noise=0),
        "no cutoff": penalty(cutoff=1),
        "no momentum": penalty(momentum=1),
    }


def recording_ablations() -> dict[str, Any]:
    return {
        "no bending": FNNEmbedding(bending=0),
        "taps of one sample": PointTaps(),
        "baseline kept": BaselineKept(),
    }


class AdamAlone(FNNEmbedding):
    def training_options(self) -> Any:
        return replace(super().training_options(), muon=False)


class PointTaps(FNNEmbedding):
    def choose_taps(self, recording: Any) -> Taps:
        taps = super().choose_taps(recording)
        # A mirrored target would take these widths too, so it is the window a window later.
        self.horizon_ = taps.span // taps.lag
        return replace(taps, widths=(1,) * len(taps))


class BaselineKept(FNNEmbedding):
    def choose_taps(self, recording: Any) -> Taps:
        taps = super().choose_taps(recording)
        self.baseline_removed_ = False
        return taps


class KennelDelays(fnnfast.DelayEmbedding):
    """Delay coordinates, as many as Kennel's test asks at a threshold that tolerates noise."""

    def fit(self, x: Any, y: None = None) -> Any:
        self.delay = fnnfast.series.choose_delay(x)
        self.n_latent = fnnfast.estimate_dimension(x, self.delay, threshold=0.1).dimension or 10
        return super().fit(x)


class WindowedETD(fnnfast.ETDEmbedding):
    """Principal components of the default's own windows."""

    def choose_taps(self, recording: Any) -> Taps:
        return FNNEmbedding().choose_taps(recording)
