"""``fnnfast embed``: from a recording to its attractor."""

import warnings
from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

import fnnfast
from fnnfast.cli.inputs import read_input
from fnnfast.cli.messages import say, say_intrinsic
from fnnfast.cli.models import active_units, build_model, fitting_options, say_window
from fnnfast.cli.output import ANY_NAME, PICTURES, TABLES, check_outputs, write_embedding
from fnnfast.cli.signals import Signals
from fnnfast.series import choose_delay, choose_theiler
from fnnfast.series.glitches import without_glitches
from fnnfast.series.recording import Recording

FORECAST_ROWS, FORECAST_CHANNELS = 20_000, 32


def run(args: Namespace) -> None:
    outputs = {
        "--output": (args.output, TABLES),
        "--plot": (args.plot, PICTURES),
        "--save-model": (args.save_model, ANY_NAME),
    }
    check_outputs(outputs, inputs=[args.file, args.model])
    unused = [name for name in fitting_options(args) if name != "device"]
    if args.model and (args.method or unused):
        option = "method" if args.method else unused[0]
        raise ValueError(f"--{option} does not apply to a saved --model, which is already fitted")

    signals, x = read_input(args.file, args, several=args.all_columns)
    say("input", signals)
    if args.model:
        model = fnnfast.load(args.model, device=args.device)
        if not set(x.names or ()) & set(getattr(model, "feature_names_in_", ())):
            x = replace(x, names=None)  # with no name in common, channels go by their order
    else:
        model = build_model(args.method or "fnn", args).fit(x)
    z = model.transform(x)

    estimate, delay = fnnfast.intrinsic_dimension(x), choose_delay(_scored(x))
    classification = estimate.classification
    say("verdict", f"{classification.verdict}. {classification}")
    say("delay", signals.lasting(delay))
    say_window(model, signals.lasting(model.window_))
    say_intrinsic(estimate)
    if estimate.dimension is not None:
        kept = min(model.fewest_active(), z.shape[1])
        say("active units", f"{max(active_units(z), kept)} of {len(model.variances_)}")
    horizon = args.horizon or 2 * delay
    say("forecast skill", _held_out_skill(model, x, signals, horizon, is_new=not args.model))
    write_embedding(args.output, z, model.offset_, signals)
    say("wrote", f"{args.output} (from sample {model.offset_})")
    if args.save_model:
        model.save(args.save_model)
        say("wrote", args.save_model)
    if args.plot:
        from fnnfast.cli import figures

        figures.save(figures.embedding(signals, z, classification.has_dynamics), args.plot)


def _held_out_skill(model: Any, x: Recording, signals: Signals, horizon: int, is_new: bool) -> str:
    """Score a model on data that it has not seen; one that has seen `x` is fitted again on half."""
    if getattr(model, "interrupted_", False):
        return "unknown (training was interrupted)"
    x = model.matched(x)
    has_seen = is_new or _was_fitted_on(model, x)
    middle = int(np.median(np.flatnonzero(~np.isnan(x.samples).all(axis=1)))) if has_seen else 0
    try:
        if has_seen:
            with warnings.catch_warnings(action="ignore"):  # the whole series has given them
                model = clone(model).fit(x.samples[:middle])
        unseen = x.samples[middle:][: FORECAST_ROWS + model.offset_]
        # Windows that overlap share their noise, so they are never neighbours.
        scored = _scored(Recording.of(unseen)).samples
        theiler = max(horizon, model.window_, choose_theiler(scored))
        z = model.transform(unseen)
        skill = fnnfast.metrics.forecast_skill(scored[model.offset_ :], z, horizon, theiler=theiler)
    except ValueError as error:
        return f"unknown (in the part that is held out, {error})"
    return f"{skill:.3f} at {signals.lasting(horizon)} ahead, held out"


def _was_fitted_on(model: Any, x: Recording) -> bool:
    """Tell by the channels' statistics. A model's scale leaves out any baseline that it removes."""
    if getattr(model, "limits_", None) is not None:
        x = without_glitches(x, model.limits_)
    means, scales = np.abs(np.subtract(x.mean_and_scale(), [model.mean_, model.scale_]))
    differences = means if getattr(model, "baseline_removed_", False) else means + scales
    return bool((differences < 1e-6 * model.scale_).all())


def _scored(x: Recording) -> Recording:
    """Return the channels to forecast, of which a few will do."""
    return without_glitches(x.with_samples(x.samples[:, :: -(-x.channels // FORECAST_CHANNELS)]))
