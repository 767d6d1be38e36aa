"""The ways of choosing an embedding that the dimension benchmark compares."""

from typing import Any

import fnnfast
from bench.controls import FixedWeights
from fnnfast import FNNEmbedding, FNNLoss, L1Reg

DEFAULT = "FNNEmbedding"
UNREGULARISED = "no penalty, 10 units"
SAME_COUNT = "ETD at FNNEmbedding's count"

# Tried on the tuning systems by `--suite strengths`; the baselines take the best.
STRENGTHS = {"fixed weights": (0.003, 0.01, 0.02, 0.03), "L1": (0.3, 0.5, 1.0, 2.0)}
BEST_STRENGTHS = {"fixed weights": 0.02, "L1": 1.0}


def control(name: str, strength: float) -> FNNEmbedding:
    """The default's windows and network under another penalty, with no pruning."""
    penalty = {"fixed weights": FixedWeights, "L1": L1Reg}[name](strength)
    return FNNEmbedding(latent_regularizer=penalty, max_pruned=0)


def baselines() -> dict[str, Any]:
    return {
        DEFAULT: FNNEmbedding(),
        **{f"{name}, tuned": control(name, best) for name, best in BEST_STRENGTHS.items()},
        "delays + Kennel's test at 10%": KennelDelays(),
        "ETD, units over 1%": WindowedETD(),
        UNREGULARISED: FNNEmbedding(latent_regularizer=None),
    }


def strengths() -> dict[str, Any]:
    return {f"{name} {s}": control(name, s) for name, tried in STRENGTHS.items() for s in tried}


def ablations() -> dict[str, Any]:
    def penalty(**changes: float) -> FNNEmbedding:
        settings: dict[str, Any] = FNNEmbedding()._default_penalty().settings() | changes
        return FNNEmbedding(latent_regularizer=FNNLoss(**settings))

    return {
        DEFAULT: FNNEmbedding(),
        "no prediction (horizon 0)": FNNEmbedding(horizon=0),
        "no latent noise": FNNEmbedding(latent_noise=0),
        "no cutoff": penalty(cutoff=1),
        "cutoff 0.01": penalty(cutoff=0.01),
        "no momentum": penalty(momentum=1),
    }


class KennelDelays(fnnfast.DelayEmbedding):
    """Delay coordinates, as many as Kennel's test asks at a threshold that tolerates noise."""

    def fit(self, x: Any, y: None = None) -> Any:
        self.delay = fnnfast.series.choose_delay(x)
        self.n_latent = fnnfast.estimate_dimension(x, self.delay, threshold=0.1).dimension or 10
        return super().fit(x)


class WindowedETD(fnnfast.ETDEmbedding):
    """Principal components of the default's own windows."""

    def _choose_window(self, trajectories: Any) -> tuple[int, int]:
        return FNNEmbedding()._choose_window(trajectories)
