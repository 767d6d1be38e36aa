"""``fnnfast embed``: from a recording to its attractor."""

import warnings
from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

import fnnfast
from fnnfast.cli.inputs import read_input
from fnnfast.cli.messages import say
from fnnfast.cli.models import active_units, build_model, fitting_options, say_window
from fnnfast.cli.output import ANY_NAME, PICTURES, TABLES, check_outputs, write_embedding
from fnnfast.cli.signals import Signals
from fnnfast.series import choose_delay, choose_theiler, classify
from fnnfast.series.recording import Recording

FORECAST_ROWS = 20_000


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

    signals, x = read_input(args.file, args)
    say("input", signals)
    if args.model:
        model = fnnfast.load(args.model, device=args.device)
        if not set(x.names or ()) & set(getattr(model, "feature_names_in_", ())):
            x = replace(x, names=None)  # with no name in common, channels go by their order
    else:
        model = build_model(args.method or "fnn", args).fit(x)
    z = model.transform(x)

    classification, delay = classify(x), choose_delay(x)
    say("verdict", f"{classification.verdict}. {classification}")
    say("delay", signals.lasting(delay))
    say_window(model, signals.lasting(model.window_))
    if classification.has_dynamics:
        say("active units", f"{active_units(z)} of {len(model.variances_)}")
    else:
        say("dimension", "none, as it would mean nothing")
    say("forecast skill", _held_out_skill(model, x, signals, args.horizon or 2 * delay))
    write_embedding(args.output, z, model.offset_, signals)
    say("wrote", f"{args.output} (from sample {model.offset_})")
    if args.save_model:
        model.save(args.save_model)
        say("wrote", args.save_model)
    if args.plot:
        from fnnfast.cli import figures

        figures.save(figures.embedding(signals, z, classification.has_dynamics), args.plot)


def _held_out_skill(model: Any, x: Recording, signals: Signals, horizon: int) -> str:
    """Score a model on data that it has not seen; one that has seen `x` is fitted again on half."""
    if getattr(model, "interrupted_", False):
        return "unknown (training was interrupted)"
    x = x.matched(tuple(getattr(model, "feature_names_in_", ())) or None, x.channels)
    differences = np.subtract(x.mean_and_scale(), [model.mean_, model.scale_])
    has_seen = (np.abs(differences) < 1e-6 * model.scale_).all()
    middle = int(np.median(np.flatnonzero(x.complete))) if has_seen else 0
    try:
        if has_seen:
            with warnings.catch_warnings(action="ignore"):  # the whole series has given them
                model = clone(model).fit(x.samples[:middle])
        unseen = x.samples[middle:][: FORECAST_ROWS + model.offset_]
        # Windows that overlap share their noise, so they are never neighbours.
        theiler = max(horizon, model.window_, choose_theiler(unseen))
        z = model.transform(unseen)
        skill = fnnfast.metrics.forecast_skill(unseen[model.offset_ :], z, horizon, theiler=theiler)
    except ValueError as error:
        return f"unknown (in the part that is held out, {error})"
    return f"{skill:.3f} at {signals.lasting(horizon)} ahead, held out"
