"""Run the analyses on one recording."""

import warnings
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fnnfast import dynamics
from fnnfast.cli.messages import one_line
from fnnfast.cli.models import build_model
from fnnfast.cli.signals import Signals
from fnnfast.embeddings.network import fit_together
from fnnfast.series.recording import Recording
from fnnfast.series.scale import estimate_scale

T = TypeVar("T")

SEEDS = 3
MAX_CHANNELS = 64
MAX_STATES = 10_000  # in the picture of the attractor, and in the recurrence measures
STATES_PER_CYCLE = 100
LEAST_HORIZON, MAX_HORIZON = 5, 2000  # by default


@dataclass(frozen=True)
class Dimension:
    """The counts of active units in several fits; None for a half that gives none."""

    seeds: list[int]
    halves: list[int | None]
    most: int  # the units that the network has

    @property
    def value(self) -> int:
        return int(np.median(self.seeds))

    @property
    def range(self) -> tuple[int, int]:
        counts = self.seeds + [count for count in self.halves if count]
        return min(counts), max(counts)


@dataclass(frozen=True)
class Orbit:
    """Evenly spaced rows of the embedding, with NaN at gaps, and the samples that they describe."""

    states: NDArray[np.float64]
    places: NDArray[np.int64]
    window: int


@dataclass
class Findings:
    """The results for one recording. `omitted` says why any that was tried is None."""

    signals: Signals
    classification: dynamics.Classification
    cycle: float  # in samples
    dimension: Dimension | None = None
    orbit: Orbit | None = None
    lyapunov: dynamics.Lyapunov | None = None
    forecast: dynamics.Forecast | None = None
    recurrence: dynamics.Recurrence | None = None
    cross_map: dynamics.CrossMapMatrix | None = None
    omitted: dict[str, str] = field(default_factory=dict)

    def attempt(self, part: str, analysis: Callable[[], T]) -> T | None:
        """Run an analysis for which the series may be too short, or have too many gaps."""
        try:
            return analysis()
        except ValueError as error:
            self.omitted[part] = one_line(error)
            return None


def examine(signals: Signals, x: Recording, args: Namespace) -> Findings:
    if x.channels > MAX_CHANNELS:
        raise ValueError(f"has {x.channels} channels; choose at most {MAX_CHANNELS} with --column")
    classification = dynamics.classify(x)
    found = Findings(signals, classification, estimate_scale(x).cycle)
    has_dynamics = classification.has_dynamics

    models = found.attempt("attractor", lambda: _fit(x, args, SEEDS if has_dynamics else 1))
    if models and has_dynamics:
        halves = [_dimension_of(half, args) for half in _halves(x)]
        counts = [model.n_active_ for model in models]
        found.dimension = dimension = Dimension(counts, halves, models[0].n_latent)
        models.sort(key=lambda model: model.n_active_ != dimension.value)
    if models:
        found.orbit = orbit = _orbit(models[0], x, found.cycle)
        found.recurrence = found.attempt("recurrence", lambda: dynamics.recurrence(orbit.states))
    if has_dynamics:
        found.lyapunov = found.attempt(
            "exponent", lambda: dynamics.lyapunov(x, signals.dt, classification=classification)
        )
        if found.lyapunov and found.lyapunov.reason:
            found.omitted["exponent"] = found.lyapunov.reason
    horizon = args.horizon or _horizon(x, found.cycle)
    found.forecast = found.attempt("forecast", lambda: dynamics.forecast(x, horizon))
    if x.channels > 1:
        found.cross_map = found.attempt(
            "cross map", lambda: dynamics.cross_map_matrix(x, device=args.device)
        )
    return found


def _fit(x: Any, args: Namespace, seeds: int) -> list[Any]:
    first = args.seed or 0
    models = [build_model("fnn", args).set_params(verbose=False) for _ in range(seeds)]
    for seed, model in enumerate(models, first):
        model.random_state = seed
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*dimension_ is None")  # The verdict says so.
        fit_together(models, x)
    if models[0].interrupted_:
        raise KeyboardInterrupt  # It was meant for the whole command.
    return models


def _halves(x: Recording) -> list[NDArray[np.float64]]:
    return np.split(x.samples, [int(np.median(np.flatnonzero(x.complete)))])


def _dimension_of(half: NDArray[np.float64], args: Namespace) -> int | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return _fit(half, args, 1)[0].dimension_
    except ValueError:
        return None


def _orbit(model: Any, x: Recording, cycle: float) -> Orbit:
    """Embed the stretch of at most `MAX_STATES` states that has the fewest gaps."""
    stride = max(1, min(int(cycle / STATES_PER_CYCLE), len(x) // 2000))
    length = min(len(x), MAX_STATES * stride + model.offset_)
    whole = np.concatenate([[0], x.complete.cumsum()])
    start = int((whole[length:] - whole[:-length]).argmax())
    states = model.transform(x.samples[start : start + length])[::stride]
    return Orbit(states, start + model.offset_ + stride * np.arange(len(states)), model.window_)


def _horizon(x: Recording, cycle: float) -> int:
    wanted = np.clip(round(cycle), LEAST_HORIZON, MAX_HORIZON)
    return max(1, min(int(wanted), int(x.complete.sum()) // 20))
