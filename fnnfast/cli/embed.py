"""``fnnfast embed``: from a recording to its attractor."""

from argparse import Namespace

import fnnfast
from fnnfast.cli.inputs import read_input
from fnnfast.cli.messages import lasting, say, say_intrinsic
from fnnfast.cli.models import active_units, build_model, fitting_options, say_window
from fnnfast.cli.output import ANY_NAME, PICTURES, TABLES, check_outputs
from fnnfast.embeddings.held_out import few_channels, held_out_skill
from fnnfast.io.writing import write_embedding
from fnnfast.series import choose_delay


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

    x = read_input(args.file, args, args.all_columns)
    say("input", x)
    if args.model:
        model = fnnfast.load(args.model, device=args.device)
        if not set(x.names or ()) & set(getattr(model, "feature_names_in_", ())):
            x.is_named = False  # with no name in common, channels go by their order
    else:
        model = build_model(args.method or "fnn", args).fit(x)
    z = model.transform(x)

    estimate, delay = fnnfast.intrinsic_dimension(x), choose_delay(few_channels(x))
    classification = estimate.classification
    say("verdict", f"{classification.verdict}. {classification}")
    say("delay", lasting(delay, x))
    say_window(model, lasting(model.window_, x))
    say_intrinsic(estimate)
    if estimate.dimension is not None:
        kept = min(model.fewest_active(), z.shape[1])
        say("active units", f"{max(active_units(z), kept)} of {len(model.variances_)}")
    horizon = args.horizon or 2 * delay
    skill = "unknown (training was interrupted)"
    try:
        if not getattr(model, "interrupted_", False):
            value = held_out_skill(model, x, horizon, is_new=not args.model)
            skill = f"{value:.3f} at {lasting(horizon, x)} ahead, held out"
    except ValueError as error:
        skill = f"unknown (in the part that is held out, {error})"
    say("forecast skill", skill)
    write_embedding(args.output, z, model.offset_, x)
    say("wrote", f"{args.output} (from sample {model.offset_})")
    if args.save_model:
        model.save(args.save_model)
        say("wrote", args.save_model)
    if args.plot:
        from fnnfast.plots import figures

        figures.save(figures.embedding(x, z, classification.has_dynamics), args.plot)
        say("wrote", args.plot)
