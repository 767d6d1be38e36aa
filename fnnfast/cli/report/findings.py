"""Run the analyses on one recording."""

import warnings
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fnnfast import dynamics
from fnnfast.cli.messages import one_line
from fnnfast.cli.models import build_model
from fnnfast.cli.report.background import in_background
from fnnfast.cli.report.excerpts import SAMPLES_PER_CYCLE, averaged, bounded, fullest_stretch
from fnnfast.cli.signals import Signals
from fnnfast.series.intrinsic import in_words
from fnnfast.series.recording import Recording
from fnnfast.series.scale import estimate_scale

T = TypeVar("T")

MAX_SHARED = 200_000  # values; past this, fits side by side would take too much memory
MAX_CHANNELS = 64
MAX_STATES = 10_000  # in the picture of the attractor, and in the recurrence measures
MAX_FOLLOWED = 200_000  # samples, for the exponent and the cross maps
MAX_FORECAST = 50_000  # values of all channels
MAX_CYCLES = 300  # More lines would fill the picture.
LEAST_LINE_CYCLE = 5  # samples; lines between the points of a map would hide its attractor
LEAST_HORIZON, MAX_STEPS = 5, 50  # of the default forecast, whose cost goes by its steps


@dataclass(frozen=True)
class Dimension:
    """The default fit's estimate and count, and the counts of the repeats, if they give any."""

    intrinsic: float
    is_lower_bound: bool
    value: int | None
    most: int  # the units that the network has
    repeats: dict[str, int | None]

    @property
    def range(self) -> tuple[int, int]:
        counts = list(filter(None, [self.value, *self.repeats.values()]))
        return min(counts), max(counts)

    @property
    def words(self) -> str:
        return in_words(self.intrinsic, self.is_lower_bound)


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
    forecast_stride: int = 1  # samples in each of its steps
    recurrence: dynamics.Recurrence | None = None
    cross_map: dynamics.CrossMapMatrix | None = None
    omitted: dict[str, str] = field(default_factory=dict)

    @property
    def horizon(self) -> int:
        """How many samples ahead the forecast reaches."""
        return len(self.forecast.skill) * self.forecast_stride if self.forecast else 0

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
    if not x.complete.any():
        raise ValueError("has no row with a value in every channel; choose some with --column")
    classification = dynamics.classify(x)
    found = Findings(signals, classification, estimate_scale(x).cycle)
    repeats = _repeats(x, args) if classification.has_dynamics else {}
    with in_background([*repeats.values()], allowed=x.samples.size <= MAX_SHARED) as counts:
        model = found.attempt("attractor", lambda: _fit(x, args))
        _analyse(found, x, model, args)
        # Only a count is shown beside those of the repeats, so nothing else waits for them.
        counted = dict(zip(repeats, counts, strict=True)) if model and model.dimension_ else {}
    if model and model.intrinsic_dimension_ is not None:
        estimate = model.intrinsic_dimension_, model.is_lower_bound_
        found.dimension = Dimension(*estimate, model.dimension_, model.n_latent, counted)
    return found


def _analyse(found: Findings, x: Recording, model: Any, args: Namespace) -> None:
    if model:
        found.orbit = orbit = _orbit(model, x, found.cycle)
        found.recurrence = found.attempt("recurrence", lambda: dynamics.recurrence(orbit.states))
    excerpt, width = bounded(x, found.cycle, MAX_FOLLOWED)
    if found.classification.has_dynamics:
        dt, known = width * found.signals.dt, found.classification
        found.lyapunov = dynamics.lyapunov(excerpt, dt, classification=known)
        if found.lyapunov.reason:
            found.omitted["exponent"] = found.lyapunov.reason
    steps, found.forecast_stride = (args.horizon, 1) if args.horizon else _horizon(x, found.cycle)
    room = max(MAX_FORECAST // x.channels, MAX_STATES, 20 * steps) * found.forecast_stride
    stretch = Recording.of(x.samples[fullest_stretch(x, room)], x.label)
    coarse = averaged(stretch, found.forecast_stride)
    found.forecast = found.attempt("forecast", lambda: dynamics.forecast(coarse, steps))
    if x.channels > 1:
        found.cross_map = found.attempt(
            "cross map", lambda: dynamics.cross_map_matrix(excerpt, device=args.device)
        )


def _fit(x: Any, args: Namespace, **settings: Any) -> Any:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*dimension_ is None")  # The page says so.
        model = build_model("fnn", args).set_params(verbose=False, **settings).fit(x)
    if model.interrupted_:
        raise KeyboardInterrupt  # It was meant for the whole command.
    return model


def _repeats(x: Recording, args: Namespace) -> dict[str, Callable[[], int | None]]:
    """Vary the seed and the data at once, since two more fits cost half as much as four."""
    first, second = np.split(x.samples, [int(np.median(np.flatnonzero(x.complete)))])
    parts = {"first half": first, "second half": second}
    return {
        name: partial(_count, part, args, seed)
        for seed, (name, part) in enumerate(parts.items(), 1 + (args.seed or 0))
    }


def _count(x: NDArray[np.float64], args: Namespace, seed: int) -> int | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return _fit(x, args, random_state=seed).dimension_
    except ValueError:
        return None


def _orbit(model: Any, x: Recording, cycle: float) -> Orbit:
    """Embed the stretch of at most `MAX_STATES` states that has the fewest gaps."""
    stride = max(1, min(int(cycle / SAMPLES_PER_CYCLE), len(x) // 2000))
    most = MAX_STATES * stride if cycle < LEAST_LINE_CYCLE else round(MAX_CYCLES * cycle)
    stretch = fullest_stretch(x, min(most, MAX_STATES * stride) + model.offset_)
    states = model.transform(x.samples[stretch])[::stride]
    places = stretch.start + model.offset_ + stride * np.arange(len(states))
    return Orbit(states, places, model.window_)


def _horizon(x: Recording, cycle: float) -> tuple[int, int]:
    """Return how many steps of how many samples reach a cycle ahead, if the series has room."""
    ahead = max(1, min(max(round(cycle), LEAST_HORIZON), int(x.complete.sum()) // 20))
    stride = -(-ahead // MAX_STEPS)
    return ahead // stride, stride
