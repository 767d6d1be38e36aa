"""``fnnfast embed``: from a recording to its attractor."""

from argparse import Namespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import fnnfast
from fnnfast.cli.columns import read_recording
from fnnfast.cli.models import build_model, fitting_options, say_model
from fnnfast.cli.output import ANY_NAME, PICTURES, TABLES, check_outputs, say, write_embedding
from fnnfast.series import choose_delay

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

    recording = read_recording(
        args.file, args.column, decimal=args.decimal, transpose=args.transpose
    )
    x = recording.values
    say("input", f"{len(x)} samples of column {', '.join(recording.names)}")
    if args.model:
        model = fnnfast.load(args.model, device=args.device)
    else:
        model = build_model(args.method or "fnn", args).fit(x)
    z = model.transform(x)

    delay = getattr(model, "delay_", None) or choose_delay(x)
    say_model(model, delay)
    say("forecast skill", _forecast(x, z, model.window_, args.horizon or 2 * delay))
    write_embedding(args.output, z, model.offset_)
    say("wrote", f"{args.output} ({len(z)} rows, from sample {model.offset_})")
    if args.save_model:
        model.save(args.save_model)
        say("wrote", args.save_model)
    if args.plot:
        from fnnfast.cli import figures

        figures.save(figures.embedding(recording, z, model), args.plot)


def _forecast(x: NDArray[np.float64], z: NDArray[Any], window: int, horizon: int) -> str:
    # From the end of each window, so that no row already holds the value to forecast.
    present, z = x[window - 1 :][:FORECAST_ROWS], z[:FORECAST_ROWS]
    try:
        skill = fnnfast.metrics.forecast_skill(present, z, horizon, theiler=max(horizon, window))
    except ValueError as error:
        return f"unknown ({error})"
    return f"{skill:.3f} at {horizon} samples ahead"
