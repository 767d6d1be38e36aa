"""``fnnfast dimension``: the intrinsic dimension, and the classical delay and dimension."""

from argparse import Namespace

import fnnfast
from fnnfast.cli.inputs import read_input
from fnnfast.cli.messages import lasting, say, say_intrinsic, write_line
from fnnfast.cli.output import PICTURES, check_outputs
from fnnfast.series.fields import MOST_PATTERNS
from fnnfast.series.windows import MAX_WINDOW_VALUES


def run(args: Namespace) -> None:
    check_outputs({"--plot": (args.plot, PICTURES)}, inputs=[args.file])
    x = read_input(args.file, args, args.all_columns)
    say("input", x)
    intrinsic = fnnfast.intrinsic_dimension(x)
    say("verdict", f"{intrinsic.classification.verdict}. {intrinsic.classification}")
    say_intrinsic(intrinsic)
    if x.channels > max(MOST_PATTERNS, MAX_WINDOW_VALUES // args.max_dimension) and not args.plot:
        return  # Kennel's test would refuse so many channels.
    estimate = fnnfast.estimate_dimension(
        x,
        args.delay,
        max_dimension=args.max_dimension,
        threshold=args.threshold,
        theiler=args.theiler,
    )
    say("delay", lasting(estimate.delay, x))
    if not intrinsic.reason:
        none = f"none has under {100 * args.threshold:g}% false neighbours; noise raises the share"
        say("dimension", estimate.dimension or none)
    for dimension, fraction in enumerate(estimate.false_fractions, start=1):
        write_line(f"{dimension:4}  {fraction:6.1%} false")
    if args.plot:
        from fnnfast.plots import figures

        figures.save(figures.estimates(fnnfast.estimate_delay(x), estimate, intrinsic), args.plot)
        say("wrote", args.plot)
