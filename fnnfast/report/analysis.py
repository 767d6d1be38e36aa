"""Run the analyses on one recording."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fnnfast import FNNEmbedding, LatentFlow, dynamics, series
from fnnfast._checks import check_count
from fnnfast._devices import choose_device
from fnnfast._notes import noting, one_line
from fnnfast.embeddings.states import given_states
from fnnfast.report.background import in_background
from fnnfast.report.excerpts import excerpt, fullest_stretch
from fnnfast.report.findings import Orbit, Report
from fnnfast.series import Recording
from fnnfast.series.glitches import without_glitches
from fnnfast.series.sampling import FEW, MANY
from fnnfast.series.scale import LONGEST_MAP_CYCLE

MAX_CHANNELS = 64
LONG = 200_000  # The most samples for an exponent or a cross map, and values for fits side by side.
MAX_FORECAST = 50_000  # values of all channels
MAX_CYCLES = 300  # More lines would fill the picture.
SAMPLES_PER_CYCLE = 100  # A finer series is thinned to this. A forecast takes half as many steps.


def analyze(
    recording: Any,
    *,
    horizon: int | None = None,
    flow: bool = False,
    seed: int = 0,
    steps: int | None = None,
    device: Any = None,
) -> Report:
    """Run every analysis on a recording, as ``fnnfast analyze`` does.

    Parameters
    ----------
    recording : Recording or array_like
        Of at most 64 channels.
    horizon : int, optional
        Samples to forecast. By default one cycle.
    flow : bool
        Also fit a `LatentFlow`, which takes about ten seconds, for the Lyapunov spectrum.
    seed, steps, device
        The ``random_state``, ``n_steps`` and ``device`` of the models.

    Examples
    --------
    >>> report = analyze(fnnfast.datasets.lorenz(3000).observed)
    >>> report.conclusion
    'chaos'
    >>> report.save("lorenz.html")
    """
    x = recording if isinstance(recording, Recording) else Recording(recording)
    if x.channels > MAX_CHANNELS:
        raise ValueError(
            f"{x.label} has {x.channels} channels; choose at most {MAX_CHANNELS} columns"
        )
    if not x.complete.any():
        raise ValueError(f"{x.label} has no row with a value in every channel; choose some columns")
    horizon = None if horizon is None else check_count(horizon, "horizon")
    choose_device(device)  # A bad setting is an error, and no reason to leave out a part.
    options = {"device": device} | (
        {} if steps is None else {"n_steps": check_count(steps, "steps")}
    )
    seed = check_count(seed, "seed", minimum=0)
    with noting() as notes:
        without_glitches(x)  # for its warning, which a recording that remembers would not repeat
        report = Report(x, dynamics.classify(x))
        repeats = _repeats(x, seed, options) if report.classification.has_dynamics else {}
        with in_background([*repeats.values()], allowed=x.samples.size <= LONG) as counts:
            report.embedding = _attempt(report, "attractor", _fit, x, seed, options)
            _examine(report, horizon)
            if report.counts:  # Only a count is shown beside the repeats', so nothing else waits.
                report.repeats = dict(zip(repeats, counts, strict=True))
        if flow:
            report.flow = _attempt(report, "flow", _fit, x, seed, options, LatentFlow)
    report.notes = [*x.notes, *notes]
    return report


def _examine(report: Report, horizon: int | None) -> None:
    x, attempt = report.recording, partial(_attempt, report)
    if model := report.embedding:
        if model.intrinsic_dimension_ is not None:
            report.intrinsic = series.intrinsic_dimension(x)
        report.orbit = _orbit(model, x)
        states = report.orbit.states
        report.recurrence = attempt("recurrence", dynamics.recurrence, states, embedding=states)
    width = max(1, min(int(x.cycle / SAMPLES_PER_CYCLE), -(-len(x) // LONG)))
    followed = excerpt(x, fullest_stretch(x, LONG * width), width)
    if report.classification.has_dynamics:
        report.lyapunov = dynamics.lyapunov(followed)
        if report.lyapunov.reason:
            report.omitted["exponent"] = report.lyapunov.reason
    if x.channels > 1:
        report.cross_map = attempt("cross map", dynamics.cross_map_matrix, followed)

    room = int(x.complete.sum()) // 20
    ahead = horizon or max(1, min(max(round(x.cycle), LONGEST_MAP_CYCLE), room))
    stride = report.forecast_stride = 1 if horizon else -(-2 * ahead // SAMPLES_PER_CYCLE)
    length = max(max(MAX_FORECAST // x.channels, MANY) * stride, 20 * ahead)
    coarse = excerpt(x, fullest_stretch(x, length), stride)
    report.forecast = attempt("forecast", dynamics.forecast, coarse, ahead // stride, flow=False)


def _attempt(
    report: Report, part: str, analysis: Callable[..., Any], *given: Any, **options: Any
) -> Any:
    """Run an analysis for which the series may be too short, or have too many gaps."""
    try:
        return analysis(*given, **options)
    except ValueError as error:
        report.omitted[part] = one_line(error)
        return None


def _fit(x: Recording, seed: int, options: dict[str, Any], kind: Any = FNNEmbedding) -> Any:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*dimension_ is None")  # The page says so.
        model = kind(random_state=seed, verbose=False, **options).fit(x)
    if model.interrupted_:
        raise KeyboardInterrupt  # It was meant for the whole report.
    return model


def _repeats(x: Recording, seed: int, options: dict[str, Any]) -> dict[str, Callable[[], Any]]:
    """Vary the seed and the data at once, since two more fits cost half as much as four."""
    middle = int(np.median(np.flatnonzero(x.complete)))
    halves = {"first half": slice(middle), "second half": slice(middle, None)}
    return {
        name: partial(_count, excerpt(x, half), own, options)
        for own, (name, half) in enumerate(halves.items(), seed + 1)
    }


def _count(x: Recording, seed: int, options: dict[str, Any]) -> int | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return _fit(x, seed, options).dimension_
    except ValueError:
        return None


def _orbit(model: FNNEmbedding, x: Recording) -> Orbit:
    """Embed the stretch of at most `MANY` states that has the fewest gaps."""
    stride = max(1, min(int(x.cycle / SAMPLES_PER_CYCLE), len(x) // (2 * FEW)))
    most = MANY * stride if x.cycle < LONGEST_MAP_CYCLE else round(MAX_CYCLES * x.cycle)
    stretch = fullest_stretch(x, min(most, MANY * stride) + model.offset_)
    rows = given_states(excerpt(x, stretch), model, 0).recording.samples
    shown = np.arange(model.offset_, len(rows), stride)
    return Orbit(rows[shown], stretch.start + shown)
